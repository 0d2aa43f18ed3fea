"""The assignment's importable functions."""

import copy
from math import inf, nan
from pathlib import Path
from unittest import mock

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, write_files

NAMES = ["same", "size"]
ROWS = [[5, 4, "big"], [5, 1, "small"], [5, 2, "small"], [5, 6, "big"], [5, 6, "small"]]


class AssignmentFunctionTest(TemporaryDirectoryTestCase):
    def test_less_than(self):
        self.assertEqual([dt.less_than(1, b) for b in (1, 1 + 1e-10, 1.1)], [False, False, True])

    def test_less_than_or_equal_to(self):
        results = [dt.less_than_or_equal_to(1, b) for b in (0.9, 1 - 1e-10, 2)]
        self.assertEqual(results, [False, True, True])

    def test_preprocess_puts_the_remainder_in_the_last_fold(self):
        rows = [[k, 0] for k in range(8)]
        self.assertEqual(dt.preprocess(rows, 3), [rows[:2], rows[2:4], rows[4:]])

    def test_get_splits(self):
        self.assertEqual(dt.get_splits(ROWS, "size", names=NAMES), [3, 5])
        self.assertEqual(dt.get_splits([], 0), [])

    def test_split_examples(self):
        self.assertEqual(dt.split_examples(ROWS, 1, 4), (ROWS[:3], ROWS[3:]))

    def test_choose_feature_split(self):
        feature, split, gain = dt.choose_feature_split(ROWS, NAMES)
        self.assertEqual((feature, split, round(gain, 3)), ("size", 3, 0.42))
        self.assertEqual(dt.choose_feature_split(ROWS, [0]), (None, -1, -inf))
        self.assertEqual(dt.choose_feature_split([], [0]), (None, -1, -inf))

    def test_ties_follow_column_order_not_argument_order(self):
        rows = [[0, 1, 1, 0], [0, 2, 2, 1]]
        self.assertEqual(dt.choose_feature_split(rows, ["c", "b"], names=list("abc"))[0], "b")
        self.assertEqual(dt.predict(dt.learn_dt(rows, [2]), [9, 0, 2]), 1)

    def test_learn_predict_and_prune(self):
        rows = copy.deepcopy(ROWS)
        root = dt.learn_dt(rows, NAMES)
        right = root.children[1]
        self.assertEqual((right.feature, right.split, right.depth), ("size", 5, 1))
        self.assertEqual([dt.predict(root, [0, 4], depth) for depth in (0, 1)], ["small", "big"])
        self.assertEqual(dt.get_prediction_accuracy(root, rows), 0.8)
        dt.post_prune(root, 0.3)
        self.assertEqual((right.is_leaf, right.feature, root.is_leaf), (True, None, False))
        self.assertEqual(rows, ROWS)

    def test_split_node_counts_depth_from_the_node(self):
        node = dt.Node(depth=3)
        dt.split_node(node, ROWS, NAMES, max_depth=4)
        self.assertEqual([(child.depth, child.is_leaf) for child in node.children], [(4, True)] * 2)

    def test_read_data(self):
        write_files(train="kind,id,x\n2.0,p,1\n10,q,\n2,r,4\n")
        with mock.patch("sys.stderr"):
            examples = dt.read_data(Path("train"), "kind", ["id"])
        self.assertEqual(examples, [[1, 2], [2.5, 10], [4, 2]])

    def test_read_data_takes_a_string_as_one_name(self):
        write_files(train=",".join(["1.5"] * 10 + ["word", "0"]))
        with mock.patch("sys.stderr"):
            self.assertEqual(dt.read_data("train", ignore="10"), [[*[1.5] * 10, 0]])
        self.assertRaisesRegex(ValueError, "not numeric: x10", dt.read_data, "train")

    def test_iterators_are_accepted_as_lists(self):
        self.assertEqual(dt.learn_dt(ROWS, (name for name in NAMES)).feature, "size")
        self.assertEqual(dt.learn_dt(ROWS, iter(["size"]), names=iter(NAMES)).split, 3)
        self.assertEqual(dt.cv_pre_prune(iter([ROWS, ROWS]), iter([0])), ([0.6], [0.6]))

    def test_invalid_example_cannot_be_predicted(self):
        root = dt.learn_dt(ROWS, NAMES)
        for example in [5, None], [5, "big"], [5, [1]], [5, 10**400], [5], [], 5, None:
            with self.subTest(example=example):
                self.assertRaisesRegex(ValueError, "feature 'size'", dt.predict, root, example)
                self.assertRaises(ValueError, dt.get_prediction_accuracy, root, [example])

    def test_invalid_input_raises_value_error(self):
        cases = {
            "no examples": ("no examples", dt.learn_dt, [], [0]),
            "nan": ("missing", dt.learn_dt, [[1, 0], [nan, 1]], [0]),
            "None": ("missing", dt.split_examples, [[None, 0]], 0, 1),
            "nan as a class": ("class is missing", dt.learn_dt, [[1, nan]], [0]),
            "nan in a prediction": ("missing", dt.predict, dt.learn_dt(ROWS, NAMES), [5, nan]),
            "ragged": ("differ in length", dt.learn_dt, [[1, 0], [1, 2, 1]], [0]),
            "the target as a feature": ("not a feature", dt.learn_dt, ROWS, [2]),
            "a name without names": ("names=", dt.get_splits, ROWS, "size"),
            "a subset of the names": ("names=", dt.choose_feature_split, ROWS, ["size"]),
            "too few rows": ("fewer rows", dt.preprocess, ROWS),
            "one fold": ("two or more", dt.cv_pre_prune, [ROWS], [1]),
        }
        for name, (pattern, function, *arguments) in cases.items():
            with self.subTest(name):
                self.assertRaisesRegex(ValueError, pattern, function, *arguments)
