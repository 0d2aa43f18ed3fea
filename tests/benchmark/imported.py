"""Benchmark jobs that import the scripts as modules.

imported.py learn|validate|grouped DATA
imported.py NaiveBayes|DecisionTree|Forest|dates|words TRAIN TEST
"""

import os
import sys


def load_numeric_table(path):
    with open(path) as file:
        rows = [line.replace(",", " ").split() for line in file if not line[0].isalpha()]
    return [list(map(float, row[:-1])) for row in rows], [row[-1] for row in rows]


def load_string_table(path):
    with open(path) as file:
        rows = [line.strip().split(",") for line in file]
    return [row[:-1] for row in rows], [row[-1] for row in rows]


job, *paths = sys.argv[1:]
if job in ("NaiveBayes", "dates", "words"):
    import naive_bayes as script
else:
    import decision_tree as script
if job == "learn":
    examples = script.read_data(*paths)
    root = script.learn_dt(examples, range(len(examples[0]) - 1))
    script.post_prune(root, 0.3)
    print(script.get_prediction_accuracy(root, examples))
elif job == "validate":
    print(script.cv_pre_prune(script.preprocess(script.read_data(*paths)), range(40)))
elif job == "grouped":
    model = script.DecisionTree(best=True, group=1, jobs=os.cpu_count())
    print(model.fit(*load_string_table(*paths)).describe())
elif job in ("dates", "words"):
    model = script.NaiveBayes(ignore=1 if job == "dates" else None, jobs=os.cpu_count())
    print(model.fit(*load_string_table(paths[0])).score(*load_string_table(paths[1])))
else:
    model = getattr(script, job)(jobs=os.cpu_count())
    print(model.fit(*load_numeric_table(paths[0])).score(*load_numeric_table(paths[1])))
