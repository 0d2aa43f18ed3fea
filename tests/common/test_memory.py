"""Prediction in blocks, and the memory that it and token features take."""

import multiprocessing
import random
import tracemalloc
from unittest import mock

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, format_rows, write_files


def measure_peak_bytes(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class MemoryTest(TemporaryDirectoryTestCase):
    def test_output_is_independent_of_the_block_size(self):
        rng = random.Random(0)
        rows = [[rng.randrange(4), rng.randrange(4), rng.randrange(5)] for _ in range(120)]
        write_files(train=format_rows(rows[:20]), test=format_rows(rows))
        for script, options in (nb, "histograms 4"), (dt, "--forest 3"), (dt, "--full"):
            for command in f"train test {options}", f"train test {options} --metrics":
                with self.subTest(command):
                    expected = self.run_command(script, command)
                    with mock.patch.object(script, "MAX_BLOCK_PROBABILITIES", 35):
                        self.assertEqual(self.run_command(script, command), expected)

    @mock.patch.object(dt, "MAX_BLOCK_PROBABILITIES", 20)
    def test_exception_between_blocks_ends_the_workers(self):
        rows = [[k] for k in range(100)]
        model = dt.DecisionTree(jobs=2).fit(rows, [0, 1] * 50)
        with mock.patch.object(dt, "choose_classes", side_effect=KeyboardInterrupt):
            try:
                model.predict(rows)
            except KeyboardInterrupt:  # here, the traceback still holds every frame
                workers = multiprocessing.active_children()
        self.assertEqual(workers, [])

    @mock.patch.object(dt, "MAX_BLOCK_PROBABILITIES", 5000)
    def test_predict_keeps_one_probability_per_row(self):
        model = dt.DecisionTree().fit([[k] for k in range(100)], range(100))
        rows = [[k % 100] for k in range(4000)]
        all_probabilities_size = 8 * 100 * len(rows)
        self.assertLess(measure_peak_bytes(model.predict, rows), all_probabilities_size / 2)

    def test_tree_takes_a_few_bytes_per_row_and_token(self):
        rng = random.Random(0)
        words = ["".join(rng.choices("abcdefgh", k=7)) for _ in range(1000)]
        rows = [[" ".join(rng.sample(words, 4))] for _ in range(3000)]
        peak = measure_peak_bytes(dt.DecisionTree(1).fit, rows, [0, 1] * 1500)
        self.assertLess(peak, 6 * len(words) * len(rows))
