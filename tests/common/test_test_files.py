"""How a test file's lines and columns are matched to the training file's."""

from tests.helpers import ReaderProbe, TemporaryDirectoryTestCase, format_rows

CATEGORICAL = "u,p,a\nv,q,b\n" * 3
FREE_TEXT = "a b,0\na c,1\nb c,0\nb d,1\nc d,0\n"
TOWNS = "town,y\n" + "San Jose,a\nOslo,b\n" * 2
WITH_IDENTIFIER = format_rows([(f"k{k}", k + 0.5, k % 3, k % 2) for k in range(12)], ",")
POSITIONAL_DIAGNOSTIC = "matched by position"


class ColumnMatchingTest(TemporaryDirectoryTestCase):
    def test_layouts(self):
        probe = ReaderProbe("size,colour,class\n1,red,yes\n2,red,no\n3,7,no\n4,blue,no\n")
        labelled = (3, "red", "no")
        unlabelled = (3, "red", None)
        cases = {
            "by name": ("Class,id,COLOUR,size\nno,p,red,3\n", [labelled], ""),
            "by position": ("3,RED,No.\n", [labelled], ""),
            "training's types": ("3,7\n", [(3, "7", None)], "without a class (class)"),
            "an unknown category": ("3,teal,no\n", [(3, None, "no")], "not in training: teal"),
            "an unknown class": ("3,red,maybe\n", [(3, "red", "maybe")], "not in training: maybe"),
            "an unknown numeric class": (
                "3,red,3.0e1\n",
                [(3, "red", "30")],
                "not in training: 30",
            ),
            "partly labelled": ("3,7,?\n4,7,no\n", [(3, "7", None), (4, "7", "no")], "accuracy: 1"),
            "missing and unknown": (
                "NA,teal,maybe\n3,red,no\n",
                [(None, None, "maybe"), labelled],
                "",
            ),
            "units": ("size,colour,class\ncm,name,\n" + "3,red,no\n" * 2, [labelled] * 2, "line 2"),
            "below a full-width title": ("A,b,c\nsize,colour,\n3,red,\n", [unlabelled], ""),
            "unknown and missing": ("colour,size\nteal,\n", [(None, None, None)], ""),
            "R's, unlabelled": ("size\tcolour\n8\t3\tred\n9\t3\tred", [unlabelled] * 2, ""),
            "an empty target column": ("3,red,\n", [unlabelled], "no accuracy"),
        }
        for name, (content, expected, diagnostic) in cases.items():
            with self.subTest(name):
                self.assertEqual(probe.read_test_rows(content), expected)
                self.assertIn(diagnostic, probe.test_diagnostics)

    def test_reordered_columns(self):
        probe = ReaderProbe("a,b,y\n1,2,0\n")
        self.assertEqual(probe.read_test_rows("b,a\n2,1\n"), [(1, 2, None)])
        self.assertNotIn(POSITIONAL_DIAGNOSTIC, probe.test_diagnostics)

    def test_header_in_the_test_file_only(self):
        probe = ReaderProbe("1,u,a\n2,v,b\n")
        self.assertEqual(probe.read_test_rows("size,kind\n3,u\n"), [(3, "u", None)])
        self.assertIn(POSITIONAL_DIAGNOSTIC, probe.test_diagnostics)

    def test_two_headerless_files_need_no_diagnostic(self):
        probe = ReaderProbe("1,2,0\n")
        probe.read_test_rows("1,2,0\n")
        self.assertEqual(probe.test_diagnostics, "")

    def test_identifier_beside_the_only_feature(self):
        probe = ReaderProbe("id,w,y\n1,150.5,a\n2,160.5,b\n")
        self.assertEqual(probe.read_test_rows("5,155.0\n"), [(155, None)])

    def test_dropped_column_that_is_unambiguously_present(self):
        probe = ReaderProbe(WITH_IDENTIFIER)
        self.assertEqual(probe.read_test_rows("k77,2.5,1\n"), [(2.5, 1, None)])

    def test_group_column_is_optional(self):
        probe = ReaderProbe(
            "id,x,z,y\n" + format_rows([(k // 2, 1, 0, k % 2) for k in range(40)], ",")
        )
        self.assertEqual(probe.read_test_rows("x,z\n1,0\n"), [(1, 0, None)])
        self.assertEqual(probe.read_test_rows("id,x,z\n1,1,0\n"), [(1, 0, None)])
        self.assertEqual(probe.read_test_rows("1,1,0,1\n"), [(1, 0, "1")])

    def test_half_of_the_labels_may_be_unknown(self):
        probe = ReaderProbe("1,a\n2,b\n")
        self.assertEqual(len(probe.read_test_rows("1,a\n1,c\n" * 10)), 20)

    def test_single_feature(self):
        numeric = "temp;y\n36,5;0\n39,5;1\n"
        cases = {
            "with a header": (numeric, "temp\n37,0\n38,1\n", [(37, None), (38.1, None)]),
            "without a header": (numeric, "37,9\n38,7\n", [(37.9, None), (38.7, None)]),
            "with pandas' index": (numeric, ",temp\n0,40\n1,36\n", [(40, None), (36, None)]),
            "with labels": (numeric, "37,0\n38,?\n", [(37, "0"), (38, None)]),
            "with an unknown class": (numeric, "37 7\n", [(37, "7")]),
            "tab-delimited": (numeric, "37\t700\n", [(37, "700")]),
            "categories with spaces": (TOWNS, "San Jose\nSan Jose\n", [("San Jose", None)] * 2),
            "beside an extra column": (TOWNS, "n town\n1 Oslo\n", [("Oslo", None)]),
            "free text beside an extra column": (
                "text,y\n" + FREE_TEXT,
                "who,text\nk,a b\n",
                [(None,)],
            ),
        }
        for name, (train, test, expected) in cases.items():
            with self.subTest(name):
                self.assertEqual(ReaderProbe(train).read_test_rows(test), expected)

    def test_mismatched_columns_are_rejected(self):
        shifted = format_rows((k, k + 5) for k in range(20))
        dated = format_rows([(f"k{k}", f"2024-01-{k + 10}", k % 3, k % 2) for k in range(12)], ",")
        cases = {
            "too wide": ("1 2 0\n", "1 2 3 0\n", "test, line 1", "4 columns"),
            "an absent name": ("a,b,c\n1,2,0\n", "a,c\n1,0\n", "test: no column 'b'"),
            "a duplicate name": ("a,a,c\n1,2,0\n", "c,a,a\n0,1,2\n", "two columns are named 'a'"),
            "the target comes first": ("1,9,0\n", "class,a,b\n0,1,9\n", "looks like the target"),
            "shifted": ("1 0\n2 1\n", shifted, "test, column 1", "unknown to training"),
            "an index, and no target": ("1.5 0\n2.5 1\n", "0 2.5\n", "test, line 1", "2.5 is not"),
            "words for numbers": ("1 0\n2 1\n", "big 0\nbig 1\n", "test, line 1", "'big'"),
            "no id, or no target": (WITH_IDENTIFIER, "2.5,7,0\n", "dropped column x0", "headers"),
            "the same, with a date": (dated, "2024-01-20,1,0\n", "dropped column x0"),
            "the same, with missing values": (dated, "NA,NA,0\n", "dropped column x0"),
        }
        for name, (train, test, *fragments) in cases.items():
            with self.subTest(name):
                self.assert_rejected(train, *fragments, test=test)

    def test_metrics_need_a_target_column(self):
        self.assert_rejected(
            "1 2 0\n", "--metrics needs a target column", test="1 2\n", options="--metrics"
        )


class HeaderTest(TemporaryDirectoryTestCase):
    def test_numeric_training_names_are_a_header_only_in_order(self):
        probe = ReaderProbe("450,500,y\n1,2,a\n3,4,b\n", "--header yes")
        self.assertEqual(probe.read_test_rows("450,500\n5,6\n"), [(5, 6, None)])
        self.assertEqual(len(probe.read_test_rows("500,450,a\n5,6,a\n")), 2)

    def test_training_name_that_is_also_a_category(self):
        probe = ReaderProbe("smoker,sex,state\n" + "smoker,M,ill\nno,F,well\n" * 2)
        self.assertEqual(probe.read_test_rows("sex,smoker\nF,no\n"), [("no", "F", None)])

    def test_header_option(self):
        probe = ReaderProbe("u,a\nv,b\n" * 2)
        self.assertEqual(probe.read_test_rows("kind\nu\n", "--header yes"), [("u", None)])

    def test_units_row_that_training_also_had(self):
        probe = ReaderProbe("len,sex,y\ncm,,\n1,f,a\n2,m,b\n")
        self.assertEqual(probe.read_test_rows("len,sex\ncm,\n3,f\n"), [(3, "f", None)])

    def test_first_line_is_data(self):
        named_text = "text,y\n" + FREE_TEXT
        cases = {
            "a short row": ("Oslo,1,a\nRome,5,b\n" * 2, "Bern,\nOslo,1\nRome,6\n", [None] * 3),
            "unknown and missing values": ("u,u,p,a\nv,v,q,b\n" * 3, "w,r,?\n", [None]),
            "the column name between spaces": (named_text, "a text b\na d c\n", [None] * 2),
            "the column name between commas": (named_text, "a b, text, c\na d\nb d\n", [None] * 3),
            "a labelled message": (FREE_TEXT, "a b,0\n", ["0"]),
        }
        for name, (train, test, labels) in cases.items():
            with self.subTest(name):
                rows = ReaderProbe(train).read_test_rows(test)
                self.assertEqual([row[-1] for row in rows], labels)

    def test_ambiguous_first_line_is_rejected(self):
        categorical = "u,p,a\nv,q,b\n" * 2
        cases = {
            "unknown categories": (categorical, "w,r\nu,p\n", "line 1", "--header no"),
            "the same, with spaces": (CATEGORICAL, "w x,r s\nu,p\n", "line 1", "header or a row"),
            "another header": ("s,t,y\n" + categorical, "w,r\nu,p\n", "training's header"),
            "one word, for free text": (FREE_TEXT, "note\nb a\n", "line 1"),
            "a word below the header": ("x,c,y\n1,u,a\n2,u,b\n", "x,c\nlost,v\n3,u\n", "'lost'"),
        }
        for name, (train, test, *fragments) in cases.items():
            with self.subTest(name):
                self.assert_rejected(train, *fragments, test=test)
