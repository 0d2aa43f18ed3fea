"""Property tests: a random table, written in a random format, parses to the same values."""

import random
from itertools import compress

from tests.common.random_tables import (
    CATEGORIES,
    format_in_random_dialect,
    format_with_csv_writer,
    generate_string_rows,
    generate_typed_table,
)
from tests.helpers import ReaderProbe, TemporaryDirectoryTestCase, read_training_rows


def parse_field(field):
    if field == "NA":
        return None
    return field if field in CATEGORIES else float(field)


def drop_date_components(rows, feature_names):
    mask = [not name.endswith(("(month)", "(weekday)")) for name in feature_names]
    return [tuple(compress(row, [*mask, True])) for row in rows]


class RoundTripTest(TemporaryDirectoryTestCase):
    def test_any_supported_dialect(self):
        for seed in range(400):
            rng = random.Random(seed)
            rows = generate_string_rows(rng)
            content = format_in_random_dialect(rng, rows)
            expected = [(*map(parse_field, row[:-1]), row[-1]) for row in rows]
            with self.subTest(seed=seed, content=content):
                self.assertEqual(read_training_rows(content), expected)

    def test_output_of_the_csv_module(self):
        for seed in range(300):
            rng = random.Random(seed)
            header, field_rows, expected = generate_typed_table(rng)
            train = format_with_csv_writer(rng, [header, *field_rows])
            order = rng.sample(range(len(header)), len(header))
            reordered_rows = [[row[k] for k in order] for row in [header, *field_rows[:3]]]
            test = format_with_csv_writer(rng, reordered_rows)
            with self.subTest(seed=seed):
                probe = ReaderProbe(train)
                training_rows = drop_date_components(
                    probe.read_training_rows(), probe.feature_names
                )
                self.assertEqual(training_rows, expected)
                test_rows = drop_date_components(probe.read_test_rows(test), probe.feature_names)
                self.assertEqual(test_rows, expected[:3])
