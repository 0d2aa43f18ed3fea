"""The CSV file that --output writes."""

import codecs
import csv
import io
import random
from pathlib import Path

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import SAMPLE, TemporaryDirectoryTestCase, format_rows, read_csv

TRAINING = "x,y\n1,no\n1,no\n1,no\n1,=yes\n9,=yes\n"


class TestFileOutputTest(TemporaryDirectoryTestCase):
    def write_predictions(self, test, options=""):
        """Write o.csv, and return standard output."""
        output = self.get_stdout(
            dt, f"train test --output o.csv {options}", train=TRAINING, test=test
        )
        self.assertTrue(Path("o.csv").read_bytes().startswith(codecs.BOM_UTF8))
        return output

    def test_input_fields_are_copied_verbatim(self):
        output = self.write_predictions('who,x\n007,9.0\n,\n\n"=1,\n2",-1\n@me,$9\n,\n')
        expected = [
            ["who", "x", "predicted", "probability_=yes", "probability_no"],
            ["007", "9.0", "'=yes", "1.0", "0.0"],
            [""] * 5,
            ["'=1,\n2", "-1", "no", "0.25", "0.75"],
            ["'@me", "$9", "'=yes", "1.0", "0.0"],
            [""] * 5,
        ]
        self.assertEqual(read_csv("o.csv"), expected)
        self.assertNotIn("ID=", output)

    def test_only_rows_of_delimiters_below_the_header_are_copied(self):
        self.get_stdout(dt, "train test --output o.csv", train=SAMPLE, test=",\na,b\n1,2\n \n,\n")
        lines = Path("o.csv").read_text("utf-8-sig").splitlines()
        self.assertEqual([line[:4] for line in lines], ["a,b,", "1,2,", ",,,,"])

    def test_formulas_are_escaped_under_every_delimiter(self):
        fields = ["k;=1+1;", "k\t@a", "k|+b", "k\n=c", "k,=d", 'k;"=e', "\uff1d1", " -f", "k;-5;"]
        buffer = io.StringIO()
        csv.writer(buffer).writerows([["u", "x", "v"], *([field, 1, field] for field in fields)])
        self.write_predictions(buffer.getvalue())
        rows = read_csv("o.csv")
        self.assertEqual([rows[1][0], rows[1][2], rows[-1][2]], ["k;=1+1;", "k;'=1+1;", "k;-5;"])
        for delimiter in ",;|\t":
            with self.subTest(delimiter=delimiter):
                parsed = {field.strip() for row in read_csv("o.csv", delimiter) for field in row}
                formulas = {field for field in parsed if field.startswith(tuple("=+-@\uff1d"))}
                self.assertEqual(formulas - {"-5"}, set())

    def test_explanation_column_and_accuracy(self):
        output = self.write_predictions("1 no\n", "--explain")
        header, row = read_csv("o.csv")
        self.assertEqual((header[:2], header[-1]), (["x0", "x1"], "why"))
        self.assertEqual(row[-1], "x = 1.0 <= 5.0; leaf [1/3]")
        self.assertTrue(output.endswith("classification accuracy=1.0000\n"))

    def test_decimal_commas_are_preserved(self):
        self.write_predictions("x;z\n1,5;u\n")
        self.assertEqual(read_csv("o.csv", ";")[1], ["1,5", "u", "no", "0,25", "0,75"])


class TrainingFileOutputTest(TemporaryDirectoryTestCase):
    def test_labelled_rows_get_out_of_fold_predictions(self):
        rng = random.Random(0)
        labels = ["c" if k % 3 == 2 else rng.choice("ab") for k in range(300)]
        labels[::10] = ["lost"] * 30
        rows = [[f"p{k}", str(k % 3), str(rng.random()), labels[k]] for k in range(300)]
        train = format_rows([["who", "x", "noise", "y"], *rows], ",")
        for script, mode in (dt, "--full"), (dt, "--best"), (dt, "--forest 9"), (nb, "gaussians"):
            with self.subTest(mode):
                command = f"train {mode} --output o.csv --missing lost --metrics"
                output = self.get_stdout(script, command, train=train)
                _, *output_rows = read_csv("o.csv")
                self.assertEqual([row[:4] for row in output_rows], rows)
                self.assertEqual({row[4] for row in output_rows if row[1] == "2"}, {"c"})
                accuracy = sum(row[3] == row[4] for row in output_rows if row[3] != "lost") / 270
                self.assertIn(f"overall accuracy={accuracy:.4f}", output)
                self.assertLess(accuracy, 0.75)
