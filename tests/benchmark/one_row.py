"""Time `predict` of one row against scikit-learn: python3 -m tests.benchmark.one_row"""

import timeit

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from decision_tree import DecisionTree, Forest
from naive_bayes import NaiveBayes
from tests.helpers import get_dataset_paths

TABLE = np.loadtxt(get_dataset_paths("pendigits")[0])
ROWS, LABELS = TABLE[:, :-1], TABLE[:, -1].astype(int)


def measure_predict_microseconds(model):
    """Return the mean over 200 different rows of pendigits, in the fastest of five repeats."""
    model.fit(ROWS, LABELS)
    rows = [ROWS[k : k + 1] for k in range(200)]
    timings = timeit.repeat(lambda: list(map(model.predict, rows)), number=1, repeat=5)
    return min(timings) / len(rows) * 1e6


if __name__ == "__main__":
    print("ours us peer us   ratio  model")
    for ours, peer in (
        (Forest(), RandomForestClassifier()),
        (DecisionTree(), DecisionTreeClassifier()),
        (NaiveBayes(), GaussianNB()),
    ):
        times = measure_predict_microseconds(ours), measure_predict_microseconds(peer)
        print(f"{times[0]:7.0f} {times[1]:7.0f} {times[1] / times[0]:6.1f}x  {ours}")
