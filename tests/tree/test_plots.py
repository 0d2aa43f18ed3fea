"""--plot and --dot: the validation curves, and a tree as SVG and as Graphviz source."""

from collections import namedtuple
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, format_rows, get_dataset_paths

Box = namedtuple("Box", "left top right bottom")


def list_svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter()]


def list_svg_boxes(path):
    boxes = []
    for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}rect"):
        x, y, width, height = (float(element.get(key)) for key in ("x", "y", "width", "height"))
        boxes.append(Box(x, y, x + width, y + height))
    return boxes


class SvgTest(TemporaryDirectoryTestCase):
    def test_curves(self):
        Path("<a&b>").write_text(format_rows((k % 7, k % 3, int(k % 7 > 3)) for k in range(21)))
        self.assertEqual(self.get_stdout(dt, "<a&b> --plot p.svg"), self.get_stdout(dt, "<a&b>"))
        self.assert_contains(
            list_svg_texts("p.svg"),
            "<a&b>: accuracy over 10 folds",
            "maximum depth",
            "accuracy",
            "validation",
            "best: 1, validation accuracy 1.0000",
        )

    def test_names_in_a_tree_are_escaped(self):
        self.get_stdout(dt, "train --full --plot t.svg", train="<script>,c\na&b,<p>\nz,q\nz,q\n")
        texts = list_svg_texts("t.svg")
        self.assert_contains(texts, "Decision tree for c", "<script> in {a&b}", "class <p>")
        self.assertIn("3 rows: q (66.7%), <p> (33.3%)", texts)
        self.assert_contains(texts, "<p>", "q", "yes", "no")

    def test_nodes_are_disjoint_and_within_the_page(self):
        training_path, _ = get_dataset_paths("yeast")
        self.get_stdout(dt, [training_path, "--max-depth", 6, "--plot", "t.svg"])
        page, *boxes = list_svg_boxes("t.svg")
        nodes = [box for box in boxes if box.bottom - box.top > 14]  # not the bars or the legend
        self.assertGreater(len(nodes), 80)
        self.assertLessEqual(max(node.right for node in nodes), page.right)
        self.assertLessEqual(max(node.bottom for node in nodes), page.bottom)
        for a, b in combinations(nodes, 2):
            is_beside = a.right < b.left or b.right < a.left
            is_above_or_below = a.bottom + 8 < b.top or b.bottom + 8 < a.top
            self.assertTrue(is_beside or is_above_or_below, (a, b))


class GraphvizTest(TemporaryDirectoryTestCase):
    def test_names_are_escaped(self):
        self.get_stdout(dt, "train --full --dot t.dot", train='"a\\N ""b"" &lt;",c\n1,<p>\n3,q\\\n')
        self.assert_contains(
            Path("t.dot").read_text(),
            r'n0 [label="a\\N \"b\" &amp;lt; &lt;= 2.0\n'
            r'2 rows: &lt;p&gt; (50.0%), q\\ (50.0%)"];',
            r'n1 [label="class &lt;p&gt;\n1 row: &lt;p&gt; (100.0%)"',
            r'n2 [label="class q\\\n1 row: q\\ (100.0%)"',
            'n0 -> n1 [label=" yes "]',
        )

    def test_many_classes_are_summarized(self):
        train = format_rows((1, label) for label in [*range(30), 7])
        self.get_stdout(dt, "train --full --dot t.dot", train=train)
        self.assertIn(
            r'"class 7\n31 rows: 7 (6.5%), 0 (3.2%), 1 (3.2%)"', Path("t.dot").read_text()
        )
