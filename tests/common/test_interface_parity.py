"""The estimators and the command line give the same model and the same predictions.

The files have no header, so that both interfaces name column k "xk".
"""

import copy
import pickle
import random
import re
from datetime import date, timedelta
from unittest import mock

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    PENGUINS,
    TemporaryDirectoryTestCase,
    format_rows,
    read_csv,
    split_target,
    write_files,
)

# The command line's mode, then the equivalent script, estimator type and parameters.
MODELS = {
    "auto": (nb, nb.NaiveBayes, {}),
    "histograms 4": (nb, nb.NaiveBayes, {"mode": "histograms", "number": 4}),
    "--max-depth 3 --min-gain 0.3": (dt, dt.DecisionTree, {"max_depth": 3, "min_gain": 0.3}),
    "--best": (dt, dt.DecisionTree, {"best": True}),
    "--forest 3 --class-weight balanced": (dt, dt.Forest, {"trees": 3, "class_weight": "balanced"}),
    "--forest 7 --seed 2": (dt, dt.Forest, {"trees": 7, "seed": 2}),
}
ONE_MODE_PER_ESTIMATOR = ["auto", "--best", "--forest 7 --seed 2"]


def format_examples(examples):
    return format_rows([["" if x is None else x for x in row] for row in examples], ",")


def read_penguins():
    """Return the examples with numbers as floats, missing values as None, and the class last."""

    def parse_field(field):
        if field == "NA":
            return None
        return float(field) if field[0].isdigit() else field

    return [[*map(parse_field, fields), label] for label, *fields in read_csv(PENGUINS)[1:]]


def generate_examples(seed, make_value):
    """Return 60 examples of classes 0 and 1. Column 0 is make_value(rng, index, label)."""
    rng = random.Random(seed)
    examples = []
    for index in range(60):
        label = rng.randrange(2)
        number = round(rng.gauss(label, 1), 2)
        category = rng.choice(["red", "green", "blue"][label:])
        examples.append([make_value(rng, index, label), number, category, label])
    return examples


def make_integer(rng, index, label):
    return rng.randrange(4) + 2 * label


def make_message(rng, index, label):
    return " ".join([*rng.sample(["my", "box", "came", "late"], 2), ["thanks", "refund"][label]])


def make_date(rng, index, label):
    return date(2024, 1, 1) + timedelta(7 * rng.randrange(9) + 4 * label + rng.randrange(3))


def make_datetime_string(rng, index, label):
    return f"{make_date(rng, index, label):%d/%m/%Y} {rng.randrange(24)}:30"


def make_marker_generator(marker):
    return lambda rng, index, label: rng.choice([marker, 1.5 + label, 2.5 + label])


class ModelParameterTest(TemporaryDirectoryTestCase):
    def test_every_model(self):
        examples = read_penguins()
        rows, labels = split_target(examples)
        write_files(train=format_examples(examples))
        for mode, (script, estimator_type, parameters) in MODELS.items():
            with self.subTest(mode):
                with mock.patch("sys.stdout") as stdout, mock.patch("sys.stderr") as stderr:
                    model = estimator_type(**parameters).fit(rows, labels)
                self.assertEqual(stdout.mock_calls + stderr.mock_calls, [])
                output = self.get_stdout(script, f"train train {mode} --save cli.json")
                self.assertEqual(model.describe(), output.split("ID=")[0])
                self.assertEqual(model.predict(rows), re.findall(r"predicted=(\w+)", output))
                self.assertIn(f"classification accuracy={model.score(rows, labels):.4f}", output)
                model.save("python.json")
                for model_copy in (
                    script.load("cli.json"),
                    script.load("python.json"),
                    copy.deepcopy(model),
                    pickle.loads(pickle.dumps(model)),
                ):
                    self.assertIsInstance(model_copy, estimator_type)
                    self.assertEqual(model_copy.predict_proba(rows), model.predict_proba(rows))

    def test_model_saved_from_a_file_with_a_header_and_the_target_first(self):
        rows, labels = split_target(read_penguins())
        for mode, (script, estimator_type, parameters) in MODELS.items():
            with self.subTest(mode):
                self.get_stdout(script, [PENGUINS, *mode.split(), "--label", 0, "--save", "m.json"])
                expected = estimator_type(**parameters).fit(rows, labels).predict_proba(rows)
                self.assertEqual(script.load("m.json").predict_proba(rows), expected)


class ReadingOptionTest(TemporaryDirectoryTestCase):
    def assert_interfaces_agree(self, training_examples, test_examples, **options):
        """Each of `options` is both a parameter and a flag."""
        test_rows, _ = split_target(test_examples)
        write_files(train=format_examples(training_examples), test=format_examples(test_examples))
        flags = " ".join(f"--{name} {value}" for name, value in options.items())
        for mode in ONE_MODE_PER_ESTIMATOR:
            script, estimator_type, parameters = MODELS[mode]
            model = estimator_type(**parameters, **options).fit(*split_target(training_examples))
            output = self.get_stdout(script, f"train test {mode} {flags} --output o.csv")
            self.assertEqual(model.describe(), output.split("classification accuracy=")[0], mode)
            header, *predictions = read_csv("o.csv")
            columns = [header.index(f"probability_{label}") for label in model.classes_]
            probabilities = [[float(row[k]) for k in columns] for row in predictions]
            self.assertEqual(model.predict_proba(test_rows), probabilities, mode)

    def test_each_option(self):
        cases = {
            "ignore": (make_integer, {"ignore": 0}),
            "text": (make_integer, {"text": 0}),
            "numeric": (lambda rng, index, label: index + 1, {"numeric": 0}),
            "words": (make_message, {"words": 0}),
            "group": (lambda rng, index, label: index % 20, {"group": 0}),
            "missing, a word": (make_marker_generator("lost"), {"missing": "lost"}),
            "missing, a number": (make_marker_generator(-999), {"missing": -999}),
        }
        for name, (make_value, options) in cases.items():
            with self.subTest(name):
                training_examples = generate_examples(0, make_value)
                test_examples = generate_examples(1, make_value)
                self.assert_interfaces_agree(training_examples, test_examples, **options)

    def test_each_kind_of_value(self):
        cases = {
            "date objects": make_date,
            "date strings with times": make_datetime_string,
            "missing numbers": make_marker_generator(None),
            "missing categories": lambda rng, index, label: rng.choice([None, "u", "uv"[label]]),
            "missing dates": lambda rng, *context: rng.choice([None, make_date(rng, *context)]),
        }
        for name, make_value in cases.items():
            with self.subTest(name):
                training_examples = generate_examples(0, make_value)
                self.assert_interfaces_agree(training_examples, generate_examples(1, make_value))

    def test_rows_without_a_class(self):
        training_examples = generate_examples(0, make_integer)
        for example in training_examples[::7]:
            example[-1] = None
        self.assert_interfaces_agree(training_examples, generate_examples(1, make_integer))

    def test_missing_marker_that_is_also_a_class(self):
        training_examples = generate_examples(0, make_integer)
        test_examples = generate_examples(1, make_integer)
        model = dt.DecisionTree(missing=0).fit(*split_target(training_examples))
        self.assertEqual(model.classes_, [0, 1])
        self.assert_interfaces_agree(training_examples, test_examples, missing=0)
