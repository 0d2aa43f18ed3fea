"""The examples in readme.txt run, and print the lines that it shows below them."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
import unittest
import zipfile
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent
from xml.etree import ElementTree

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    HTRU2,
    ROOT,
    TemporaryDirectoryTestCase,
    list_options,
    read_csv,
    run_process,
)

README = (ROOT / "readme.txt").read_text()
EXAMPLES = re.findall(r"^    ((?:python3|cat|cp|mkdir) .*)\n((?:      .*\n)*)", README, re.M)
SKIPPED_COMMANDS = "-m unittest", "-m tests.benchmark", "get_htru2"


class ReadmeTest(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        for name in ("naive_bayes.py", "decision_tree.py", "readme.txt"):
            shutil.copy(str(ROOT / name), ".")
        downloads = shutil.ignore_patterns("htru2*", "adult*", "sms*")
        shutil.copytree(str(ROOT / "datasets"), "datasets", ignore=downloads)

    def run_examples(self, uses_htru2):
        for command, expected_lines in EXAMPLES:
            is_skipped = any(fragment in command for fragment in SKIPPED_COMMANDS)
            if is_skipped or ("htru2" in command) != uses_htru2:
                continue
            command = command.replace("python3", shlex.quote(sys.executable))
            output = subprocess.check_output(command, shell=True, stderr=subprocess.DEVNULL)
            for line in expected_lines.splitlines():
                pattern = ".*".join(map(re.escape, line.strip().split("...")))
                self.assertRegex(output.decode(), pattern)

    def test_examples_and_submission_archive(self):
        new_rows = re.search(r"as new.csv:\n\n(.*?\n)\n", README, re.S)[1]
        Path("new.csv").write_text(dedent(new_rows))
        self.run_examples(uses_htru2=False)

        header, *rows = read_csv("answers.csv")
        records = [dict(zip(header, row)) for row in rows]
        records.sort(key=lambda record: float(record["probability_Chinstrap"]))
        predictions = [(record["tag"], record["predicted"]) for record in records]
        self.assertEqual(predictions, [("N02", "Gentoo"), ("N01", "Chinstrap")])

        texts = [element.text for element in ElementTree.parse("tree.svg").iter()]
        self.assertIn("class Chinstrap", texts)

        with zipfile.ZipFile("programming-assignment7.zip") as archive:
            archive.extractall("graded")
        names = {path.name for path in Path("graded/programming-assignment7").iterdir()}
        self.assertEqual(names, {"naive_bayes.py", "readme.txt", "datasets"})
        for command, _ in EXAMPLES[:2]:
            result = run_process(*command.split()[1:], cwd="graded/programming-assignment7")
            self.assertEqual(result.status, 0)

    @unittest.skipUnless(HTRU2.exists(), "no HTRU2: run datasets/get_htru2.py")
    def test_htru2_examples(self):
        shutil.copy(str(HTRU2), "datasets")
        self.run_examples(uses_htru2=True)

    def test_every_option_is_documented(self):
        options = {*list_options(nb), *list_options(dt)}
        self.assertGreaterEqual(len(options), 28)
        for option in sorted(options):
            with self.subTest(option):
                self.assertRegex(README, re.escape(option.split()[0]) + r"\b")

    @unittest.skipUnless(find_spec("sklearn") and find_spec("pandas"), "no scikit-learn")
    def test_grid_search_example(self):
        code = re.search(r"^  import pandas\n(?:  .*\n|\n)*", README, re.M)[0]
        self.assertRegex(run_process("-c", dedent(code)).stdout, r"^flipper_length_mm <= 206.5")

    def test_doctests(self):
        results = doctest.testfile("readme.txt", module_relative=False)
        self.assertEqual((results.failed, results.attempted), (0, README.count(">>>")))
