"""Missing-value markers, and rows without a class."""

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    ReaderProbe,
    TemporaryDirectoryTestCase,
    format_rows,
    read_column,
    read_training_rows,
)

MARKERS = ["", "NA", "N/A", "#N/A", "NaN", "NULL", "?"]


class MissingValueTest(TemporaryDirectoryTestCase):
    def test_markers_in_a_numeric_column(self):
        self.assertEqual(read_column(["1", *MARKERS, "None", ".", "-"]), [1, *[None] * 10])

    def test_spreadsheet_errors(self):
        values = read_column(["1", "#DIV/0!", "#VALUE!", "####", "2"])
        self.assertEqual(values, [1, None, None, None, 2])

    def test_markers_in_a_categorical_column(self):
        values = read_column(["a", "None", "Na", *MARKERS])
        self.assertEqual(values, ["a", "None", "Na", *[None] * 7])

    def test_missing_option(self):
        values = read_column(["1", "-9.0", "Lost"], options="--missing -9 --missing lost")
        self.assertEqual(values, [1, None, None])

    def test_undeclared_marker_is_rejected(self):
        content = format_rows((k / 7 if k % 4 else "unknown", k % 2) for k in range(1, 40))
        self.assert_rejected(content, "line 4", "'unknown'", "--missing")

    def test_rows_without_a_class_are_excluded(self):
        probe = ReaderProbe("1,a\n2,\n3,NULL\n4,b\n")
        self.assertEqual(probe.read_training_rows(), [(1, "a"), (4, "b")])
        self.assertIn("excluded 2 without a class, in lines: 2, 3", probe.diagnostics)

    def test_named_target_may_be_mostly_missing(self):
        rows = read_training_rows("1,a\n2,\n3,?\n4,\n5,b\n", "--label 1")
        self.assertEqual(rows, [(1, "a"), (5, "b")])

    def test_marker_that_leaves_one_class_is_rejected(self):
        self.assert_rejected("1,a\n2,\n3,?\n", "leave one class of a, ?", options="--label 1")

    def test_text_option_keeps_a_marker_as_a_class(self):
        rows = read_training_rows("1,NA\n2,\n3,EU\n", "--text 1")
        self.assertEqual(rows, [(1, "NA"), (3, "EU")])

    def test_every_mode_handles_missing_values(self):
        rows = [
            ["", k % 7 if k % 2 else "NA", ["u", "v", ""][k % 3], "ab"[k % 2]] for k in range(20)
        ]
        bayes_modes = ["gaussians", "histograms 3", "mixtures 2", "auto"]
        tree_modes = ["", "--best", "--forest 3"]
        commands = [
            *((nb, f"train train {mode} --explain") for mode in bayes_modes),
            *((nb, f"train {mode}") for mode in ("gaussians", "auto")),
            *((dt, f"train train {mode} --explain") for mode in tree_modes),
            *((dt, f"train {mode}") for mode in tree_modes),
        ]
        for script, command in commands:
            with self.subTest(command):
                result = self.run_command(
                    script, command + " --metrics", train=format_rows(rows, ",")
                )
                self.assertEqual(result.status, 0, result.stderr)
                self.assertEqual(result.stderr.count("dropped x0 (all values are missing)"), 1)
                self.assertEqual(result.stderr.count("missing values: 10 in x1, 6 in x2"), 1)
                self.assertIn("log loss=", result.stdout)
                self.assertNotIn("nan", result.stdout)
