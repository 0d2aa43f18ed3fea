"""Histograms, Gaussians and mixtures on small cases with known answers."""

from collections import Counter

import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, find_predictions, format_rows


class WorkedExampleTest(TemporaryDirectoryTestCase):
    def assert_prints(self, mode, train, test, *fragments):
        output = self.get_stdout(nb, f"train test {mode}", train=train, test=test)
        self.assert_contains(output, *fragments)

    def test_complete_output(self):
        train = "0 10\n1 10\n4 10\n3 2\n"
        self.assertEqual(
            self.get_stdout(nb, "train test histograms 2", train=train, test="0 10\n4 7\n"),
            "Class 2, attribute 0, bin 0, P(bin | class) = 0.00\n"
            "Class 2, attribute 0, bin 1, P(bin | class) = 1.00\n"
            "Class 10, attribute 0, bin 0, P(bin | class) = 0.67\n"
            "Class 10, attribute 0, bin 1, P(bin | class) = 0.33\n"
            "ID=    0, predicted= 10, probability = 1.0000, true= 10, accuracy=1.00\n"
            "ID=    1, predicted= 10, probability = 0.5000, true=  7, accuracy=0.00\n"
            "classification accuracy=0.5000\n",
        )

    def test_value_on_an_edge_is_in_the_upper_bin(self):
        train = "0 1\n0.7 1\n1 1\n"
        self.assert_prints("histograms 10", train, "0 1\n", "bin 7, P(bin | class) = 0.33")

    def test_outer_bins_extend_to_infinity(self):
        self.assert_prints("histograms 3", "0 1\n9 2\n", "-1e99 1\n1e99 2\n", "accuracy=1.0000")

    def test_all_classes_tie_at_zero_likelihood(self):
        train = "0 0 1\n1 1 2\n1 1 2\n0 0 3\n"
        self.assert_prints("histograms 2", train, "0 1 3\n", "0.3333, true=  3, accuracy=0.33")
        diagnostics = self.get_stderr(nb, "train test histograms 2")
        self.assertIn("1 of the predictions are random", diagnostics)
        self.assertEqual(self.get_stderr(nb, "train test histograms 2 --smoothing 1"), "")

    def test_ties_are_broken_uniformly_from_the_seed(self):
        command = "train test gaussians"
        output = self.get_stdout(nb, command, train="1 1\n1 2\n1 3\n", test="1 1\n" * 300)
        self.assertEqual(self.get_stdout(nb, command + " --seed 0"), output)
        self.assertNotEqual(self.get_stdout(nb, command + " --seed 1"), output)
        counts = Counter(predicted for predicted, *_ in find_predictions(output))
        self.assertTrue(all(70 < counts[label] < 130 for label in "123"), counts)
        self.assertIn("classification accuracy=0.3333", output)

    def test_tie_tolerance(self):
        train = "-2 1\n0 1\n0 2\n2 2\n"  # the log odds at x are x
        self.assert_prints("gaussians", train, "5e-10 2\n", "accuracy=0.50")
        self.assert_prints("gaussians", train, "2e-9 2\n", "accuracy=1.00")

    def test_probability_on_a_rounding_boundary(self):
        for other_row_count in range(1, 12):
            with self.subTest(other_row_count=other_row_count):
                train = "0 1\n" * 17 + "0 2\n" * 15 + "1 1\n" * other_row_count
                self.assert_prints("histograms 2", train, "0 1\n", f"probability = {17 / 32:.4f}")

    def test_constant_feature_is_ignored(self):
        self.assert_prints("gaussians", "7 1\n7 2\n7 2\n7 2\n", "1e9 2\n", "probability = 0.7500")

    def test_huge_shared_term_causes_no_loss_of_precision(self):
        train = "0 -2 1\n0 0 1\n0 0 2\n0 2 2\n1 9 3\n"
        self.assert_prints("gaussians", train, "-1e8 1 2\n", "predicted=  2, probability = 0.7311")

    def test_predictions_are_scale_invariant(self):
        examples = list(zip((1, 2, 4, 3, 7, 9), "aaabbc"))
        for mode in ("gaussians", "histograms 3"):
            with self.subTest(mode):
                predictions = []
                for exponent in (-3, -9, -80):
                    train = format_rows((f"{x}e{exponent}", label) for x, label in examples)
                    output = self.get_stdout(nb, f"train train {mode}", train=train)
                    predictions.append(find_predictions(output))
                self.assertEqual(predictions, [predictions[0]] * 3)

    def test_extreme_values_never_give_nan(self):
        for mode in ("gaussians", "histograms 3", "mixtures 3", "auto"):
            for low, high in ("0", "5e-324"), ("1e-200", "3e-200"), ("-1e100", "1e100"):
                with self.subTest(mode, high=high):
                    train = f"{low} 1\n{high} 2\n{low} 2\n"
                    command = f"train test {mode} --explain"
                    output = self.get_stdout(nb, command, train=train, test=train + "1e100 1\n")
                    self.assertNotRegex(output, "nan|inf")

    def test_single_component_on_a_rounding_boundary(self):
        self.assert_prints("mixtures 1", "0.16 0\n0.69 0\n", "1 0\n", "mean = 0.42, std = 0.27")

    def test_component_with_underflowing_weight_moves_to_the_nearest_value(self):
        train = "0 1\n1 1\n900 1\n903 1\n"
        self.assert_prints("mixtures 3", train, "1 1\n", "Gaussian 1, mean = 900.00, std = 0.01")

    def test_missing_values_are_excluded(self):
        train = "1,,0\n3,4,0\n2,6,0\n8,NA,1\n10,?,1\n"
        test = "?,4,0\n"
        self.assert_prints(
            "gaussians",
            train,
            test,
            "0, attribute 1, mean = 5.00, std = 1.41",
            "1, attribute 1, mean = 5.00, std = 1.41",
            "probability = 0.6000",
        )
        self.assert_prints("histograms 2", train, test, "1, bin 0, P(bin | class) = 0.50", "0.6000")

    def test_smoothing_option(self):
        self.assert_prints(
            "histograms 2 --smoothing 2", "0 1\n1 2\n", "0 1\n", "probability = 0.6000"
        )

    def test_population_std_option(self):
        self.assert_prints("gaussians --population-std", "0 1\n4 1\n", "0 1\n", "std = 2.00")

    def test_min_std_option(self):
        self.assert_prints("mixtures 2 --min-std 3", "0 1\n4 1\n", "0 1\n", "std = 3.00")

    def test_categorical_feature_in_each_mode(self):
        train = "sky,y\nsun,a\nsun,a\nrain,a\n,a\nrain,b\n"
        for mode in ("gaussians", "histograms 3", "mixtures 2"):
            with self.subTest(mode):
                self.assert_prints(
                    mode,
                    train,
                    "sun,a\n,a\nfog,a\n",
                    "Class a, attribute 0, value rain, P(value | class) = 0.40\n"
                    "Class a, attribute 0, value sun, P(value | class) = 0.60\n"
                    "Class b, attribute 0, value rain, P(value | class) = 0.67\n",
                    "ID=    0, predicted=  a, probability = 0.8780",  # 4 * 3/5 against 1 * 1/3
                    "ID=    1, predicted=  a, probability = 0.8000",
                    "ID=    2, predicted=  a, probability = 0.8000",
                )
        self.assert_prints("gaussians --smoothing 0", train, "rain,a\n", "probability = 0.5714")
