"""Comments, titles and header rows in a training file."""

import decision_tree as dt
from tests.helpers import (
    SAMPLE,
    SAMPLE_ROWS,
    ReaderProbe,
    TemporaryDirectoryTestCase,
    format_rows,
    read_training_rows,
)

DEFAULT_NAMES = ["x0", "x1"]
HEADER_NAMES = ["a", "b"]
WITH_HEADER = "a,b,c\n" + SAMPLE
SPACE_DELIMITED = SAMPLE.replace(",", " ")
CATEGORICAL = "u,p,a\nv,q,b\n" * 3
NUMERIC_HEADER_DIAGNOSTIC = "read numbers as the header"


class SkippedLinesTest(TemporaryDirectoryTestCase):
    def assert_all_parse_as_sample(self, cases):
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_parses_as_sample(*case)

    def test_comments(self):
        cases = {
            "each prefix": ("# a, b\n% c\n" + SAMPLE + "@end\n", DEFAULT_NAMES),
            "with an unbalanced quote": ('# 5" wide, "so\n' + SAMPLE, DEFAULT_NAMES),
            "a commented-out row": (SAMPLE + "#7,1,1\n", DEFAULT_NAMES, "may be rows, in lines: 4"),
            "a header that starts with %": ("% fat,b,y\n" + SAMPLE, ["% fat", "b"]),
            "a header that starts with #": ("#a,b,y\n" + SAMPLE, ["#a", "b"]),
            "full width, above a header": ("# made, by, hand\na,b,y\n" + SAMPLE, HEADER_NAMES),
            "a banner": ("#####\n" + SAMPLE, DEFAULT_NAMES),
            "full width, above a # header": ("#7,1,1\n#a,b,y\n" + SAMPLE, ["#a", "b"]),
            "with an opening quote": ('# see,"this\n"a",b,y\n' + SAMPLE, HEADER_NAMES),
            "as many words as columns": ("# two words\n" + SPACE_DELIMITED, DEFAULT_NAMES),
        }
        self.assert_all_parse_as_sample(cases)

    def test_titles_above_a_header(self):
        cases = {
            "padded": ("Report,,\nRows,3,\n,,\n", "line 2 'Rows,3,'"),
            "full width, with a number": ("Report, spring, 1936\n", "line 1"),
            "column group names": ("size,size,outcome\n", "line 1"),
            "full width, in prose": ("Report, spring, north\n", "line 1"),
            "full width, above a blank line": ("Report,spring,north\n\n", "line 1"),
            "two titles": ("Report, of, 1936\nNorth\n", "line 2"),
            "one field short": ("Iris,cleaned\n", "line 1"),
        }
        for name, (title, diagnostic) in cases.items():
            with self.subTest(name):
                self.assert_parses_as_sample(title + WITH_HEADER, HEADER_NAMES, diagnostic)

    def test_titles_above_data(self):
        cases = {
            "numbered": ("Experiment 3\n" + SPACE_DELIMITED, "line 1"),
            "a year first": ("2019 census\n" + SAMPLE, "line 1"),
            "Excel's sep line": ("sep=,\n" + SAMPLE, "line 1 'sep=,'"),
            "one field short, above a blank line": ("Iris,cleaned\n\n" + SAMPLE, "line 1"),
            "one field short, space-delimited": ("Iris cleaned\n" + SPACE_DELIMITED, "line 1"),
            "wider than the table": ("Iris,as,it,was,cleaned\n" + SAMPLE, "line 1"),
        }
        for name, (content, diagnostic) in cases.items():
            with self.subTest(name):
                self.assert_parses_as_sample(content, DEFAULT_NAMES, diagnostic)

    def test_header_rows(self):
        double_spaced = "a,b,c\n\nu,v,w\n" + SAMPLE.replace("\n", "\n\n")
        concatenated = "a,b,c\n" + SAMPLE.replace("\n", "\n\ufeffa,b,c\n", 2)
        cases = {
            "names that start with digits": ("400nm,500nm,kind\n" + SAMPLE, ["400nm", "500nm"]),
            "units": ("a,b,c\ncm,kg,code\n" + SAMPLE, HEADER_NAMES, "line 2 'cm,kg,code'"),
            "sparse units": ("a,b,c\n-,kg,\n" + SAMPLE, HEADER_NAMES, "line 2"),
            "a blank line after every line": (double_spaced, HEADER_NAMES),
            "a space after every comma": (
                WITH_HEADER.replace(",", ", ").replace("c", "c\nu,v,w"),
                HEADER_NAMES,
            ),
            "a quoted copy": (WITH_HEADER + '"a","b","c"\n', HEADER_NAMES, "in lines: 5"),
            "concatenated files": (concatenated, HEADER_NAMES, ": 3, 5"),
            "no trailing delimiter": ("a,b,c\n" + SAMPLE.replace("\n", ",\n"), HEADER_NAMES),
        }
        self.assert_all_parse_as_sample(cases)

    def test_row_of_totals(self):
        probe = ReaderProbe(WITH_HEADER + "Total,90,\n")
        self.assertEqual(probe.feature_names, HEADER_NAMES)
        self.assertIn("excluded 1 without a class", probe.diagnostics)
        # Unlike training, prediction parses the unlabelled row.
        self.assertEqual(probe.read_training_rows("--missing Total"), SAMPLE_ROWS)

    def test_unnamed_columns(self):
        indexed = "0,1.5,20,0\n1,2.5,40,1\n2,3.5,30,0\n"
        write_table = '"a" "b" "c"\n"7" 1.5 20 0\n"2" 2.5 40 1\n"4" 3.5 30 0\n'
        write_csv2 = '"";"a";"b";"c"\n"x";1,5;20;0\n"y";2,5;40;1\n"z";3,5;30;0'
        cases = {
            "R's write.table": (write_table, HEADER_NAMES),
            "R without quotes": ("a\tb\tc\n" + indexed.replace(",", "\t"), HEADER_NAMES),
            "R's write.csv2": (write_csv2, HEADER_NAMES),
            "pandas": (",a,b,c\n" + indexed, HEADER_NAMES, "x0 (unnamed"),
            "pandas, saved twice": ("Unnamed: 0,a,b,c\n" + indexed, HEADER_NAMES, "0 (unnamed"),
            "pandas' numbers": (",0,1,2\n" + indexed, ["x1", "x2"], NUMERIC_HEADER_DIAGNOSTIC),
            "an annotation": ("a,b,c,,\n1.5,20,0,,\n2.5,40,1,,odd\n3.5,30,0,,\n", HEADER_NAMES),
        }
        self.assert_all_parse_as_sample(cases)


class FirstRowTest(TemporaryDirectoryTestCase):
    def test_first_row_is_data(self):
        cases = {
            "missing values and a rare class": "NA,?,rare\n1,2,a\n",
            "an empty first field": ",5,0\n1,2,1\n",
            "Excel's #N/A": "#N/A,5,0\n1,2,1\n",
            "Excel's ####": "####,5,0\n1,2,1\n",
            "a range in a narrow file": "0,1,2\n5,6,1\n",
            "a space-delimited range": "0 1 2 3 4\n5 6 7 8 1\n",
            "a range, then a class": "0,1,2,3,x\n5,6,7,8,x\n",
            "a range with an empty field": "0,1,,2,3,x\n5,6,7,8,9,x\n",
            "only categories": "sunny,hot,no\nrainy,hot,yes\n",
            "dates": "1 May 2024,2 May 2024,a\n3 May 2024,4 May 2024,b\n",
        }
        for name, content in cases.items():
            with self.subTest(name):
                self.assertEqual(len(read_training_rows(content)), 2)

    def test_first_row_is_a_header(self):
        cases = {
            "pandas' numbers": ("0,1,2,3,4\n5,6,7,8,1\n", 1),
            "pandas' numbers and a name": ("0,1,2,3,class\n5,6,7,8,1\n", 1),
            "pandas' numbers above decimals": ("0\t1\t2\n5.1\t6.0\t1\n", 1),
            "pandas' numbers, and an equal row": ("0,1,2,3,4\n5,6,7,8,1\n0,1,2,3,4\n", 2),
            "names above a range": ("a,b,c,d,y\n0,1,2,3,4\n", 1),
            "named after a class": ("a,b,spam\n1,2,spam\n3,4,ham\n", 2),
            "named after the classes": ("red,blue,colour\n" + "1,2,red\n3,4,blue\n" * 2, 4),
            "a name that is a value": ("age,smoker,y\n3,y,y\n4,n,n\n5,y,y\n6,n,n\n", 4),
            "the same, all categorical": (
                "smoker,sex,state\n" + "smoker,M,ill\nno,F,well\n" * 2,
                4,
            ),
            "R, with commas in quotes": ('"n" "y"\n"1" "B, Mr" 0\n"2" "C, Mrs" 1\n', 2),
            "R's unquoted row names": ("a\ty\n" + "".join(f"r{k}\t1\t0\n" for k in range(10)), 10),
            "concatenated, all categorical": (
                "u,v,y\n" + "a,p,m\nb,p,n\n" * 3 + "u,v,y\n" + "a,q,m\n" * 4,
                10,
            ),
            "a second header row": ("u,v,y\nSay,Say,Say\n" + "a,p,m\nb,q,n\n" * 3, 6),
            "two rare categories below it": ("u,y\nrare,odd\n" + "a,m\nb,n\n" * 3, 7),
            "below a full-width title": ("Report,spring\n\nu,y\n" + "a,m\nb,n\n" * 3, 6),
            "dates as names": ("1 May 2024,2 May 2024,y\n1,2,a\n", 1),
            "a year among names": ("a,b,2020,y\n1,2,3,u\n", 1),
            "only categories": ("sky,play\nsunny,no\nrainy,yes\n", 2),
        }
        for name, (content, row_count) in cases.items():
            with self.subTest(name):
                self.assertEqual(len(read_training_rows(content)), row_count)

    def assert_layout(self, content, row_count, header):
        probe = ReaderProbe(content)
        self.assertEqual(len(probe.read_training_rows()), row_count)
        self.assertEqual(probe.schema["header"], header)
        self.assertNotIn(NUMERIC_HEADER_DIAGNOSTIC, probe.diagnostics)

    def test_edge_cases_without_a_header(self):
        cases = {
            "space-delimited rows that start with #": ("#1 5 0\n#2 6 1\n# a b\n", 2),
            "a comment with one word too many": ("# a b y\n1 2 0\n", 1),
            "a short title with a number": ("Run,3\n" + SAMPLE, 3),
            "a title above two columns": ("Report\n1,0\n2,1\n", 2),
            "a title above an index": ("Report\n0,a\n1,b\n", 2),
            "the same, above a blank line": ("Iris,cleaned\n\n0,5,a\n1,6,b\n", 2),
            "the same, with a number": ("Run,3\n0,5,a\n1,6,b\n", 2),
            "the same, much shorter": ("Iris,cleaned\n0,5,6,7,a\n1,6,7,8,b\n", 2),
            "a space-delimited range above decimals": ("0 1 2\n1.5 2.5 0\n", 2),
            "a range in two columns": ("0,1\n1.5,0\n", 2),
            "a semicolon-delimited range": ("0;1;2;3;4\n5;6;7;8;1\n", 2),
            "an empty field, a zero and a fraction": (",0,1.5,a\n0,5,2.5,a\n1,6,3.5,b\n", 3),
            "a range around an empty field": ("0,1,,2,3,5\n5,6,7,8,9,1\n", 2),
        }
        for name, (content, row_count) in cases.items():
            with self.subTest(name):
                self.assert_layout(content, row_count, header=[])

    def test_edge_cases_with_a_header(self):
        rare_categories = [[f"a{k // 2 if k > 16 else k}"] * 3 for k in range(19)]
        sparse_index = [(7 * k + 5, 1.5, "a") for k in range(12)]
        cases = {
            "below a full-width comment": ("# x,y,z\ns,t,w\n" + CATEGORICAL, 6, ["s", "t", "w"]),
            "above high-cardinality columns": (
                "s,t,w\n" + format_rows(rare_categories, ","),
                19,
                ["s", "t", "w"],
            ),
            "R's, above a long index": (
                "x,y\n" + format_rows(sparse_index, ","),
                12,
                ["", "x", "y"],
            ),
            "concatenated, narrow and numeric": ("x,y\n1,a\nx,y\n2,b\n", 2, ["x", "y"]),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_layout(*case)

    def test_lines_of_the_wrong_shape_are_rejected(self):
        fractional_index = format_rows([(k + 0.5, 1, "a") for k in range(12)], ",")
        cases = {
            "a short row above a header": ("1,2\na,b,c\n" + SAMPLE, "line 1"),
            "a damaged row with a fraction": ("x,y,z,1.5,w\n" + "1,2,3,4.5,a\n" * 3, "line 1"),
            "one field short, in the last line": ("1,2,0\n" * 2 + "x,y\n", "line 3"),
            "a short row of categories": ("new,p\n" + CATEGORICAL, "line 1"),
            "one field short, above duplicates": ("x,y\n0,5,a\n0,6,b\n", "line 1"),
            "the same, above quoted fields": ('x,y\n"r","5","a"\n"s","6","b"\n', "line 1"),
            "the same, above a few names": ("x,y\nr,5,a\ns,6,b\n", "line 1"),
            "the same, above fractions": ("x,y\n" + fractional_index, "line 1"),
            "a short row, with no header": (SAMPLE + "4.5,20\n", "line 4"),
            "shorter than the header": ("a,b,c,d\n" + "1,2,0,\n" * 3 + "1,2,0\n", "line 5"),
        }
        for name, (content, location) in cases.items():
            with self.subTest(name):
                self.assert_rejected(content, location)


class HeaderOptionTest(TemporaryDirectoryTestCase):
    def test_numeric_names(self):
        self.assertEqual(read_training_rows("450,500,y\n1,2,a\n", "--header yes"), [(1, 2, "a")])

    def test_numeric_names_below_a_title(self):
        probe = ReaderProbe("Run of a b\n4 5 6\n1 2 0\n", "--header yes")
        self.assertEqual(probe.schema["header"], ["4", "5", "6"])

    def test_numpy_header(self):
        rows = read_training_rows("# a b y\n1 2 0\n", "--header yes --label a")
        self.assertEqual(rows, [(2, 0, "1")])

    def test_copy_of_a_narrow_header_is_skipped(self):
        rows = read_training_rows("u,v\n" + "a,p\nb,q\n" * 6 + "u,v\n", "--header yes")
        self.assertEqual(len(rows), 12)

    def test_no_header(self):
        rows = read_training_rows("up,a\ndown,b\n", "--header no")
        self.assertEqual(rows, [("up", "a"), ("down", "b")])

    def test_option_is_suggested_only_for_a_possible_header(self):
        cases = {
            "the first line": ("x,2,0\n" + SAMPLE, "", True),
            "the last line": (SAMPLE + "x,2,0\n", "", False),
            "with --header no": ("x,2,0\n" + SAMPLE, "--header no", False),
            "below a header": ("a,b,c\nx,2,0\n" + SAMPLE, "", False),
        }
        for name, (content, options, is_suggested) in cases.items():
            with self.subTest(name):
                result = self.run_command(dt, f"train --full {options}", train=content)
                self.assertEqual(result.status, 1)
                self.assertEqual("--header yes" in result.stderr, is_suggested, result.stderr)
