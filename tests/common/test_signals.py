"""Fatal signals leave no temporary file, and workers run none of the caller's signal handlers."""

import os
import signal
import unittest
from pathlib import Path

import decision_tree as dt
from tests.helpers import ROOT, SAMPLE, TemporaryDirectoryTestCase, run_process, write_files

# The process sends itself the signal while the temporary file exists.
SIGNAL_DURING_FSYNC = """import os, signal, sys, {script}
signal.signal({number}, signal.{handler})
os.fsync = lambda _: os.kill(os.getpid(), {number})
sys.exit({script}.main())"""

FIT_WITH_SIGTERM_HANDLER = """import multiprocessing, os, random, signal, decision_tree
def handle_sigterm(*_):
    os.write(1, b"handler\\n")
signal.signal(signal.SIGTERM, handle_sigterm)
rng = random.Random(0)
X = [[rng.random()] for _ in range(3500)]
decision_tree.DecisionTree(best=True, folds=2, jobs=2).fit(X, [row[0] > 0.5 for row in X])
print(multiprocessing.active_children(), signal.getsignal(signal.SIGTERM) is handle_sigterm)"""


def run_program(source, *arguments):
    return run_process("-c", source, *arguments, env={**os.environ, "PYTHONPATH": str(ROOT)})


@unittest.skipUnless(os.name == "posix", "needs POSIX signals")
class FatalSignalTest(TemporaryDirectoryTestCase):
    def test_process_ends_by_the_signal_and_keeps_the_previous_file(self):
        cases = [
            (signal.SIGINT, "default_int_handler", "decision_tree", "--output"),
            (signal.SIGTERM, "SIG_DFL", "decision_tree", "--output"),
            (signal.SIGHUP, "SIG_DFL", "decision_tree", "--dot"),
            (signal.SIGTERM, "SIG_DFL", "naive_bayes", "gaussians --output"),
        ]
        for number, handler, script, options in cases:
            with self.subTest(script, signal=number):
                write_files(train=SAMPLE, result="previous")
                source = SIGNAL_DURING_FSYNC.format(
                    script=script, number=int(number), handler=handler
                )
                result = run_program(source, "train", "train", *options.split(), "result")
                self.assertEqual((result.status, result.stderr), (-number, ""))
                self.assertCountEqual(os.listdir(), ["train", "result"])
                self.assertEqual(Path("result").read_text(), "previous")

    def test_ignored_sighup_stays_ignored_as_under_nohup(self):
        write_files(train=SAMPLE)
        source = SIGNAL_DURING_FSYNC.format(
            script="decision_tree", number=int(signal.SIGHUP), handler="SIG_IGN"
        )
        self.assertEqual(run_program(source, "train", "train", "--output", "out.csv").status, 0)
        self.assertCountEqual(os.listdir(), ["train", "out.csv"])

    def test_workers_end_although_the_caller_handles_sigterm(self):
        self.assertEqual(run_program(FIT_WITH_SIGTERM_HANDLER), (0, "[] True\n", ""))


class StaleTemporaryFileTest(TemporaryDirectoryTestCase):
    def test_file_left_by_a_process_with_the_same_id(self):
        Path(f"m.json.{os.getpid()}.tmp").write_text("stale")
        self.get_stdout(dt, "train --full --save m.json", train=SAMPLE)
        self.assertCountEqual(os.listdir(), ["train", "m.json"])
        self.assertEqual(dt.load("m.json").predict([[2.5, 40]]), [1])
