"""Dates and times: their formats, their derived features, and how models print them."""

from datetime import date, timedelta
from pathlib import Path

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import ReaderProbe, TemporaryDirectoryTestCase, format_rows, read_training_rows

DAYS = [date(2024, 1, 1) + timedelta(k) for k in range(40)]
SATURDAY = date(2024, 1, 20).toordinal()


def label_by_age(day):
    return "new" if day > date(2024, 1, 20) else "old"


def format_daily_table(date_format="%Y-%m-%d", get_label=label_by_age):
    rows = [[day.strftime(date_format), get_label(day)] for day in DAYS]
    return format_rows([["day", "y"], *rows], ";")


class FormatTest(TemporaryDirectoryTestCase):
    def test_dates(self):
        for field in (
            "2024-01-20", "2024/1/20", "2024.01.20", "2024-Jan-20", "20/01/2024", "1/20/24",
            "20.1.2024", "20-01-24", "20-Jan-24", "20JAN2024", "20th January 2024", "20. Jan. 2024",
            "Jan 20, 2024", "January 20th 2024", "Sat, 20 Jan 2024", "Saturday, January 20, 2024",
            "2024-01-20T00:00:00Z", "2024-01-19 24:00", "1/20/2024 12:00:00 AM",
        ):  # fmt: skip
            with self.subTest(field):
                rows = read_training_rows(f"{field};a\n2024-01-21;b\n")
                self.assertEqual(rows[0], (SATURDAY, "Sat", "a"))

    def test_months_and_two_digit_years(self):
        cases = {"2024-02": "2024-02-01", "Sept 2024": "2024-09-01", "1-May-69": "1969-05-01"}
        for field, iso_date in cases.items():
            with self.subTest(field):
                expected = read_training_rows(f"{iso_date};a\n2030-01-21;b\n")
                self.assertEqual(read_training_rows(f"{field};a\n2030-01-21;b\n"), expected)

    def test_maximum_date(self):
        _, month, *_ = read_training_rows("9999-12-31 24:00;a\n2024-01-21;b\n")[0]
        self.assertEqual(month, 12)

    def test_times(self):
        for field in "13:30", "13:30:00", "1:30 PM", "1:30p.m.", "13:30:00.250", "13:30:00+01:00":
            with self.subTest(field):
                probe = ReaderProbe(f"{field};a\n12:15 am;b\n")
                self.assertEqual(probe.read_training_rows(), [(13.5, "a"), (0.25, "b")])
                self.assertEqual(probe.feature_names, ["x0"])

    def test_invalid_dates_are_categories(self):
        for field in "10:61", "10:10:61", "31/31/2024", "20 Box 2024", "1-2", "May":
            with self.subTest(field):
                self.assertEqual(read_training_rows(f"{field};a\n" * 2), [(field, "a")] * 2)

    def test_time_past_24_hours_is_a_duration(self):
        self.assertEqual(read_training_rows("24:45;a\n" * 2), [(24 * 60 + 45, "a")] * 2)

    def test_text_option_makes_dates_categorical(self):
        self.assertEqual(read_training_rows("2024-01-20,a\n", "--text 0"), [("2024-01-20", "a")])

    def test_inconsistent_columns_are_rejected(self):
        february = format_rows([(f"2024-02-{day:02}", day % 2) for day in range(1, 29)], ",")
        cases = {
            "a typo": (february + "2024-02-30,0\n", "line 29", "'2024-02-30' as a date", "--text"),
            "a time among dates": (february + "12:30,0\n", "line 29", "'12:30' as a date"),
            "both date orders": ("13/01/2024,0\n01/13/2024,1\n", "line 2", "as a date, day first"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)


class DateOrderTest(TemporaryDirectoryTestCase):
    def test_ambiguous_training_column_is_dropped(self):
        probe = ReaderProbe("01/02/2024,1,a\n03/04/2024,2,b\n")
        self.assertEqual(probe.feature_names, ["x1"])
        self.assertIn("dropped x0 (the order of day and month is ambiguous", probe.diagnostics)

    def test_one_ambiguous_date_is_enough_to_drop_it(self):
        rows = read_training_rows("01/02/2024,1,a\n01/01/2024,2,b\n")
        self.assertEqual(rows, [(1, "a"), (2, "b")])

    def test_ambiguous_only_feature_is_rejected(self):
        self.assert_rejected("01/02/2024,0\n02/01/2024,1\n", "no feature is left", "month")

    def test_ambiguous_test_column_is_rejected(self):
        train = format_rows([(f"2024-02-{day:02}", day % 2) for day in range(1, 29)], ",")
        self.assert_rejected(train, "test, column 0", "day and month", test="01/02/2024,0\n")

    def test_equal_day_and_month_are_not_ambiguous(self):
        _, month, *_ = read_training_rows("01/01/2024,a\n02/02/2024,b\n")[1]
        self.assertEqual(month, 2)

    def test_another_column_resolves_the_order(self):
        probe = ReaderProbe("01/02/2024,13/01/2024,a\n01/03/2024,13/01/2024,b\n")
        _, month, *_ = probe.read_training_rows()[0]
        self.assertEqual(month, 2)
        self.assertIn("day first: x0", probe.diagnostics)
        self.assertIn("dropped x1 (the date is constant)", probe.diagnostics)

    def test_training_resolves_the_order(self):
        for date_format, expected_month in ("%d/%m/%Y", 2), ("%m/%d/%Y", 1):
            with self.subTest(date_format):
                probe = ReaderProbe(format_daily_table(date_format))
                _, month, *_ = probe.read_test_rows("01/02/2024;old\n")[0]
                self.assertEqual(month, expected_month)


class DerivedFeatureTest(TemporaryDirectoryTestCase):
    def test_each_component_that_varies_is_a_feature(self):
        probe = ReaderProbe("when,y\n2024-01-20 06:00,a\n2024-02-05 18:00,b\nNA,b\n")
        rows = probe.read_training_rows()
        expected_names = ["when", "when (month)", "when (weekday)", "when (time)"]
        self.assertEqual(probe.feature_names, expected_names)
        self.assertEqual(rows[0], (SATURDAY + 0.25, 1, "Sat", 6, "a"))
        self.assertEqual(rows[2], (None, None, None, None, "b"))
        self.assertIn("missing values: 1 in when", probe.diagnostics)

    def test_timestamp_is_clipped_to_the_training_range(self):
        probe = ReaderProbe("2024-01-20,a\n2024-01-22,b\n")
        rows = probe.read_test_rows("1999-01-02\n2030-01-01\n2024-01-20 23:00\n")
        self.assertEqual([row[0] - SATURDAY for row in rows], [0, 2, 0])
        self.assertEqual([row[1] for row in rows], ["Sat", None, "Sat"])

    def test_missing_value_in_the_test_file_only(self):
        probe = ReaderProbe("2024-01-20,a\n2024-01-21,b\n")
        self.assertEqual(probe.read_test_rows("NA,a\n"), [(None, None, "a")])


class PrintingTest(TemporaryDirectoryTestCase):
    def test_dates_in_a_tree(self):
        files = {"train": format_daily_table(), "test": "day\n2024-01-21\n"}
        output = self.get_stdout(dt, "train test --explain --dot t.dot", **files)
        self.assertIn("day <= 2024-01-20  gain", output)
        self.assertIn("day = 2024-01-21 > 2024-01-20; leaf", output)
        self.assertIn("day &lt;= 2024-01-20", Path("t.dot").read_text())

    def test_weekdays_in_a_tree(self):
        train = format_daily_table(get_label=lambda day: int(day.weekday() > 4))
        output = self.get_stdout(dt, "train --full", train=train)
        self.assertIn("day (weekday) in {Sat, Sun}", output)

    def test_times_in_a_tree(self):
        cases = {
            "07:00,a\n08:01,b\n": "x0 <= 07:30:30  ",
            "2024-01-20 07:00,a\n2024-01-21 08:00,b\n": "x0 <= 2024-01-20 19:30  ",
        }
        for train, expected in cases.items():
            with self.subTest(expected):
                self.assertIn(expected, self.get_stdout(dt, "train --full", train=train))

    def test_dates_in_naive_bayes(self):
        self.assert_contains(
            self.get_stdout(nb, "train train gaussians", train=format_daily_table()),
            "Class old, attribute 0, mean = 2024-01-10, std = 5.92 days  [day]\n",
            "Class old, attribute 2, value Sun, P(value | class) = 0.11  [day (weekday)]\n",
        )

    def test_saved_models_print_the_same(self):
        train = format_daily_table("%d/%m/%Y")
        test = "day;y\n02/01/2024;old\n01/02/2024;new\n"
        for script, mode in (nb, "mixtures 2"), (nb, "auto"), (dt, "--best"), (dt, "--forest 5"):
            with self.subTest(mode):
                command = f"train test {mode} --explain --save m.json"
                output = self.get_stdout(script, command, train=train, test=test)
                self.assertIn("classification accuracy=1.0000", output)
                self.assertEqual(self.get_stdout(script, "m.json test --explain"), output)
