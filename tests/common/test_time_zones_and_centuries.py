"""Time zones, two-digit years, compact dates, ctime order and ARFF date formats."""

from datetime import date, datetime, timedelta, timezone

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, find_predictions, format_arff, format_rows


def format_column(values, labels):
    return format_rows([["v", "y"], *zip(values, labels)], ",")


def format_shifts(zone):
    """Return a table in which only the time of day varies."""
    return format_column([f"2024-03-05 {hour}:00:00{zone}" for hour in (10, 11, 15, 16)], "aabb")


class DatetimeTestCase(TemporaryDirectoryTestCase):
    def find_root_condition(self, values):
        """Return the split between the first two of four `values` and the others."""
        output = self.get_stdout(dt, "train --full", train=format_column(values, "aabb"))
        return output.partition("  gain")[0]


class TimeZoneTest(DatetimeTestCase):
    def test_zone_does_not_change_the_wall_clock_time(self):
        for zone in " EST", " CEST", " UTC", "Z", "-05:00", " +0530":
            with self.subTest(zone):
                output = self.get_stdout(dt, "train --full", train=format_shifts(zone))
                self.assertIn("v (time) <= 13:00", output)

    def test_zone_within_an_hour_of_training_is_accepted(self):
        for zone in "-05:00", "-04:00", " EST", " EDT", "":
            with self.subTest(zone):
                files = {"train": format_shifts("-05:00"), "test": format_shifts(zone)}
                output = self.get_stdout(dt, "train test", **files)
                self.assertIn("classification accuracy=1.0000", output)

    def test_distant_zone_is_rejected(self):
        for zone in "Z", " UTC", "+00:00", " PST", "+05:00", "-03:30":
            with self.subTest(zone):
                fragments = f"time zone {zone.strip()}", "-05:00"
                self.assert_rejected(format_shifts("-05:00"), *fragments, test=format_shifts(zone))

    def test_python_datetimes_in_a_distant_zone_are_rejected(self):
        zone = timezone(timedelta(hours=-5))
        X = [[datetime(2024, 3, 5, hour, tzinfo=zone)] for hour in (10, 11, 15, 16)]
        model = dt.DecisionTree().fit(X, list("aabb"))
        self.assertEqual(model.predict(X), list("aabb"))
        with self.assertRaisesRegex(ValueError, "time zone"):
            model.predict([[X[0][0].astimezone(timezone.utc)]])


class CenturyTest(DatetimeTestCase):
    def test_two_digit_years_span_the_fewest_years(self):
        for years in (1940, 1955, 1975, 1990), (1995, 1999, 2003, 2010), (2018, 2020, 2022, 2024):
            with self.subTest(years=years):
                short = self.find_root_condition([f"25/06/{year % 100:02}" for year in years])
                self.assertEqual(short, self.find_root_condition([f"{y}-06-25" for y in years]))

    def test_test_file_uses_the_century_of_training(self):
        train = format_column([f"25/06/{year}" for year in (40, 55, 75, 90)], "aabb")
        test = format_column(["25/06/35", "25/06/02", "1950-06-25"], "aba")
        result = self.run_command(dt, "train test", train=train, test=test)
        self.assertEqual([row[0] for row in find_predictions(result.stdout)], list("aba"))
        self.assertIn("two-digit years: 1940 to 1990 in v", result.stderr)


class DateFormatTest(DatetimeTestCase):
    def test_compact_dates(self):
        values = [20230105, 20230130, 20230203, 20230310]
        self.assertEqual(self.find_root_condition(values), "v <= 2023-02-01")

    def test_compact_timestamps(self):
        for separator in "", "T":
            values = [f"20230105{separator}{hour}3000" for hour in (10, 11, 15, 16)]
            self.assertEqual(self.find_root_condition(values), "v (time) <= 13:30")

    def test_time_range_has_no_zone(self):
        train = format_column(["09:00-10:00", "10:00-11:00"] * 2, "abab")
        test = format_column(["15:00-16:00"], "b")
        output = self.get_stdout(dt, "train test", train=train, test=test)
        self.assertIn("classification accuracy=1.0000", output)

    def test_diagnostic_for_dates_in_another_century(self):
        train = format_column(["3/16/28", "3/17/40", "3/18/54", "3/19/55"], "aabb")
        test = format_column(["3/16/2028"], "a")
        stderr = self.get_stderr(dt, "train test", train=train, test=test)
        self.assertIn("over 50 years after training's: v", stderr)

    def test_column_with_an_invalid_compact_date_is_numeric(self):
        values = [20230105, 20230130, 20230203, 20230399]
        self.assertEqual(self.find_root_condition(values), "v <= 20230166.5")

    def test_compact_dates_are_grouped_by_day(self):
        days = [date.fromordinal(738_000 + index // 3).strftime("%Y%m%d") for index in range(75)]
        train = format_column(days, "ab" * 38)
        self.assertIn("each day of v", self.get_stdout(dt, "train --full --metrics", train=train))

    def test_ctime_order(self):
        for zone in "", " EST":
            days = "Mon Jan  1", "Wed Jan  3", "Mon Jan 15", "Wed Jan 17"
            values = [f"{day} 08:30:00{zone} 2024" for day in days]
            self.assertEqual(self.find_root_condition(values), "v <= 2024-01-09")

    def test_arff_date_without_a_year_is_rejected(self):
        attributes = ['day date "MM-dd HH:mm"', "y {a,b}"]
        self.assert_rejected(format_arff(attributes, '"01-20 10:00",a', '"07-20 10:00",b'), "MM-dd")
