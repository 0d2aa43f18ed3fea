"""--best stops early on a large table, unless a full tree is more accurate."""

import random
from unittest import mock

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, find_number, format_rows, write_files


def write_table(row_count, generate_row):
    rng = random.Random(0)
    write_files(train=format_rows(generate_row(rng) for _ in range(row_count)))


def generate_noisy_row(rng):
    a, b = rng.randrange(30), rng.randrange(30)
    return [a, b, int(a + rng.gauss(0, 5) > 15)]


def generate_parity_row(rng):
    bits = [rng.randrange(2) for _ in range(5)]
    return [*bits, sum(bits) % 2]


def generate_checkerboard_row(rng):
    a, b = rng.randrange(16), rng.randrange(16)
    return [a, b, (a // 4 + b // 4) % 2]


class EarlyStoppingTest(TemporaryDirectoryTestCase):
    def select_tree(self):
        return self.get_stdout(dt, "train --best --folds 3 --jobs 1")

    def test_noisy_table_stops_early_with_the_same_accuracy(self):
        write_table(20_000, generate_noisy_row)
        output = self.select_tree()
        self.assertIn("\nearly stopping: no tree below, not even `full`,", output)
        with mock.patch.object(dt, "MIN_EARLY_STOPPING_ROWS", 20_001):
            exact_output = self.select_tree()
        self.assertNotIn("early stopping", exact_output)
        expected = find_number("new rows", exact_output)
        self.assertAlmostEqual(find_number("new rows", output), expected, delta=0.002)

    def test_interactions_fall_back_to_full_trees(self):
        for generate_row in generate_parity_row, generate_checkerboard_row:
            with self.subTest(generate_row.__name__):
                write_table(20_000, generate_row)
                output = self.select_tree()
                self.assertNotIn("early stopping", output)
                self.assertEqual(find_number("validation accuracy", output), 1)

    def test_interaction_that_the_first_fold_lacks(self):
        rng = random.Random(0)
        pairs = [(k % 2, k // 2 % 2) for k in range(10_000)]
        rows = [[0, a, b, int(rng.random() < 0.05)] for a, b in pairs]
        rows += [[1, a, b, a ^ b] for a, b in pairs]
        write_files(train=format_rows(rows))
        self.assertGreater(find_number("new rows", self.select_tree()), 0.95)

    def test_report_and_single_trees_are_exact(self):
        write_table(2000, generate_noisy_row)
        for options in "", "--full", "--min-gain 0.01":
            with self.subTest(options):
                expected = self.get_stdout(dt, f"train {options}")
                with mock.patch.object(dt, "MIN_EARLY_STOPPING_ROWS", 0):
                    self.assertEqual(self.get_stdout(dt, f"train {options}"), expected)
