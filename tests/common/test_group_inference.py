"""Group columns that are found by name, by nesting, or because they determine another column."""

import random
import re

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, find_number, format_rows


def make_panel(keys, period_count=6):
    """Return rows of (key, area, noise, class), by period. A key determines its area and class."""
    rng = random.Random(5)
    areas = [rng.randrange(8) + 0.5 for _ in keys]
    labels = [rng.choice(["low", "high"]) for _ in keys]
    return [
        [key, area, round(rng.random(), 4), label]
        for _ in range(period_count)
        for key, area, label in zip(keys, areas, labels)
    ]


def make_independent_rows(keys, repeat_count=6):
    """Return rows of (key, noise, class) in which the key determines nothing."""
    rng = random.Random(6)
    return [[key, round(rng.random(), 4), rng.choice("ab")] for key in keys * repeat_count]


def make_names(count):
    return [f"site{index}" for index in range(count)]


def format_table(header, rows):
    return format_rows([header.split(), *rows], ",")


class GroupTestCase(TemporaryDirectoryTestCase):
    def cross_validate(self, header, rows, options=""):
        """Return the name of the group column or None, and the result of the command."""
        command = f"train --full --metrics --folds 5 --jobs 1 {options}"
        result = self.run_command(dt, command, train=format_table(header, rows))
        self.assertEqual(result.status, 0, result.stderr)
        match = re.search(r"keeping together the rows of each (\w+)", result.stdout)
        return match and match[1], result


class InferredGroupTest(GroupTestCase):
    def test_categorical_column_that_determines_the_target_is_dropped(self):
        group, result = self.cross_validate("farm area noise y", make_panel(make_names(40)))
        self.assertEqual(group, "farm")
        self.assert_contains(result.stderr, "dropped farm", "--text", "it determines: area, y")
        self.assertLess(find_number("overall accuracy", result.stdout), 0.75)

    def test_text_option_makes_it_an_ordinary_feature(self):
        rows = make_panel(make_names(40))
        group, result = self.cross_validate("farm area noise y", rows, "--text farm")
        self.assertIsNone(group)
        self.assertEqual(find_number("overall accuracy", result.stdout), 1)

    def test_integer_column_stays_a_feature(self):
        rows = make_panel(range(100, 140))
        group, result = self.cross_validate("farm area noise y", rows)
        self.assertEqual(group, "farm")
        self.assert_contains(result.stderr, "read as numeric: farm, area, noise", "--numeric")
        self.assertIsNone(self.cross_validate("farm area noise y", rows, "--numeric farm")[0])

    def test_column_that_determines_only_a_feature_stays_a_feature(self):
        rng = random.Random(1)
        rows = [[*row[:-1], rng.choice("ab")] for row in make_panel(make_names(20))]
        group, result = self.cross_validate("farm area noise y", rows)
        self.assertEqual(group, "farm")
        self.assertIn("read as categorical: farm", result.stderr)

    def test_missing_value_does_not_hide_the_dependency(self):
        rows = make_panel(make_names(40))
        for row in rows:
            row[-1] = random.Random(row[2]).choice("ab")
        rows[7][1] = ""
        self.assertEqual(self.cross_validate("farm area noise y", rows)[0], "farm")

    def test_mostly_zero_amount_is_no_group(self):
        rng = random.Random(0)
        loans = [rng.randrange(1, 9999) if rng.random() < 0.3 else 0 for _ in range(200)]
        rows = [[loan, "ab"[loan % 2] if loan else "none", rng.choice("pq")] for loan in loans]
        self.assertIsNone(self.cross_validate("loan kind y", rows)[0])

    def test_compact_date_is_no_entity(self):
        days = [20230101 + index // 12 for index in range(12 * 28)]
        panel = make_panel(make_names(12), period_count=28)
        rows = [[day, day % 7 + 0.5, day % 2, *row] for day, row in zip(days, panel)]
        group, _ = self.cross_validate("day weekday parity farm area noise y", rows)
        self.assertEqual(group, "farm")

    def test_inferred_outer_group_replaces_a_named_inner_one(self):
        rows = make_panel(make_names(20))
        rows = [[f"v{index % 60}", *row] for index, row in enumerate(rows)]
        self.assertEqual(self.cross_validate("visit_id farm area noise y", rows)[0], "farm")

    def test_partly_missing_outer_column_does_not_replace_a_named_group(self):
        rows = make_panel(["", "", *make_names(18)])
        rows = [[f"v{index % 60}", *row] for index, row in enumerate(rows)]
        self.assertEqual(self.cross_validate("visit_id farm area noise y", rows)[0], "visit_id")

    def test_ten_values_are_required(self):
        for key_count, expected in (9, None), (10, "farm"):
            rows = make_panel(make_names(key_count))
            self.assertEqual(self.cross_validate("farm area noise y", rows)[0], expected)

    def test_required_value_count_grows_with_the_row_count(self):
        for period_count, expected in (40, "farm"), (60, None):
            rows = make_panel(make_names(12), period_count)
            self.assertEqual(self.cross_validate("farm area noise y", rows)[0], expected)

    def test_explicit_group_takes_precedence(self):
        rows = make_panel(make_names(40))
        self.assertEqual(self.cross_validate("farm area noise y", rows, "--group area")[0], "area")

    def test_dependent_columns_that_do_not_count(self):
        cases = {
            "a binning": lambda age: f"band{age // 10}",
            "a renaming": lambda age: age * 7 % 31 + 0.5,
            "a nearly constant column": lambda age: "rare" if age in (25, 35) else "usual",
        }
        for name, derive_value in cases.items():
            with self.subTest(name):
                rows = make_independent_rows(list(range(20, 50)))
                rows = [[derive_value(row[0]), *row] for row in rows]
                self.assertIsNone(self.cross_validate("derived age noise y", rows)[0])


class NamedGroupTest(GroupTestCase):
    def test_ten_patients_are_required(self):
        for key_count, expected in (9, None), (10, "patient"):
            rows = make_independent_rows(make_names(key_count))
            self.assertEqual(self.cross_validate("patient noise y", rows)[0], expected)

    def test_nested_columns_give_the_outer_one_and_both_are_dropped(self):
        rows = make_independent_rows(list(range(60)), repeat_count=3)
        rows = [[f"p{row[0] // 4}", *row] for row in rows]
        group, result = self.cross_validate("patient_id visit_id noise y", rows)
        self.assertEqual(group, "patient_id")
        self.assertIn("dropped patient_id, visit_id", result.stderr)

    def test_missing_outer_value_does_not_hide_the_nesting(self):
        rows = make_panel(make_names(20))
        rows = [[f"v{index % 60}", *row] for index, row in enumerate(rows)]
        rows[3][1] = ""
        group, _ = self.cross_validate("visit_id patient_id area noise y", rows)
        self.assertEqual(group, "patient_id")

    def test_few_groups_of_noise_have_no_importances(self):
        rng = random.Random(1)
        rows = [[f"p{k // 9}", rng.random() + k // 9 * 7 % 10, "ab"[k // 9 % 2]] for k in range(90)]
        _, result = self.cross_validate("patient x y", rows, "--folds 10")
        self.assertIn("no importances", result.stdout)

    def test_name_that_merely_ends_in_id(self):
        for name, expected in ("comorbid", None), ("Comorbid", None), ("ward_id", "ward_id"):
            with self.subTest(name):
                rows = make_independent_rows(list(range(25)))
                self.assertEqual(self.cross_validate(f"{name} noise y", rows)[0], expected)

    def test_diagnostic_counts_test_groups_that_occur_in_training(self):
        names = make_names(30)
        train = format_table("patient noise y", make_independent_rows(names[:20]))
        for start, expected in (17, ["3"]), (20, []):
            test = format_table("patient noise y", make_independent_rows(names[start:], 2))
            stderr = self.get_stderr(nb, "train test gaussians --metrics", train=train, test=test)
            self.assertEqual(re.findall(r"groups .* also in training.*: (\d+)", stderr), expected)
