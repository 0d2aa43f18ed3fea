"""Invalid files get a one-line error, and random damage never gives a traceback."""

import os
import random
import tracemalloc
import unittest

import decision_tree as dt
import naive_bayes as nb
from tests.common.random_tables import format_in_random_dialect, generate_string_rows
from tests.helpers import TemporaryDirectoryTestCase, format_rows, write_files


class InvalidFileTest(TemporaryDirectoryTestCase):
    def test_damaged_row_at_any_location(self):
        valid_rows = "1,2,3,a\n4,5,6,b\n7,8,9,a\n"
        cases = {
            "short": ("1,2,a", "this row has 3"),
            "one field": ("1", "this row has 1"),
            "long": ("1,2,3,a,5", "this row has 5"),
            "another delimiter": ("1;2;3;a", "this row has 1"),
            "short, with words": ("5.1,big cat", "this row has 2"),
            "short, after Excel's error": ("#DIV/0!,2,a", "this row has 3"),
            "a typo": ("1,2x,3,a", "column 1", "'2x'"),
            "two words": ("x,y,3,a", "column 0", "'x'"),
            "fractions with units": ("1.5kg,2.5cm,3.5s,c", "'1.5kg'"),
            "integers with units": ("15kg,25cm,35s,a", "'15kg'"),
            "a letter for a digit": ("1.O,,,c", "'1.O'"),
            "one word in each column": ("lost,lost,lost,a", "'lost'"),
            "a currency sign inside": ("1,2$50,3,a", "'2$50'"),
            "an underscore": ("1,2_0,3,a", "'2_0'"),
            "two periods": ("1,..,3,a", "'..'"),
            "infinite": ("1,2,-inf,a", "column 2", "1e100"),
            "too large": ("1,2,2e100,a", "1e100"),
            "a fractional class": ("1,2,3,0.5", "0.5 is not a whole number", "--label"),
        }
        prefixes = {
            "train, line 1": "",
            "train, line 2": "p,q,r,kind\n",
            "train, line 6": valid_rows + "\n# note\n",
        }
        for name, (row, *fragments) in cases.items():
            for location, prefix in prefixes.items():
                with self.subTest(name, location=location):
                    self.assert_rejected(f"{prefix}{row}\n{valid_rows}", location, *fragments)

    def test_files_that_are_not_tables(self):
        cases = {
            "empty": ("", "train: no rows"),
            "only comments": ("\n# note\n", "train: no rows"),
            "only a header": ("a,b,class\n", "train: no rows"),
            "one column": ("1\n2\n", "a feature and a target"),
            "Latin-1": ("1,a\n2,\xe9\n".encode("latin-1"), "line 2", "UTF-8", "--encoding"),
            "UTF-16": ("1,a\n".encode("utf-16"), "line 1", "UTF-8"),
            "UTF-16 without a BOM": ("1,a\n".encode("utf-16-le"), "line 1", "UTF-8"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)

    def test_unreadable_paths(self):
        self.assert_one_line_error(self.run_command(dt, "absent"), "absent: No such file")
        self.assert_one_line_error(self.run_command(dt, "."), ".: Is a directory")

    def test_ambiguous_layouts(self):
        cases = {
            "an unclosed quote": ('1,0,ok\n2,1,"so\n3,0,ok\n', "line 2", "quote"),
            "two unclosed quotes": ('1,0,ok\n2,1,"so\n3,0,"ok\n', "line 2", "quote"),
            "a header too wide": ("a,b,class\n1,2\n3,4\n", "line 1", "this row has 3"),
            "a header too narrow": ("a,b\n7,2,0\n3,4,1\n", "line 1", "this row has 2"),
            "a title one field short": ("Iris, cleaned\n1,2,0\n2,3,1\n", "start a title with #"),
            "a title with a number first": ("2024 census\n1 2 0\n", "start a title with #"),
            "a row of units": ("a,b,y\nkg,cm,0\n" + "1,2,0\n" * 2, "line 2", "'kg'"),
            "a shifted row": ("a,b,y\n1,2,0,\n1,2,5,0,\n3,4,1,\n", "line 3"),
            "numeric names": ("450,500,kind\n" + "1,2,0\n" * 10, "line 1", "--header yes"),
            "the same, above words": ("450,500,kind\n" + "1,2,a\n" * 10, "line 1", "--header yes"),
            "a narrow header twice": ("u,v\n" + "a,p\nb,q\n" * 6 + "u,v\n", "line 14", "--header"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)

    def test_options_that_do_not_fit_the_file(self):
        cases = {
            "--label z": ("x,y\n1,0\n", "no column 'z'", "x, y"),
            "--text x --words x": ("x,y\n1,0\n", "both categorical and free text"),
            "--label y": ("x,y\n1,\n", "no row has a class"),
            "--class-weight 7=2": ("x,y\n1,0\n", "train: no class '7'"),
        }
        for options, case in cases.items():
            with self.subTest(options):
                self.assert_rejected(*case, options=options)

    def test_random_damage_never_gives_a_traceback(self):
        single_bytes = [bytes([code]) for code in b"\n\r\t ,;\"'#%@-.e0?\\\0\xff"]
        replacements = [*single_bytes, b"", b"nan", b"1e999", b"\xc2\xa0"]
        models = [(nb, "gaussians"), (nb, "auto"), (dt, "--full"), (dt, "--forest 2")]
        rejected_count = 0
        for seed in range(600):
            rng = random.Random(seed)
            rows = generate_string_rows(rng)[: rng.randint(1, 6)]
            valid = format_in_random_dialect(rng, rows).encode()
            damaged = bytearray(valid)
            for _ in range(rng.randint(1, 4)):
                start = rng.randrange(len(damaged) + 1)
                damaged[start : start + rng.choice([0, 1, 1, 9])] = rng.choice(replacements)
            script, mode = rng.choice(models)
            paths = rng.choice(["valid damaged", "damaged valid", "damaged damaged"])
            with self.subTest(seed=seed):
                result = self.run_command(
                    script, f"{paths} {mode}", valid=valid, damaged=bytes(damaged)
                )
                if result.status:
                    self.assert_one_line_error(result)
                    rejected_count += 1
                else:
                    self.assertRegex(result.stdout, r"ID= +0, predicted=")
                self.assertNotRegex(result.stdout, r"(mean|std|\)|ity|acy|gain) ?= ?-?nan")
        self.assertGreater(rejected_count, 200)
        self.assertLess(rejected_count, 500)  # some damage is harmless


class LimitTest(TemporaryDirectoryTestCase):
    def test_table_limits(self):
        long_field = '"' + ("a" * 9999 + "\n") * 501 + '"'
        many_categories = format_rows((f"v{k // 3}", k % 2) for k in range(30_003))
        cases = {
            "classes": (format_rows((1, k) for k in range(2001)), "2,000 classes"),
            "field length": ("2,b,1\n" * 999 + f"1,{long_field},0\n", "line 1000", "5,000,000"),
            "columns": ("1 " * 100_001, "100,000 columns"),
            "categories": (many_categories, "10,000 categories"),
        }
        for name, case in cases.items():
            with self.subTest(name):
                self.assert_rejected(*case)

    def test_model_limits(self):
        cases = {
            "bins": (nb, "train train histograms 999999999", "100,000"),
            "Gaussians": (nb, "train train mixtures 1001", "1,000"),
            "model lines": (nb, "train train histograms 100000", "10,000,000"),
            "trees": (dt, "train --forest 10001", "10,000"),
            "folds": (dt, "train", "train: fewer rows (1) than folds (10)"),
            "folds for --best": (dt, "train --best", "train: fewer rows (1) than folds (10)"),
        }
        for name, (script, command, fragment) in cases.items():
            with self.subTest(name):
                result = self.run_command(script, command, train="1 " * 102)
                self.assert_one_line_error(result, fragment)

    @unittest.skipUnless(os.name == "posix", "needs sparse files")
    def test_file_size_limit(self):
        write_files(train="1 0\n")
        os.truncate("train", 2_000_000_001)
        self.assert_one_line_error(self.run_command(dt, "train"), "train", "limit of 2 GB")

    def test_oversized_line_is_not_read_into_memory(self):
        write_files(train=b"1,2\n" + b"1," * 20_000_000)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assert_one_line_error(self.run_command(dt, "train"), "line 2", "5,000,000 characters")
        _, peak_bytes = tracemalloc.get_traced_memory()
        self.assertLess(peak_bytes, 30_000_000)
