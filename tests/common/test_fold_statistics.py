"""The statistics that --metrics prints for cross-validation folds."""

import random
import re
from math import sqrt
from statistics import stdev

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, find_number, format_rows, read_csv

FOLD_SIZE = 40
FOLD_OPTIONS = "--metrics --fold-by order --jobs 1"


def format_drifting_table(positive_counts, shift=0.0):
    """Return a table whose fold k has positive_counts[k] rows of class 1, shifted by `shift`."""
    rng = random.Random(3)
    rows = []
    for count in positive_counts:
        labels = [1] * count + [0] * (FOLD_SIZE - count)
        rng.shuffle(labels)
        rows += [[rng.gauss(shift * label, 1), rng.random(), label] for label in labels]
    return format_rows(rows)


class FoldStatisticsTest(TemporaryDirectoryTestCase):
    def test_constant_model_has_an_auc_of_one_half(self):
        train = format_drifting_table([2, 18, 4, 15])
        output = self.get_stdout(dt, f"train --max-depth 0 --folds 4 {FOLD_OPTIONS}", train=train)
        self.assertEqual(find_number("AUC", output), 0.5)

    def test_auc_compares_only_rows_of_one_fold(self):
        train = format_drifting_table([3, 18, 5, 15], shift=1)
        command = f"train gaussians --folds 4 --output out.csv {FOLD_OPTIONS}"
        output = self.get_stdout(nb, command, train=train)
        rows = read_csv("out.csv")[1:]
        wins = []
        for start in range(0, len(rows), FOLD_SIZE):
            fold = rows[start : start + FOLD_SIZE]
            positives = [float(row[-1]) for row in fold if row[2] == "1"]
            negatives = [float(row[-1]) for row in fold if row[2] == "0"]
            wins += [positive > negative for positive in positives for negative in negatives]
        self.assertAlmostEqual(find_number("AUC", output), sum(wins) / len(wins), places=4)

    def test_margin_is_the_t_interval_of_unequal_folds(self):
        for counts, t_quantile in ([2, 6], 12.7062), ([2, 18, 4, 16], 3.1824):
            with self.subTest(counts=counts):
                command = f"train --max-depth 0 --folds {len(counts)} {FOLD_OPTIONS}"
                output = self.get_stdout(dt, command, train=format_drifting_table(counts))
                accuracies = [1 - count / FOLD_SIZE for count in counts]
                printed = re.search("fold accuracies=(.*)", output)[1].split()
                self.assertEqual(printed, [f"{accuracy:.4f}" for accuracy in accuracies])
                expected = t_quantile * stdev(accuracies) / sqrt(len(counts))
                self.assertAlmostEqual(find_number("that accuracy", output), expected, delta=1e-3)

    def test_margin_is_at_most_one(self):
        train = format_drifting_table([2, 18])
        output = self.get_stdout(dt, f"train --max-depth 0 --folds 2 {FOLD_OPTIONS}", train=train)
        self.assertEqual(find_number("that accuracy", output), 1)

    def test_equal_folds_keep_the_binomial_margin(self):
        train = format_drifting_table([10] * 4)
        output = self.get_stdout(dt, f"train --max-depth 0 --folds 4 {FOLD_OPTIONS}", train=train)
        expected = 1.96 * sqrt(122 / 164 * 42 / 164 / 164)  # Agresti-Coull, for 120 of 160
        self.assertAlmostEqual(find_number("that accuracy", output), expected, places=4)

    def test_single_tree_prints_recall_thresholds_only_for_a_test_file(self):
        train = format_drifting_table([10] * 4, shift=2)
        for arguments, expected in ("--full", 0), ("--best", 0), ("train", 5), ("--forest 8", 5):
            with self.subTest(arguments):
                output = self.get_stdout(dt, f"train {arguments} --metrics --jobs 1", train=train)
                self.assertEqual(output.count("to find "), expected)

    def test_importances_require_a_model_that_is_better_than_chance(self):
        for script, mode in (dt, "--forest 8"), (dt, "--full"), (nb, "auto"):
            for shift, expected in (0, []), (3, ["x0"]):
                with self.subTest(mode, shift=shift):
                    train = format_drifting_table([20] * 5, shift)
                    command = f"train {mode} --folds 5 {FOLD_OPTIONS}"
                    output = self.get_stdout(script, command, train=train)
                    self.assertEqual(re.findall("importance=.*feature=(.*)", output)[:1], expected)

    def test_one_leaf_tree_makes_no_claim_about_the_data(self):
        train = format_drifting_table([10] * 4, shift=3)
        output = self.get_stdout(dt, f"train --max-depth 0 {FOLD_OPTIONS}", train=train)
        self.assertIn("this model uses no feature", output)
