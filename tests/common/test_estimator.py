"""NaiveBayes, DecisionTree and Forest, called from Python with lists."""

import copy
import pickle
from datetime import date, datetime, timedelta, timezone
from math import inf, nan

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import ROOT, TemporaryDirectoryTestCase, run_process

ESTIMATOR_TYPES = nb.NaiveBayes, dt.DecisionTree, dt.Forest
X = [[1, "u"], [2, "u"], [8, None], [nan, "v"]]
Y = ["a", "a", "b", "b"]


class ParameterTest(TemporaryDirectoryTestCase):
    def test_get_params_lists_every_attribute(self):
        for estimator_type in ESTIMATOR_TYPES:
            with self.subTest(estimator_type.__name__):
                self.assertEqual(set(estimator_type().get_params()), set(vars(estimator_type())))

    def test_set_params_and_repr(self):
        model = dt.DecisionTree(2).set_params(text=["a"], seed=0)
        self.assertEqual(repr(model), "DecisionTree(max_depth=2, text=['a'])")
        self.assertRaisesRegex(ValueError, "'depth'", model.set_params, depth=1)
        self.assertFalse(hasattr(model, "classes_"))

    def test_loaded_model_keeps_only_the_seed(self):
        dt.Forest(3, seed=4).fit(X, Y).save("m.json")
        loaded = dt.load("m.json")
        self.assertEqual(repr(loaded), "<Forest from a saved file>")
        self.assertEqual(loaded.seed, 4)
        self.assertRaisesRegex(ValueError, "not kept its parameters", loaded.get_params)

    def test_text_and_missing(self):
        rows = [[k, k % 2, "lost" if k == 3 else k / 7] for k in range(40)]
        model = dt.DecisionTree(text=1, missing="lost").fit(rows, [k % 2 for k in range(40)])
        self.assert_contains(
            str(model.notes_), "as numeric: x0, x2", "as categorical: x1", "1 in x2"
        )

    def test_words(self):
        rows = [[k % 3, f"{'refund' if k % 2 else 'thanks'} for it"] for k in range(20)]
        for estimator_type in ESTIMATOR_TYPES:
            with self.subTest(estimator_type.__name__):
                model = estimator_type(words=1).fit(rows, ["calm", "angry"] * 10)
                self.assertEqual(model.predict([[0, "REFUND!"], [0, "Thanks"]]), ["angry", "calm"])


class InputTest(TemporaryDirectoryTestCase):
    def test_classes_keep_their_types(self):
        for labels in [10, 9], [2.0, 1.0], [True, False], ["10", "9"], ["NA", "EU"], ["a", "A."]:
            fitted = dt.DecisionTree().fit([[0], [1]], labels)
            fitted.save("m.json")
            for model in fitted, dt.load("m.json"):
                with self.subTest(labels=labels, model=model):
                    self.assertEqual(repr(model.predict([[0], [1]])), repr(labels))
                    self.assertEqual(model.classes_, sorted(labels))
                    self.assertEqual(model.score([[0], [1]], labels), 1)
                    class_index = model.classes_.index(labels[0])
                    self.assertEqual(model.predict_proba([[0]])[0][class_index], 1)

    def test_numbers_predict_as_their_strings_do(self):
        rows = [[k % 7, k, k % 5 / 2] for k in range(80)]
        string_rows = [list(map(str, row)) for row in rows]
        for estimator_type in ESTIMATOR_TYPES:
            with self.subTest(estimator_type.__name__):
                model = estimator_type(ignore=1).fit(rows, [k % 7 // 3 for k in range(80)])
                self.assertEqual(model.predict_proba(rows), model.predict_proba(string_rows))
                self.assertEqual(model.predict_proba(rows[:1]), model.predict_proba(rows)[:1])

    def test_true_equals_one(self):
        model = dt.DecisionTree().fit([[True], [False]], [True, False])
        self.assertEqual(model.score([[1], [0]], [1, 0]), 1)
        model = dt.DecisionTree().fit([[1], [0]], [1, 0])
        self.assertEqual(model.score([[True]], [True]), 1)

    def test_dates_may_be_objects_or_strings(self):
        model = dt.DecisionTree().fit([[datetime(2020, 1, day)] for day in (1, 2, 3)], [0, 1, 1])
        rows = [[date(2020, 1, 1)], ["1 Jan 2020"], [datetime(2020, 1, 1, 23)], [date(2031, 5, 5)]]
        self.assertEqual(model.predict(rows), [0, 0, 0, 1])

    def test_time_zone_is_ignored(self):
        rows = [[datetime(2020, 1, day, tzinfo=timezone.utc)] for day in (1, 2, 3)]
        self.assertEqual(dt.DecisionTree().fit(rows, [0, 1, 1]).predict([["2020-01-01"]]), [0])

    def test_rows_without_a_class_are_excluded(self):
        model = dt.DecisionTree().fit([[1], [2], [3], [4]], ["a", None, nan, "b"])
        self.assertEqual(model.predict([[2.5], [2.6]]), ["a", "b"])
        self.assertIn("X: excluded 2 without a class, in rows: 1, 2", model.notes_)

    def test_invalid_input_raises_value_error(self):
        fit = dt.DecisionTree().fit
        fitted = nb.NaiveBayes().fit(X, Y)
        fitted.save("m.json")
        cases = {
            "no rows": ("needs rows", fit, [], []),
            "ragged": ("one length", fit, [[1], [1, 2]], Y[:2]),
            "one dimension": ("a row of X", fit, [1, 2], Y[:2]),
            "three dimensions": ("each value in X", fit, [[[1]], [[2]]], Y[:2]),
            "a path": ("X must be a list", fit, "a.csv", Y),
            "too few labels": ("y has 1", fit, X, Y[:1]),
            "only missing labels": ("no row has a class", fit, X, [None, None, "", nan]),
            "a fractional label": ("0.5: regression", fit, X, [0.5, 1, 1, 1]),
            "a two-dimensional y": ("each value in y", fit, X, X),
            "infinite": ("row 1, column 0.*1e100", fit, [[1], [inf]], Y[:2]),
            "too wide": ("3 features, .* expecting 2", fitted.predict, [[1, "u", 2]]),
            "too narrow": ("1 features, .* expecting 2", fitted.predict, [[1]]),
            "a word for a number": ("'big' as a number", fitted.predict, [["big", "u"]]),
            "not fitted": ("fit first", dt.Forest().predict, X),
            "refitting a loaded model": ("make a new one", nb.load("m.json").fit, X, Y),
            "an unknown mode": ("mode must be one of", nb.NaiveBayes("kernels").fit, X, Y),
            "another mode's parameter": ("gaussians", nb.NaiveBayes(population_std=True).fit, X, Y),
            "an invalid parameter": ("`max_depth` must be", dt.DecisionTree(2.5).fit, X, Y),
            "an unknown class": ("no class 'c'", dt.Forest(class_weight={"c": 2}).fit, X, Y),
        }
        for name, (pattern, method, *arguments) in cases.items():
            with self.subTest(name):
                self.assertRaisesRegex(ValueError, pattern, method, *arguments)


class FittedStateTest(TemporaryDirectoryTestCase):
    def test_importances_are_by_input_column(self):
        days = [date(2024, 1, 1) + timedelta(k) for k in range(90)]
        rows = [[f"p{k}", k % 2, day] for k, day in enumerate(days)]
        for estimator_type in ESTIMATOR_TYPES:
            with self.subTest(estimator_type.__name__):
                model = estimator_type().fit(rows, [day.weekday() > 4 for day in days])
                self.assertEqual(model.feature_names_in_, ["x0", "x1", "x2"])
                self.assertEqual(model.n_features_in_, 3)
                self.assertEqual([round(x, 9) for x in model.feature_importances_], [0, 0, 1])

    def test_each_prediction_replaces_test_notes(self):
        model = dt.DecisionTree().fit(X, Y)
        model.predict([[1, "w"]])
        self.assertEqual(model.test_notes_[0], "X: categories of x1 that are not in training: w")
        model.predict([[1, "u"]])
        self.assertEqual(model.test_notes_, [])
        self.assertIn("X: read as categorical: x1", model.notes_)

    def test_failed_fit_discards_the_previous_model(self):
        model = dt.DecisionTree(best=True).fit(X * 5, Y * 5)
        self.assertRaisesRegex(ValueError, "fewer rows", model.fit, [[1], [2]], [0, 1])
        self.assertRaisesRegex(ValueError, "call fit first", model.predict, [[1]])

    def test_deep_tree_can_be_copied_and_pickled(self):
        rows = [[k] for k in range(1100)]
        labels = [k % 2 for k in range(1100)]
        model = dt.DecisionTree().fit(rows, labels)
        self.assertEqual(copy.deepcopy(model).predict(rows), labels)
        self.assertEqual(pickle.loads(pickle.dumps(model)).predict(rows), labels)

    def test_numpy_and_sklearn_are_not_imported(self):
        code = "import sys, decision_tree as dt; dt.Forest(2).fit([[1]], [1]).predict([[1]]);"
        code += "print({'numpy', 'sklearn'} & set(sys.modules))"
        self.assertEqual(run_process("-c", code, cwd=str(ROOT)).stdout, "set()\n")
