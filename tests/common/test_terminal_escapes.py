"""Control characters from a file are escaped on standard output and standard error."""

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, read_csv, split_target

ESCAPES = {"\x1b[1m": r"\x1b[1m", "\x07": r"\x07", "\x7f": r"\x7f", "\x9b": r"\x9b"}
ESCAPES["\u202e"] = r"\u202e"


def format_table(control):
    """Return a table with `control` in a column name, a category and a class."""
    return f"na{control}me,y\n" + f"re{control}d,ye{control}s\nblue,no\n" * 3


class TerminalEscapeTest(TemporaryDirectoryTestCase):
    def test_results_and_diagnostics(self):
        for script, mode in (nb, "auto"), (dt, "--full"):
            for control, escape in ESCAPES.items():
                with self.subTest(mode, escape=escape):
                    command = f"train train {mode} --explain --metrics"
                    result = self.run_command(script, command, train=format_table(control))
                    self.assertNotIn(control, result.stdout + result.stderr)
                    self.assert_contains(result.stdout, f"re{escape}d", f"predicted=ye{escape}s")
                    self.assert_contains(result.stderr, f"na{escape}me", f"ye{escape}s")

    def test_error_message(self):
        result = self.run_command(dt, "train --label absent", train=format_table("\x1b[1m"))
        self.assert_one_line_error(result, r"na\x1b[1mme")
        self.assertNotIn("\x1b", result.stderr)

    def test_output_file_keeps_the_original_fields(self):
        self.get_stdout(dt, "train train --output out.csv", train=format_table("\x1b[1m"))
        self.assertEqual(read_csv("out.csv")[1][:3], ["re\x1b[1md", "ye\x1b[1ms", "ye\x1b[1ms"])

    def test_describe_escapes_but_predict_does_not(self):
        model = dt.DecisionTree().fit(*split_target([[1, "a\x1bb"], [2, "c"]]))
        self.assertIn(r"class a\x1bb", model.describe())
        self.assertEqual(model.predict([[1]]), ["a\x1bb"])
