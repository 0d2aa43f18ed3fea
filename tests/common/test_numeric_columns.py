"""Number formats: signs, units, and decimal and thousands separators."""

from tests.helpers import ReaderProbe, TemporaryDirectoryTestCase, read_column, read_training_rows


class TrainingFileTest(TemporaryDirectoryTestCase):
    def test_number_formats(self):
        cases = {
            "exponents and signs": (["1E3", "+2", "\u22123"], ",", [1000, 2, -3]),
            "per cent": (["5%", "7.5 %", "0"], ",", [5, 7.5, 0]),
            "currency": (["$950", '"$1,250.50"', "-$3"], ",", [950, 1250.5, -3]),
            "currency with a space": (["$ 5", "7 $", "$ -3"], ",", [5, 7, -3]),
            "parentheses": (["(120)", '"($1,200.50)"', "7"], ",", [-120, -1200.5, 7]),
            "thousands, comma-delimited": (["950", '"1,200"'], ",", [950, 1200]),
            "a point, comma-delimited": (["950", "1.200"], ",", [950, 1.2]),
            "a decimal comma, comma-delimited": (['"0,624"', '"1,250"'], ",", [0.624, 1.25]),
            "ambiguous, pipe-delimited": (["950", "1,200"], "|", [950, 1200]),
            "zero fits either format": (["0", "1.250", "-"], ";", [0, 1.25, None]),
            "German": (["1.200,50 \u20ac", "950 \u20ac"], ";", [1200.5, 950]),
            "spaces as thousands separators": (["1 200", "3\xa0400,5"], ";", [1200, 3400.5]),
            "one field resolves it": (["950", "1.200", "2.100.000"], ";", [950, 1200, 2.1e6]),
            "three decimals throughout": (["1,234", "2,500"], ";", [1.234, 2.5]),
        }
        for name, (fields, delimiter, expected) in cases.items():
            with self.subTest(name):
                self.assertEqual(read_column(fields, delimiter), expected)

    def test_malformed_numbers_are_categories(self):
        for field in ("(55", "55)", "5,", "#5"):
            with self.subTest(field):
                rows = read_training_rows(f"1;{field};a\n" * 3 + "1;red;b\n", "--header no")
                self.assertEqual(rows, [(1, field, "a")] * 3 + [(1, "red", "b")])

    def test_another_column_resolves_the_decimal_separator(self):
        probe = ReaderProbe("950;0,5;a\n1.200;2;b\n")
        self.assertEqual(probe.read_training_rows(), [(950, 0.5, "a"), (1200, 2, "b")])
        self.assertEqual(probe.read_test_rows("1.300;1,250\n"), [(1300, 1.25, None)])

    def test_another_column_resolves_a_point_in_a_comma_delimited_file(self):
        self.assertEqual(read_training_rows('1.100,"1,5",a\n'), [(1100, 1.5, "a")])

    def test_another_column_never_overrides_the_format(self):
        self.assertEqual(read_training_rows('"1,2","2,884",a\n'), [(1.2, 2884, "a")])
        self.assertEqual(read_training_rows("0,5;2.5;a\n"), [(0.5, 2.5, "a")])

    def test_missing_values_do_not_affect_the_format(self):
        self.assertEqual(read_training_rows("5%,0\nNA,1\n"), [(5, "0"), (None, "1")])
        self.assertEqual(read_training_rows(".;0\n1,250;1\nNaN;1\n")[1], (1.25, "1"))

    def test_ambiguous_or_mixed_formats_are_rejected(self):
        cases = {
            "a point beside 950": ("pay;y\n950;0\n1.200;1\n", "line 3", "pay", "thousands"),
            "a comma beside 950": ("pay\ty\n950\t0\n1,200\t1\n", "line 3", "thousands"),
            "two thousands separators": ("pay;y\n1.200;0\n1,300;1\n", "line 2", "thousands"),
            "two decimal separators": ("1,5\t0\n2.5\t1\n", "decimal separator ','"),
            "per cent beside a proportion": ("5%,0\n0.07,1\n", "line 2", "unit"),
            "two currencies": ("$5,0\n\xa37,1\n", "line 2", "unit"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)


class TestFileTest(TemporaryDirectoryTestCase):
    def assert_test_rows(self, cases):
        for name, (train, test, expected) in cases.items():
            with self.subTest(name):
                self.assertEqual(ReaderProbe(train).read_test_rows(test), expected)

    def test_training_resolves_the_decimal_separator(self):
        cases = {
            "a comma": ('"0,624",a\n', '"1,250",a\n', [(1.25, "a")]),
            "in another column": ("950;0,5;a\n", "1.200;2;a\n", [(1200, 2, "a")]),
            "with another delimiter": ("0.5,a\n", "2.375\ta\n", [(2.375, "a")]),
            "for each column": ("0,5;2.5;a\n", "0,5;1.250;a\n", [(0.5, 1.25, "a")]),
        }
        self.assert_test_rows(cases)

    def test_file_from_another_locale(self):
        cases = {
            "points, then commas": ("0.5,0.25,a\n", "1,250;0,5;a\n", [(1.25, 0.5, "a")]),
            "commas, then points": ("0,5;0,25;a\n", "1.250,2.000,a\n", [(1.25, 2, "a")]),
        }
        self.assert_test_rows(cases)

    def test_ambiguous_training_column_accepts_comparable_numbers(self):
        probe = ReaderProbe("1.250;a\n2.750;b\n")
        self.assertEqual(probe.read_test_rows("3.125;a\n0;a\n"), [(3.125, "a"), (0, "a")])
        self.assertEqual(probe.read_test_rows("3.5;a\n4;a\n"), [(3.5, "a"), (4, "a")])

    def test_ambiguous_or_mixed_formats_are_rejected(self):
        ambiguous = "51,494\t0\n62,100\t1\n"
        cases = {
            "ambiguous in the test file": (
                "950;0\n1200;1\n",
                "1.200;1\n",
                "test, line 1",
                "thousands",
            ),
            "ambiguous in training": (ambiguous, "950\t0\n", "950 cannot"),
            "the same, then the other separator": (ambiguous, "9.5\t0\n", "9.5 cannot"),
            "an ambiguous column resolves no other": (
                "1.250;950;a\n2.750;870;b\n",
                "1.250;1.200;a\n",
                "1.200",
                "thousands",
            ),
            "another locale": ("0.95,0\n2.5,1\n", "1,125;0\n", "test, line 1", "thousands"),
            "a proportion after per cent": ("5%,0\n7%,1\n", "0.05,0\n", "test, line 1", "unit"),
            "per cent after proportions": ("0.05,0\n0.07,1\n", "5%,0\n", "test, line 1", "unit"),
        }
        for name, (train, test, *fragments) in cases.items():
            with self.subTest(name):
                self.assert_rejected(train, *fragments, test=test)
