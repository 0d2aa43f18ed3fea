"""Argument parsing, usage errors and --help."""

import os
from pathlib import Path
from unittest import mock

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, format_rows, list_options

TRAINING = format_rows((k % 7, k % 3, int(k % 7 > 3)) for k in range(21))
BAYES_USAGE_ERRORS = {
    "": "give TRAINING, TEST and a mode",
    "train train kernels": "give TRAINING, TEST and a mode",
    "bayes.json train gaussians": "a saved model and no mode",
    "train gaussians": "give TEST, --metrics, --output or --save",
    "train train histograms": "number for histograms must be an integer of 1 or more",
    "train train mixtures 0": "not 0",
    "train train histograms -1": "option -1 not recognized",
    "train train mixtures 1.5": "not '1.5'",
    "train train auto 2": "auto takes no number",
    "train train auto --smoothing 1": "--smoothing does not apply to auto",
    "train train histograms 2 --min-std 1": "--min-std needs gaussians or mixtures",
    "train train mixtures 2 --population-std": "--population-std needs gaussians",
    "train train gaussians --min-std nan": "--min-std must be a number from 1e-50",
    "bayes.json train --smoothing 1": "--smoothing needs",
    "bayes.json train --label 0": "--label needs a training file",
    "bayes.json --metrics": "--metrics needs TEST",
    "train gaussians --metrics --explain": "--explain needs TEST",
    "- - gaussians": "only one file can be standard input",
}
TREE_USAGE_ERRORS = {
    "train train train": "give a training file or a model, and at most TEST",
    "train --fast": "option --fast not recognized",
    "train --full --max-depth 2": "--full does not combine with --max-depth",
    "train --best --forest 2": "--best does not combine with --forest",
    "train --forest 2 --min-gain 0": "--min-gain does not combine with --forest",
    "train --forest 0": "the number of trees must be",
    "train --forest": "write --forest N",
    "train --label --best": "write --label COLUMN, not '--best'",
    "train --best=no": "--best must not have an argument",
    "train --max-depth x": "write --max-depth D, not 'x'",
    "train --max-depth -1": "--max-depth must be an integer of 0 or more",
    "train --folds 1": "folds must be",
    "train --jobs 0": "jobs must be",
    "train --header maybe": "write --header yes|no",
    "train --encoding klingon": "write --encoding NAME",
    "train train --folds 3": (
        "--folds needs cross-validation, as in --metrics or --output without TEST"
    ),
    "train --forest 2 --plot p": "--plot needs one tree",
    "train --dot d": "--dot needs one model",
    "forest.json --dot d": "--dot needs one tree",
    "train --save m.json": "--save needs one model",
    "train --output o": "--output needs one model",
    "tree.json --output o": "--output needs TEST",
    "train --class-weight 1=2": "--class-weight needs --metrics, or one model",
    "train train --class-weight 1=0": "a class weight must be",
    "train train --class-weight 2": "write --class-weight CLASS=W",
    "train train --class-weight balanced --class-weight 1=2": "`balanced` alone",
    "tree.json train --full": "--full needs a training file",
}


class CommandLineTest(TemporaryDirectoryTestCase):
    def test_usage_errors(self):
        self.get_stdout(dt, "train --full --save tree.json", train=TRAINING)
        self.get_stdout(dt, "train --forest 1 --save forest.json")
        self.get_stdout(nb, "train gaussians --save bayes.json")
        for script, cases in (nb, BAYES_USAGE_ERRORS), (dt, TREE_USAGE_ERRORS):
            for command, message in cases.items():
                with self.subTest(command):
                    status, stdout, stderr = self.run_command(script, command)
                    self.assertEqual((status, stdout), (2, ""))
                    self.assertRegex(stderr, "^usage:")
                    self.assertIn(message, stderr.splitlines()[-1])

    def test_options_may_come_between_the_files(self):
        expected = self.get_stdout(dt, "train train --max-depth 0", train=TRAINING)
        self.assertEqual(self.get_stdout(dt, "train --max-depth 0 train"), expected)
        Path("-x").write_text(TRAINING)
        self.assertEqual(self.get_stdout(dt, "--max-depth=0 -- train -x"), expected)

    def test_posixly_correct_does_not_change_parsing(self):
        with mock.patch.dict(os.environ, POSIXLY_CORRECT="1"):
            self.assertIn("depth=0", self.get_stdout(dt, "train --max-depth 0", train=TRAINING))

    def test_each_script_mentions_only_its_own_options(self):
        for script, other_script in (nb, dt), (dt, nb):
            with self.subTest(script.__name__):
                foreign_options = set(list_options(other_script)) - set(list_options(script))
                foreign_flags = [option.split()[0] for option in foreign_options]
                self.assertTrue(foreign_flags)
                source = Path(script.__file__).read_text("utf-8")
                self.assertEqual([flag for flag in foreign_flags if flag in source], [])

    def test_help(self):
        for script in (nb, dt):
            with self.subTest(script.__name__):
                self.assert_contains(
                    self.get_stdout(script, "--help"), "examples:", "--class-weight"
                )
