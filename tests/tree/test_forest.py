"""Forests."""

import random

import decision_tree as dt
from tests.common.random_tables import generate_mixed_table
from tests.helpers import (
    TemporaryDirectoryTestCase,
    export_model,
    find_number,
    format_rows,
    get_dataset_paths,
)
from tests.reference import tree as reference


def compute_mean_leaf_distributions(saved, rows):
    tree_count = len(saved["model"]["trees"])
    means = [[0] * len(saved["classes"]) for _ in rows]
    for tree_index in range(tree_count):
        for counts, row_indices in reference.route_rows(saved, tree_index, rows):
            for row_index in row_indices:
                for class_index, count in enumerate(counts):
                    means[row_index][class_index] += count / sum(counts) / tree_count
    return means


class ForestTest(TemporaryDirectoryTestCase):
    def test_probability_is_the_mean_of_the_leaf_distributions(self):
        for seed, row_count, class_count in (0, 40, 2), (1, 300, 3), (2, 2500, 40):
            with self.subTest(class_count=class_count):
                model = dt.Forest(3, seed).fit(*generate_mixed_table(seed, row_count, class_count))
                rows, _ = generate_mixed_table(seed + 9, 500, class_count)
                rows[0][2] = rows[1][2] = "unknown"
                probabilities = model.predict_proba(rows)
                self.assertEqual([model.predict_proba([row])[0] for row in rows], probabilities)
                means = compute_mean_leaf_distributions(export_model(model), rows)
                for actual_row, expected_row in zip(probabilities, means):
                    for actual, expected in zip(actual_row, expected_row):
                        self.assertAlmostEqual(actual, expected, places=12)

    def test_forest_is_more_accurate_than_a_tree_and_depends_on_the_seed(self):
        paths = get_dataset_paths("yeast")
        tree_output = self.get_stdout(dt, [*paths, "--full"])
        output = self.get_stdout(dt, [*paths, "--forest", 20])
        self.assertNotEqual(self.get_stdout(dt, [*paths, "--forest", 20, "--seed", 1]), output)
        tree_accuracy = find_number("classification accuracy", tree_output)
        self.assertGreater(find_number("classification accuracy", output), tree_accuracy + 0.05)

    def test_out_of_bag_accuracy_on_noise_is_chance(self):
        rng = random.Random(0)
        train = format_rows(
            [*(rng.random() for _ in range(9)), rng.randrange(2)] for _ in range(600)
        )
        output = self.get_stdout(dt, "train train --forest 40", train=train)
        self.assertAlmostEqual(find_number("out-of-bag accuracy", output), 0.5, delta=0.06)
        self.assertGreater(find_number("classification accuracy", output), 0.9)

    def test_constant_features_are_skipped(self):
        train = format_rows([7] * 15 + [x % 2, x % 2] for x in range(40))
        output = self.get_stdout(dt, "train --forest 5", train=train)
        self.assertIn("out-of-bag accuracy=1.0000", output)

    def test_single_training_row(self):
        output = self.get_stdout(dt, "train train --forest 9", train="1 0\n")
        self.assert_contains(output, "=n/a", "accuracy=1.0000")
