"""--best: the choice of a pruned tree by cross-validation."""

import random
import re

import decision_tree as dt
from tests.common.random_tables import generate_gaussian_classes
from tests.helpers import TemporaryDirectoryTestCase, find_number, format_rows, write_files


def format_table_with_noise_category(rng, seed):
    rows, labels, _ = generate_gaussian_classes(seed, 1500, 0.5)
    return format_rows([f"t{rng.randrange(300)}", *row, label] for row, label in zip(rows, labels))


class BestTreeTest(TemporaryDirectoryTestCase):
    def test_leaves_with_the_same_prediction_are_merged(self):
        rows = [(0, "a")] * 40 + [(1, "a")] * 20 + [(1, "b")] * 10 + [(2, "b")] * 20
        self.assert_contains(
            self.get_stdout(dt, "train --best", train=format_rows(rows)),
            "majority:        leaves=1, accuracy=0.6667, precision=   n/a, recall=0.0000",
            "full:            leaves=2, accuracy=0.8889, precision=1.0000, recall=0.6667, F1=0.8",
            "best strategy=full, validation accuracy=0.8889\n",
            "x0 <= 1.5  gain=0.4581  [60/30]\n|   class a  [60/10]",
        )

    def test_leaf_probabilities_have_a_pseudocount(self):
        write_files(train="0 a\n0 a\n1 b\n" * 4, test="0 a\n1 b\n")
        output = self.get_stdout(dt, "train test --best --folds 4 --save m.json")
        self.assertEqual(re.findall(r"probability = ([\d.]+)", output), ["0.9000", "0.8333"])
        self.assertEqual(self.get_stdout(dt, "m.json test"), output)
        self.assertIn("probability = 1.0000", self.get_stdout(dt, "train test --full"))

    def test_high_cardinality_noise_does_not_reduce_accuracy(self):
        rng = random.Random(0)
        write_files(train=format_table_with_noise_category(rng, seed=0))
        write_files(test=format_table_with_noise_category(rng, seed=1))
        output = self.get_stdout(dt, "train test --best")
        baseline_output = self.get_stdout(dt, "train test --best --ignore 0")
        baseline_accuracy = find_number("classification accuracy", baseline_output)
        self.assertGreater(find_number("classification accuracy", output), baseline_accuracy - 0.02)
