"""Classes and categories stay distinct, and a diagnostic reports each merge."""

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, format_rows, read_model


def format_classes(labels):
    return format_rows([["x", "y"], *([k + 0.5, label] for k, label in enumerate(labels))], ",")


class ClassValueTest(TemporaryDirectoryTestCase):
    def count_classes(self, train, options=""):
        """Return the number of training rows of each class."""
        self.get_stdout(dt, f"train --full --save m.json {options}", train=train)
        schema = read_model("m.json")["schema"]
        return dict(zip(schema["label"]["values"], schema["sizes"]))

    def test_mixed_case_value_makes_case_significant(self):
        counts = self.count_classes(format_classes(["AaBb", "aabb", "AABB", "aabb"]))
        self.assertEqual(counts, {"AABB": 1, "AaBb": 1, "aabb": 2})

    def test_other_case_variants_are_merged(self):
        counts = self.count_classes(format_classes(["Yes", "YES", "Yes", "McCoy"]))
        self.assertEqual(counts, {"McCoy": 1, "Yes": 3})

    def test_missing_zero_applies_to_features_but_not_to_the_class(self):
        train = "x,y\n0,0\n4,0\n6,1\n8,1\n"
        self.assertEqual(self.count_classes(train, "--missing 0"), {"0": 2, "1": 2})
        output = self.get_stdout(dt, "m.json train --explain")
        self.assertIn("ID=    0, predicted=  0", output)
        self.assertIn("missing", output)

    def test_spreadsheet_errors_are_not_classes(self):
        labels = ["a", "#REF!", "b", "#DIV/0!", "a", "####", "b"]
        self.assertEqual(self.count_classes(format_classes(labels)), {"a": 2, "b": 2})

    def test_reduction_to_one_class_is_an_error(self):
        self.assert_rejected(format_classes(["yes", "Yes", "YES"]), "one class", "--text")
        self.assert_rejected(format_classes("1919"), "one class", options="--missing 9")

    def test_text_option_keeps_classes_that_would_merge(self):
        counts = self.count_classes(format_classes(["yes", "Yes"]), "--text y")
        self.assertEqual(counts, {"Yes": 1, "yes": 1})

    def test_continuous_target(self):
        self.assert_rejected(format_classes([1.5, 2.25, 3]), "regression", "not supported")

    def test_label_by_name_in_a_header_of_column_indices(self):
        train = "0,1,class\n1.5,7.5,a\n2.5,8.5,b\n3.5,9.5,b\n"
        self.assertEqual(self.count_classes(train, "--label class"), {"a": 1, "b": 2})


class CategoryValueTest(TemporaryDirectoryTestCase):
    def test_mixed_case_categories_stay_distinct(self):
        X = [["AaBb"], ["aabb"], ["AABB"]]
        self.assertEqual(dt.DecisionTree().fit(X * 2, [1, 2, 3] * 2).predict(X), [1, 2, 3])

    def test_spreadsheet_error_is_a_missing_category(self):
        train = "colour,y\n" + "red,a\n#REF!,b\n,b\n" * 2
        self.get_stdout(dt, "train --full --save m.json", train=train)
        self.assertEqual(read_model("m.json")["schema"]["readers"][0]["values"], ["", "red"])

    def test_merging_an_exponent_form_gives_a_diagnostic(self):
        train = "room,y\n" + "10,a\n10,a\n1E1,b\nlobby,b\nattic,a\n" * 2
        stderr = self.get_stderr(dt, "train --full", train=train)
        self.assertIn("merged categories in room: '1E1' as '10'", stderr)
