"""Saving a model and loading it again, within this version."""

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import PENGUINS, TemporaryDirectoryTestCase, format_rows

MODELS = [
    (nb, "histograms 3 --smoothing 0.5"),
    (nb, "gaussians --class-weight Gentoo=3"),
    (nb, "mixtures 2"),
    (nb, "auto"),
    (dt, "--best --class-weight Gentoo=3"),
    (dt, "--forest 4 --seed 5"),
    (dt, "--min-gain 0.2"),
]


class PersistenceTest(TemporaryDirectoryTestCase):
    def test_loaded_model_prints_the_same(self):
        test_arguments = [PENGUINS, "--metrics", "--explain"]
        for script, mode in MODELS:
            with self.subTest(mode):
                options = [*mode.split(), "--label", 0, "--save", "model"]
                expected = self.get_stdout(script, [PENGUINS, *test_arguments, *options])
                self.assertEqual(self.get_stdout(script, ["model", *test_arguments]), expected)

    def test_missing_markers_are_saved_and_can_be_extended(self):
        train = "1,0\n2,0\n9,1\nlost,0\n"
        self.get_stdout(dt, "train --full --missing lost --save m.json", train=train)
        output = self.get_stdout(dt, "m.json test", test="lost,0\n")
        self.assertIn("classification accuracy=1.0000", output)
        output = self.get_stdout(dt, "m.json test --missing x", test="x,0\n")
        self.assertIn("classification accuracy=1.0000", output)

    def test_very_deep_tree(self):
        train = format_rows((k, k % 2) for k in range(1201))
        expected = self.get_stdout(dt, "train train --save m.json", train=train)
        self.assertIn("depth=1200", expected)
        self.assertEqual(self.get_stdout(dt, "m.json train --dot t.dot"), expected)
