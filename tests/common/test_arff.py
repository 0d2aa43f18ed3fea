"""ARFF files, whose column types are declared."""

from datetime import date

from tests.helpers import (
    SAMPLE,
    ReaderProbe,
    TemporaryDirectoryTestCase,
    format_arff,
    read_training_rows,
)

SATURDAY = date(2024, 1, 20).toordinal()


class ArffTest(TemporaryDirectoryTestCase):
    def test_syntax(self):
        attributes = ["a numeric", "'b' real [0, 50]", "c{0,1}"]
        cases = {
            "comma-delimited": (attributes, SAMPLE.split()),
            "space-delimited": (attributes, SAMPLE.replace(",", " ").splitlines()),
            "KEEL's": ([*attributes[:2], "c {0, 1}\n@inputs a, b"], SAMPLE.split()),
            "comments": (attributes, ["1.5,20,0 % it's", "%", "2.5,40,'1'", "3.5,30,0"]),
        }
        for name, (declarations, rows) in cases.items():
            with self.subTest(name):
                self.assert_parses_as_sample(format_arff(declarations, *rows), ["a", "b"])

    def test_blank_lines_and_padding(self):
        content = format_arff(["x real", "y {a}"], "", "1, 'a' , % so", "")
        self.assertEqual(read_training_rows(content), [(1, "a")])

    def test_nominal_and_string_attributes_are_categorical(self):
        attributes = ["n {1,2}", "'s t' string", "y {0.5,b}"]
        probe = ReaderProbe(format_arff(attributes, r"1,'it\'s, 5%',0.5", "2,?,b"))
        self.assertEqual(probe.read_training_rows(), [("1", "it's, 5%", "0.5"), ("2", None, "b")])
        self.assertEqual(probe.feature_names, ["n", "s t"])

    def test_categories_are_normalized_only_in_a_csv_test_file(self):
        attributes = ["gene {AABB,aabb,NA,'#1',a;b,TRUE}", "y {p,q}"]
        lines = ["AABB,p", "NA,p", "#1,q", "a;b,q", "TRUE,q"] * 2
        probe = ReaderProbe(format_arff(attributes, *lines))
        self.assertEqual(probe.read_training_rows(), [tuple(line.split(",")) for line in lines])
        self.assertEqual(probe.read_test_rows(format_arff(attributes, "aabb,p")), [(None, "p")])
        self.assertEqual(probe.read_test_rows("gene,y\ntrue,P.\nNA,q\n")[1], ("NA", "q"))
        self.assertEqual(probe.read_test_rows("gene,y\ntrue,p\n"), [("TRUE", "p")])

    def test_categories_from_csv_are_normalized_in_an_arff_test_file(self):
        content = format_arff(["x string", "y {a}"], "RED,a")
        probe = ReaderProbe("red,a\nred,a\n")
        self.assertEqual(probe.read_test_rows(content), [("red", "a")])

    def test_date_formats(self):
        cases = {
            "": ("2024-01-20T00:00:00", "2024-01-21T00:00:00"),
            "yyyyMMdd": ("20240120", "20240121"),
            "\"yy-MM-dd 'at' HH\"": ("'24-01-20 at 00'", "'24-01-21 at 00'"),
        }
        for date_format, (first, second) in cases.items():
            with self.subTest(date_format):
                attributes = [f"day date {date_format}", "y {a}"]
                probe = ReaderProbe(format_arff(attributes, f"{first},a", f"{second},a", "?,a"))
                rows = probe.read_training_rows()
                self.assertEqual(rows[0::2], [(SATURDAY, "Sat", "a"), (None, None, "a")])
                csv_line = first.strip("'") + ",a\n"
                self.assertEqual(probe.read_test_rows(csv_line), [(SATURDAY, "Sat", "a")])

    def test_time_format(self):
        rows = read_training_rows(format_arff(["t date HHmm", "y {a}"], "1330,a", "0600,a"))
        self.assertEqual(rows[0], (13.5, "a"))

    def test_date_attribute_without_values_is_dropped(self):
        probe = ReaderProbe(format_arff(["d date", "x real", "y {a}"], "?,1,a"))
        self.assertEqual(probe.feature_names, ["x"])

    def test_rejected_files(self):
        attributes = ["x real", "y {a}"]
        cases = {
            "row weights": (format_arff(attributes, "1,a,{2}"), "line 6", "row weights"),
            "sparse rows": (format_arff(attributes, "{0 1, 1 a}"), "line 6", "sparse rows"),
            "relational": (format_arff(["bag relational", "y {a}"], "1,a"), "line 3", "relational"),
            "no type": (format_arff(["x", "y {a}"], "1,a"), "line 3", "a name and a type"),
            "no rows": (format_arff(attributes), "train: no rows"),
            "one field too many": (format_arff(attributes, "1,2,a"), "this row has 3"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)
