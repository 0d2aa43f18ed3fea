"""The scripts as processes: standard streams, signals, memory limits and locales."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path
from unittest import mock

import decision_tree as dt
from tests.helpers import (
    ROOT,
    TemporaryDirectoryTestCase,
    get_dataset_paths,
    run_process,
    write_files,
)

BAYES_SCRIPT = str(ROOT / "naive_bayes.py")
TREE_SCRIPT = str(ROOT / "decision_tree.py")
TIMEOUT_SECONDS = 20
SIGINT_DURING_FSYNC = """import os, signal, sys, decision_tree
signal.signal(signal.SIGINT, signal.default_int_handler)
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGINT)
sys.exit(decision_tree.main())"""
requires_linux = unittest.skipUnless(sys.platform == "linux", "needs /proc, /dev/full and rlimits")


def list_live_processes(process_group):
    pids = []
    for stat_path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, group = stat_path.read_text().rpartition(")")[2].split()[:3]
            if int(group) == process_group and state != "Z":
                pids.append(int(stat_path.parent.name))
    return pids


def send_sigint(process_group):
    os.killpg(process_group, signal.SIGINT)


class EnvironmentTest(TemporaryDirectoryTestCase):
    def test_main_in_a_thread_with_a_text_stream(self):
        write_files(train="1 0\n2 1\n")
        stdout = io.StringIO()
        argv = ["decision_tree.py", "train", "--full"]
        with contextlib.redirect_stdout(stdout), mock.patch("sys.argv", argv):
            thread = threading.Thread(target=dt.main)
            thread.start()
            thread.join()
        self.assertIn("x0 <= 1.5", stdout.getvalue())

    def test_platform_without_sched_getaffinity(self):
        with mock.patch.dict(vars(os)):
            vars(os).pop("sched_getaffinity", None)
            self.assertIn("x0 <= 1.5", self.get_stdout(dt, "train --full", train="1 0\n2 1\n"))

    @requires_linux
    def test_out_of_memory(self):
        import resource

        def limit_memory():
            resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))

        arguments = [*get_dataset_paths("pendigits"), "histograms", 60_000, "--jobs", 1]
        result = run_process(BAYES_SCRIPT, *arguments, preexec_fn=limit_memory)
        self.assert_one_line_error(result, "out of memory")

    @requires_linux
    def test_c_locale(self):
        write_files(train="größe,种类,x\n1,é,0\n3,ü,0\n")
        environment = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
        arguments = ["train", "--full", "--label", os.fsdecode("种类".encode()), "--dot", "t.dot"]
        result = run_process(TREE_SCRIPT, *arguments, env=environment)
        self.assertEqual(result.status, 0)
        self.assertIn("the target is 种类", result.stderr)
        self.assert_contains(result.stdout, "größe <= 2.0", "class ü")
        self.assertIn("größe".encode(), Path("t.dot").read_bytes())


class StandardStreamTest(TemporaryDirectoryTestCase):
    def test_standard_input(self):
        result = run_process(TREE_SCRIPT, "-", "--full", input=b"1 0\n2 1\n")
        self.assertIn("x0 <= 1.5", result.stdout)

    @unittest.skipUnless(os.name == "posix", "needs preexec_fn")
    def test_closed_standard_error(self):
        write_files(train="x,y\n1,0\n2,1\n")
        for arguments, status, line_count in (
            (["train", "--full"], 0, 4),
            (["absent"], 1, 0),
            ([], 2, 0),
        ):
            with self.subTest(arguments=arguments):
                result = run_process(TREE_SCRIPT, *arguments, preexec_fn=lambda: os.close(2))
                self.assertEqual((result.status, result.stdout.count("\n")), (status, line_count))

    @requires_linux
    def test_closed_pipe(self):
        read_end, write_end = os.pipe()
        os.close(read_end)
        self.addCleanup(os.close, write_end)
        result = run_process(
            BAYES_SCRIPT, *get_dataset_paths("yeast"), "gaussians", stdout=write_end
        )
        self.assertEqual(result, (141, "", ""))

    @requires_linux
    def test_full_disk(self):
        training_path, _ = get_dataset_paths("yeast")
        with open("/dev/full", "w") as full_device:
            result = run_process(TREE_SCRIPT, training_path, "--max-depth", 0, stdout=full_device)
        self.assert_one_line_error(result, "standard output: No space left")


@requires_linux
class SignalTest(TemporaryDirectoryTestCase):
    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def interrupt_long_job(self, interrupt, worker_count=2):
        """Call interrupt(pid) once `worker_count` workers exist, and wait for all processes to end.

        Return the exit status and standard error.
        """
        training_path, _ = get_dataset_paths("satellite")
        with subprocess.Popen(
            [sys.executable, TREE_SCRIPT, training_path, "--forest", "10000", "--jobs", "2"],
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            self.wait_until(lambda: len(list_live_processes(process.pid)) > worker_count)
            interrupt(process.pid)
            _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        self.wait_until(lambda: not list_live_processes(process.pid))
        return process.returncode, stderr.decode()

    def test_sigint(self):
        self.assertEqual(self.interrupt_long_job(send_sigint), (-signal.SIGINT, ""))

    def test_sigint_while_workers_start(self):
        self.assertEqual(self.interrupt_long_job(send_sigint, worker_count=1), (-signal.SIGINT, ""))

    def test_repeated_sigint(self):
        def send_six_sigints(pid):
            for _ in range(6):
                with contextlib.suppress(ProcessLookupError):
                    send_sigint(pid)
                time.sleep(0.002)

        self.assertEqual(self.interrupt_long_job(send_six_sigints), (-signal.SIGINT, ""))

    def test_sigint_during_a_write_leaves_no_temporary_file(self):
        Path("m.json").write_text("old")
        training_path, _ = get_dataset_paths("yeast")
        arguments = [training_path, "--max-depth", 1, "--save", os.path.abspath("m.json")]
        result = run_process("-c", SIGINT_DURING_FSYNC, *arguments, cwd=str(ROOT))
        self.assertEqual(result, (-signal.SIGINT, "", ""))
        self.assertEqual(os.listdir(), ["m.json"])
        self.assertEqual(Path("m.json").read_text(), "old")

    def test_terminated_parent(self):
        result = self.interrupt_long_job(lambda pid: os.kill(pid, signal.SIGTERM))
        self.assertEqual(result, (-signal.SIGTERM, ""))

    def test_killed_parent(self):
        result = self.interrupt_long_job(lambda pid: os.kill(pid, signal.SIGKILL))
        self.assertEqual(result, (-signal.SIGKILL, ""))

    def test_killed_worker(self):
        def kill_worker(pid):
            os.kill(min(set(list_live_processes(pid)) - {pid}), signal.SIGKILL)

        status, stderr = self.interrupt_long_job(kill_worker)
        self.assertEqual((status, stderr.count("\n")), (1, 1))
        self.assertIn("a worker was killed", stderr)
