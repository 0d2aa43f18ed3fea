"""The line that --explain prints below each prediction."""

import re

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, read_model, write_model


class ExplanationTest(TemporaryDirectoryTestCase):
    def explain_first_row(self, script, mode, train, test):
        output = self.get_stdout(script, f"train test {mode} --explain", train=train, test=test)
        return re.search(r"(?m)^ID=.*\n(.*)", output)[1]

    def test_tree(self):
        self.assertEqual(
            self.explain_first_row(dt, "", "u,v,c\n0,0,0\n0,2,1\n4,0,1\n4,2,0\n", "3,,1\n"),
            "    u = 3.0 > 2.0, v = 1.0 (missing: the median) <= 1.0; leaf [0/1]",
        )

    def test_tree_with_a_missing_category_in_the_test_file_only(self):
        self.assertEqual(
            self.explain_first_row(dt, "", "u,0\nv,1\nv,1\n", "?,1\n"),
            "    x0 = (unseen or missing); leaf [0/2]",
        )

    def test_naive_bayes(self):
        train = "0 0 a\n0 1 a\n0 1 b\n1 1 b\n1 0 b\n1 0 b\n"
        self.assertEqual(
            self.explain_first_row(nb, "histograms 2", train, "0 1 a\n"),
            "    a over b: x0 = 0.0 (4:1); prior 0.5:1",
        )

    def test_forest(self):
        self.assertRegex(
            self.explain_first_row(dt, "--forest 9", "5 0 a\n5 1 b\n" * 20, "5 1 b\n"),
            r"^    b over a: x1 = 1\.0 \(lead \+[01]\.\d+\); prior lead",
        )

    def test_forest_with_class_weights(self):
        mode = "--forest 9 --class-weight b=9"
        self.assertRegex(
            self.explain_first_row(dt, mode, "5 a\n5 a\n5 b\n" * 20, "5 b\n"),
            r"^    b over a: .*; decided by weight$",
        )

    def test_tie_in_a_forest_is_not_attributed_to_weights(self):
        self.get_stdout(dt, "train --forest 3 --save m.json", train="0 a\n0 b\n" * 10)
        saved = read_model("m.json")
        leaf_counts = [1, 2], [5, 1], [1, 2]  # the mean is 1/2, apart from rounding
        saved["model"]["trees"] = [[[counts]] for counts in leaf_counts]
        write_model("m.json", saved)
        output = self.get_stdout(dt, "m.json train --explain")
        self.assert_contains(output, "a over b", "b over a")
        self.assertNotIn("weight", output)
