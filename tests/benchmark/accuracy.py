"""Accuracy on each test file, with default parameters: python3 -m tests.benchmark.accuracy

It needs pandas, scikit-learn and LightGBM. Categorical columns are one-hot encoded for
scikit-learn, and have the category dtype for LightGBM.
"""

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB

import decision_tree as dt
import naive_bayes as nb
from tests.benchmark.shapes import DATASETS
from tests.helpers import find_number, get_dataset_paths, run_main

MODELS = (nb, "auto"), (dt, "--best"), (dt, "--forest 100")
TABLES = {name: get_dataset_paths(name) for name in ("pendigits", "satellite", "yeast")}
TABLES["adult"] = [DATASETS / "adult-train.csv", DATASETS / "adult-test.csv"]


def compute_peer_accuracies(paths):
    training, test = (
        pd.read_csv(path, header=None, sep=r",?\s+", engine="python") for path in paths
    )
    table = pd.concat([training, test])
    classes = table.pop(table.columns[-1]).astype(str).str.rstrip(".")
    dummies = pd.get_dummies(table).to_numpy(float)
    categories = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    training_row_count = len(training)
    for model, rows in (
        (GaussianNB(), dummies),
        (RandomForestClassifier(random_state=0), dummies),
        (LGBMClassifier(verbose=-1), categories),
    ):
        model.fit(rows[:training_row_count], classes[:training_row_count])
        yield model.score(rows[training_row_count:], classes[training_row_count:])


if __name__ == "__main__":
    print(" " * 12 + "auto, --best, --forest 100; scikit-learn's Gaussians and forest; LightGBM")
    for name, paths in TABLES.items():
        if name != "adult" or paths[0].exists():
            outputs = [run_main(script, *paths, *mode.split()).stdout for script, mode in MODELS]
            ours = [find_number("classification accuracy", output) for output in outputs]
            scores = [*ours, *compute_peer_accuracies(paths)]
            print(f"{name:11}", *(f"{score:.4f}" for score in scores))
