"""The fast paths for mixtures, against their slow counterparts.

This file uses internal names: Gaussian, Mixture, Sample, ChebyshevQuadrature, run_em_iteration,
run_fast_em_iteration and compute_log_sum_exp.
"""

import random
import unittest
from math import isclose, log
from unittest import mock

import naive_bayes as nb
from naive_bayes import Gaussian
from tests.helpers import export_model


def make_sample(values):
    return nb.Sample(sorted(values), [1] * len(values))


def list_parameters(components):
    return [(component.mean, component.std, component.log_weight) for component in components]


def fit_three_components(values):
    """Return the (mean, std, log weight) of each component."""
    model = nb.NaiveBayes("mixtures", 3).fit([[x] for x in values], [0] * len(values))
    ((mixture,),) = export_model(model)["model"]["densities"]
    return mixture["parts"]


class FastEmTest(unittest.TestCase):
    def assert_components_equal(self, actual, expected, digits):
        self.assertEqual(len(actual), len(expected))
        for (mean, std, log_weight), (slow_mean, slow_std, slow_log_weight) in zip(
            actual, expected
        ):
            self.assertAlmostEqual((mean - slow_mean) / slow_std, 0, digits)
            self.assertAlmostEqual(std / slow_std, 1, digits)
            self.assertAlmostEqual(log_weight, slow_log_weight, digits)

    def assert_iterations_equal(self, components, values):
        sample = make_sample(values)
        expected = nb.run_em_iteration(components, sample, 0.01)
        actual = nb.run_fast_em_iteration(components, nb.ChebyshevQuadrature(sample), 0.01)
        self.assertIsNotNone(actual)
        self.assert_components_equal(list_parameters(actual), list_parameters(expected), digits=11)

    def test_whole_fit(self):
        distributions = {
            "bimodal": lambda rng: rng.gauss(rng.choice([0, 3]), 1),
            "log-normal": lambda rng: rng.lognormvariate(1, 1.2),
            "point masses": lambda rng: rng.choice([0, 100, rng.uniform(0, 100)]),
            "a large offset": lambda rng: 3e6 + rng.gauss(0, 20),
        }
        for seed, (name, draw_value) in enumerate(distributions.items()):
            with self.subTest(name):
                rng = random.Random(seed)
                values = [draw_value(rng) for _ in range(1500)]
                with mock.patch.object(nb, "run_fast_em_iteration", return_value=None):
                    expected = fit_three_components(values)
                self.assert_components_equal(fit_three_components(values), expected, digits=8)

    def test_ill_conditioned_iterations_need_no_fallback(self):
        rng = random.Random(0)
        sample = [rng.gauss(0, 1) for _ in range(3000)]
        cases = {
            "an underflowing weight": ([Gaussian(0, 1), Gaussian(2, 0.5, -9000)], sample),
            "data only in the far tail": ([Gaussian(0, 1, -1), Gaussian(17, 1, -1)], sample),
            "a sharp boundary": ([Gaussian(-3, 0.3, -1), Gaussian(3, 0.3, -1)], sample),
            "a large shift of the mean": ([Gaussian(0, 1e5)], [1e4 + x / 10 for x in range(9)]),
            "outliers": ([Gaussian(0, 1, -1), Gaussian(2, 1, -1)], [*sample, 60, -500]),
            "an outlier and an underflowing weight": (
                [Gaussian(0, 1), Gaussian(900, 1, -9000)],
                [*sample, 500],
            ),
        }
        for name, (components, values) in cases.items():
            with self.subTest(name):
                self.assert_iterations_equal(components, values)

    def test_tiny_units_fall_back_to_the_slow_iteration(self):
        components = [Gaussian(0, 1e-90)]
        sample = make_sample([0, 2e-90])
        self.assertIsNone(
            nb.run_fast_em_iteration(components, nb.ChebyshevQuadrature(sample), 1e-99)
        )
        self.assertTrue(isclose(nb.run_em_iteration(components, sample, 1e-99)[0].std, 1e-90))

    def test_chebyshev_nodes_are_few_and_give_the_same_iteration(self):
        rng = random.Random(0)
        values = [rng.gauss(0, 2) for _ in range(8000)]
        for log_weight in (log(0.2), -3000):
            with self.subTest(log_weight=log_weight):
                components = [
                    Gaussian(-1, 1.5, log(0.5)),
                    Gaussian(2, 1, -1),
                    Gaussian(0, 1, log_weight),
                ]
                nodes, _ = nb.ChebyshevQuadrature(make_sample(values)).compress(components)
                self.assertLess(len(nodes), 4000)
                self.assert_iterations_equal(components, values)


class MixtureDensityTest(unittest.TestCase):
    def test_density_equals_log_sum_exp(self):
        for unit in 1, 1e-200:
            with self.subTest(unit=unit):
                components = [Gaussian(0, unit, -1), Gaussian(3 * unit, unit / 2, -0.5)]
                values = [x * unit for x in (-900, -21, -3, 0, 1.5, 22, 40, 2)]
                actual_logs = nb.Mixture(components).compute_log_density(values)
                expected_logs = nb.compute_log_sum_exp(components, values)
                for actual, expected in zip(actual_logs, expected_logs):
                    self.assertTrue(isclose(actual, expected, rel_tol=1e-13), (actual, expected))
