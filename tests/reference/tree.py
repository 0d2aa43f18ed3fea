"""Reference decision tree: the rules of readme.txt, recounting and regrowing at every step.

Rows are lists with the class last. A tree is a dict, with "left" and "right" unless a leaf.
"""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import inf, log2

TOLERANCE = 1e-9


def compute_entropy(rows):
    proportions = [count / len(rows) for count in Counter(row[-1] for row in rows).values()]
    return -sum(p * log2(p) for p in proportions)


def list_splits(rows, feature):
    values = sorted({row[feature] for row in rows})
    splits = []
    for lower, upper in zip(values, values[1:]):
        lower_labels = [row[-1] for row in rows if row[feature] == lower]
        upper_labels = [row[-1] for row in rows if row[feature] == upper]
        if any(a != b for a in lower_labels for b in upper_labels):
            midpoint = float((Fraction(repr(lower)) + Fraction(repr(upper))) / 2)
            splits.append(lower if midpoint == upper else midpoint)
    return splits


def partition_rows(rows, feature, split):
    left = [row for row in rows if row[feature] <= split]
    right = [row for row in rows if row[feature] > split]
    return left, right


def compute_gain(rows, feature, split):
    sides = partition_rows(rows, feature, split)
    remainder = sum(len(side) / len(rows) * compute_entropy(side) for side in sides)
    return compute_entropy(rows) - remainder


def compute_subset_gain(rows, feature, subset):
    """Return the gain of splitting off the categories in `subset`, minus the MDL penalty."""
    binary_rows = [[row[feature] not in subset, row[-1]] for row in rows]
    penalty = (len({row[feature] for row in rows}) - 2) / len(rows)
    return compute_gain(binary_rows, 0, 0.5) - penalty


def compute_best_subset_gain(rows, feature):
    """Return the maximum of compute_subset_gain over all proper subsets of the categories."""
    categories = sorted({row[feature] for row in rows})
    sizes = range(1, len(categories))
    subsets = [subset for size in sizes for subset in combinations(categories, size)]
    return max((compute_subset_gain(rows, feature, subset) for subset in subsets), default=-inf)


def grow_tree(rows, max_depth=inf):
    counts = Counter(row[-1] for row in rows)
    tree = {"decision": min(counts, key=lambda label: (-counts[label], label)), "rows": rows}
    if len(counts) == 1 or max_depth == 0:
        return tree
    candidates = [
        (compute_gain(rows, feature, split), feature, split)
        for feature in range(len(rows[0]) - 1)
        for split in list_splits(rows, feature)
    ]
    if candidates:
        min_gain = max(candidates)[0] - TOLERANCE
        gain, feature, split = next(entry for entry in candidates if entry[0] >= min_gain)
        sides = partition_rows(rows, feature, split)
        left, right = (grow_tree(side, max_depth - 1) for side in sides)
        tree.update(gain=gain, feature=feature, split=split, left=left, right=right)
    return tree


def make_leaf(tree):
    return {"decision": tree["decision"], "rows": tree["rows"]}


def post_prune(tree, min_gain):
    if "left" not in tree:
        return tree
    left = post_prune(tree["left"], min_gain)
    right = post_prune(tree["right"], min_gain)
    if "left" not in left and "left" not in right and tree["gain"] < min_gain - TOLERANCE:
        return make_leaf(tree)
    return {**tree, "left": left, "right": right}


def prune_cost_complexity(tree, alpha, root_row_count):
    """Return the minimum of weighted entropy plus `alpha` per leaf, and the tree that has it."""
    leaf_cost = len(tree["rows"]) / root_row_count * compute_entropy(tree["rows"]) + alpha
    if "left" in tree:
        left_cost, left = prune_cost_complexity(tree["left"], alpha, root_row_count)
        right_cost, right = prune_cost_complexity(tree["right"], alpha, root_row_count)
        if left_cost + right_cost < leaf_cost:
            return left_cost + right_cost, {**tree, "left": left, "right": right}
    return leaf_cost, make_leaf(tree)


def predict(tree, row):
    while "left" in tree:
        tree = tree["left" if row[tree["feature"]] <= tree["split"] else "right"]
    return tree["decision"]


def compute_accuracy(tree, rows):
    return sum(predict(tree, row) == row[-1] for row in rows) / len(rows)


def cross_validate(folds, fit):
    """Return the mean training accuracy and the mean validation accuracy of fit(rows)."""
    training_accuracy = validation_accuracy = 0
    for fold in folds:
        rows = [row for other_fold in folds if other_fold is not fold for row in other_fold]
        tree = fit(rows)
        training_accuracy += compute_accuracy(tree, rows) / len(folds)
        validation_accuracy += compute_accuracy(tree, fold) / len(folds)
    return training_accuracy, validation_accuracy


def serialize_tree(tree):
    """Return a leaf's class, or the tuple (feature, split, left subtree, right subtree)."""
    if "left" not in tree:
        return tree["decision"]
    left, right = serialize_tree(tree["left"]), serialize_tree(tree["right"])
    return tree["feature"], tree["split"], left, right


def serialize_node(node):
    """Return serialize_tree's form of a decision_tree.Node."""
    if node.is_leaf:
        return node.decision
    return (node.feature, node.split, *map(serialize_node, node.children))


def route_rows(saved, tree_index, rows):
    """Return (class counts, indices of the rows that reach it) for each leaf of a saved tree.

    `saved` is the whole JSON object, with numeric and categorical readers only.
    """
    columns = []
    for feature, kind, median in saved["model"]["views"]:
        values = [row[feature] for row in rows]
        if kind == "numbers":
            columns.append([median if x is None else x for x in values])
        elif kind == "gaps":
            columns.append([x is not None for x in values])
        else:
            categories = saved["schema"]["readers"][feature]["values"]
            columns.append([categories.index(x) if x in categories else None for x in values])
    leaves = []
    stack = [range(len(rows))]
    for node in saved["model"]["trees"][tree_index]:  # in preorder
        indices = stack.pop()
        if len(node) == 1:
            leaves.append((node[0], indices))
            continue
        column, split = columns[node[0]], node[1]
        if isinstance(split, list):
            left = {index for index in indices if column[index] in split}
        else:
            left = {index for index in indices if column[index] <= split}
        stack.append([index for index in indices if index not in left])
        stack.append(sorted(left))
    return leaves
