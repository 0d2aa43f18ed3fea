"""Naive Bayes against the reference implementation."""

import random
import re

import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, export_model, find_predictions, format_rows
from tests.reference import bayes as reference


def generate_rows(rng, row_count, class_count, scale):
    return [
        [f"{rng.randrange(8) * scale:g}", f"{(label + rng.randrange(4)) / 10:g}", label]
        for label in (rng.randrange(class_count) for _ in range(row_count))
    ]


def find_parameters(output):
    return re.findall(r"(?:mean|std|class\)) = ([^,\n]+)", output)


class PrintedOutputTest(TemporaryDirectoryTestCase):
    def assert_predictions_match(self, output, posteriors):
        predictions = find_predictions(output)
        self.assertEqual(len(predictions), len(posteriors))
        for (predicted, probability, label, accuracy), posterior in zip(predictions, posteriors):
            max_probability = max(posterior.values())
            tied = [name for name, p in posterior.items() if p >= max_probability * (1 - 1e-9)]
            self.assertIn(int(predicted), tied)
            self.assertAlmostEqual(float(probability), max_probability, delta=0.00005 + 1e-9)
            self.assertEqual(accuracy, f"{(int(label) in tied) / len(tied):.2f}")

    def assert_mode_matches(self, mode, seed_count):
        for seed in range(seed_count):
            rng = random.Random(seed)
            class_count = 2 + seed % 5
            number = rng.randint(1, 4)
            scale = rng.choice([0.1, 1, 13, 400])
            train = generate_rows(rng, 24, class_count, scale)
            test = generate_rows(rng, 12, class_count, scale)
            parameters, posteriors = reference.fit_and_predict(train, test, mode, number)
            command = f"train test {mode} {'' if mode == 'gaussians' else number}"
            with self.subTest(seed=seed):
                output = self.get_stdout(
                    nb, command, train=format_rows(train), test=format_rows(test)
                )
                printed_parameters = find_parameters(output)
                self.assertEqual(len(printed_parameters), len(parameters))
                for actual, expected in zip(printed_parameters, parameters):
                    self.assertAlmostEqual(float(actual), expected, delta=0.005 + 1e-9)
                self.assert_predictions_match(output, posteriors)

    def test_histograms(self):
        self.assert_mode_matches("histograms", seed_count=30)

    def test_gaussians(self):
        self.assert_mode_matches("gaussians", seed_count=30)

    def test_mixtures(self):
        self.assert_mode_matches("mixtures", seed_count=10)

    def test_mixtures_in_tiny_and_huge_units(self):
        skewed = [(x, 1) for x in (1, 2, 2, 3, 4, 6, 9, 20)] + [(5, 2), (15, 2)]
        cases = [(skewed, exponent, 2 + k % 2) for k, exponent in enumerate((-3, -5, -6, 3, 6))]
        cases.append(([(0, 1), (3, 1), (4, 2)], 8, 4))
        for unscaled_rows, exponent, number in cases:
            with self.subTest(exponent=exponent):
                rows = [(f"{x}e{exponent}", label) for x, label in unscaled_rows]
                parameters, posteriors = reference.fit_and_predict(rows, rows, "mixtures", number)
                output = self.get_stdout(
                    nb, f"train train mixtures {number}", train=format_rows(rows)
                )
                self.assert_predictions_match(output, posteriors)
                self.assertEqual(find_parameters(output), [f"{x:.2f}" for x in parameters])


class BatchScoringTest(TemporaryDirectoryTestCase):
    def assert_probabilities_match(self, model, rows, encoded_rows):
        """A batch must equal its rows scored one by one, and the saved model's exact posterior."""
        saved_model = export_model(model)["model"]
        for row, encoded_row, actual in zip(rows, encoded_rows, model.predict_proba(rows)):
            self.assertEqual([actual], model.predict_proba([row]))
            for p, expected in zip(actual, reference.predict_saved_proba(saved_model, encoded_row)):
                self.assertAlmostEqual(p, expected, places=12)

    def test_numeric_column(self):
        rng = random.Random(0)
        rows = [[rng.randrange(-3000, 9000) / 1000] for _ in range(600)]
        batches = {
            "distinct values": rows,
            "repeated values": rows[:9] * 9,
            "an outlier and a missing value": [*rows, [1e4], [None]],
        }
        for mode, number in ("histograms", 4), ("gaussians", None), ("mixtures", 4):
            model = nb.NaiveBayes(mode, number).fit(rows, [0, 1] * 300)
            for name, batch in batches.items():
                with self.subTest(name, mode=mode):
                    self.assert_probabilities_match(model, batch, batch)

    def test_free_text_in_auto(self):
        rng = random.Random(0)
        words = ["the", "a", "of", "late", "parcel", "came", "fine", "today", "my", "was"]
        messages = [[*rng.sample(words, 4), word] for word in ["refund", "thanks"] * 50]
        rows = [[k % 3, " ".join(tokens)] for k, tokens in enumerate(messages)]
        model = nb.NaiveBayes(words=1).fit(rows, [0, 1] * 50)
        vocabulary = export_model(model)["schema"]["readers"][1]["words"]
        encoded_rows = [
            [k % 3, *(int(word in tokens) for word in vocabulary)]
            for k, tokens in enumerate(messages)
        ]
        self.assert_probabilities_match(model, rows, encoded_rows)
