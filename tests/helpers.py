"""Helpers that drive the scripts through the command line and the saved-model format only."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
import zlib
from collections import Counter, namedtuple
from datetime import date
from math import isclose, log
from pathlib import Path
from statistics import median

import decision_tree as dt
import naive_bayes as nb
from tests.common_block import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
HTRU2 = ROOT / "datasets" / "htru2.csv"
PENGUINS = ROOT / "datasets" / "penguins.csv"
SAMPLE = "1.5,20,0\n2.5,40,1\n3.5,30,0\n"
SAMPLE_ROWS = [(1.5, 20, "0"), (2.5, 40, "1"), (3.5, 30, "0")]
CROSS_VALIDATED_MODELS = [
    (dt, "--best"),
    (dt, "--forest 16"),
    (dt, "--forest 8 --metrics --folds 4"),
    (nb, "auto"),
]
RunResult = namedtuple("RunResult", "status stdout stderr")


# --- Files ----------------------------------------------------------------------------


def get_dataset_paths(name):
    """Return the training path and the test path of a dataset in datasets/."""
    return [str(ROOT / "datasets" / f"{name}_{part}.txt") for part in ("training", "test")]


def format_rows(rows, delimiter=" "):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def format_arff(attributes, *rows):
    declarations = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    data = "".join(row + "\n" for row in rows)
    return f"% note\n@relation r\n{declarations}@data\n{data}"


def split_target(examples):
    """Return X and y of examples that have the class last."""
    return [example[:-1] for example in examples], [example[-1] for example in examples]


def write_files(**files):
    """Write each value, bytes or UTF-8 text, to the file that its keyword names."""
    for name, content in files.items():
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read_csv(path, delimiter=","):
    """Return all rows of a CSV file, the header included."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def read_model(path):
    return json.loads(Path(path).read_bytes())


def write_model(path, saved):
    """Write the JSON object `saved`. If it has a checksum, recompute that from the other keys."""
    if "checksum" in saved:
        content = {key: value for key, value in saved.items() if key != "checksum"}
        checksum = zlib.crc32(json.dumps(content, sort_keys=True).encode())
        saved = dict(content, checksum=checksum)
    Path(path).write_text(json.dumps(saved))


def export_model(estimator):
    """Return the JSON object that a fitted estimator saves."""
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "model.json")
        estimator.save(path)
        return read_model(path)


# --- Running the scripts --------------------------------------------------------------


def split_command(command):
    """Return the arguments of `command`, which is a list or a space-delimited string."""
    return command.split() if isinstance(command, str) else list(command)


def run_main(script, *arguments):
    """Run the module `script`'s main() in this process."""
    stdout = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    stderr = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            status = script.main(list(map(str, arguments)))
        except SystemExit as system_exit:
            status = system_exit.code
    return RunResult(status, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())


def run_successfully(script, *arguments):
    """Like run_main, but fail the test unless the exit status is 0."""
    result = run_main(script, *arguments)
    if result.status != 0:
        raise AssertionError(f"exit status {result.status}: {result.stderr}")
    return result


def run_process(*arguments, **options):
    """Run Python in a subprocess. `options` are passed to subprocess.run."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60, **options}
    process = subprocess.run([sys.executable, *map(str, arguments)], **options)
    return RunResult(process.returncode, (process.stdout or b"").decode(), process.stderr.decode())


def find_number(name, output):
    """Return the number in the first `name=number` pair of `output`."""
    return float(re.search(re.escape(name) + r"=([\d.]+)", output)[1])


def find_predictions(output):
    """Return the strings (predicted, probability, true, accuracy) of each ID line."""
    pattern = r"predicted= *(\S+), probability = (\S+), true= *(\S+), accuracy=(\S+)"
    return re.findall(pattern, output)


def find_folds(labels, options, group_keys=None):
    """Return the sorted row indices of each fold that `options` give. It writes two files.

    Feature k is nonzero only in row k, so it is constant, and ignored, when that row is held out.
    The out-of-fold probabilities are therefore equal within a fold, and differ between folds.
    """
    indices = range(len(labels))
    rows = [[log(row + 2) / 4 if k == row else 0 for k in indices] for row in indices]
    options = ["--min-std", 1, "--output", "folds.csv", "--jobs", 1, *split_command(options)]
    if group_keys:
        rows = [[key, *row] for key, row in zip(group_keys, rows)]
        options += ["--group", 0]
    write_files(train=format_rows([[*row, label] for row, label in zip(rows, labels)], ","))
    run_successfully(nb, "train", "gaussians", *options)
    header, *predictions = read_csv("folds.csv")
    folds = {}
    for index, prediction in enumerate(predictions):
        probabilities = tuple(prediction[header.index("predicted") + 1 :])
        folds.setdefault(probabilities, []).append(index)
    return sorted(folds.values())


def list_options(script):
    """Return each option that --help lists, with its metavariable, as in "--label COLUMN"."""
    help_text = run_successfully(script, "--help").stdout
    return re.findall(r"(?m)^  (--[a-z-]+(?: [A-Za-z]\S*)?)", help_text)


class TemporaryDirectoryTestCase(unittest.TestCase):
    """Runs each test in a new, empty working directory.

    A `command` is as for split_command. Its `files` are written first, as by write_files.
    """

    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)

    def run_command(self, script, command, **files):
        write_files(**files)
        return run_main(script, *split_command(command))

    def get_stdout(self, script, command, **files):
        write_files(**files)
        return run_successfully(script, *split_command(command)).stdout

    def get_stderr(self, script, command, **files):
        write_files(**files)
        return run_successfully(script, *split_command(command)).stderr

    def assert_contains(self, text, *fragments):
        for fragment in fragments:
            self.assertIn(fragment, text)

    def assert_one_line_error(self, result, *fragments):
        self.assertEqual((result.status, result.stdout), (1, ""), result.stderr)
        self.assertEqual(result.stderr.count("\n"), 1, result.stderr)
        self.assert_contains(result.stderr, *fragments)

    def assert_rejected(self, train, *fragments, test=None, options=""):
        """Assert that both scripts reject the files `train` and `test` (by default, a copy)."""
        for script, mode in (nb, "gaussians"), (dt, "--full"):
            command = f"train test {mode} {options}"
            result = self.run_command(script, command, train=train, test=test or train)
            self.assert_one_line_error(result, *fragments)

    def assert_parses_as_sample(self, content, feature_names, diagnostic=""):
        """Assert that `content` gives SAMPLE_ROWS, and `diagnostic` on standard error.

        If there is neither a header nor a `diagnostic`, standard error must be empty.
        """
        probe = ReaderProbe(content)
        self.assertEqual(probe.read_training_rows(), SAMPLE_ROWS)
        self.assertEqual(probe.feature_names, feature_names)
        self.assertIn(diagnostic, probe.diagnostics)
        self.assertEqual(bool(probe.diagnostics), bool(diagnostic or probe.schema["header"]))


# --- The reader probe -----------------------------------------------------------------

# `index` counts all features. `categories` is None unless the feature is categorical.
# Otherwise no value exceeds `upper_bound`, and `parse` converts a printed value to a number.
ProbedFeature = namedtuple("ProbedFeature", "index name categories upper_bound parse")


class ReaderProbe:
    """Observes how files are parsed. It writes to the working directory.

    1. Train on `content` with `options` and --save. This gives `schema` and `diagnostics`.
    2. Replace the saved tree by a chain with a node for each feature, which every row follows
       to its end: a number is <= the upper bound, and a category is not in the empty set.
    3. Run that model on a file with --explain, which prints the value at each node.

    A row is a tuple of its feature values and its class, with None for a missing or unknown
    value. A timestamp is in days (date.toordinal), and a time of day in hours. Free text has
    no value in a row: its vocabulary is in `schema`.
    """

    def __init__(self, content, options=""):
        self.content = content
        self.options = split_command(options)
        write_files(train=content)
        arguments = ["--max-depth", 0, "--save", "probe.json", "--jobs", 1, *self.options]
        self.diagnostics = run_successfully(dt, "train", *arguments).stderr
        self.test_diagnostics = None  # of the last call of read_test_rows
        self.saved = read_model("probe.json")
        self.schema = self.saved["schema"]
        self.features = list_probed_features(self.schema)
        self.feature_names = [feature.name for feature in self.features]

    def read_test_rows(self, content, options=""):
        """Return the rows of a test file."""
        write_files(test=content)
        chain = build_chain(self.features, class_count=len(self.schema["sizes"]))
        write_model("probe.json", dict(self.saved, model=chain))
        arguments = ["probe.json", "test", "--explain", "--jobs", 1, *split_command(options)]
        result = run_successfully(dt, *arguments)
        self.test_diagnostics = result.stderr
        return parse_explanations(self.features, result.stdout)

    def read_training_rows(self, options=""):
        """Return the training file's labelled rows, by reading it again as a test file.

        The saved class counts and medians must confirm that training saw the same rows.
        """
        options = split_command(options)
        for flag, value in zip(self.options, self.options[1:]):
            if flag in ("--header", "--encoding"):
                options += [flag, value]
        rows = [row for row in self.read_test_rows(self.content, options) if row[-1] is not None]
        class_counts = dict(zip(self.schema["label"]["values"], self.schema["sizes"]))
        if Counter(row[-1] for row in rows) != class_counts:
            raise AssertionError(f"training counted {class_counts}, but the rows are {rows}")
        views = self.saved["model"]["views"]
        medians = {index: value for index, kind, value in views if kind == "numbers"}
        for feature, column in zip(self.features, zip(*rows)):
            values = [value for value in column if isinstance(value, float)]
            if values and not isclose(median(values), medians[feature.index], abs_tol=1e-9):
                raise AssertionError(f"training read {feature.name} differently from {column}")
        return rows


def read_training_rows(content, options=""):
    return ReaderProbe(content, options).read_training_rows()


def read_column(fields, delimiter=",", options=""):
    """Return the parsed values of a training column named "v" that holds `fields`."""
    content = format_rows([["v", "y"], *([field, 0] for field in fields)], delimiter)
    return [value for value, _ in read_training_rows(content, options)]


def list_probed_features(schema):
    features = []
    index = 0
    for reader in schema["readers"]:
        for part in reader.get("parts", [reader["kind"]]):
            if part == "words":
                index += len(reader["words"])
            else:
                features.append(make_probed_feature(index, reader, part))
                index += 1
    return features


def make_probed_feature(index, reader, part):
    """`part` is a datetime reader's component, or another reader's kind."""
    name = reader["name"]
    if part == "numbers":
        return ProbedFeature(index, name, None, 1e100, float)
    if part == "text":
        return ProbedFeature(index, name, reader["values"], None, None)
    last_day = reader["last"] / 86_400
    if part == "moment":
        return ProbedFeature(index, name, None, last_day, parse_timestamp)
    if part == "month":
        return ProbedFeature(index, f"{name} (month)", None, 12.0, float)
    if part == "weekday":
        return ProbedFeature(index, f"{name} (weekday)", reader["weekdays"], None, None)
    return ProbedFeature(index, f"{name} (time)" if last_day >= 1 else name, None, 24.0, parse_time)


def build_chain(features, class_count):
    """Return the "model" object of a saved tree. Its nodes are in preorder."""
    leaf = [[1] * class_count]
    views = []
    nodes = []
    right_leaves = []
    for view_index, feature in enumerate(features):
        if feature.categories is None:
            views.append([feature.index, "numbers", feature.upper_bound])
            nodes.append([view_index, feature.upper_bound])
            right_leaves.append(leaf)
        else:
            views.append([feature.index, "text", 0.0])
            nodes += [[view_index, []], leaf]
    views = views or [[0, "text", 0.0]]  # there is only free text, but a model needs a view
    tree = [*nodes, leaf, *right_leaves]
    return {"kind": "tree", "views": views, "trees": [tree], "extra_rows": 0}


def parse_explanations(features, output):
    """Return a row for each ID line of `output` and the explanation below it."""
    conditions = []
    for feature in features:
        is_numeric = feature.categories is None
        condition = r"([^<]+) <= [^,;]+" if is_numeric else r"(.*?)(?: not in \{\})?"
        conditions.append(f"{re.escape(feature.name)} = {condition}")
    pattern = re.compile((", ".join(conditions) or "[^;]*") + ";[^;]*")
    rows = []
    id_line = r"(?m)^ID=.*?(?:, true= *(.*), accuracy=\S+)?\n    (.*)"
    for label, explanation in re.findall(id_line, output):
        match = pattern.fullmatch(explanation)
        if not match:
            raise AssertionError(f"{explanation!r} does not match {pattern.pattern!r}")
        rows.append((*map(parse_value, features, match.groups()), label or None))
    return rows


def parse_value(feature, text):
    """A missing, imputed or unknown value is printed with a comment in parentheses."""
    if feature.categories is not None and text in feature.categories:
        return text
    return None if text.endswith(")") else feature.parse(text)


def parse_time(text):
    """Convert HH:MM or HH:MM:SS to hours."""
    return sum(int(field) / 60**power for power, field in enumerate(text.split(":")))


def parse_timestamp(text):
    """Convert YYYY-MM-DD, with an optional time, to days."""
    day, _, time = text.partition(" ")
    return date(*map(int, day.split("-"))).toordinal() + parse_time(time or "0") / 24
