"""Delimiters, quoting, line endings and encodings."""

from tests.helpers import (
    SAMPLE,
    ReaderProbe,
    TemporaryDirectoryTestCase,
    format_rows,
    read_column,
)

DEFAULT_NAMES = ["x0", "x1"]
HEADER_NAMES = ["a", "b"]


class DelimiterTest(TemporaryDirectoryTestCase):
    def test_dialects(self):
        european = SAMPLE.replace(",", ";").replace(".", ",")
        cases = {
            "spaces and a tab": ("1.5 20\t0\n2.5 40\t1\n3.5 30\t0\n", DEFAULT_NAMES),
            "repeated tabs": ("1.5\t\t20\t0\n2.5\t40\t1\n 3.5\t30\t\t\t0\n", DEFAULT_NAMES),
            "CR line endings": (SAMPLE.replace("\n", "\r"), DEFAULT_NAMES),
            "decimal commas": (european, DEFAULT_NAMES, "commas: x0"),
            "pipes": (SAMPLE.replace(",", "|"), DEFAULT_NAMES),
            "enclosing pipes": ("|a|b|c|\n|1.5|20|0|\n|2.5|40|1|\n|3.5|30|0|\n", HEADER_NAMES),
            "rows of delimiters": (",,\n" + SAMPLE + "\n , ,\n", DEFAULT_NAMES),
            "trailing empty columns": (
                SAMPLE.replace("\n", ",,\n"),
                DEFAULT_NAMES,
                "x3, x4 (unnamed",
            ),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_parses_as_sample(*case)

    def test_commas_that_are_not_the_delimiter(self):
        cases = {
            "in a name, with semicolons": ("a, b;c\nu;v\n1;0\n", 1, ["a, b", "c"]),
            "decimal commas, with tabs": ("1,5\t2,5\t3,0\n" * 2, 2, []),
        }
        for name, (content, row_count, header) in cases.items():
            with self.subTest(name):
                probe = ReaderProbe(content)
                self.assertEqual(len(probe.read_training_rows()), row_count)
                self.assertEqual(probe.schema["header"], header)

    def test_large_table(self):
        rows = [(k / 7, *range(k % 3, k % 3 + 99), "ab"[k % 2]) for k in range(4100)]
        incomplete_row = ["-", *rows[0][1:]]
        probe = ReaderProbe(format_rows([*rows, incomplete_row]))
        self.assertEqual(probe.read_training_rows()[:-1], rows)

    def test_encoding_option(self):
        for encoding in ("cp1252", "utf-16"):
            with self.subTest(encoding):
                content = "gr\xf6\xdfe,y\n1,0\n".encode(encoding)
                probe = ReaderProbe(content, f"--encoding {encoding}")
                self.assertEqual(probe.feature_names, ["gr\xf6\xdfe"])


class QuotingTest(TemporaryDirectoryTestCase):
    def test_quoted_headers_and_titles(self):
        cases = {
            "padding after quotes": ('"a" ,"b" , "c" \n' + SAMPLE, HEADER_NAMES),
            "text after a closing quote": ('"Iris" data\n\n' + SAMPLE, DEFAULT_NAMES, "line 1"),
            "a row of empty quotes": (SAMPLE + '"","",""\n', DEFAULT_NAMES),
            "a multiline name": ('"a\n(cm)",b,c\n' + SAMPLE, ["a (cm)", "b"]),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_parses_as_sample(*case)

    def test_quoted_fields(self):
        cases = {
            "a multiline field": (['"a\n# b"', "c"], ["a # b", "c"]),
            "a long field": (['"%s"' % ("a" * 200_000)], ["a" * 200_000]),
            "doubled quotes": (['"say ""hi"""'], ['say "hi"']),
            "R's escaped quotes": ([r'"say \"hi\", twice"'], ['say "hi", twice']),
            "a trailing backslash": (['"C:\\"'], ["C:\\"]),
            "a backslash before a quote": ([r'"say \""hi\"", ok"'], [r"say \"hi\", ok"]),
            "inches": (['5" nail', '6" nail'], ['5" nail', '6" nail']),
        }
        for name, (fields, expected) in cases.items():
            with self.subTest(name):
                self.assertEqual(read_column(fields), expected)

    def test_unbalanced_quote_is_literal_between_tabs(self):
        fields = ['"so', '"a" b', "c"]
        self.assertEqual(read_column(fields, "\t"), fields)

    def test_record_boundaries(self):
        cases = {
            "an unbalanced quote in a comment": ('# see,"this\n' + SAMPLE + '"7",1,0\n', 4),
            "the same, above a quoted title": ('# see,"this\n"Iris" data\n\n' + SAMPLE, 3),
            "the same, above a multiline field": ('# see,"this\n1,"a\nb",0\n2,c,1\n', 2),
            "a quote inside a multiline field": ('1,"a\n""b"" c",0\n2,d,1\n', 2),
            "a tab after a closing quote": ('1,"a\nb"\t,0\n2,d,1\n', 2),
            "a space after a closing quote": ('1,"a\nb" ,0\n2,d,1\n', 2),
        }
        for name, (content, row_count) in cases.items():
            with self.subTest(name):
                probe = ReaderProbe(content)
                self.assertEqual(len(probe.read_training_rows()), row_count)
                self.assertEqual(probe.schema["header"], [])
