"""Which column is the target, and which columns are dropped."""

import decision_tree as dt
from tests.helpers import (
    SAMPLE,
    ReaderProbe,
    TemporaryDirectoryTestCase,
    format_rows,
    read_training_rows,
)

IDENTIFIER_DIAGNOSTIC = "(an identifier"


class DroppedColumnTest(TemporaryDirectoryTestCase):
    def assert_column_role(self, column_name, fields, drop_diagnostic=""):
        """The column is dropped with `drop_diagnostic`, or kept if that is empty."""
        rows = [[0.5, field, k % 2] for k, field in enumerate(fields)]
        content = format_rows([["x", column_name, "y"], *rows], ",")
        probe = ReaderProbe(content)
        self.assertEqual(probe.feature_names, ["x"] if drop_diagnostic else ["x", column_name])
        self.assertIn(drop_diagnostic, probe.diagnostics)
        probe = ReaderProbe(content, ["--text", column_name])
        self.assertEqual(probe.feature_names, ["x", column_name])
        probe = ReaderProbe(content, "--ignore x")  # the only feature is never dropped
        self.assertEqual([reader["position"] for reader in probe.schema["readers"]], [1])

    def test_identifiers_are_dropped(self):
        cases = {
            "by name": ("PassengerId", [7, 900, 31]),
            "by density": ("n", [k * 7 % 40 for k in range(30)]),
            "with thousands separators": ("id", ['"1,001"', '"1,002"', 999]),
            "with a missing value": ("id", [7, "-", 31]),
            "an upper-case name": ("CUSTOMERID", [7, 900, 31]),
            "a number": ("customer_no", [7, 900, 31]),
            "an index": ("index", [7, 900, 31]),
        }
        for name, (column_name, fields) in cases.items():
            with self.subTest(name):
                self.assert_column_role(column_name, fields, IDENTIFIER_DIAGNOSTIC)

    def test_other_numeric_columns_are_kept(self):
        cases = {
            "sparse integers": ("paid", [k * 3 for k in range(40)]),
            "round thousands": ("pay", [f'"{k},000"' for k in range(1, 41)]),
            "a price index": ("price index", [7, 900, 31]),
            "a count": ("number of rooms", [7, 900, 31]),
            "years": ("year", range(1950, 2010)),
            "around zero": ("n", range(-20, 20)),
            "fractions": ("id", [0.5, 1.5]),
            "a short range": ("n", range(29)),
            "an id with duplicates": ("id", [1, 2, 2]),
        }
        for name, (column_name, fields) in cases.items():
            with self.subTest(name):
                self.assert_column_role(column_name, fields)

    def test_column_without_values_is_dropped(self):
        probe = ReaderProbe("x,id,y\n0.5,,0\n0.5,,1\n")
        self.assertEqual(probe.feature_names, ["x"])
        self.assertIn("dropped id (all values are missing)", probe.diagnostics)

    def test_high_cardinality_column_is_dropped(self):
        self.assert_column_role("who", [f"p{k}" for k in range(12)], "who (high cardinality")

    def test_cardinality_threshold(self):
        cases = (11, 21, True), (11, 22, False), (10, 11, False)
        for category_count, row_count, is_dropped in cases:
            with self.subTest(category_count=category_count, row_count=row_count):
                rows = [(f"w{k % category_count}", 1.5, "a") for k in range(row_count)]
                probe = ReaderProbe(format_rows(rows, ","), "--label 2")
                self.assertEqual("x0" not in probe.feature_names, is_dropped)

    def test_table_of_only_unique_codes_is_rejected(self):
        self.assert_rejected(format_rows((code, 0) for code in "abcde"), "no feature is left", "x0")

    def test_row_numbers_from_python_are_kept(self):
        model = dt.DecisionTree().fit([[k, 0] for k in range(40)], [k > 20 for k in range(40)])
        self.assertEqual(model.predict([[35, 0]]), [True])

    def test_default_names_keep_the_file_index(self):
        probe = ReaderProbe(SAMPLE, "--ignore 0")
        self.assertEqual(probe.feature_names, ["x1"])


class TargetTest(TemporaryDirectoryTestCase):
    def test_label_and_ignore_options(self):
        content = "kind,id,x,comment\nb,p,1,2\na,q,3,4\n"
        for options in (
            "--label Kind --ignore id --ignore comment",
            "--label 0 --ignore 3 --ignore 1",
        ):
            with self.subTest(options):
                probe = ReaderProbe(content, options)
                self.assertEqual(probe.read_training_rows(), [(1, "b"), (3, "a")])
                self.assertIn("read as numeric: x", probe.diagnostics)
                self.assertIn("the target is kind: a, b", probe.diagnostics)
                self.assertEqual(probe.read_test_rows("r,5,6\n"), [(5, None)])

    def test_plausible_last_column_is_the_target(self):
        cases = {
            "one integer class": "1.5,0\n" * 21,
            "21 classes that repeat": format_rows([(1.5, f"c{k % 21}") for k in range(63)], ","),
            "20 classes that do not": format_rows([(1.5, f"c{k % 20}") for k in range(21)], ","),
            "a singleton class below a header": "x,y\n1,rare\n" + "2,a\n" * 11,
        }
        for name, content in cases.items():
            with self.subTest(name):
                self.assertEqual(len(read_training_rows(content)[0]), 2)

    def test_implausible_last_column_is_rejected(self):
        cases = {
            "a typo among classes": ("1,2,0\n" * 10 + "1,2,O\n", "line 11", "'O'", "--text"),
            "the class is not last": ("class,size\n0,5\n1,7\n", "--label"),
            "the same, with a comment prefix": ("#Label,x\n0,5\n1,7\n", "--label"),
            "unnamed": ("a,b,\n1,0,x\n2,1,y\n", "column 2", "unnamed", "--label"),
            "one category": ("x,y,state\n" + "1,2,seen\n" * 21, "only one class", "--label"),
            "one integer below a header": ("x,y\n" + "1.5,0\n" * 21, "only one class"),
            "mostly empty": ("x,y,comment\n1,0,late\n2,1,\n3,1,\n", "mostly empty", "--label"),
            "unique names": (format_rows((1, f"p{k}") for k in range(30)), "seldom", "--label"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)

    def test_target_is_reported_unless_the_file_is_only_numbers(self):
        for content in "u,0\nu,1\n", "1,a\n2,b\n", "1,0\n,1\n":
            with self.subTest(content):
                self.assertIn("the target is x1", ReaderProbe(content).diagnostics)
