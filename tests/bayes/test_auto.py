"""The auto mode: weighted naive Bayes on smoothed histograms."""

import random
from math import exp, log

import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, export_model, find_number, get_dataset_paths


class AutoTest(TemporaryDirectoryTestCase):
    def test_edges_of_the_64_bins_and_the_tail_bins(self):
        """A tail edge has 1/64 of the rows beyond it, then 2/3 as many each time, down to 2."""
        cases = {
            "few values": ([1, 1, 1, 1, 2, 4], [1.5, 3]),
            "as many values as bins": ([*range(64), *[63] * 99], [k + 0.5 for k in range(63)]),
            "equal counts": (range(192), [1.5, *(3 * k + 2.5 for k in range(63)), 189.5]),
            "a frequent value": (
                [0] * 900 + [*range(1, 190)],
                sorted([3 * k + 0.5 for k in range(63)] + [189.5 - n for n in (17, 11, 7, 4, 2)]),
            ),
            "one value": ([7], []),
        }
        for name, (values, expected) in cases.items():
            with self.subTest(name):
                model = nb.NaiveBayes().fit([[x] for x in values], [0] * len(values))
                ((histogram,),) = export_model(model)["model"]["densities"]
                self.assertEqual(histogram["edges"], expected)

    def test_only_missing_values_are_rejected(self):
        fit = nb.NaiveBayes().fit
        self.assertRaisesRegex(ValueError, "x0 .all values are missing", fit, [[None]], [0])

    def test_kernel_smoothing(self):
        bin_values = [1, 2, 3, 4, None]
        counts = [[0, 8, 0, 4, 3], [1, 8, 1, 1, 1]]  # by class and bin
        smoothed_counts = [[4.5, 9, 6, 6, 3], [5.375, 9.25, 5.75, 3.625, 1]]
        rows = [[x] for row in counts for x, count in zip(bin_values, row) for _ in range(count)]
        model = nb.NaiveBayes().fit(rows, [0] * 15 + [1] * 12)
        self.assertIn("blur=0.5,", model.describe())

        # A saved bin holds ratio ** weight, where the ratio has a pseudocount of 2.
        histogram = export_model(model)["model"]["densities"][0][0]
        ratios = [(a * 27 / 15 + 2) / (a + b + 2) for a, b in zip(*smoothed_counts)]
        saved_values = [*histogram["shares"], histogram["gap_share"]]
        weights = [log(value) / log(ratio) for value, ratio in zip(saved_values, ratios)]
        self.assertGreater(weights[0], 0)
        for weight in weights:
            self.assertAlmostEqual(weight, weights[0], places=12)

    def test_duplicate_features_are_not_counted_twice(self):
        rng = random.Random(0)
        labels = [rng.randrange(2) for _ in range(3000)]
        model = nb.NaiveBayes().fit([[rng.gauss(label, 1)] * 6 for label in labels], labels)
        for x in (-0.5, 0.5, 1.5):
            expected = 1 / (1 + exp(0.5 - x))
            self.assertAlmostEqual(model.predict_proba([[x] * 6])[0][1], expected, delta=0.06)

    def test_missing_value_is_informative(self):
        model = nb.NaiveBayes().fit([[None], [1], [2]] * 20, list("abb") * 20)
        self.assertEqual(model.predict([[None], [1.5]]), ["a", "b"])

    def test_feature_that_is_constant_within_groups_does_not_leak(self):
        rng = random.Random(0)
        rows = []
        labels = []
        for group in range(60):
            constant, group_effect = rng.random(), rng.gauss(0, 2)
            for k in range(10):
                rows.append([group, constant, k % 2])
                labels.append(group_effect + 3 * (k % 2) + rng.gauss(0, 1) > 1.5)
        model = nb.NaiveBayes(group=0).fit(rows, labels)
        self.assertEqual(model.feature_importances_, [0, 0, 1])

    def test_model_is_independent_of_the_test_file(self):
        training_path, test_path = get_dataset_paths("yeast")
        output = self.get_stdout(nb, [training_path, test_path, "auto"])
        other_output = self.get_stdout(nb, [training_path, "test", "auto"], test="9 " * 8 + "0\n")
        self.assertEqual(output.split("ID=")[0], other_output.split("ID=")[0])
        self.assertRegex(output, r"^x0: bins=\d+, blur=[\d.]+, weight=[\d.]+\n")

    def test_accuracy_and_log_loss_on_pendigits(self):
        output = self.get_stdout(nb, [*get_dataset_paths("pendigits"), "auto", "--metrics"])
        self.assertGreater(find_number("classification accuracy", output), 0.89)
        self.assertLess(find_number("log loss", output), 0.4)
