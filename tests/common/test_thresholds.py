"""--threshold, which predicts one class exactly when its probability reaches a minimum."""

import random
import re

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    TemporaryDirectoryTestCase,
    find_predictions,
    format_rows,
    read_csv,
    split_target,
    write_files,
)

MODELS = [(nb, "gaussians"), (nb, "auto"), (dt, "--max-depth 3"), (dt, "--forest 8")]


def make_examples(seed):
    """Return examples of three overlapping classes, of which "c" is the rarest."""
    rng = random.Random(seed)
    labels = list("aaabbc" * 20)
    return [[round(rng.gauss("abc".index(label), 1), 3), label] for label in labels]


class ThresholdTest(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        write_files(train=format_rows(make_examples(1)), test=format_rows(make_examples(2)))

    def test_decision_follows_the_probabilities_which_do_not_change(self):
        for script, mode in MODELS:
            self.get_stdout(script, f"train test {mode} --output plain.csv")
            plain_rows = read_csv("plain.csv")[1:]
            for minimum in 0.15, 0.9:
                with self.subTest(mode, minimum=minimum):
                    options = f"--threshold b={minimum} --output out.csv"
                    self.get_stdout(script, f"train test {mode} {options}")
                    rows = read_csv("out.csv")[1:]
                    self.assertEqual([row[3:] for row in rows], [row[3:] for row in plain_rows])
                    self.assertNotEqual(rows, plain_rows)
                    for row in rows:
                        probabilities = dict(zip("abc", map(float, row[3:])))
                        self.assertEqual(row[2] == "b", probabilities.pop("b") >= minimum)
                        if row[2] != "b":
                            self.assertEqual(probabilities[row[2]], max(probabilities.values()))

    def test_probability_equal_to_the_threshold(self):
        for minimum, expected in (0, "b"), (0.25, "b"), (0.2501, "a"), (1, "a"):
            model = dt.DecisionTree(threshold={"b": minimum}).fit([[1]] * 4, list("aaab"))
            self.assertEqual(model.predict([[1]]), [expected])

    def test_saved_threshold_and_threshold_given_to_a_saved_model(self):
        for script, mode in MODELS:
            with self.subTest(mode):
                command = f"train test {mode} --threshold c=0.1 --save threshold.json"
                expected = find_predictions(self.get_stdout(script, command))
                plain = self.get_stdout(script, f"train test {mode} --save plain.json")
                for command in "threshold.json test", "plain.json test --threshold c=0.1":
                    self.assertEqual(find_predictions(self.get_stdout(script, command)), expected)
                self.assertNotEqual(find_predictions(plain), expected)

    def test_suggested_thresholds_give_their_row_counts(self):
        output = self.get_stdout(nb, "train test gaussians --metrics")
        suggestions = re.findall(r"of class c: probability >= (\S+), rows=(\d+)", output)
        self.assertEqual(len(suggestions), 5)
        for minimum, row_count in suggestions:
            output = self.get_stdout(nb, f"train test gaussians --threshold c={minimum}")
            self.assertEqual(output.count("predicted=  c"), int(row_count))

    def test_threshold_selects_the_class_of_the_recall_lines(self):
        output = self.get_stdout(nb, "train gaussians --metrics --threshold a=0.4")
        self.assertEqual(re.findall(r"% of class (\w)", output), ["a"] * 5)

    def test_python_parameter_matches_the_option(self):
        model = nb.NaiveBayes("gaussians", threshold={"c": 0.1})
        model.fit(*split_target(make_examples(1)))
        output = self.get_stdout(nb, "train test gaussians --threshold c=0.1")
        expected = [prediction[0] for prediction in find_predictions(output)]
        self.assertEqual(model.predict(split_target(make_examples(2))[0]), expected)

    def test_invalid_arguments(self):
        for value in "c", "c=1.5", "c=-0.1", "c=nan", "c=high", "c=0.2 --class-weight balanced":
            with self.subTest(value):
                result = self.run_command(dt, f"train test --threshold {value}")
                self.assertEqual((result.status, result.stdout), (2, ""))
                self.assertIn("--threshold", result.stderr.splitlines()[-1])

    def test_unknown_class(self):
        result = self.run_command(dt, "train test --threshold z=0.5")
        self.assert_one_line_error(result, "no class 'z'", "a, b, c")
