"""Copies of decision_tree.py serve as the course's dt_core.py and dt_cv.py."""

import importlib
import shutil
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

from tests.helpers import ROOT, run_process

MODULE_NAMES = ["dt_core", "dt_cv", "dt_global"]
FEATURES = ["width", "height"]
# The root splits at height 15, and its right child at width 2.5, with a gain of 0.811 bits.
EXAMPLES = [
    [1, 10, 0], [2, 10, 0], [3, 10, 0], [4, 10, 0],
    [1, 20, 1], [2, 20, 1], [2, 20, 1], [3, 20, 0],
]  # fmt: skip
LABELS = [example[-1] for example in EXAMPLES]


class StarterTestCase(unittest.TestCase):
    """Imports dt_core, dt_cv and dt_global from a temporary directory."""

    @classmethod
    def setUpClass(cls):
        cls.directory = tempfile.TemporaryDirectory()
        path = Path(cls.directory.name)
        for name in "dt_core.py", "dt_cv.py":
            shutil.copy(str(ROOT / "decision_tree.py"), str(path / name))
        (path / "dt_global.py").write_text(f"feature_names = {[*FEATURES, 'class']}\n")
        sys.path.insert(0, str(path))
        try:
            cls.core, cls.cv, _ = map(importlib.import_module, MODULE_NAMES)
        finally:
            sys.path.remove(str(path))

    @classmethod
    def tearDownClass(cls):
        for name in MODULE_NAMES:
            del sys.modules[name]
        cls.directory.cleanup()


class StarterNameTest(StarterTestCase):
    def test_features_are_looked_up_in_dt_global(self):
        self.assertEqual(self.core.get_splits(EXAMPLES, "height"), [15])
        self.assertEqual(
            self.core.split_examples(EXAMPLES, "height", 15), (EXAMPLES[:4], EXAMPLES[4:])
        )

    def test_reordered_or_omitted_features_keep_their_columns(self):
        for features in FEATURES, FEATURES[::-1], ["height"]:
            with self.subTest(features=features):
                self.assertEqual(
                    self.core.choose_feature_split(EXAMPLES, features)[:2], ("height", 15)
                )

    def test_names_argument_takes_precedence(self):
        self.assertEqual(self.core.get_splits(EXAMPLES, "width", names=FEATURES[::-1]), [15])

    def test_unknown_feature(self):
        with self.assertRaisesRegex(ValueError, "'depth'"):
            self.core.get_splits(EXAMPLES, "depth")

    def test_nodes_have_parent_height_and_leaves(self):
        root = self.core.learn_dt(EXAMPLES, FEATURES)
        left, right = root.children
        self.assertEqual([root.parent, left.parent, right.parent], [None, root, root])
        self.assertEqual([root.height, left.height, right.height], [2, 0, 1])
        self.assertEqual(list(root.leaves), [left, *right.children])

    def test_predict_accepts_any_object_with_the_node_attributes(self):
        leaves = [SimpleNamespace(decision=label, children=()) for label in (0, 1)]
        root = SimpleNamespace(feature="height", split=15, decision=0, children=leaves)
        self.assertEqual([self.core.predict(root, [1, height]) for height in (15, 16)], [0, 1])
        self.assertEqual(self.core.get_prediction_accuracy(root, EXAMPLES), 7 / 8)
        self.assertEqual(self.core.get_prediction_accuracy(root, EXAMPLES, max_depth=0), 5 / 8)

    def test_cross_validation(self):
        folds = [EXAMPLES, EXAMPLES]
        self.assertEqual(self.cv.cv_pre_prune(folds, [0, 1, 2]), ([5 / 8, 7 / 8, 1],) * 2)
        self.assertEqual(self.cv.cv_post_prune(folds, [0.8, 0.9]), ([1, 5 / 8],) * 2)

    def test_copy_imports_neither_dt_global_nor_anytree(self):
        source = (
            "import sys, dt_core; dt_core.learn_dt([[1, 0], [2, 1]], ['a']); "
            "print({'dt_global', 'anytree'} & set(sys.modules))"
        )
        self.assertEqual(run_process("-c", source, cwd=self.directory.name), (0, "set()\n", ""))


@unittest.skipUnless(find_spec("anytree"), "anytree is not installed")
class AnytreeTest(StarterTestCase):
    def grow_tree(self, **options):
        from anytree import Node

        root = Node("root")
        self.core.split_node(root, EXAMPLES, FEATURES, **options)
        return root

    def test_split_node_creates_children_of_the_same_type(self):
        from anytree import Node

        root = self.grow_tree()
        self.assertEqual([type(node) for node in root.descendants], [Node] * 4)
        splits = [(node.feature, node.split) for node in (root, root.children[1])]
        self.assertEqual(splits, [("height", 15), ("width", 2.5)])
        leaves = [(leaf.depth, leaf.decision) for leaf in root.leaves]
        self.assertEqual(leaves, [(1, 0), (2, 1), (2, 0)])

    def test_prediction(self):
        root = self.grow_tree()
        self.assertEqual([self.core.predict(root, example) for example in EXAMPLES], LABELS)
        self.assertEqual(self.core.get_prediction_accuracy(root, EXAMPLES, max_depth=1), 7 / 8)

    def test_max_depth_counts_from_the_root_of_the_given_node(self):
        from anytree import Node

        self.assertEqual(self.grow_tree(max_depth=1).height, 1)
        child = Node("child", parent=Node("root"))
        self.core.split_node(child, EXAMPLES, FEATURES, max_depth=2)
        self.assertEqual(child.height, 1)

    def test_post_prune_with_either_copy(self):
        for module in self.core, self.cv:
            root = self.grow_tree()
            module.post_prune(root, 0.8)
            self.assertEqual(root.height, 2)
            module.post_prune(root, 0.9)
            self.assertTrue(root.is_leaf)
            self.assertEqual(module.predict(root, [1, 20]), 0)

    def test_tree_built_by_the_caller(self):
        from anytree import Node

        root = Node("root", feature="width", split=2.5)
        Node("left", parent=root, decision=1)
        Node("right", parent=root, decision=0)
        self.assertEqual(self.core.get_prediction_accuracy(root, EXAMPLES), 6 / 8)
