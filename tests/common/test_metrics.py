"""The lines that --metrics prints."""

import random
import re
from math import sqrt

import decision_tree as dt
import naive_bayes as nb
from tests.common.random_tables import generate_gaussian_classes
from tests.helpers import TemporaryDirectoryTestCase, find_number, format_rows, read_csv

MODELS = (dt, "--full"), (dt, "--best"), (dt, "--forest 9"), (nb, "gaussians"), (nb, "auto")


class TestFileMetricsTest(TemporaryDirectoryTestCase):
    def test_worked_example(self):
        train = "1 5 a\n2 5 a\n8 5 b\n"
        test = "1 5 a\n1 5 a\n9 5 a\n9 5 b\n1 5 c\n1 5 ?\n"
        output = self.get_stdout(dt, "train test --metrics", train=train, test=test)
        self.assertEqual(
            output.split("accuracy=0.6000\n")[1],
            "metrics on the test file, 5 rows\n"
            "confusion matrix (a row for each true class, a column for each prediction):\n"
            "     a  b\n"
            "  a  2  1\n"
            "  b  0  1\n"
            "  c  1  0\n"
            "class a: precision=0.6667, recall=0.6667, F1=0.6667, rows=3\n"
            "class b: precision=0.5000, recall=1.0000, F1=0.6667, rows=1\n"
            "class c: precision=   n/a, recall=0.0000, F1=0.0000, rows=1\n"
            "overall accuracy=0.6000, always guessing the majority class (a)=0.6000\n"
            "margin of error of that accuracy=0.3246 (95% confidence)\n"  # 5 of 9
            "AUC=0.7292, log loss=13.8155\n"  # (7/12 + 7/8) / 2, and two rows of five at 1e-15
            "to find 25% of class b: probability >= 1.0000, rows=2, precision=0.5000\n"
            "to find 50% of class b: probability >= 1.0000, rows=2, precision=0.5000\n"
            "to find 75% of class b: probability >= 1.0000, rows=2, precision=0.5000\n"
            "to find 90% of class b: probability >= 1.0000, rows=2, precision=0.5000\n"
            "to find 95% of class b: probability >= 1.0000, rows=2, precision=0.5000\n"
            "importance=1.0000, feature=x0\n",
        )

    def test_recall_thresholds(self):
        train = "1 0\n" * 9 + "1 1\n" + "5 0\n5 1\n5 1\n" + "9 1\n" * 5
        self.assert_contains(
            self.get_stdout(dt, "train train --metrics", train=train),
            "to find 50% of class 1: probability >= 1.0000, rows=5, precision=1.0000\n",
            "to find 75% of class 1: probability >= 0.6666, rows=8, precision=0.8750\n",
            "to find 90% of class 1: probability >= 0.1000, rows=18, precision=0.4444\n",
        )

    def test_margin_of_error_counts_groups_not_rows(self):
        rows = range(1000)
        unique_keys = list(rows)
        shared_keys = [row // 10 for row in rows]
        alternating_errors = [row // 10 % 2 for row in rows]
        cases = {
            "independent rows": (unique_keys, alternating_errors, 0.98 / sqrt(1000 + 4)),
            "errors in whole groups": (shared_keys, alternating_errors, 0.98 / sqrt(100 + 4)),
            "one error in each group": (shared_keys, [int(row % 10 == 0) for row in rows], 0.0187),
            "no errors": (shared_keys, [0] * 1000, 0.0264),
        }
        train = "1 0 0\n2 1 1\n"  # the prediction is column 1
        for name, (group_keys, predictions, expected) in cases.items():
            with self.subTest(name):
                test = format_rows(zip(group_keys, predictions, [0] * 1000))
                output = self.get_stdout(
                    dt, "train test --metrics --group 0", train=train, test=test
                )
                margin = find_number("margin of error of that accuracy", output)
                self.assertEqual(margin, round(expected, 4))

    def test_diagnostic_counts_test_rows_that_are_in_training(self):
        train = "1,,0\n2,5,1\n3,5,1\n"
        test = "1,,0\n2,5,0\n3,5,\n3,5,1\n4,5,1\n"
        self.assertIn(
            "test: rows that are also in training, which can overestimate the score: 2",
            self.get_stderr(dt, "train test --metrics", train=train, test=test),
        )


class CrossValidatedMetricsTest(TemporaryDirectoryTestCase):
    def test_every_model_is_evaluated_on_the_same_folds(self):
        train = format_rows([k // 30, k % 3 / 2, "ab"[k // 30]] for k in range(60))
        for script, mode in MODELS:
            with self.subTest(mode):
                command = f"train {mode} --metrics --folds 2"
                output = self.get_stdout(script, command, train=train)
                self.assertIn("2 validation folds (by class)", output)
                self.assertIn("overall accuracy=1.0000", output)
                self.assertRegex(output, r"\nimportance=(1.0|0.9)\d+, feature=x0")
                output = self.get_stdout(script, command + " --fold-by order")
                self.assertIn("2 validation folds (file order)", output)
                self.assertIn("overall accuracy=0.0000", output)
        self.assertEqual(self.get_stdout(dt, "train --metrics").count("validation folds"), 2)

    def test_folds_are_pooled_except_in_the_report(self):
        # The last fold has ten rows, and the others have one.
        train = format_rows([7, int(k > 8 and k % 3 > 0)] for k in range(19))
        output = self.get_stdout(dt, "train --best --metrics", train=train)
        for name in "validation accuracy", "new rows", "overall accuracy":
            self.assertEqual(find_number(name, output), 0.6842, name)
        self.assertIn("depth=0, validation accuracy=0.9400", self.get_stdout(dt, "train"))

    def test_expected_accuracy_on_noise_has_no_selection_bias(self):
        validation_mean = expected_mean = 0
        for seed in range(40):
            rng = random.Random(seed)
            rows = [[rng.random(), f"w{rng.randrange(12)}", rng.choice("ab")] for _ in range(60)]
            output = self.get_stdout(dt, "train --best --metrics", train=format_rows(rows))
            expected_accuracy = find_number("new rows", output)
            self.assertEqual(expected_accuracy, find_number("overall accuracy", output))
            validation_mean += find_number("validation accuracy", output) / 40
            expected_mean += expected_accuracy / 40
        self.assertGreater(validation_mean, 0.55)
        self.assertLess(expected_mean, validation_mean - 0.03)
        self.assertAlmostEqual(expected_mean, 0.5, delta=0.05)

    def test_printed_threshold_selects_the_printed_row_count(self):
        rows, labels, _ = generate_gaussian_classes(0, 3000, 0.05)
        train = format_rows([*row, label] for row, label in zip(rows, labels))
        output = self.get_stdout(nb, "train gaussians --metrics --output o.csv", train=train)
        header, *predictions = read_csv("o.csv")
        probabilities = [float(row[header.index("probability_1")]) for row in predictions]
        thresholds = re.findall(r">= (\S+), rows=(\d+)", output)
        self.assertEqual(len(thresholds), 5)
        for threshold, row_count in thresholds:
            self.assertEqual(sum(p >= float(threshold) for p in probabilities), int(row_count))


class ImportanceTest(TemporaryDirectoryTestCase):
    def test_noise_features_get_almost_none(self):
        rng = random.Random(0)
        train = format_rows(
            [k % 2, f"t{rng.randrange(100)}", rng.gauss(0, 1), (k + (rng.random() < 0.25)) % 2]
            for k in range(1200)
        )
        for script, mode in (
            (dt, "--full"), (dt, "--forest 9"), (nb, "auto"),
            (nb, "gaussians"), (nb, "histograms 20"), (nb, "mixtures 2"),
        ):  # fmt: skip
            with self.subTest(mode):
                command = f"train train {mode} --metrics"
                output = self.get_stdout(script, command, train=train)
                importance, feature = re.findall(r"importance=([\d.]+), feature=(\w+)", output)[0]
                self.assertEqual(feature, "x0")
                self.assertGreater(float(importance), 0.9)
                self.assertNotIn("importance=0.0000", output)
                output = self.get_stdout(script, command + " --ignore 0 --ignore 1")
                if script is nb:  # one of a full tree's hundreds of splits may exceed chance
                    self.assertIn("this model uses no feature", output)
