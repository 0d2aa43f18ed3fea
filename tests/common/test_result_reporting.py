"""--version, the training range diagnostic, the forms of --explain, and --output's columns."""

import re

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import ROOT, TemporaryDirectoryTestCase, format_rows, read_csv

RANGE_DIAGNOSTIC = "outside the training range"
ACCOUNTS = "balance,age,y\n10,20,a\n20,30,a\n80,40,b\n90,50,b\n"


class VersionTest(TemporaryDirectoryTestCase):
    def test_version_matches_the_package(self):
        version = re.search(r'(?m)^version = "(.*)"', (ROOT / "pyproject.toml").read_text())[1]
        for script in nb, dt:
            expected = (0, f"{script.__name__}.py {version}\n", "")
            self.assertEqual(self.run_command(script, "--version"), expected)


class TrainingRangeTest(TemporaryDirectoryTestCase):
    def test_over_half_of_the_known_values_must_be_outside(self):
        cases = [
            ([1000, 2000, 8000, 50], True),
            ([1, 2, 91, 50], True),
            ([1000, "", "", ""], True),
            ([1000, 2000, 50, 60], False),
            ([10, 10, 90, 90], False),
        ]
        for script, mode in (nb, "gaussians"), (dt, "--full"):
            self.get_stdout(script, f"train {mode} --save m.json", train=ACCOUNTS)
            for balances, is_reported in cases:
                with self.subTest(mode, balances=balances):
                    test = "balance,age,y\n" + "".join(f"{value},35,a\n" for value in balances)
                    stderr = self.get_stderr(script, "m.json test", test=test)
                    expected = ["balance (10 to 90)"] if is_reported else []
                    self.assertEqual(re.findall(f"{RANGE_DIAGNOSTIC}: (.*)", stderr), expected)

    def test_python_diagnostic_is_of_the_last_prediction(self):
        model = dt.DecisionTree().fit([[10], [20], [80], [90]], list("aabb"))
        model.predict([[1000], [2000], [50]])
        self.assertIn(f"{RANGE_DIAGNOSTIC}: x0 (10 to 90)", "\n".join(model.test_notes_))
        model.predict([[50]])
        self.assertEqual(model.test_notes_, [])


class ExplanationFormTest(TemporaryDirectoryTestCase):
    def test_category_is_printed_without_its_set(self):
        train = "plan,y\n" + "yes,a\nno,b\nno,b\n" * 2
        output = self.get_stdout(dt, "train train --explain", train=train)
        self.assert_contains(output, "    plan = no; leaf [0/4]", "    plan = yes; leaf [2/0]")

    def test_odds_that_round_to_even_are_no_reason(self):
        rows = [[1, 0, "a"], [2, 2, "a"], [5, 0.001, "b"], [6, 2.001, "b"]]
        train = format_rows([["signal", "noise", "y"], *rows], ",")
        output = self.get_stdout(nb, "train train gaussians --explain", train=train)
        self.assertEqual(re.findall(r"(\w+) = \S+ \(\S+:1\)", output), ["signal"] * 4)


class OutputColumnTest(TemporaryDirectoryTestCase):
    def test_lone_sign_is_not_escaped(self):
        self.get_stdout(dt, "train train --output out.csv", train="sign,y\n+,+\n-,-\n+,+\n-,-\n")
        self.assertEqual([row[:3] for row in read_csv("out.csv")[1:3]], [["+"] * 3, ["-"] * 3])

    def test_added_columns_never_repeat_a_name(self):
        train = "predicted,probability_a,y\n1,5,a\n2,6,b\n"
        self.get_stdout(dt, "train train --output out.csv", train=train)
        header = read_csv("out.csv")[0]
        self.assertEqual(header[:3], ["predicted", "probability_a", "y"])
        self.assertEqual(len(set(header)), 6)
