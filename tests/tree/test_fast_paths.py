"""The fast paths for trees, against their slow counterparts.

This file uses internal names: BitsetSplitter, MAX_SMALL_NODE_SIZE, TOLERANCE, MIN_REINDEX_ROWS,
prune_tree, compute_cost_complexity_strengths, and those in grow_counted_tree.
"""

import random
import unittest
from math import inf
from unittest import mock

import decision_tree as dt
from tests.common.random_tables import (
    generate_categorical_rows,
    generate_mixed_table,
    generate_tied_rows,
)
from tests.helpers import export_model, split_target
from tests.reference import tree as reference


def grow_counted_tree(rows):
    """Return learn_dt's tree, with the class counts that pruning needs and learn_dt omits."""
    dataset = dt.convert_examples(rows, range(4))
    splitter = dt.make_bitset_splitter(dt.PresortedDataset(dataset, dt.SERIAL))
    root = dt.grow_tree(dt.Node(), splitter, inf)
    for node in dt.list_nodes(root):
        node.feature = node.column
        node.decision = dataset.classes[node.decision]
    return root


class SplitSearchTest(unittest.TestCase):
    maxDiff = None

    def assert_searches_agree(self, examples, max_depth=99, categorical=None):
        rows, labels = split_target(examples)

        def fit_tree():
            return export_model(dt.DecisionTree(max_depth, text=categorical).fit(rows, labels))

        with mock.patch.object(dt.BitsetSplitter, "optimize", dt.BitsetSplitter.to_reference):
            expected = fit_tree()  # by the exhaustive search
        self.assertEqual(fit_tree(), expected)
        with mock.patch.object(dt, "MAX_SMALL_NODE_SIZE", 0):  # only the bitset search
            self.assertEqual(fit_tree(), expected)

    def test_categorical_features(self):
        for seed in range(16):
            with self.subTest(seed=seed):
                rows = generate_categorical_rows(seed, 400, 2 + seed % 3, 3 + seed)
                self.assert_searches_agree(rows, categorical=[0, 2])

    def test_many_categories_and_classes(self):
        for seed, class_count in enumerate([2, 5, 30]):
            with self.subTest(class_count=class_count):
                rows = generate_categorical_rows(seed, 900, class_count, 150)
                self.assert_searches_agree(rows, categorical=[0, 1, 2])

    def test_binary_categorical_features(self):
        rows = [[a % 2, b % 2, *rest] for a, b, *rest in generate_categorical_rows(0, 500, 3, 9)]
        self.assert_searches_agree(rows, categorical=[0, 1])

    def test_tied_gains(self):
        for seed in range(25):
            with self.subTest(seed=seed):
                self.assert_searches_agree(generate_tied_rows(seed, 300))

    def test_large_tables(self):
        rng = random.Random(0)
        for class_count, row_count, max_depth in (2, 4000, 12), (300, 300, 4), (3, 70000, 1):
            with self.subTest(row_count=row_count):
                rows = [[rng.gauss(0, 1), rng.random()] for _ in range(row_count)]
                for row in rows:
                    row.append(int(abs(row[0] + rng.gauss(0, 0.3)) * class_count) % class_count)
                self.assert_searches_agree(rows, max_depth)

    def test_zero_gain_at_every_node_size(self):
        for copy_count in range(1, 60):
            for class_count in (2, 3):
                with self.subTest(copy_count=copy_count, class_count=class_count):
                    values = range(class_count)
                    rows = [[a, b, (a + b) % class_count] for a in values for b in values]
                    self.assert_searches_agree(rows * copy_count)

    def test_flat_impurity(self):
        self.assert_searches_agree([[x // 2, x % 2] for x in range(3000)], max_depth=3)
        self.assert_searches_agree([[x, x % 2] for x in range(240)])

    def test_near_tie_with_a_threshold_that_is_not_a_candidate(self):
        rows = [[x, int(x == 50)] for x in range(60)]
        with mock.patch.object(dt, "TOLERANCE", 0.01):
            _, split, _ = dt.choose_feature_split(rows, [0])
        self.assertEqual(split, 49.5)


class CostComplexityTest(unittest.TestCase):
    def test_pruning_path_gives_the_minimum_cost_tree(self):
        for seed in range(30):
            rows = generate_tied_rows(seed, 20 + 5 * seed)
            full_tree = reference.grow_tree(rows)
            for alpha in (0.0071, 0.0193, 0.061):
                with self.subTest(seed=seed, alpha=alpha):
                    root = dt.prune_tree(
                        grow_counted_tree(rows), dt.compute_cost_complexity_strengths, alpha
                    )
                    _, expected = reference.prune_cost_complexity(full_tree, alpha, len(rows))
                    self.assertEqual(
                        reference.serialize_node(root), reference.serialize_tree(expected)
                    )


class ForestBitsetTest(unittest.TestCase):
    @mock.patch.object(dt, "MIN_REINDEX_ROWS", 0)
    def test_leaves_count_the_rows_that_reach_them(self):
        for row_count in (200, 40_000):  # the larger table rebuilds the bitsets of small nodes
            with self.subTest(row_count=row_count):
                rows, labels = generate_mixed_table(0, row_count, 3)
                saved = export_model(dt.Forest(1, fold_by="order").fit(rows, labels))
                start = row_count // 8  # the first tree is trained without the first fold
                for counts, indices in reference.route_rows(saved, 0, rows[start:]):
                    leaf_labels = [labels[start + index] for index in indices]
                    self.assertTrue(leaf_labels)
                    self.assertEqual(counts, [leaf_labels.count(label) for label in range(3)])
