"""Free text: tokens, the vocabulary, and predictions for new messages."""

import random
from itertools import islice, product
from string import ascii_lowercase

import decision_tree as dt
import naive_bayes as nb
from tests.helpers import ReaderProbe, TemporaryDirectoryTestCase, format_rows

FILLER_WORDS = ["the", "a", "of", "late", "parcel", "came", "fine", "today", "my", "was"]
MODELS = (nb, "auto"), (nb, "gaussians"), (dt, "--best"), (dt, "--forest 15")


def generate_messages():
    """Return a header and 100 rows of a message and its class."""
    rng = random.Random(0)
    endings = [("Refund!", "angry"), ("thanks", "calm")] * 50
    rows = [[" ".join([*rng.sample(FILLER_WORDS, 4), word]), label] for word, label in endings]
    return [["note", "y"], *rows]


MESSAGE_ROWS = generate_messages()
MESSAGES = format_rows(MESSAGE_ROWS, ",")


def get_vocabulary(content):
    return ReaderProbe(content, "--words 0").schema["readers"][0]["words"]


class VocabularyTest(TemporaryDirectoryTestCase):
    def test_tokenization(self):
        message = "Call 0871 NOW! \xa35 \u4f60\u597d"
        variant = message.lower().replace("8", "9")
        expected = ["!", "0", "0000", "call", "now", "\xa3", "\u4f60", "\u597d"]
        self.assertEqual(get_vocabulary(f"{message};a\n{variant};a\nonce;b\n"), expected)

    def test_the_1000_most_frequent_tokens_are_kept_unless_in_every_row(self):
        frequent = list(map("".join, islice(product(ascii_lowercase, repeat=3), 999)))
        prefix = " ".join(["z", *frequent])
        content = f"{prefix} b a,0\n{prefix} b a,0\n{prefix} b,1\n{prefix},1\nz,1\n"
        self.assertEqual(get_vocabulary(content), [*frequent, "b"])

    def test_beside_another_feature_it_needs_the_option(self):
        header, *rows = MESSAGE_ROWS
        numbered_rows = [[k % 3 or "", *row] for k, row in enumerate(rows, start=1)]
        content = format_rows([["n", *header], *numbered_rows], ",")
        probe = ReaderProbe(content)
        self.assertEqual([reader["name"] for reader in probe.schema["readers"]], ["n"])
        self.assertIn("dropped note (high cardinality; --words", probe.diagnostics)
        probe = ReaderProbe(content, "--words note")
        self.assertIn("read as free text: note (13 tokens)", probe.diagnostics)

    def test_beside_an_identifier_it_is_automatic(self):
        content = format_rows([[k or "id", *row] for k, row in enumerate(MESSAGE_ROWS)], ",")
        self.assert_contains(
            ReaderProbe(content).diagnostics, "read as free text: note", "dropped id"
        )


class PredictionTest(TemporaryDirectoryTestCase):
    def test_new_messages_in_every_model(self):
        new_messages = 'I want a REFUND, now!\n"Many" thanks, you\n'
        for (script, mode), header in product(MODELS, ["", "note\n"]):
            with self.subTest(mode=mode, header=header):
                command = f"train test {mode} --explain --save m.json"
                output = self.get_stdout(
                    script, command, train=MESSAGES, test=header + new_messages
                )
                self.assertRegex(
                    output, r"ID=    0, predicted=angry.*\n.*\nID=    1, predicted=calm"
                )
                self.assertEqual(self.get_stdout(script, "m.json test --explain"), output)

    def test_message_may_contain_the_column_name(self):
        test = "Note the refund\nmy thanks today\n"
        output = self.get_stdout(nb, "train test auto", train=MESSAGES, test=test)
        self.assertRegex(output, r"0, predicted=angry.*\nID=    1, predicted=calm")

    def test_tokens_in_a_tree(self):
        output = self.get_stdout(dt, "train test --explain", train=MESSAGES, test="thanks a lot\n")
        self.assertIn('note: "!" is absent  gain=1.0000', output)
        self.assertIn('    note: "!" is absent; leaf', output)

    def test_tokens_in_naive_bayes(self):
        output = self.get_stdout(nb, "train test gaussians", train=MESSAGES, test="thanks a lot\n")
        self.assertIn('value present, P(value | class) = 0.98  [note: "thanks"]', output)

    def test_message_without_a_known_token_gets_the_prior(self):
        rows = [["good day"], ["good night"], ["bad day"], ["bad night"], ["?!"], ["what"]] * 5
        model = nb.NaiveBayes(words=0).fit([*rows, ["once"]], [*"aabbab" * 5, "a"])
        self.assertAlmostEqual(model.predict_proba([["unheard of"]])[0][0], 0.5, delta=0.15)
