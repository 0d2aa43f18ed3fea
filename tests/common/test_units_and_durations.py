"""Numbers with a unit suffix, durations, accounting zeros and numeric missing-value markers."""

import re

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, format_rows, read_column


def format_column(values):
    return format_rows([["v", "y"], *zip(values, "ab" * len(values))], ",")


class UnitSuffixTest(TemporaryDirectoryTestCase):
    def test_shared_suffix(self):
        for suffix in " kg", "kg", " km/h", "\xb0C", " m2":
            with self.subTest(suffix):
                fields = [f"12.5{suffix}", f"-3{suffix}", "NA", "0", f"40{suffix}"]
                self.assertEqual(read_column(fields), [12.5, -3, None, 0, 40])

    def test_plural_suffix(self):
        self.assertEqual(read_column(["1 year", "8 years", "30 years"]), [1, 8, 30])

    def test_word_among_many_suffixed_numbers_is_rejected(self):
        train = format_column([*(f"{number} kg" for number in range(1, 30)), "unknown"])
        self.assert_rejected(train, "'unknown'", "line 31", "--missing=unknown")

    def test_a_few_other_suffixes_make_categories(self):
        sizes = [f"{2**power} GB" for power in range(12)] + ["1 TB"]
        stderr = self.get_stderr(dt, "train --full", train=format_column(sizes * 4))
        self.assertIn("read as categorical: v", stderr)

    def test_suffix_with_a_decimal_comma(self):
        self.assertEqual(read_column(["12,5 kg", "3,25 kg", "7 kg"], ";"), [12.5, 3.25, 7])

    def test_mixed_suffixes_are_not_numbers(self):
        stderr = self.get_stderr(dt, "train --full", train=format_column(["5 kg", "7 lb"] * 3))
        self.assertIn("read as categorical: v", stderr)

    def test_test_file_with_another_unit_is_rejected(self):
        train = format_column(["12.5 kg", "3 kg", "7 kg"])
        for value in "9 lb", "9":
            with self.subTest(value):
                test = format_column(["4 kg", value])
                self.assert_rejected(train, value, "line 3", "kg", test=test)

    def test_python_strings_with_a_suffix(self):
        model = dt.DecisionTree().fit([["2 kg"], ["9 kg"], ["11 kg"], ["30 kg"]], list("aabb"))
        self.assertEqual(model.predict([["9.9 kg"], ["100 kg"]]), ["a", "b"])


class DurationTest(TemporaryDirectoryTestCase):
    def test_durations_are_seconds(self):
        self.assertEqual(read_column(["1:02:03", "27:00:00", "0:00:09"]), [3723, 97_200, 9])
        self.assertEqual(read_column(["05:30", "48:10", "", "125:00"]), [330, 2890, None, 7500])

    def test_durations_with_days(self):
        fields = ["0 days 00:01:30", "1 day, 10:00:00", "2 days 00:00:01.5"]
        self.assertEqual(read_column(fields, ";"), [90, 122_400, 172_801.5])

    def test_valid_times_of_day_are_not_durations(self):
        stderr = self.get_stderr(dt, "train --full", train=format_column(["05:30", "18:10"]))
        self.assertIn("read as datetime: v", stderr)

    def test_test_file_of_short_durations(self):
        files = {"train": format_column(["05:30", "48:10"]), "test": format_column(["10:15"])}
        self.assertIn("v = 615.0 <= 1610.0", self.get_stdout(dt, "train test --explain", **files))


class NumericMarkerTest(TemporaryDirectoryTestCase):
    def test_accounting_zero(self):
        for zero in "$-", " $-   ", "$ -", " -   ":
            with self.subTest(zero):
                self.assertEqual(read_column(["$5.50", zero, "$7.00"]), [5.5, 0, 7])

    def test_dash_between_padded_bars_is_missing(self):
        self.assertEqual(read_column(["5", "-", "7.5"], " | "), [5, None, 7.5])

    def test_bare_dash_is_missing(self):
        self.assertEqual(read_column(["5.5", "-", "7"]), [5.5, None, 7])

    def test_missing_option_ignores_trailing_zeros(self):
        fields = ["-99.90", "1.5", "-99.9", "-99.900", "-99.09", "-999"]
        expected = [None, 1.5, None, None, -99.09, -999]
        for marker in "-99.9", "-99.90":
            self.assertEqual(read_column(fields, options=f"--missing={marker}"), expected)

    def test_missing_option_of_two_dashes(self):
        self.assertEqual(read_column(["1.5", "--", "3"], options="--missing=--"), [1.5, None, 3])

    def test_column_that_is_empty_in_training_is_dropped(self):
        files = {"train": "note,x,y\n,1,a\n,2,b\n", "test": "note,x,y\nlate,2,b\n"}
        result = self.run_command(dt, "train test", **files)
        self.assertIn("dropped note", result.stderr)
        self.assertEqual(re.findall(r"predicted= *(\w)", result.stdout), ["b"])
