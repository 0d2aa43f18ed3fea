"""The worker pool.

This file uses internal names: MIN_PARALLEL_SECONDS, ParallelOptions, map_parallel,
collect_results, cross_val_predict and predict_fold.
"""

import contextlib
import io
import os
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    PENGUINS,
    ROOT,
    TemporaryDirectoryTestCase,
    get_dataset_paths,
    read_csv,
    run_process,
)

PROCESS_START = "multiprocessing.process.BaseProcess.start"
FOREST_ARGUMENTS = [*get_dataset_paths("yeast"), "--forest", "60"]
MIXTURE_ARGUMENTS = [*get_dataset_paths("yeast"), "mixtures", "8"]
MAIN_WITH_START_METHOD = """import multiprocessing, sys, {script}
from unittest import mock
multiprocessing.set_start_method("{method}")
{script}.MIN_PARALLEL_SECONDS = 0
with mock.patch("{script}.collect_results", wraps={script}.collect_results) as collect_results:
    status = {script}.main(sys.argv[1:])
sys.exit(status if collect_results.called else "no worker was started")"""
CALLER_WITHOUT_MAIN_GUARD = """import multiprocessing, sys
sys.path.insert(0, {root!r})
import decision_tree
multiprocessing.set_start_method("spawn", force=True)
decision_tree.MIN_PARALLEL_SECONDS = 0
decision_tree.Forest(500, jobs=2).fit([[k, k % 7] for k in range(9000)], [0, 1, 1] * 3000)
print("fitted")"""


def predict_process_id(_classifier, _dataset, fold):
    """Replace predict_fold: the only probability column holds this process's id."""
    return [[os.getpid()] * len(fold)]


def map_folds_to_process_ids(row_count):
    """Return the id of the process that handles each of ten folds, with two jobs."""
    dataset = SimpleNamespace(y=[0] * row_count)
    rows = [list(range(start, row_count, 10)) for start in range(10)]
    with mock.patch.object(dt, "predict_fold", predict_process_id):
        (pids,) = dt.cross_val_predict(dt.Forest(jobs=2), dataset, SimpleNamespace(rows=rows))
    return [int(pid) for pid in pids[:10]]


class WorkerTest(TemporaryDirectoryTestCase):
    def test_output_is_independent_of_job_count_and_start_method(self):
        for script, arguments in (dt, FOREST_ARGUMENTS), (nb, MIXTURE_ARGUMENTS):
            expected = self.get_stdout(script, [*arguments, "--jobs", 1])
            for method in ("fork", "spawn", "forkserver"):
                with self.subTest(script.__name__, method=method):
                    code = MAIN_WITH_START_METHOD.format(script=script.__name__, method=method)
                    result = run_process("-c", code, *arguments, "--jobs", 3, cwd=str(ROOT))
                    self.assertEqual(result, (0, expected, ""))

    def test_serial_fallback_if_processes_cannot_start(self):
        expected = self.get_stdout(dt, [*FOREST_ARGUMENTS, "--jobs", 1])
        with mock.patch(PROCESS_START, side_effect=OSError) as start:
            self.assertEqual(self.get_stdout(dt, [*FOREST_ARGUMENTS, "--jobs", 2]), expected)
        self.assertTrue(start.called)

    def test_first_error_in_the_file_is_reported(self):
        lines = ["0.25 " * 40 + "1\n"] * 30_000
        lines[20_000] = lines[29_000] = "1 2\n"
        collect_results = mock.Mock(wraps=dt.collect_results)
        with mock.patch.multiple(dt, collect_results=collect_results, MIN_PARALLEL_SECONDS=0):
            result = self.run_command(dt, "train --jobs 2", train="".join(lines))
        self.assertTrue(collect_results.called)
        self.assert_one_line_error(result, "line 20001")

    def test_caller_without_a_main_guard_gets_pythons_hint(self):
        Path("caller.py").write_text(CALLER_WITHOUT_MAIN_GUARD.format(root=str(ROOT)))
        result = run_process("caller.py")
        self.assertEqual((result.status, result.stdout), (1, ""))
        self.assertIn("if __name__ == '__main__'", result.stderr)

    def test_estimator_starts_processes_only_with_jobs(self):
        records = read_csv(PENGUINS)[1:]
        rows = [record[1:] for record in records]
        labels = [record[0] for record in records]
        for parameters, expected in ({}, False), ({"jobs": 2}, True):
            with self.subTest(parameters), mock.patch(PROCESS_START, side_effect=OSError) as start:
                dt.Forest(1000, **parameters).fit(rows, labels)
                self.assertEqual(start.called, expected)

    def test_assignment_functions_start_no_process(self):
        training_path, _ = get_dataset_paths("pendigits")
        with mock.patch(PROCESS_START) as start:
            folds = dt.preprocess(dt.read_data(training_path), 3)
            curves = dt.cv_pre_prune(folds, [1, 2])
        self.assertEqual(list(map(len, curves)), [2, 2])
        start.assert_not_called()


class SchedulingTest(unittest.TestCase):
    def test_large_folds_all_go_to_workers(self):
        pids = map_folds_to_process_ids(row_count=4000)
        self.assertEqual((len(pids), len(set(pids))), (10, 2))
        self.assertNotIn(os.getpid(), pids)

    def test_fast_tasks_start_no_worker(self):
        with mock.patch("time.monotonic", return_value=0):
            pids = map_folds_to_process_ids(row_count=400)
        self.assertEqual(pids, [os.getpid()] * 10)

    def test_progress_is_shown_and_then_cleared(self):
        terminal = io.StringIO()
        options = dt.ParallelOptions(jobs=1, show_progress=True)
        clock = mock.patch("time.monotonic", side_effect=range(0, 100, 5))
        with clock, contextlib.redirect_stderr(terminal):
            self.assertEqual(dt.map_parallel(abs, [-1, -2], options), [1, 2])
        self.assertEqual(terminal.getvalue(), "\rworking: 50%\rworking: 100%\r" + " " * 13 + "\r")
