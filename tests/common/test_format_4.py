"""The saved values that format 4 added, and their defaults in a format-3 model."""

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import (
    FIXTURES,
    TemporaryDirectoryTestCase,
    export_model,
    find_predictions,
    read_model,
    run_main,
    run_successfully,
    write_model,
)

MODEL_DIRECTORY = FIXTURES / "models4"
SCRIPTS = {"gaussians": nb, "forest": dt}
TEST_PATHS = {4: MODEL_DIRECTORY / "test.csv", 3: MODEL_DIRECTORY / "format3_test.csv"}

# A column, a saved key, its value in the format-4 fixtures, and a value that changes the result.
FORMAT_4_VALUES = [
    ("weight", "range", [49.4, 89.1], [0.0, 1.0]),
    ("weight", "suffix", "kg", "lb"),
    ("lap", "suffix", ":", ""),
    ("fee", "accounting_zeros", True, False),
    ("born", "first_year", 1913, 1969),
    ("seen", "zones", ["-05:00"], ["Z"]),
    ("genotype", "keeps_case", True, False),
    ("colour", "missing_errors", True, False),
    ("review", "joins_marks", True, False),
]
# The same for the format-3 fixtures, once they are saved again.
MIGRATED_VALUES = [
    ("fee", "accounting_zeros", False, True),
    ("fee", "suffix", "", "kg"),
    ("born", "first_year", 1969, 1913),
    ("seen", "zones", [], ["-05:00"]),
    ("genotype", "keeps_case", False, True),
    ("colour", "missing_errors", False, True),
    ("review", "joins_marks", False, True),
]


def get_model_path(version, mode):
    return MODEL_DIRECTORY / f"format{version}_{mode}.json"


def index_encoders(saved):
    """Return the saved encoders by column name."""
    return {encoder["name"]: encoder for encoder in saved["schema"]["readers"]}


class SavedValueTest(TemporaryDirectoryTestCase):
    def assert_result_depends_on(self, values, version):
        """Assert that each of `values` is saved, and that its replacement changes the result."""

        def run_model(saved):
            write_model("m.json", saved)
            return run_main(nb, "m.json", TEST_PATHS[version])

        model = nb.load(get_model_path(version, "gaussians"))
        original_result = run_model(export_model(model))
        for column, key, expected, replacement in values:
            with self.subTest(column, key=key):
                saved = export_model(model)
                encoder = index_encoders(saved)[column]
                self.assertEqual(encoder[key], expected)
                encoder[key] = replacement
                result = run_model(saved)
                self.assertNotEqual(result, original_result)
                self.assertNotIn("damaged", result.stderr)

    def test_predictions_are_unchanged_also_after_saving_again(self):
        for version, test_path in TEST_PATHS.items():
            for mode, script in SCRIPTS.items():
                with self.subTest(mode, version=version):
                    path = get_model_path(version, mode)
                    self.assertEqual(read_model(path)["format"], version)
                    expected = find_predictions(path.with_suffix(".txt").read_text("utf-8"))
                    script.load(path).save("again.json")
                    for model_path in path, "again.json":
                        result = run_successfully(script, model_path, test_path)
                        self.assertEqual(find_predictions(result.stdout), expected)
                        self.assertNotIn("training range", result.stderr)

    def test_format_4_encoder_values(self):
        self.assert_result_depends_on(FORMAT_4_VALUES, version=4)

    def test_format_3_keeps_its_tokens_centuries_and_missing_values(self):
        self.assert_result_depends_on(MIGRATED_VALUES, version=3)

    def test_training_saves_the_same_encoder_values(self):
        training_path = MODEL_DIRECTORY / "training.csv"
        run_successfully(nb, training_path, "gaussians", "--words", "review", "--save", "m.json")
        encoders = index_encoders(read_model("m.json"))
        for column, key, expected, _ in FORMAT_4_VALUES:
            self.assertEqual(encoders[column][key], expected, key)

    def test_format_3_keeps_its_column_types(self):
        training_path = MODEL_DIRECTORY / "format3_training.csv"
        run_successfully(nb, training_path, "gaussians", "--save", "new.json")
        nb.load(get_model_path(3, "gaussians")).save("old.json")
        for path, expected in ("old.json", ["text", "numbers"]), ("new.json", ["numbers", "dates"]):
            encoders = index_encoders(read_model(path))
            self.assertEqual([encoders[name]["kind"] for name in ("weight", "stamp")], expected)

    def test_threshold(self):
        for mode, minimum in ("gaussians", 0.02), ("forest", 0.2):
            with self.subTest(mode):
                saved = read_model(get_model_path(4, mode))
                self.assertEqual(saved["threshold"], [1, minimum])
                for threshold, expected in (saved["threshold"], "yes"), (None, "no"):
                    write_model("m.json", dict(saved, threshold=threshold))
                    output = self.get_stdout(SCRIPTS[mode], ["m.json", TEST_PATHS[4]])
                    self.assertEqual(find_predictions(output)[2][0], expected)

    def test_oob_score(self):
        self.assertEqual(dt.load(get_model_path(4, "forest")).oob_score_, 0.7)
        self.assertIsNone(dt.load(get_model_path(3, "forest")).oob_score_)
