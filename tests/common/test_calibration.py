"""Predicted probabilities, on seeded data whose true probabilities are known."""

import unittest
from math import log

import decision_tree as dt
import naive_bayes as nb
from tests.common.random_tables import generate_gaussian_classes


def compute_kl_divergence(true_probability, predicted_probability):
    p = true_probability
    q = min(max(predicted_probability, 1e-6), 1 - 1e-6)
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))


class CalibrationTest(unittest.TestCase):
    def test_each_model_is_near_the_true_probabilities(self):
        for prior, row_count in (0.4, 2000), (0.01, 8000):
            rows, labels, _ = generate_gaussian_classes(0, row_count, prior)
            test_rows, _, true_probabilities = generate_gaussian_classes(1, 4000, prior)
            for model, max_divergence in (
                (nb.NaiveBayes("gaussians"), 0.005),
                (nb.NaiveBayes(), 0.015),
                (dt.DecisionTree(best=True, folds=4), 0.08),
                (dt.Forest(30), 0.06),
            ):
                with self.subTest(prior=prior, model=model):
                    model.fit(rows, labels)
                    predicted = [p for _, p in model.predict_proba(test_rows)]
                    observed_prior = sum(labels) / row_count
                    self.assertAlmostEqual(sum(predicted) / 4000, observed_prior, delta=0.2 * prior)
                    divergences = map(compute_kl_divergence, true_probabilities, predicted)
                    self.assertLess(sum(divergences) / 4000, max_divergence)

    def test_auto_on_a_very_rare_class_in_a_large_table(self):
        rows, labels, _ = generate_gaussian_classes(0, 60_000, 0.001)
        test_rows, _, _ = generate_gaussian_classes(1, 20_000, 0.001)
        probabilities = nb.NaiveBayes().fit(rows, labels).predict_proba(test_rows)
        predicted_prior = sum(p for _, p in probabilities) / 20_000
        observed_prior = sum(labels) / 60_000
        self.assertAlmostEqual(predicted_prior / observed_prior, 1, delta=0.2)
