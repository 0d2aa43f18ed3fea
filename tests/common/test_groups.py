"""Groups: which rows stay in one fold, so that a score does not leak."""

import csv
import re
from datetime import date, timedelta

import decision_tree as dt
from tests.common.random_tables import generate_grouped_table
from tests.helpers import (
    CROSS_VALIDATED_MODELS,
    ReaderProbe,
    TemporaryDirectoryTestCase,
    find_folds,
    format_rows,
    split_target,
)

GROUPING_DESCRIPTION = "keeping together"
DUPLICATED_ROWS = generate_grouped_table("k", lambda _: 0, noise=0)


def get_day(offset):
    return date(2023, 1, 1) + timedelta(offset)


def probe_table(header, get_row, options=""):
    """Return the probe of a 60-row table whose row k is get_row(k) and a class."""
    rows = [[*get_row(k), k % 2] for k in range(60)]
    return ReaderProbe(format_rows([[*header, "y"], *rows], ","), options)


def get_group_name(probe):
    grouping = probe.schema["grouping"]
    return grouping and grouping[0]


class GroupColumnTest(TemporaryDirectoryTestCase):
    def test_group_column_is_detected_by_name(self):
        cases = {
            "an id": ("userId", lambda k: k // 3, True),
            "a patient's number": ("Patient No.", lambda k: k // 3, True),
            "a patient's age": ("patient_age", lambda k: k // 3, False),
            "keys that differ in case": ("patient", lambda k: "pP"[k % 2] + f"at{k // 2}", True),
            "a word that ends in id": ("paid", lambda k: k // 3, False),
            "few values": ("id", lambda k: k % 19, False),
            "unique values": ("id", lambda k: k, False),
            "only missing values repeat": ("id", lambda k: k if k < 30 else "NA", False),
            "fractions": ("pipe id", lambda k: k // 3 / 4, False),
        }
        for name, (column_name, get_key, is_group) in cases.items():
            with self.subTest(name):
                probe = probe_table(
                    [column_name, "x"], lambda k, get_key=get_key: [get_key(k), 0.5]
                )
                self.assertEqual(get_group_name(probe), column_name if is_group else None)
                self.assertFalse(is_group and column_name in probe.feature_names)

    def test_candidate_with_most_values_is_chosen(self):
        probe = probe_table(["shop_id", "user_id", "till_id"], lambda k: [k % 20, k % 30, k % 25])
        self.assertEqual(get_group_name(probe), "user_id")
        self.assertEqual(probe.feature_names, ["shop_id", "till_id"])

    def test_only_feature_is_not_a_group(self):
        self.assertIsNone(get_group_name(probe_table(["id"], lambda k: [k // 3])))

    def test_text_option_makes_it_a_feature(self):
        probe = probe_table(["id", "x"], lambda k: [k // 3, 1], "--text id")
        self.assertIsNone(get_group_name(probe))

    def test_column_can_be_both_group_and_feature(self):
        probe = probe_table(["id", "x"], lambda k: [k // 3, 1], "--text 0 --group 0")
        self.assertEqual(get_group_name(probe), "id")
        self.assertEqual(probe.feature_names, ["id", "x"])

    def test_days_come_from_the_first_date_column(self):
        cases = {
            "after a time column": (["t", "d"], lambda k: [f"9:{k:02}", get_day(k // 3)], "d"),
            "unless there is an id": (["d", "id"], lambda k: [get_day(k), k // 3], "id"),
            "unless it has few days": (
                ["d", "e"],
                lambda k: [f"{get_day(k % 19)} 9:{k:02}", get_day(k)],
                None,
            ),
        }
        for name, (header, get_row, expected) in cases.items():
            with self.subTest(name):
                self.assertEqual(get_group_name(probe_table(header, get_row)), expected)

    def test_target_cannot_be_the_group(self):
        result = self.run_command(dt, "train --group y", train=DUPLICATED_ROWS)
        self.assert_one_line_error(result, "target cannot be the group")


class GroupedFoldTest(TemporaryDirectoryTestCase):
    def test_random_group_labels_score_near_chance(self):
        cases = {
            "a named group": (
                generate_grouped_table("patient", "p{}".format),
                "",
                "the rows of each patient",
            ),
            "an ignored one": (
                generate_grouped_table("case_id", str),
                "--ignore 0",
                "each case_id",
            ),
            "--group": (
                generate_grouped_table("herd", str),
                "--group herd",
                "the rows of each herd",
            ),
            "days": (generate_grouped_table("seen", get_day), "", "each day of seen"),
            "duplicate rows": (DUPLICATED_ROWS, "", "duplicate rows"),
        }
        for name, (train, options, description) in cases.items():
            for script, mode in CROSS_VALIDATED_MODELS:
                with self.subTest(name, mode=mode):
                    output = self.get_stdout(script, f"train {mode} {options}", train=train)
                    self.assertRegex(output, f"{GROUPING_DESCRIPTION}.*{description}")
                    scores = re.findall(
                        r"(?:new rows|bag accuracy|overall accuracy)=([\d.]+)", output
                    )
                    self.assertLess(max(map(float, scores)), 0.66)

    def test_all_formats_of_a_day_are_one_group(self):
        formats = ["2024-01-{:02}", "2024-1-{} 9:30", "{} Jan 2024"]
        rows = [(pattern.format(day), day % 2) for pattern in formats for day in range(1, 21)]
        result = self.run_command(dt, "train --best --folds 21", train=format_rows(rows, ","))
        self.assert_one_line_error(result, "20 groups", "21 folds")

    def test_each_row_without_a_key_is_its_own_group(self):
        folds = find_folds([0, 1, 0, 1, 0], "--folds 4 --fold-by order", ["7", "", "NA", "7.0", ""])
        self.assertEqual(folds, [[0, 3], [1], [2], [4]])

    def test_duplicates_are_not_grouped_if_few_rows_are_possible(self):
        train = format_rows((k % 5, k // 5 % 5, int(k % 5 > 2)) for k in range(200))
        output = self.get_stdout(dt, "train --best", train=train)
        self.assert_contains(output, "(file order)\n", "on new rows=1.0000")

    def test_report_groups_by_id_but_not_by_duplicates(self):
        output = self.get_stdout(dt, "train", train=DUPLICATED_ROWS)
        self.assertNotIn(GROUPING_DESCRIPTION, output)
        output = self.get_stdout(dt, "train", train=generate_grouped_table("id", str))
        self.assertIn(GROUPING_DESCRIPTION, output)

    def test_fewer_groups_than_folds(self):
        train = generate_grouped_table("farm", lambda k: k % 3)
        result = self.run_command(dt, "train --best --group farm", train=train)
        self.assert_one_line_error(result, "farm", "3 groups", "10 folds")
        self.assertIn(
            "trained on 2 of 3 folds", self.get_stdout(dt, "train --forest 3 --group farm")
        )

    def test_group_parameter(self):
        _, *rows = csv.reader(generate_grouped_table("herd", str).splitlines())
        model = dt.DecisionTree(best=True, group=0).fit(*split_target(rows))
        self.assertIn(f"{GROUPING_DESCRIPTION} the rows of each x0", model.describe())
