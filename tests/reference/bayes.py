"""Reference naive Bayes: the formulas of readme.txt, in 50-digit decimals that cannot underflow.

Rows are lists of decimal strings with an integer class last. Each fit_* density function
returns the parameters that the script prints, and the density as a function of x.
"""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction

HIGH_PRECISION = Context(prec=50, Emin=MIN_EMIN, Emax=MAX_EMAX)
EM_ITERATIONS = 50


def compute_gaussian_density(x, mean, std):
    """Return the density without the constant factor that all classes share."""
    return (-((x - mean) ** 2) / (2 * std**2)).exp() / std


def compute_min_std(low, high):
    return min(Decimal("0.01"), (high - low) / 50) or Decimal("0.01")


def fit_histogram(values, low, high, bin_count):
    edges = [Fraction(low) + k * Fraction(high - low) / bin_count for k in range(1, bin_count)]

    def find_bin(x):
        return sum(Fraction(x) >= edge for edge in edges)

    counts = [sum(find_bin(x) == k for x in values) for k in range(bin_count)]
    probabilities = [Decimal(count) / len(values) for count in counts]
    return probabilities, lambda x: probabilities[find_bin(x)]


def fit_gaussian(values, low, high, _):
    mean = sum(values) / len(values)
    variance = sum((x - mean) ** 2 for x in values) / max(len(values) - 1, 1)
    std = max(variance.sqrt(), compute_min_std(low, high))
    return [mean, std], lambda x: compute_gaussian_density(x, mean, std)


def compute_component_densities(x, components):
    return [weight * compute_gaussian_density(x, mean, std) for weight, mean, std in components]


def fit_mixture(values, low, high, component_count):
    width = (high - low) / component_count
    means = [low + k * width + width / 2 for k in range(component_count)]
    components = [(1 / Decimal(component_count), mean, Decimal(1)) for mean in means]
    for _ in range(EM_ITERATIONS):
        densities = [compute_component_densities(x, components) for x in values]
        components = []
        for k in range(component_count):
            responsibilities = [row[k] / sum(row) for row in densities]
            total = sum(responsibilities)
            mean = sum(r * x for r, x in zip(responsibilities, values)) / total
            variance = sum(r * (x - mean) ** 2 for r, x in zip(responsibilities, values)) / total
            std = max(variance.sqrt(), compute_min_std(low, high))
            components.append((total / len(values), mean, std))
    parameters = [parameter for _, mean, std in components for parameter in (mean, std)]
    return parameters, lambda x: sum(compute_component_densities(x, components))


def fit_and_predict(training_rows, test_rows, mode, number):
    """Return the parameters in printing order, and {class: posterior} for each test row."""
    fit = {"histograms": fit_histogram, "gaussians": fit_gaussian, "mixtures": fit_mixture}[mode]
    all_parameters = []
    scores_by_row = [{} for _ in test_rows]
    with localcontext(HIGH_PRECISION):
        for label in sorted({row[-1] for row in training_rows}):
            class_rows = [row for row in training_rows if row[-1] == label]
            for scores in scores_by_row:
                scores[label] = Decimal(len(class_rows)) / len(training_rows)
            for feature in range(len(training_rows[0]) - 1):
                column = [Decimal(row[feature]) for row in training_rows]
                low, high = min(column), max(column)
                values = [Decimal(row[feature]) for row in class_rows]
                parameters, density = fit(values, low, high, number)
                all_parameters += map(float, parameters)
                for row, scores in zip(test_rows, scores_by_row):
                    scores[label] *= density(Decimal(row[feature])) if high > low else 1
        return all_parameters, list(map(normalize_scores, scores_by_row))


def normalize_scores(scores):
    total = sum(scores.values())
    return {label: float(p / total) if total else 1 / len(scores) for label, p in scores.items()}


def evaluate_saved_density(density, x):
    """Evaluate one density of a saved model at `x`, which is None if missing."""
    if x is None:
        return Decimal(density.get("gap_share", 1))
    if "edges" in density:
        return Decimal(density["shares"][sum(x >= edge for edge in density["edges"])])
    parts = density.get("parts") or [(density["mean"], density["std"], 0)]
    components = [(Decimal(log).exp(), Decimal(mean), Decimal(std)) for mean, std, log in parts]
    return sum(compute_component_densities(Decimal(x), components))


def predict_saved_proba(model, row):
    """Return the class probabilities that a saved file's "model" object gives one encoded row."""
    scores = {}
    with localcontext(HIGH_PRECISION):
        for class_index, log_prior in enumerate(model["log_priors"]):
            scores[class_index] = Decimal(log_prior).exp()
            for densities, x in zip(model["densities"], row):
                scores[class_index] *= evaluate_saved_density(densities[class_index], x)
        return list(normalize_scores(scores).values())
