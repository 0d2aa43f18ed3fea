"""Golden outputs for datasets/. `python3 -m tests.common.test_golden_outputs` rewrites them.

Each file holds a hash of the whole output, and a sample of its lines to show what changed.
"""

import hashlib
import unittest

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import FIXTURES, get_dataset_paths, run_successfully

CASES = [
    (nb, "pendigits", "gaussians"),
    (nb, "pendigits", "mixtures 3"),
    (nb, "satellite", "histograms 20"),
    (nb, "satellite", "mixtures 2"),
    (nb, "yeast", "auto --metrics --explain"),
    (nb, "yeast", "gaussians --metrics --explain"),
    (nb, "yeast", "histograms 10"),
    (nb, "yeast", "mixtures 5"),
    (dt, "pendigits", "--max-depth 6"),
    (dt, "pendigits", "--forest 5"),
    (dt, "satellite", "--min-gain 0.5"),
    (dt, "yeast", "--best --metrics --explain"),
    (dt, "yeast", "report"),
]


def summarize_output(script, dataset, options):
    paths = get_dataset_paths(dataset)
    arguments = paths[:1] if options == "report" else paths + options.split()
    output = run_successfully(script, *arguments).stdout
    lines = output.splitlines(keepends=True)
    stride = len(lines) // 60 + 1
    sample = reversed(lines[::-stride])  # it always includes the last line
    return f"sha256 {hashlib.sha256(output.encode()).hexdigest()}\n" + "".join(sample)


def get_golden_path(dataset, options):
    stem = "_".join([dataset, *options.replace("--", "").split()])
    return FIXTURES / "outputs" / f"{stem}.txt"


class GoldenOutputTest(unittest.TestCase):
    maxDiff = None

    def test_output_is_unchanged(self):
        for script, dataset, options in CASES:
            with self.subTest(dataset=dataset, options=options):
                expected = get_golden_path(dataset, options).read_text()
                self.assertEqual(summarize_output(script, dataset, options), expected)


if __name__ == "__main__":
    for script, dataset, options in CASES:
        get_golden_path(dataset, options).write_text(summarize_output(script, dataset, options))
