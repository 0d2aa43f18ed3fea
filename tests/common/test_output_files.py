"""An output file is replaced atomically, and never overwrites an input."""

import errno
import os
from pathlib import Path
from unittest import mock

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import ROOT, TemporaryDirectoryTestCase, format_rows, run_process, write_files

TRAINING = format_rows((k % 7, k % 3, int(k % 7 > 3)) for k in range(21))
IN_USE_ERROR = "uses it already"


class OutputFileTest(TemporaryDirectoryTestCase):
    def test_failed_write_keeps_the_old_file(self):
        Path("m.json").write_text("old")
        with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left")):
            result = self.run_command(dt, "train --full --save m.json", train="1 0\n")
        self.assert_one_line_error(result, "m.json", "No space left")
        self.assertEqual(sorted(os.listdir()), ["m.json", "train"])
        self.assertEqual(Path("m.json").read_text(), "old")

    def test_missing_directory_is_reported_before_reading(self):
        result = self.run_command(dt, "absent --full --save no/m")
        self.assert_one_line_error(result, "no/m: cannot write")

    def test_unwritable_directory_is_reported_before_reading(self):
        with mock.patch("builtins.open", side_effect=OSError(errno.EACCES, "Permission denied")):
            result = self.run_command(dt, "absent --full --dot t.dot")
        self.assert_one_line_error(result, "t.dot: cannot write")

    def test_write_protected_file_is_kept(self):
        Path("m.json").write_text("old")
        os.chmod("m.json", 0o444)
        result = self.run_command(dt, "train --full --save m.json", train=TRAINING)
        self.assert_one_line_error(result, "m.json", "write-protected")
        model = dt.DecisionTree().fit([[0]], [0])
        self.assertRaisesRegex(ValueError, "write-protected", model.save, "m.json")
        self.assertEqual(Path("m.json").read_text(), "old")

    def test_output_may_not_be_an_input(self):
        write_files(train=TRAINING, test=TRAINING)
        os.symlink("train", "symlink")
        os.link("train", "hardlink")
        commands = (
            (nb, "train test gaussians --save"),
            (dt, "train test --dot"),
            (dt, "train test --output"),
        )
        for path in "train", "./train", "symlink", "hardlink", "test":
            for script, command in commands:
                with self.subTest(command, path=path):
                    self.assert_one_line_error(
                        self.run_command(script, f"{command} {path}"), IN_USE_ERROR
                    )
        self.assert_one_line_error(self.run_command(dt, "test --plot test"), IN_USE_ERROR)
        self.assertEqual(Path("train").read_text(), TRAINING)

    def test_two_outputs_may_not_share_a_path(self):
        result = self.run_command(dt, "train --full --save m --dot m", train=TRAINING)
        self.assert_one_line_error(result, IN_USE_ERROR)

    def test_output_may_not_be_standard_output(self):
        write_files(train=TRAINING)
        with open("log", "w") as log:
            result = run_process(
                ROOT / "decision_tree.py", "train", "--full", "--dot", "log", stdout=log
            )
        self.assert_one_line_error(result, IN_USE_ERROR)
