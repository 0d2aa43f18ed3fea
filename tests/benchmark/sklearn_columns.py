"""Dates, grouped folds and free text on scikit-learn. A baseline for timing only.

sklearn_columns.py dates|words TRAIN TEST
sklearn_columns.py grouped DATA
"""

import sys


def load_visits(path):
    import pandas as pd

    table = pd.read_csv(path, names=["when", "patient", "a", "b", "y"], parse_dates=["when"])
    accessor = table.when.dt
    parts = {
        "month": accessor.month,
        "weekday": accessor.weekday,
        "hour": accessor.hour + accessor.minute / 60,
    }
    rows = table[["a", "b"]].assign(timestamp=table.when.astype("int64"), **parts)
    return rows, table.y, table.patient


def load_messages(path):
    """Lines of class, tab and text; or of text, comma and class."""
    with open(path, encoding="utf-8") as file:
        rows = [line.split("\t", 1)[::-1] if "\t" in line else line.split(",") for line in file]
    return zip(*rows)


job, *paths = sys.argv[1:]
if job == "words":
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(CountVectorizer(), MultinomialNB()).fit(*load_messages(paths[0]))
    print(model.score(*load_messages(paths[1])))
elif job == "dates":
    from sklearn.naive_bayes import GaussianNB

    training, test = map(load_visits, paths)
    print(GaussianNB().fit(*training[:2]).score(*test[:2]))
else:
    from joblib import parallel_config
    from sklearn.model_selection import GroupKFold, cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    rows, labels, patients = load_visits(*paths)
    model = DecisionTreeClassifier(criterion="entropy", ccp_alpha=0.0003, random_state=0)
    with parallel_config("threading", n_jobs=-1):
        print(cross_val_score(model, rows, labels, groups=patients, cv=GroupKFold(10)).mean())
    model.fit(rows, labels)
