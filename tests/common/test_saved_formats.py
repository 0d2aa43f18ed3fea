"""Models that released versions saved still open, and damaged ones never give a traceback.

After an intended change of output format, `python3 -m tests.common.test_saved_formats` rewrites the
expected outputs. No prediction in them may change.
"""

import random
import re
from math import nan
from pathlib import Path

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    FIXTURES,
    TemporaryDirectoryTestCase,
    read_model,
    run_main,
    run_successfully,
    write_model,
)

MODEL_DIRECTORY = FIXTURES / "models"
SCRIPTS = {"naive_bayes.py": nb, "decision_tree.py": dt}
CHECKSUM_ERROR = "checksum"
MODES = ["histograms", "gaussians", "mixtures", "tree", "forest"]

# Each model's test file and options.
TEST_ARGUMENTS = {
    **{f"format1_{mode}": "test.csv" for mode in MODES},
    **{f"format2_{mode}": "test2.csv" for mode in [*MODES, "auto"]},
    **{f"format3_{mode}": "test3.csv" for mode in ["gaussians", "auto", "tree", "forest"]},
    "format3_numeric_histograms": "numeric_test.csv --explain",
    "format3_numeric_mixtures": "numeric_test.csv --explain",
    "format3_numeric_tree": "numeric_test.csv --explain",
    "format3_datetime_gaussians": "datetime_test.csv --explain --metrics",
    "format3_datetime_best": "datetime_test.csv --explain",
    "format3_arff_gaussians": "arff_test.csv --explain",
    "format3_arff_tree": "arff_test.arff --explain",
    "format3_categorical_auto": "categorical_test.csv --explain --metrics",
    "format3_categorical_forest": "categorical_test_headerless.csv --explain",
    "format3_numpy_tree": "numpy_test.csv --explain",
}

# A model, the keys that lead to one saved value, and a replacement for that value.
SAVED_VALUE_EDITS = [
    ("numeric_mixtures", ["schema", "readers", 0, "notation"], ""),
    ("numeric_mixtures", ["schema", "readers", 1, "notation"], ""),
    ("numeric_mixtures", ["schema", "readers", 2, "unit"], ""),
    ("numeric_mixtures", ["schema", "readers", 4, "notation"], ","),
    ("numeric_mixtures", ["schema", "separator"], ""),
    ("numeric_mixtures", ["schema", "header"], []),
    ("numeric_mixtures", ["schema", "other_names"], []),
    ("numeric_mixtures", ["schema", "missing"], ["n.d."]),
    ("numeric_mixtures", ["schema", "missing"], ["-999"]),
    ("numeric_histograms", ["seed"], 0),
    ("numeric_tree", ["model", "views", 0, 2], 9999.0),
    ("datetime_gaussians", ["schema", "readers", 0, "notation"], ""),
    ("datetime_gaussians", ["schema", "readers", 1, "notation"], ""),
    ("datetime_gaussians", ["schema", "readers", 0, "first"], 86_400),
    ("datetime_gaussians", ["schema", "readers", 0, "last"], 10**11),
    ("datetime_gaussians", ["schema", "readers", 1, "weekdays", 2], "Mon"),
    ("datetime_gaussians", ["schema", "readers", 2, "last"], 10**11),
    ("datetime_gaussians", ["schema", "grouping"], None),
    ("datetime_best", ["model", "extra_rows"], 0),
    ("arff_gaussians", ["schema", "readers", 0, "date_format"], "%Y%d%m"),
    ("arff_gaussians", ["schema", "readers", 1, "matching"], "exactly"),
    ("arff_gaussians", ["schema", "label", "matching"], "exactly"),
    ("arff_tree", ["schema", "readers", 1, "matching"], "by spelling"),
    ("categorical_auto", ["schema", "readers", 0, "matching"], "exactly"),
    ("categorical_auto", ["schema", "readers", 1, "matching"], "by spelling"),
    ("categorical_auto", ["schema", "readers", 2, "words", 0], "unused"),
    ("categorical_auto", ["schema", "missing"], []),
    ("categorical_auto", ["schema", "grouping"], None),
    ("categorical_auto", ["weights"], [1.0, 1.0]),
    ("categorical_forest", ["weights"], [1.0, 1.0]),
    ("categorical_forest", ["schema", "columns"], [0, 1, 2, 3, 4, 5]),
]


def get_model_path(name):
    return MODEL_DIRECTORY / f"{name}.json"


def get_script(name):
    return SCRIPTS[read_model(get_model_path(name))["script"]]


def get_test_arguments(name):
    test_file, *options = TEST_ARGUMENTS[name].split()
    return [MODEL_DIRECTORY / test_file, *options]


def run_model(name, path):
    """Return the output of the model at `path` on the test file of the fixture `name`."""
    return run_successfully(get_script(name), path, *get_test_arguments(name)).stdout


def find_results(output):
    return re.findall(r"(?m)^(?:ID=|margin of error).*", output)


def list_locations(value):
    """Return every (container, key) within a JSON value."""
    if not isinstance(value, (dict, list)):
        return []
    locations = []
    for key in value if isinstance(value, dict) else range(len(value)):
        locations.append((value, key))
        locations += list_locations(value[key])
    return locations


def write_damaged_model(rng, name, path):
    """Delete or replace one random value, and recompute the checksum if the format has one."""
    replacements = [None, True, -1, 0, 99, 10**400, 0.5, 1e308, nan, "x", "\ud800", [], [[]], {}]
    saved = read_model(get_model_path(name))
    container, key = rng.choice(list_locations(saved))
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = rng.choice(replacements)
    write_model(path, saved)


class ReleasedFormatTest(TemporaryDirectoryTestCase):
    def test_every_fixture_is_listed(self):
        names = [path.stem for path in MODEL_DIRECTORY.glob("*.json")]
        self.assertCountEqual(names, TEST_ARGUMENTS)

    def test_output_is_unchanged_also_after_saving_again(self):
        for name in TEST_ARGUMENTS:
            with self.subTest(name):
                path = get_model_path(name)
                expected = path.with_suffix(".txt").read_text("utf-8")
                self.assertEqual(run_model(name, path), expected)
                get_script(name).load(path).save("again.json")
                self.assertEqual(run_model(name, "again.json"), expected)

    def test_fixtures_depend_on_each_saved_value(self):
        for suffix, keys, replacement in SAVED_VALUE_EDITS:
            with self.subTest(suffix, keys=keys):
                name = f"format3_{suffix}"
                container = saved = read_model(get_model_path(name))
                for key in keys[:-1]:
                    container = container[key]
                container[keys[-1]] = replacement
                write_model("m.json", saved)
                result = run_main(get_script(name), "m.json", *get_test_arguments(name))
                original_output = run_model(name, get_model_path(name))
                self.assertNotEqual(find_results(result.stdout), find_results(original_output))

    def test_saved_number_formats_reject_incomparable_values(self):
        cases = {
            "per cent": ("1500.5;2,5;0.25;40;2.500\n", "column 2", "0.25"),
            "currency": ("1500.5;2,5;25%;$40;2.500\n", "column 3", "$40"),
            "an ambiguous separator": ("1500.5;2,5;25%;40;950\n", "column 4", "950"),
        }
        for name, (test, *fragments) in cases.items():
            with self.subTest(name):
                result = self.run_command(
                    dt, [get_model_path("format3_numeric_tree"), "test"], test=test
                )
                self.assert_one_line_error(result, *fragments)

    def test_classes_saved_from_numpy_keep_their_type(self):
        model = dt.load(get_model_path("format3_numpy_tree"))
        self.assertEqual(repr(model.predict([[-1.2, 0], [0.4, None]])), "[2.0, 10.0]")

    def test_format_1_has_no_thousands_separators(self):
        for separator in ".,":
            with self.subTest(separator):
                test = f"r\t5{separator}125\t0\t7\n"
                output = self.get_stdout(dt, [get_model_path("format1_tree"), "test"], test=test)
                self.assertIn("predicted=common", output)

    def test_dates_that_format_2_saved_as_categories_stay_categorical(self):
        saved = read_model(get_model_path("format2_tree"))
        saved["schema"]["features"][1]["values"] = ["", *(f"2024-01-0{day}" for day in "1234")]
        write_model("m.json", saved)
        test = "r,5,2024-01-01,1\nr,5,1 Jan 2024,1\n"
        output = self.get_stdout(dt, "m.json test --explain", test=test)
        self.assertIn("colour in {2024-01-01, 2024-01-04}", output)
        self.assertEqual(
            re.findall(r"(?m)^    colour = ([^,;]+)", output), ["2024-01-01", "(unseen)"]
        )


class InvalidModelTest(TemporaryDirectoryTestCase):
    def test_files_that_are_not_models_of_this_script(self):
        format_1 = get_model_path("format1_tree").read_text()
        format_2 = get_model_path("format2_tree").read_text()
        cases = {
            "a newer format": (
                dt,
                format_1.replace('"format":1', '"format":5'),
                "format 5 needs a newer",
            ),
            "the other script's": (nb, format_1, "not a model saved by naive_bayes.py"),
            "truncated": (dt, format_1[:100], "damaged"),
            "deeply nested": (dt, "[" * 100_000, "damaged"),
            "not an object": (dt, "[]", "damaged"),
            "edited": (dt, format_2.replace(".5", ".6"), CHECKSUM_ERROR),
        }
        for name, (script, content, fragment) in cases.items():
            with self.subTest(name):
                Path("m.json").write_text(content)
                self.assert_one_line_error(self.run_command(script, "m.json"), fragment)

    def test_random_damage_never_gives_a_traceback(self):
        failures = []
        checksum_error_count = 0
        for seed in range(700):
            rng = random.Random(seed)
            name = rng.choice(sorted(TEST_ARGUMENTS))
            write_damaged_model(rng, name, "m.json")
            test_path = get_test_arguments(name)[0]
            try:
                result = run_main(get_script(name), "m.json", test_path, "--explain", "--metrics")
                checksum_error_count += CHECKSUM_ERROR in result.stderr
                if result.status:
                    self.assert_one_line_error(result)
                self.assertNotIn("nan", result.stdout)
            except Exception as error:
                failures.append(f"seed {seed}, {name}: {error!r:.150}")
        self.assertLess(checksum_error_count, 20)
        self.assertEqual(failures, [])


if __name__ == "__main__":
    for name in TEST_ARGUMENTS:
        path = get_model_path(name)
        path.with_suffix(".txt").write_bytes(run_model(name, path).encode())
