"""--class-weight: it changes decisions, and never probabilities."""

from pathlib import Path

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, format_rows

IMBALANCED = ("0,0\n" * 17 + "1,0\n1,0\n1,1\n") * 10


class ClassWeightTest(TemporaryDirectoryTestCase):
    def test_weights_change_the_decision_but_not_the_probability(self):
        for script, mode in (dt, "--full"), (nb, "gaussians"):
            with self.subTest(mode):
                command = f"train test {mode} --class-weight -1.0=9"
                output = self.get_stdout(
                    script, command, train="1 0\n1 0\n1 0\n1 -1\n", test="1 0\n"
                )
                self.assertIn("predicted= -1, probability = 0.2500", output)

    def test_best_selects_by_weighted_accuracy(self):
        self.assertIn("leaves=1, training", self.get_stdout(dt, "train --best", train=IMBALANCED))
        for weight, score in ("1=20", 370 / 390), ("balanced", (170 / 190 + 1) / 2):
            with self.subTest(weight):
                output = self.get_stdout(dt, f"train --best --class-weight {weight}")
                self.assertIn(f"accuracy=0.9000, weighted accuracy={score:.4f}\n", output)
                self.assertIn("x0 <= 0.5", output)

    def test_weights_are_suggested_if_the_best_tree_never_predicts_the_rare_class(self):
        diagnostics = self.get_stderr(dt, "train --best", train=IMBALANCED)
        self.assert_contains(diagnostics, "never predicts class 1", "balanced")
        self.assertEqual(self.get_stderr(dt, "train --best --class-weight balanced"), "")

    def test_balanced_majority_baseline_scores_one_half(self):
        train = format_rows((7, int(k in (1, 2, 3, 15, 47, 48, 90))) for k in range(100))
        output = self.get_stdout(dt, "train --best --class-weight balanced", train=train)
        self.assertRegex(output, r"majority: +leaves=1, accuracy=0.0700, weighted accuracy=0.5000")

    def test_tree_marks_the_leaves_that_weights_change(self):
        command = "train --full --class-weight 1=3 --save m.json --dot t.dot"
        output = self.get_stdout(dt, command, train="1 0\n1 0\n1 1\n2 1\n3 0\n3 1\n")
        self.assert_contains(
            output, "class 1 (by weight)  [2/1]", "(by weight)  [1/1]", "accuracy=0.5000"
        )
        self.assertIn(
            r"class 1 (by weight)\n3 rows: 0 (66.7%), 1 (33.3%)", Path("t.dot").read_text()
        )
        self.assertIn("the class weights are 0=1, 1=3", self.get_stderr(dt, "m.json"))
        self.assertIn(
            "no leaf is decided by weight", self.get_stderr(dt, command, train="1 0\n2 1\n")
        )

    def test_new_weights_replace_the_saved_ones(self):
        self.get_stdout(
            dt, "train --full --class-weight 1=4 --save m.json", train="1 0\n1 0\n1 1\n"
        )
        self.assertIn("predicted=  1", self.get_stdout(dt, "m.json train"))
        self.assertIn("predicted=  0", self.get_stdout(dt, "m.json train --class-weight 1=1"))
        self.assertIn("predicted=  1", self.get_stdout(dt, "m.json train --class-weight 0=1.5"))

    def test_new_weights_drop_the_saved_scores(self):
        self.get_stdout(
            dt, "train --best --class-weight 1=2 --save m.json", train="0 0\n1 1\n" * 10
        )
        self.assertIn("accuracy to expect", self.get_stdout(dt, "m.json --class-weight 1=2 train"))
        self.assertRegex(self.get_stdout(dt, "m.json --class-weight 1=3 train"), "^x0 <= 0.5")
