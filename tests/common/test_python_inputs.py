"""The estimators' inputs, parameters and attributes, and scikit-learn's expectations of them."""

import inspect
import random
import unittest
import warnings
from datetime import date
from importlib.util import find_spec
from math import inf, log

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, export_model, find_number

ESTIMATOR_CLASSES = [nb.NaiveBayes, dt.DecisionTree, dt.Forest]
ROWS = [[1.0], [2.0], [8.0], [9.0]]
LABELS = ["a", "a", "b", "b"]


def make_estimators():
    return [nb.NaiveBayes("gaussians"), nb.NaiveBayes(), dt.DecisionTree(), dt.Forest(trees=8)]


def make_overlapping_classes(row_count=80):
    rng = random.Random(8)
    y = [index % 2 for index in range(row_count)]
    return [[rng.gauss(2 * label, 1), rng.random()] for label in y], y


class ValueTest(TemporaryDirectoryTestCase):
    def test_bytes_are_categories(self):
        X = [[b"1"], [b"3"], [b"\xff"], [b"\xfe"]]
        self.assertEqual(dt.DecisionTree().fit(X * 3, [0, 1, 2, 3] * 3).predict(X), [0, 1, 2, 3])
        model = dt.DecisionTree().fit(X[:2] * 2, [0, 1] * 2)
        self.assertIn("x0 in {", model.describe())

    def test_one_column_y_is_flattened(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = dt.DecisionTree().fit(ROWS, [[label] for label in LABELS])
        self.assertEqual(model.predict(ROWS), LABELS)

    def test_two_column_y_is_rejected(self):
        with self.assertRaises(ValueError):
            dt.DecisionTree().fit(ROWS, [[label, label] for label in LABELS])

    def test_large_integers_are_distinct_categories(self):
        X = [[2**53 + offset] for offset in range(4)]
        model = dt.DecisionTree(text=0).fit(X * 2, [0, 1, 2, 3] * 2)
        self.assertEqual(model.predict(X), [0, 1, 2, 3])

    def test_large_integers_are_distinct_groups(self):
        X, y = make_overlapping_classes()
        descriptions = []
        for first_key in 1, 2**62:
            rows = [[first_key + index % 13, *row] for index, row in enumerate(X)]
            descriptions.append(dt.DecisionTree(best=True, group=0).fit(rows, y).describe())
        self.assertIn("the rows of each x0", descriptions[0])
        self.assertEqual(descriptions[1], descriptions[0])

    def test_classes_with_the_same_text_are_rejected(self):
        with self.assertRaisesRegex(ValueError, "1 and '1'"):
            dt.DecisionTree().fit(ROWS, [1, 1, "1", "1"])

    def test_classes_survive_save_and_load(self):
        for y in ["yes", "Yes", "YES", "NA"], [1, "a", 2.0, "01"], [True, False] * 2:
            with self.subTest(y=y):
                dt.DecisionTree().fit(ROWS, y).save("m.json")
                self.assertEqual(repr(dt.load("m.json").predict(ROWS)), repr(y))

    def test_classes_that_load_would_change_cannot_be_saved(self):
        for y in [date(2024, 1, 1), date(2024, 1, 2)] * 2, [b"a", b"b"] * 2:
            with self.subTest(y=y):
                model = dt.DecisionTree().fit(ROWS, y)
                self.assertEqual(model.predict(ROWS), y)
                with self.assertRaisesRegex(ValueError, "cannot save the class"):
                    model.save("m.json")


class ParameterTest(TemporaryDirectoryTestCase):
    def test_docstring_documents_each_parameter(self):
        for estimator_class in ESTIMATOR_CLASSES:
            for name in inspect.signature(estimator_class).parameters:
                with self.subTest(estimator_class.__name__, parameter=name):
                    self.assertRegex(estimator_class.__doc__, rf"(?m)^ *(\w+, )*{name}(, \w+)* : ")

    def test_all_cores_give_the_same_model(self):
        X, y = make_overlapping_classes()
        expected = export_model(dt.Forest(trees=8).fit(X, y))
        self.assertEqual(export_model(dt.Forest(trees=8, jobs=-1).fit(X, y)), expected)

    def test_errors_name_parameters_and_not_flags(self):
        cases = [
            ("jobs", dt.Forest(jobs=0)),
            ("jobs", dt.Forest(jobs=-2)),
            ("trees", dt.Forest(trees=0)),
            ("max_depth", dt.DecisionTree(max_depth=-1)),
            ("min_gain", dt.DecisionTree(best=True, min_gain=0.5)),
            ("max_leaves", dt.DecisionTree(max_leaves=3)),
            ("fold_by", dt.DecisionTree(fold_by="day")),
            ("min_std", nb.NaiveBayes("gaussians", min_std=-1)),
            ("threshold", nb.NaiveBayes(threshold={"a": 2})),
            ("threshold", nb.NaiveBayes(threshold=0.5)),
            ("class_weight", nb.NaiveBayes(threshold={"a": 0.5}, class_weight="balanced")),
        ]
        for name, estimator in cases:
            with self.subTest(estimator=estimator):
                with self.assertRaisesRegex(ValueError, name) as context:
                    estimator.fit(ROWS, LABELS)
                self.assertNotIn("--", str(context.exception))

    def test_input_errors_name_parameters_and_not_flags(self):
        X = [[index + 0.5] for index in range(30)] + [["unknown"]]
        with self.assertRaisesRegex(ValueError, "missing='unknown'") as context:
            dt.DecisionTree().fit(X, [index % 2 for index in range(31)])
        self.assertNotIn("--", str(context.exception))


class ResultTest(TemporaryDirectoryTestCase):
    def test_predict_log_proba(self):
        X, y = make_overlapping_classes()
        for model in make_estimators():
            probabilities = model.fit(X, y).predict_proba(X)
            expected = [[log(p) if p else -inf for p in row] for row in probabilities]
            self.assertEqual(model.predict_log_proba(X), expected)

    def test_oob_score_is_the_printed_accuracy_and_is_saved(self):
        model = dt.Forest(trees=16)
        self.assertFalse(hasattr(model, "oob_score_"))
        model.fit(*make_overlapping_classes()).save("m.json")
        printed = find_number("out-of-bag accuracy", model.describe())
        self.assertAlmostEqual(model.oob_score_, printed, places=4)
        self.assertEqual(dt.load("m.json").oob_score_, model.oob_score_)


@unittest.skipUnless(find_spec("numpy"), "numpy is not installed")
class NumpyTest(unittest.TestCase):
    def test_masked_values_are_missing(self):
        import numpy

        X = numpy.ma.masked_equal([[1.0], [3.0], [-9999.0], [8.0], [10.0]], -9999)
        for rows in X, list(X):
            model = nb.NaiveBayes("gaussians").fit(rows, list("aaabb"))
            self.assertIn("Class a, attribute 0, mean = 2.00", model.describe())
            numpy.testing.assert_allclose(model.predict_proba(rows)[2], [0.6, 0.4])

    def test_masked_class_excludes_its_row(self):
        import numpy

        model = dt.DecisionTree().fit(ROWS, numpy.ma.masked_equal([0, -1, 1, 1], -1))
        self.assertEqual(model.classes_.tolist(), [0, 1])

    def test_byte_string_arrays(self):
        import numpy

        X = numpy.array([["red"], ["blue"]] * 2, "S")
        y = numpy.array(["a", "b"] * 2, "S")
        self.assertEqual(dt.DecisionTree().fit(X, y).predict(X).tolist(), y.tolist())


class DataFrameTest(unittest.TestCase):
    def assert_ratings_stay_distinct(self, X):
        model = dt.DecisionTree().fit(X, [0, 1] * 3)
        self.assertEqual(model.predict(X).tolist(), [0, 1] * 3)

    @unittest.skipUnless(find_spec("pandas"), "pandas is not installed")
    def test_pandas_categories_keep_their_case(self):
        import pandas

        X = pandas.DataFrame({"rating": ["AAA", "Aaa"] * 3}, dtype="category")
        self.assert_ratings_stay_distinct(X)

    @unittest.skipUnless(find_spec("polars") and find_spec("numpy"), "needs polars and numpy")
    def test_polars_categories_keep_their_case(self):
        import polars

        X = polars.DataFrame({"rating": ["AAA", "Aaa"] * 3}, {"rating": polars.Categorical})
        self.assert_ratings_stay_distinct(X)


@unittest.skipUnless(find_spec("sklearn"), "scikit-learn is not installed")
class ScikitLearnTest(unittest.TestCase):
    def test_check_estimator(self):
        from sklearn.utils.estimator_checks import check_estimator

        for estimator in nb.NaiveBayes(), dt.DecisionTree(), dt.Forest(trees=8):
            with self.subTest(estimator=estimator), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                results = check_estimator(estimator, on_fail=None)
                failures = {
                    result["check_name"]: result["exception"]
                    for result in results
                    if result["status"] == "failed"
                }
                failures.pop("check_class_weight_classifiers", None)  # weights do not change a fit
                self.assertEqual(failures, {})
                self.assertGreater(len(results), 40)

    def test_grid_search_by_auc_on_lists(self):
        import numpy
        from sklearn.model_selection import GridSearchCV

        X, y = make_overlapping_classes()
        scores = []
        for rows in X, numpy.array(X):
            search = GridSearchCV(dt.DecisionTree(), {"max_depth": [0, 2]}, scoring="roc_auc", cv=3)
            self.assertEqual(search.fit(rows, y).best_params_, {"max_depth": 2})
            scores.append(search.cv_results_["mean_test_score"].tolist())
        self.assertEqual(scores[0], scores[1])
        self.assertEqual(scores[0][0], 0.5)

    def test_pipeline_with_metadata_routing(self):
        from sklearn import config_context
        from sklearn.model_selection import cross_val_score
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        X, y = make_overlapping_classes()
        for estimator in make_estimators():
            with self.subTest(estimator=estimator):
                pipeline = make_pipeline(StandardScaler(), estimator)
                expected = cross_val_score(pipeline, X, y, cv=2).tolist()
                with config_context(enable_metadata_routing=True):
                    self.assertEqual(cross_val_score(pipeline, X, y, cv=2).tolist(), expected)
