"""Trees that are small enough to show: --max-leaves, and the row counts in pictures."""

import random
import re
from pathlib import Path

import decision_tree as dt
from tests.helpers import (
    PENGUINS,
    TemporaryDirectoryTestCase,
    find_number,
    format_rows,
    split_target,
    write_files,
)


def make_striped_examples():
    """Return shuffled examples whose class alternates over six intervals of unequal length."""
    labels = [index % 2 for index, size in enumerate([60, 50, 40, 30, 20, 20]) for _ in range(size)]
    examples = [[index + 0.5, label] for index, label in enumerate(labels)]
    random.Random(4).shuffle(examples)
    return examples


def find_leaf_counts(output):
    return list(map(int, re.findall(r"leaves=(\d+)", output)))


class MaxLeavesTest(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        write_files(train=format_rows(make_striped_examples()))

    def test_no_candidate_exceeds_the_limit(self):
        for limit in 1, 2, 4, 6:
            with self.subTest(limit=limit):
                output = self.get_stdout(dt, f"train --best --max-leaves {limit}")
                leaf_counts = find_leaf_counts(output)
                self.assertEqual((max(leaf_counts), leaf_counts[-1]), (limit, limit))

    def test_limit_applies_to_the_trees_of_the_folds(self):
        output = self.get_stdout(
            dt, [PENGUINS, *["--label", "species", "--best", "--max-leaves", "2"]]
        )
        two_largest_classes = (152 + 124) / 344
        self.assertLessEqual(find_number("new rows", output), two_largest_classes)

    def test_large_limit_selects_the_same_tree(self):
        expected = self.get_stdout(dt, "train --best")
        self.assertEqual(self.get_stdout(dt, "train --best --max-leaves 500"), expected)

    def test_python_parameter_matches_the_option(self):
        model = dt.DecisionTree(best=True, max_leaves=4).fit(*split_target(make_striped_examples()))
        self.assertEqual(model.describe(), self.get_stdout(dt, "train --best --max-leaves 4"))

    def test_invalid_arguments(self):
        for options in "3", "3 --full", "3 --forest 2", "0 --best", "2.5 --best":
            with self.subTest(options):
                result = self.run_command(dt, f"train --max-leaves {options}")
                self.assertEqual((result.status, result.stdout), (2, ""))
                self.assertIn("--max-leaves", result.stderr.splitlines()[-1])


class PictureCountTest(TemporaryDirectoryTestCase):
    def test_each_node_has_its_row_count_and_class_percentages(self):
        train = "x,y\n" + "1,no\n" * 7 + "1,yes\n" + "2,yes\n" * 2
        self.get_stdout(dt, "train --full --plot tree.svg --dot tree.dot", train=train)
        expected = [
            "10 rows: no (70.0%), yes (30.0%)",
            "8 rows: no (87.5%), yes (12.5%)",
            "2 rows: yes (100.0%)",
        ]
        for path in "tree.svg", "tree.dot":
            with self.subTest(path):
                text = Path(path).read_text("utf-8")
                self.assertCountEqual(re.findall(r'\d+ rows: [^<"]*', text), expected)
