"""Agreement and interoperability with scikit-learn, numpy, pandas and polars."""

import re
import unittest
import warnings
from importlib.util import find_spec

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    FIXTURES,
    PENGUINS,
    TemporaryDirectoryTestCase,
    get_dataset_paths,
    read_csv,
    split_target,
)

EXPECTED_FAILED_CHECKS = {
    # These get a ValueError, but expect scikit-learn's own message.
    "check_classifiers_regression_target",
    "check_complex_data",
    "check_estimators_empty_data_messages",
    "check_fit2d_predict1d",
    "check_n_features_in_after_fitting",
    "check_requires_y_none",
    "check_class_weight_classifiers",  # a weight changes only the decision, so never a pure leaf
    "check_do_not_raise_errors_in_init_or_set_params",  # it takes **kwargs for a parameter
    "check_supervised_y_2d",  # a two-dimensional y is rejected, not flattened with a warning
}


@unittest.skipUnless(find_spec("sklearn"), "scikit-learn is not installed")
class AgreementTest(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        self.paths = get_dataset_paths("satellite")
        self.examples, test_examples = map(dt.read_data, self.paths)
        self.rows, self.labels = split_target(self.examples)
        self.test_rows, self.test_labels = split_target(test_examples)

    def test_gaussians(self):
        from sklearn.naive_bayes import GaussianNB

        model = GaussianNB(var_smoothing=0).fit(self.rows, self.labels)
        expected = [f"{p:.4f}" for p in model.predict_proba(self.test_rows).max(1)]
        output = self.get_stdout(nb, [*self.paths, "gaussians", "--population-std"])
        self.assertEqual(re.findall(r"probability = (\S+),", output), expected)

    def test_shallow_tree(self):
        from sklearn.tree import DecisionTreeClassifier

        model = DecisionTreeClassifier(criterion="entropy", max_depth=3).fit(self.rows, self.labels)
        root = dt.learn_dt(self.examples, range(36), 3)
        predictions = [dt.predict(root, row) for row in self.rows]
        self.assertEqual(predictions, list(model.predict(self.rows)))

    def test_auc_and_log_loss(self):
        from sklearn.metrics import log_loss, roc_auc_score

        for script, mode in (nb, "auto"), (dt, "--max-depth 4"), (dt, "--forest 5"):
            with self.subTest(mode):
                command = [*self.paths, *mode.split(), "--metrics", "--output", "o.csv"]
                output = self.get_stdout(script, command)
                probabilities = [list(map(float, row[-6:])) for row in read_csv("o.csv")[1:]]
                clipped = [[max(p, 1e-15) for p in row] for row in probabilities]
                auc = roc_auc_score(self.test_labels, probabilities, multi_class="ovr")
                loss = log_loss(self.test_labels, clipped)
                self.assertIn(f"AUC={auc:.4f}, log loss={loss:.4f}", output)


@unittest.skipUnless(find_spec("pandas"), "pandas is not installed")
class ArrayAndFrameTest(TemporaryDirectoryTestCase):
    def test_frame_is_read_as_its_file_is(self):
        import pandas

        models = (nb, nb.NaiveBayes(), "auto"), (dt, dt.Forest(9), "--forest 9")
        for frame in pandas.read_csv(PENGUINS), pandas.read_csv(PENGUINS).convert_dtypes():
            rows = frame.drop(columns="species")
            for script, model, mode in models:
                with self.subTest(mode, dtype=frame.year.dtype):
                    output = self.get_stdout(
                        script, [PENGUINS, PENGUINS, *mode.split(), "--label", 0]
                    )
                    expected = re.findall(r"predicted=(\w+)", output)
                    model.fit(rows, frame.species)
                    self.assertEqual(model.predict(frame.iloc[:, ::-1]).tolist(), expected)
                    self.assertEqual(model.predict(rows.to_numpy()).tolist(), expected)
                    self.assertEqual(model.predict(rows.to_numpy().tolist()), expected)
                    self.assertEqual(model.feature_names_in_.tolist(), list(rows))

    def test_numbered_columns_must_keep_their_order(self):
        import pandas

        frame = pandas.DataFrame([[0, 1], [1, 0]])
        model = dt.DecisionTree().fit(frame, ["a", "b"])
        self.assertEqual(model.predict(frame).tolist(), ["a", "b"])
        self.assertRaisesRegex(ValueError, "numbered columns", model.predict, frame[[1, 0]])

    def test_categorical_and_datetime_dtypes(self):
        import numpy
        import pandas

        k = numpy.arange(120)
        days = pandas.date_range("2024-01-01", periods=120, unit="ns")
        frame = pandas.DataFrame({"zone": pandas.Categorical(k % 6), "day": days})
        self.assertIn("zone in {0, 2, 4}", dt.DecisionTree(1).fit(frame, k % 2).describe())
        self.assertIn("day <= 2024-03-11", dt.DecisionTree(1).fit(frame, k > 70).describe())
        array = frame[["day"]].to_numpy()
        self.assertIn("x0 <= 2024-03-11", dt.DecisionTree(1).fit(array, k > 70).describe())

    @unittest.skipUnless(find_spec("polars"), "polars is not installed")
    def test_polars_agrees_with_pandas(self):
        import pandas
        import polars

        pandas_frame = pandas.read_csv(PENGUINS)
        model = dt.Forest(9).fit(pandas_frame.drop(columns="species"), pandas_frame.species)
        expected = model.predict_proba(pandas_frame).tolist()
        frame = polars.read_csv(PENGUINS, null_values="NA").cast({"island": polars.Categorical})
        model = dt.Forest(9).fit(frame.drop("species"), frame["species"])
        self.assertEqual(model.predict_proba(frame).tolist(), expected)

    def test_durations_are_days(self):
        import pandas

        frame = pandas.DataFrame({"stay": pandas.to_timedelta([12, 36, None], unit="h")})
        for rows in frame, frame.to_numpy("timedelta64[ns]"):
            self.assertIn("<= 0.75 ", dt.DecisionTree(1).fit(rows, [0, 1, 1]).describe())

    def test_labels_of_numpy_types(self):
        import numpy

        rows = numpy.array([[0], [1]])
        fit = dt.DecisionTree().fit
        days = numpy.array(["2024-01-02", "2024-01-01"], "datetime64[D]")
        self.assertEqual((fit(rows, days).predict(rows) == days).tolist(), [True, True])
        self.assertRaisesRegex(
            ValueError, "0.5: regression", fit, rows, list(numpy.float32([0.5, 1.5]))
        )
        self.assertRaisesRegex(ValueError, "each value in y", fit, rows, [(0, 1), (1, 0)])
        self.assertEqual(fit(rows, [(0,), (1,)]).predict(rows).tolist(), [0, 1])

    def test_array_model_can_be_saved_and_loaded(self):
        import numpy

        rows = numpy.array([[1, 0], [2, numpy.nan], [8, 0]], "float32")
        labels = [3, 3, 5]
        for numpy_labels in numpy.array(labels), list(numpy.array(labels)):
            dt.DecisionTree().fit(rows, numpy_labels).save("m.json")
            self.assertEqual(dt.load("m.json").predict(list(rows)), labels)
            self.assertEqual(dt.load("m.json").classes_.tolist(), [3, 5])

    def test_released_array_model_has_array_attributes(self):
        import numpy

        model = dt.load(FIXTURES / "models" / "format3_numpy_tree.json")
        self.assertIsInstance(model.classes_, numpy.ndarray)
        self.assertIsInstance(model.feature_importances_, numpy.ndarray)
        self.assertEqual(repr(model.classes_.tolist()), "[2.0, 10.0]")


@unittest.skipUnless(find_spec("sklearn") and find_spec("pandas"), "scikit-learn is not installed")
class MetaEstimatorTest(unittest.TestCase):
    def setUp(self):
        import pandas

        self.rows = pandas.read_csv(PENGUINS)
        self.labels = self.rows.pop("species")
        self.models = dt.DecisionTree(3), dt.Forest(9, class_weight="balanced"), nb.NaiveBayes()

    def test_cross_validation(self):
        from sklearn.model_selection import cross_val_score

        for model in self.models:
            with self.subTest(model=model):
                scores = cross_val_score(model, self.rows, self.labels, scoring="roc_auc_ovr")
                self.assertGreater(scores.mean(), 0.95)

    def test_grid_search(self):
        from sklearn.model_selection import GridSearchCV

        search = GridSearchCV(dt.DecisionTree(), {"max_depth": [0, 3]}).fit(self.rows, self.labels)
        self.assertEqual(search.best_params_, {"max_depth": 3})

    def test_pipeline_and_calibration(self):
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        for model in self.models:
            with self.subTest(model=model):
                calibrated = CalibratedClassifierCV(make_pipeline(FunctionTransformer(), model))
                calibrated.fit(self.rows, self.labels)
                self.assertGreater(calibrated.score(self.rows, self.labels), 0.95)

    def test_classes_are_in_numpy_order(self):
        from sklearn.metrics import roc_auc_score

        labels = self.labels.eq("Gentoo").map({True: "2", False: "10"})
        model = dt.DecisionTree(2).fit(self.rows, labels)
        self.assertEqual(model.classes_.tolist(), ["10", "2"])
        self.assertGreater(roc_auc_score(labels, model.predict_proba(self.rows)[:, 1]), 0.95)

    def test_check_estimator(self):
        from sklearn.utils.estimator_checks import check_estimator

        for model in dt.DecisionTree(), dt.Forest(10), nb.NaiveBayes():
            with self.subTest(model=model), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                results = check_estimator(model, on_fail=None)
                failed = {
                    result["check_name"] for result in results if result["status"] == "failed"
                }
                self.assertLessEqual(failed, EXPECTED_FAILED_CHECKS)
                self.assertGreaterEqual(sum(result["status"] == "passed" for result in results), 45)
