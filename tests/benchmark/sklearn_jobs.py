"""The same jobs as the two scripts, as an expert would write them on scikit-learn, on all cores.

    sklearn_jobs.py nb TRAIN TEST histograms|gaussians|mixtures [N]
    sklearn_jobs.py report DATA | tree DATA | predict TRAIN TEST | forest TRAIN TEST N

A baseline for timing only: scikit-learn breaks ties at random and has no minimum std of 0.01,
so its lines differ a little from the scripts'. Each job imports only what it needs.
"""

import sys

import numpy as np


def load_table(path):
    with open(path) as file:
        first = file.readline()
    table = np.loadtxt(
        path, delimiter="," if "," in first else None, skiprows=int(first[0].isalpha())
    )
    return table[:, :-1], table[:, -1].astype(int)


def print_predictions(classes, probabilities, test_labels):
    predicted = classes[probabilities.argmax(1)]
    rows = zip(
        range(len(test_labels)),
        predicted.tolist(),
        probabilities.max(1).tolist(),
        test_labels.tolist(),
        (predicted == test_labels).tolist(),
    )
    print(
        "\n".join(
            "ID=%5d, predicted=%3d, probability = %.4f, true=%3d, accuracy=%4.2f" % r for r in rows
        )
    )
    print("classification accuracy=%6.4f" % (predicted == test_labels).mean())


def run_bayes(train, test, mode, number="0"):
    (X, y), (test_rows, test_labels), n = load_table(train), load_table(test), int(number)
    low, width = X.min(0), np.ptp(X, axis=0) / max(n, 1)
    if mode == "gaussians":
        from sklearn.naive_bayes import GaussianNB

        model = GaussianNB().fit(X, y)
        return print_predictions(model.classes_, model.predict_proba(test_rows), test_labels)
    if mode == "histograms":
        from sklearn.naive_bayes import CategoricalNB

        X, test_rows = (np.clip((A - low) // width, 0, n - 1).astype(int) for A in (X, test_rows))
        model = CategoricalNB(alpha=1e-10, min_categories=n).fit(X, y)
        return print_predictions(model.classes_, model.predict_proba(test_rows), test_labels)
    import warnings

    from scipy.special import softmax
    from sklearn.mixture import GaussianMixture

    warnings.simplefilter("ignore")
    classes = np.unique(y)
    score = np.tile(np.log([np.mean(y == c) for c in classes]), (len(test_rows), 1))
    for k, c in enumerate(classes):
        for j in range(X.shape[1]):
            mixture = GaussianMixture(
                n,
                covariance_type="diag",
                tol=0,
                max_iter=50,
                reg_covar=1e-4,
                init_params="random_from_data",
                means_init=(low[j] + (np.arange(n) + 0.5) * width[j])[:, None],
                weights_init=np.full(n, 1 / n),
                precisions_init=np.ones((n, 1)),
            )
            score[:, k] += mixture.fit(X[y == c, j, None]).score_samples(test_rows[:, j, None])
    print_predictions(classes, softmax(score, 1), test_labels)


def fit_tree(X, y):
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)


def compute_accuracy_tables(X, y, validation_mask):
    """Fit one tree for the fold, and derive the accuracy of every depth and gain from it."""
    model = fit_tree(X[~validation_mask], y[~validation_mask])
    tree = model.tree_
    left, right, depth = tree.children_left, tree.children_right, tree.compute_node_depths() - 1
    leaf, weighted_impurity = left < 0, tree.impurity * tree.n_node_samples
    max_subtree_gain = np.where(
        leaf,
        -1,
        (weighted_impurity - weighted_impurity[left] - weighted_impurity[right])
        / tree.n_node_samples,
    )
    for i in np.flatnonzero(~leaf)[::-1]:
        max_subtree_gain[i] = max(
            max_subtree_gain[i], max_subtree_gain[left[i]], max_subtree_gain[right[i]]
        )
    tables = []
    for mask in (~validation_mask, validation_mask):
        counts = model.decision_path(X[mask]).T @ (y[mask, None] == model.classes_).astype(int)
        correct_counts = counts[np.arange(tree.node_count), tree.value[:, 0].argmax(1)]
        split_improvements = np.where(
            leaf, 0, correct_counts[left] + correct_counts[right] - correct_counts
        )
        pruning_masks = [depth < d for d in range(40)] + [
            max_subtree_gain >= g / 10 - 1e-9 for g in range(11)
        ]
        tables.append(
            [(correct_counts[0] + split_improvements[k].sum()) / mask.sum() for k in pruning_masks]
        )
    return tables


def run_report(data):
    from concurrent.futures import ThreadPoolExecutor

    import sklearn.tree  # noqa: F401  (imported once, before the threads start)

    X, y = load_table(data)
    fold = np.minimum(np.arange(len(y)) // (len(y) // 10), 9)
    with ThreadPoolExecutor() as pool:
        full = pool.submit(fit_tree, X, y)
        mean = np.mean(
            list(pool.map(lambda f: compute_accuracy_tables(X, y, fold == f), range(10))), 0
        )
    print("full tree: depth=%d" % full.result().get_depth())
    print("\n".join("training accuracy=%.4f, validation accuracy=%.4f" % tuple(r) for r in mean.T))


def run_tree(data):
    from sklearn.tree import export_text

    print(export_text(fit_tree(*load_table(data)), max_depth=1000))


def run_predict(train, test):
    model, (test_rows, test_labels) = fit_tree(*load_table(train)), load_table(test)
    print(model.score(test_rows, test_labels))


def run_forest(train, test, number):
    from sklearn.ensemble import RandomForestClassifier

    (X, y), (test_rows, test_labels) = load_table(train), load_table(test)
    model = RandomForestClassifier(int(number), criterion="entropy", n_jobs=-1, random_state=0).fit(
        X, y
    )
    print_predictions(model.classes_, model.predict_proba(test_rows), test_labels)


if __name__ == "__main__":
    jobs = {
        "nb": run_bayes,
        "report": run_report,
        "tree": run_tree,
        "predict": run_predict,
        "forest": run_forest,
    }
    jobs[sys.argv[1]](*sys.argv[2:])
