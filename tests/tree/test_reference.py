"""Growing, pruning and cross-validation against the reference implementation."""

import unittest
from functools import partial

import decision_tree as dt
from tests.common.random_tables import generate_categorical_rows, generate_tied_rows
from tests.helpers import export_model, split_target
from tests.reference import tree as reference


def fit_post_pruned_tree(min_gain, rows):
    return reference.post_prune(reference.grow_tree(rows), min_gain)


def fit_pre_pruned_tree(max_depth, rows):
    return reference.grow_tree(rows, max_depth)


class ReferenceTest(unittest.TestCase):
    def assert_trees_equal(self, root, reference_tree):
        self.assertEqual(reference.serialize_node(root), reference.serialize_tree(reference_tree))

    def test_growing_and_pruning(self):
        for seed in range(30):
            with self.subTest(seed=seed):
                rows = generate_tied_rows(seed, 20 + 5 * seed)
                self.assertEqual(dt.get_splits(rows, 0), reference.list_splits(rows, 0))
                self.assert_trees_equal(
                    dt.learn_dt(rows, range(4), 2), reference.grow_tree(rows, 2)
                )
                root = dt.learn_dt(rows, range(4))
                full_tree = reference.grow_tree(rows)
                self.assert_trees_equal(root, full_tree)
                for min_gain in (0.1, 0.4, 1.0):
                    dt.post_prune(root, min_gain)
                    self.assert_trees_equal(root, reference.post_prune(full_tree, min_gain))

    def test_cross_validation(self):
        cases = {
            "pre-pruning": (dt.cv_pre_prune, [3, 0, 1, 30], fit_pre_pruned_tree),
            "post-pruning": (dt.cv_post_prune, [0, 0.3, 1], fit_post_pruned_tree),
        }
        for seed in range(6):
            folds = dt.preprocess(generate_tied_rows(seed, 63), 4)
            for name, (cross_validate, values, fit) in cases.items():
                with self.subTest(name, seed=seed):
                    for value, training, validation in zip(values, *cross_validate(folds, values)):
                        expected = reference.cross_validate(folds, partial(fit, value))
                        self.assertAlmostEqual(training, expected[0])
                        self.assertAlmostEqual(validation, expected[1])

    def test_best_category_subset_is_found(self):
        for seed in range(60):
            with self.subTest(seed=seed):
                class_count = 2 + seed % 3
                category_count = 9 if class_count == 2 else 2 + seed % 7
                rows = generate_categorical_rows(seed, 30 + 5 * seed, class_count, category_count)
                saved = export_model(dt.DecisionTree(1, text=[0, 1, 2]).fit(*split_target(rows)))
                (view_index, codes), (left_counts,), (right_counts,) = saved["model"]["trees"][0]
                feature = saved["model"]["views"][view_index][0]
                categories = saved["schema"]["readers"][feature]["values"]
                subset = [int(categories[int(code)]) for code in codes]
                expected = max(reference.compute_best_subset_gain(rows, k) for k in range(3))
                self.assertAlmostEqual(
                    reference.compute_subset_gain(rows, feature, subset), expected
                )
                self.assertEqual(sum(left_counts), sum(row[feature] in subset for row in rows))
                self.assertLessEqual(sum(left_counts), sum(right_counts))
