"""Each script runs alone, and the two copies of the common block are identical."""

import builtins
import os
import shutil
import subprocess
import symtable
import unittest
from pathlib import Path

from tests.common_block import split_script
from tests.helpers import ROOT, TemporaryDirectoryTestCase, run_process

PYENV_ROOT = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
PYTHON_2_PATHS = sorted(PYENV_ROOT.glob("versions/2.7*/bin/python"))


def find_global_references(scope):
    """Return the module-level names that `scope` or any nested scope reads."""
    is_module = scope.get_type() == "module"
    symbols = [symbol for symbol in scope.get_symbols() if is_module or symbol.is_global()]
    names = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    return names.union(*map(find_global_references, scope.get_children()))


class CommonBlockTest(unittest.TestCase):
    def test_copies_are_identical(self):
        _, bayes_block, _ = split_script("naive_bayes.py")
        _, tree_block, _ = split_script("decision_tree.py")
        self.assertTrue(bayes_block == tree_block, "run: python3 -m tests.common_block")

    def test_block_uses_no_name_from_the_rest_of_the_script(self):
        _, block, _ = split_script("naive_bayes.py")
        module_scope = symtable.symtable(block.decode(), "block", "exec")
        defined = {symbol.get_name() for symbol in module_scope.get_symbols() if symbol.is_local()}
        self.assertEqual(find_global_references(module_scope) - defined - set(dir(builtins)), set())

    def test_block_executes_as_a_module(self):
        _, block, _ = split_script("naive_bayes.py")
        namespace = {"__name__": "block"}
        exec(block.decode(), namespace)
        self.assertIn("block", [getattr(value, "__module__", None) for value in namespace.values()])


class StandaloneScriptTest(TemporaryDirectoryTestCase):
    def test_each_script_runs_alone(self):
        for script_name, mode in ("naive_bayes.py", "gaussians"), ("decision_tree.py", "--full"):
            with self.subTest(script_name):
                self.assertTrue(os.access(str(ROOT / script_name), os.X_OK))
                directory = Path(script_name).stem
                os.mkdir(directory)
                shutil.copy(str(ROOT / script_name), directory)
                Path(directory, "train").write_text("1 0\n2 1\n")
                arguments = ["-I", "-S", "-W", "error", script_name, "train", "train", mode]
                result = run_process(*arguments, cwd=directory)
                self.assertEqual((result.status, result.stderr), (0, ""))
                self.assertIn("classification accuracy=1.0000", result.stdout)

    @unittest.skipUnless(PYTHON_2_PATHS, "pyenv has no Python 2.7")
    def test_python_2_fails_on_the_line_with_the_hint(self):
        for script_name in ("naive_bayes.py", "decision_tree.py"):
            with self.subTest(script_name):
                command = [str(PYTHON_2_PATHS[0]), str(ROOT / script_name), "--help"]
                process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
                self.assertEqual((process.returncode, process.stdout), (1, b""))
                self.assertIn(b"needs python3 (3.6 or later)", process.stderr)
