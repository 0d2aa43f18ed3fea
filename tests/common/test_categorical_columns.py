"""Which columns are categorical, and how categories and classes are normalized."""

from tests.helpers import (
    ReaderProbe,
    TemporaryDirectoryTestCase,
    format_arff,
    format_rows,
    read_column,
)


class CategoricalColumnTest(TemporaryDirectoryTestCase):
    def test_fields_that_are_kept_verbatim(self):
        cases = {
            "numbers and words": (["2", "3", "4", "5more"] * 2, ","),
            "numbers inside words": (["star 17", "star 17"], "\t"),
            "comment prefixes": (["#11", "#11", "@me"], ","),
            "many consecutive spaces": (["1" + " " * 200_000 + "x"], ","),
            "an underscore among digits": (["1_0", "1_0"], ","),
            "short codes": (["A", "a", "Aa", "AA"], ","),
            "only periods": ([".", "..", "...", "red"] * 2, ","),
            "more digits than an integer may have": (["1" * 5000, "0" + "1" * 5000, "u", "v"], ","),
        }
        for name, (fields, delimiter) in cases.items():
            with self.subTest(name):
                self.assertEqual(read_column(fields, delimiter), fields)

    def test_variants_merge_into_the_most_frequent(self):
        cases = {
            "letter case": (["Setosa", "setosa", "setosa"], "setosa"),
            "padding and a final period": (["<=50K", " <=50K. ", "<=50K"], "<=50K"),
            "Unicode forms": (["caf\xe9", "cafe\u0301", "caf\xe9"], "caf\xe9"),
            "No is not a short code": (["no", "No", "no"], "no"),
            "letter case and a final period": (["yes", "Yes.", "yes"], "yes"),
        }
        for name, (fields, category) in cases.items():
            with self.subTest(name):
                self.assertEqual(read_column(fields), [category] * 3)

    def test_text_option_disables_normalization(self):
        values = read_column(["007", "7", "NA", ""], options="--text v")
        self.assertEqual(values, ["007", "7", "NA", None])

    def test_text_option_applies_to_test_files(self):
        probe = ReaderProbe("red,a\nred,a\n", "--text 0")
        self.assertEqual(probe.read_test_rows("RED,a\n"), [(None, "a")])
        arff_content = format_arff(["x string", "y {a}"], "RED,a")
        self.assertEqual(probe.read_test_rows(arff_content), [(None, "a")])

    def test_classes_are_normalized_and_sorted(self):
        cases = {
            "numbers": ("10 9.0 -1 09 1e1 12345678901234567891", "-1 9 10 12345678901234567891"),
            "numbers and a word": ("10 9.0 other", "10 9 other"),
            "variants": ("Small small small big.", "big. small"),
        }
        for name, (labels, classes) in cases.items():
            with self.subTest(name):
                probe = ReaderProbe(format_rows((1.5, label) for label in labels.split()))
                self.assertEqual(probe.schema["label"]["values"], classes.split())
