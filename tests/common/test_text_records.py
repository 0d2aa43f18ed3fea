"""Multi-line fields, rows that resemble comments, combining marks, and row index columns."""

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import TemporaryDirectoryTestCase, format_rows, read_csv, read_model

MESSAGES = [("win a prize", "spam"), ("see you soon", "ham"), ("prize draw", "spam")] * 2


class RecordTest(TemporaryDirectoryTestCase):
    def test_quoted_field_of_many_lines(self):
        body = "\n".join(f"line {index}, and more" for index in range(300))
        train = f'body,x,y\n"{body}",1,a\nshort,2,b\n"{body}",3,a\n'
        self.get_stdout(dt, "train train --output out.csv", train=train)
        expected = [[body, "1", "a"], ["short", "2", "b"], [body, "3", "a"]]
        self.assertEqual([row[:3] for row in read_csv("out.csv")[1:]], expected)

    def test_multi_line_field_over_the_limit(self):
        body = ("x" * 99_999 + "\n") * 51
        train = f'body,y\nshort,a\n"{body}",b\n'
        result = self.run_command(dt, "train --full", train=train)
        self.assert_one_line_error(result, "line 3", "5,000,000 characters")

    def test_malformed_row_that_starts_with_an_at_sign_gives_a_diagnostic(self):
        train = "user,x,y\nann,1,a\nbob,2,b\n@cy hello\nann,3,a\nbob,4,b\n"
        stderr = self.get_stderr(dt, "train --full", train=train)
        self.assert_contains(stderr, "4 rows", "may be rows, in lines: 4")

    def assert_one_spam_prediction(self, test):
        train = format_rows([("text", "y"), *MESSAGES], ",")
        for script, mode in (nb, "gaussians"), (dt, "--full"):
            command = f"train test {mode} --words text"
            output = self.get_stdout(script, command, train=train, test=test)
            self.assertEqual(output.count("ID="), 1)
            self.assertRegex(output, "predicted=spam, .* true=spam")

    def test_one_row_test_file_from_r_for_a_free_text_model(self):
        self.assert_one_spam_prediction('"text" "y"\n"a prize" "spam"\n')

    def test_test_file_with_r_row_names_for_a_free_text_model(self):
        self.assert_one_spam_prediction('"text" "y"\n"1" "a prize" "spam"\n')

    def test_decoding_error_names_the_usual_causes(self):
        self.assert_rejected(b"x,y\ncaf\xe9,a\n", "cp1252", "workbook")

    def test_row_index_in_the_assignment_format_stays_an_attribute(self):
        train = format_rows([index + 1, index % 7, index % 2] for index in range(40))
        result = self.run_command(nb, "train train gaussians", train=train)
        self.assert_contains(result.stdout, "Class 0, attribute 0, mean = 20.00", "attribute 1")
        self.assertRegex(result.stderr, "row index.*x0")


class CombiningMarkTest(TemporaryDirectoryTestCase):
    def test_marks_belong_to_their_word(self):
        for words in ["किताब", "अच्छी"], ["நல்ல", "புத்தகம்"], ["كَتَبَ", "قَرَأَ"]:
            with self.subTest(words=words):
                train = format_rows([("text", "y"), *zip(words * 2, "abab")], ",")
                self.get_stdout(dt, "train --full --words text --save m.json", train=train)
                self.assertCountEqual(read_model("m.json")["schema"]["readers"][0]["words"], words)
