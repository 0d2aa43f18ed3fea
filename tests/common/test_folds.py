"""The strategies that assign rows to folds."""

import random
from datetime import date, timedelta

import decision_tree as dt
from tests.helpers import (
    CROSS_VALIDATED_MODELS,
    TemporaryDirectoryTestCase,
    find_folds,
    format_rows,
)


class FoldAssignmentTest(TemporaryDirectoryTestCase):
    def test_contiguous_blocks_with_the_remainder_in_the_last(self):
        folds = find_folds([0, 1] * 4, "--folds 3")
        self.assertEqual(folds, [[0, 1], [2, 3], [4, 5, 6, 7]])

    def test_contiguous_blocks_of_groups(self):
        folds = find_folds([0, 1] * 4, "--folds 2 --fold-by order", list("abacbdee"))
        self.assertEqual(folds, [[0, 1, 2, 4], [3, 5, 6, 7]])

    def test_folds_are_balanced_by_rows_not_groups(self):
        group_keys = [*range(19), *[19] * 19]
        folds = find_folds([0, 1] * 19, "--folds 2 --fold-by order", group_keys)
        self.assertEqual(list(map(len, folds)), [19, 19])

    def test_contiguous_blocks_within_each_class(self):
        folds = find_folds([1] * 5 + [0] * 3, "--folds 2")
        self.assertEqual(folds, [[0, 1, 2, 5], [3, 4, 6, 7]])

    def test_folds_partition_the_groups(self):
        for seed in range(90):
            rng = random.Random(seed)
            group_keys = [*range(12), *rng.choices(range(12), k=rng.randrange(40))]
            labels = rng.choices(range(4), k=len(group_keys))
            fold_count = rng.randint(2, 12)
            strategy = ["order", "class", "random"][seed % 3]
            with self.subTest(seed=seed):
                folds = find_folds(labels, f"--folds {fold_count} --fold-by {strategy}", group_keys)
                rows = sorted(row for fold in folds for row in fold)
                self.assertEqual(rows, list(range(len(labels))))
                self.assertEqual(sum(len({group_keys[row] for row in fold}) for fold in folds), 12)
                self.assertEqual(len(folds), fold_count)


class FoldStrategyTest(TemporaryDirectoryTestCase):
    def test_default_is_stratified_if_largely_sorted_by_class(self):
        cases = {
            "one outlying row": ([0] * 100 + [1] * 100 + [0], "(by class)"),
            "a short block for each class": ([k // 2 for k in range(40)], "(by class)"),
            "appended rows": ([k // 10 for k in range(100)] + [0, 3, 6, 1, 2, 4, 5], "(by class)"),
            "a small class in one fold": ([2] * 9 + [0, 1] * 50, "(file order)"),
            "alternating blocks of five": ([k // 5 % 2 for k in range(200)], "(file order)"),
        }
        for name, (labels, description) in cases.items():
            with self.subTest(name):
                train = format_rows((7, label) for label in labels)
                self.assertIn(
                    description, self.get_stdout(dt, "train --full --metrics", train=train)
                )

    def test_random_folds_depend_on_the_seed(self):
        train = format_rows((k, k % 3 // 2) for k in range(40))
        command = "train --fold-by random --numeric 0 --seed "
        first, repeated, reseeded = (
            self.get_stdout(dt, command + seed, train=train) for seed in "001"
        )
        self.assertIn("folds=10 (at random)\n", first)
        self.assertEqual(repeated, first)
        self.assertNotEqual(reseeded, first)

    def test_random_folds_are_suggested_only_without_groups_or_days(self):
        labels = [int(k < 60 and k % 2) for k in range(200)]
        undated = format_rows((k / 7, label) for k, label in enumerate(labels))
        dated = format_rows(
            (date(2023, 1, 1) + timedelta(k), label) for k, label in enumerate(labels)
        )
        for script, mode in CROSS_VALIDATED_MODELS:
            with self.subTest(mode):
                command = f"train {mode}"
                shuffled_command = f"train {mode} --fold-by random"
                diagnostics = self.get_stderr(script, command, train=undated)
                self.assertEqual(diagnostics.count("--fold-by random"), 1)
                self.assertIn("(but that overestimates", diagnostics)
                self.assertNotIn("random", self.get_stderr(script, shuffled_command, train=undated))
                self.assertNotIn("random", self.get_stderr(script, command, train=dated))
                self.assertIn(
                    "can overestimate", self.get_stderr(script, shuffled_command, train=dated)
                )
