"""Discretisation never hides a rare class that one threshold separates from all other rows."""

import random

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, format_rows

FAULT_COUNT = 10


def make_sensor_rows(row_count, fault_ranges):
    """Return X and y. Normal readings are in [-1, 1], and each range has FAULT_COUNT faults."""
    rng = random.Random(row_count)
    readings = [
        (rng.uniform(*bounds), "fault") for bounds in fault_ranges for _ in range(FAULT_COUNT)
    ]
    readings += [(rng.uniform(-1, 1), "ok") for _ in range(row_count - len(readings))]
    rng.shuffle(readings)
    X = [[round(rng.random(), 3), round(reading, 5)] for reading, _ in readings]
    return X, [label for _, label in readings]


class RareClassTest(TemporaryDirectoryTestCase):
    def assert_predictions(self, X, y, readings, expected):
        for model in nb.NaiveBayes(), dt.Forest(trees=16):
            with self.subTest(model=model, row_count=len(y)):
                predicted = model.fit(X, y).predict([[0.5, reading] for reading in readings])
                self.assertEqual(predicted, expected)

    def test_upper_tail_at_each_table_size(self):
        for row_count in 150, 1500, 8000:
            X, y = make_sensor_rows(row_count, [(6, 7)])
            self.assert_predictions(X, y, [6.5, 20, 0.98, -0.98], ["fault", "fault", "ok", "ok"])

    def test_tail_of_a_class_that_also_occurs_elsewhere(self):
        for step in 40, 8:
            X, y = make_sensor_rows(2000, [(6, 7)])
            y[::step] = ["fault"] * len(y[::step])
            self.assert_predictions(X, y, [6.5, 20], ["fault", "fault"])

    def test_lower_tail(self):
        X, y = make_sensor_rows(1500, [(-7, -6)])
        self.assert_predictions(X, y, [-6.5, -0.98, 0.98], ["fault", "ok", "ok"])

    def test_both_tails(self):
        X, y = make_sensor_rows(1500, [(-7, -6), (6, 7)])
        self.assert_predictions(X, y, [-6.5, 0, 6.5], ["fault", "ok", "fault"])

    def test_tail_adjacent_to_the_other_rows(self):
        X, y = make_sensor_rows(1500, [(1.001, 1.02)])
        self.assert_predictions(X, y, [1.01, 0.97], ["fault", "ok"])

    def test_column_with_missing_values(self):
        X, y = make_sensor_rows(1500, [(6, 7)])
        for row, label in list(zip(X, y))[::7]:
            if label == "ok":
                row[1] = None
        self.assert_predictions(X, y, [6.5, 0.98, None], ["fault", "ok", "ok"])

    def test_cross_validated_recall(self):
        X, y = make_sensor_rows(800, [(6, 7)])
        train = format_rows([[*row, label] for row, label in zip(X, y)], ",")
        for script, mode in (nb, "auto"), (dt, "--forest 16"):
            with self.subTest(mode):
                command = f"train {mode} --metrics --folds 5 --jobs 1"
                output = self.get_stdout(script, command, train=train)
                self.assertIn("class fault: precision=1.0000, recall=1.0000", output)
