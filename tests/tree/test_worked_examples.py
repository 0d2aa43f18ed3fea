"""Single trees and the report, on small cases with known answers."""

import decision_tree as dt
from tests.helpers import TemporaryDirectoryTestCase, format_rows


class WorkedExampleTest(TemporaryDirectoryTestCase):
    def assert_prints(self, arguments, train, *fragments, **files):
        output = self.get_stdout(dt, f"train {arguments}", train=train, **files)
        self.assert_contains(output, *fragments)

    def test_complete_output(self):
        train = "0.52 0\n0.54 1\n0.54 1\n0.54 0\n"
        self.assertEqual(
            self.get_stdout(dt, "train test", train=train, test="0.53 0\n0.6 0\n"),
            "x0 <= 0.53  gain=0.3113  [2/2]\n"
            "|   class 0  [1/0]\n"
            "|   class 1  [1/2]\n"
            "tree: depth=1, nodes=3, leaves=2, training accuracy=0.7500\n"
            "ID=    0, predicted=  0, probability = 1.0000, true=  0, accuracy=1.00\n"
            "ID=    1, predicted=  1, probability = 0.6667, true=  0, accuracy=0.00\n"
            "classification accuracy=0.5000\n",
        )

    def test_tie_selects_the_first_feature(self):
        self.assert_prints("--full", "9 1 0\n8 2 1\n", "x0 <= 8.5  gain=1.0000")

    def test_tie_selects_the_smallest_split(self):
        self.assert_prints("--max-depth 1", "1 0\n2 1\n3 1\n4 0\n", "x0 <= 1.5  gain=0.3113")

    def test_tie_selects_the_smallest_class(self):
        self.assert_prints(
            "train", "1 10\n1 9\n", "class 9  [1/1]", "0.5000, true=  9, accuracy=1.00"
        )
        self.assert_prints("--full", "1 b\n1 a\n", "class a  [1/1]")

    def test_tie_selects_the_first_parameter_value(self):
        train = format_rows((x % 2, x % 2) for x in range(20))
        self.assert_prints("", train, "best max depth=1, valid", "best min info gain=0.0, valid")

    def test_midpoint_that_rounds_up(self):
        train = "0.3 0\n0.30000000000000004 1\n"
        self.assert_prints("--full", train, "x0 <= 0.3  ", "accuracy=1.0000")

    def test_zero_gain_split_is_kept_if_a_descendant_has_gain(self):
        xor = "0 0 0\n0 1 1\n1 0 1\n1 1 0\n"
        self.assert_prints("--min-gain 1", xor, "x0 <= 0.5  gain=0.0000", "nodes=7")
        self.assert_prints("--min-gain 1.0000000005", xor, "nodes=7")
        self.assert_prints("--min-gain 1.000000002", xor, "nodes=1,")
        self.assert_prints("--min-gain 0.1 --max-depth 1", xor, "nodes=1,")

    def test_report_on_a_file_sorted_by_class(self):
        train = "1 1\n2 1\n8 0\n9 0\n"
        self.assert_prints(
            "--folds 2", train, "folds=2 (by class)", "depth=1, validation accuracy=1.0000"
        )
        self.assert_prints(
            "--folds 2 --fold-by order", train, "(file order)", "0, validation accuracy=0.0000"
        )

    def test_report_on_an_unsorted_file(self):
        train = "1 1\n8 0\n2 1\n9 0\n"
        self.assert_prints("--folds 2", train, "(file order)")
        self.assert_prints("--folds 2 --fold-by class", train, "(by class)")

    def test_missing_number_is_the_training_median(self):
        train = "1,0\n2,0\n?,1\n6,1\n9,1\n"
        self.assert_prints("test", train, "x0 <= 3.0  ", "predicted=  1", test="NA,1\n0,0\n")

    def test_split_on_missingness(self):
        self.assert_prints(
            "test --explain",
            "1,0\n2,0\n3,0\n?,1\n?,1\n",
            "x0 is missing  gain=0.9710  [3/2]\n|   class 1",
            "x0 is not missing; leaf [3/0]",
            "accuracy=1.0000",
            test="NA,1\n2,0\n",
        )

    def test_split_on_a_category_subset(self):
        self.assert_prints(
            "test --explain",
            "sky,y\n" + "sun,a\n" * 4 + "rain,b\nsnow,b\n,b\n",
            "sky in {(missing), rain, snow}  gain=0.9852  [4/3]",
            "sky = (unseen); leaf [4/0]",
            "accuracy=1.0000",
            test="fog,a\nNA,b\nsnow,b\n",
        )

    def test_subset_is_penalized_but_prints_its_true_gain(self):
        train = format_rows((f"t{k % 10}", int(k % 2 or k == 0), k % 2) for k in range(20))
        options = "--max-depth 1 --text 0"  # otherwise x0 is an inferred group, and is dropped
        self.assert_prints(options, train, "x1 <= 0.5  gain=0.7583")  # 1 - 8/20 is less
        self.assert_prints(options, train * 2, "x0 in {t0, t2, t4, t6, t8}  gain=1.0000")

    def test_of_equal_subsets_the_one_with_the_first_category_is_printed(self):
        self.assert_prints("--full", "p,a\nq,b\n" * 2, "x0 in {p}")
        self.assert_prints("--full", "p,b\nq,a\n" * 2, "x0 in {p}")
