"""Seeded generators of tables, and of the file formats that a table may be saved in."""

import csv
import io
import random
from datetime import date
from math import exp

from tests.helpers import format_rows

CATEGORIES = ["red", "green", "pale_blue"]
SPECIAL_CHARACTER_CATEGORIES = [
    "a,b", "c;d", "e|f", "g\th", 'say "hi" now', "C:\\", 'x\\"y', "two\nlines", "#7", "it's",
]  # fmt: skip
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y"]


def generate_string_rows(rng):
    """Return rows of numbers, categories and "NA". The first column always holds a number."""
    feature_count = rng.randint(1, 6)
    classes = rng.choice([["0", "1", "12"], ["noise", "pulsar"]])
    is_categorical = [column and rng.random() < 0.3 for column in range(feature_count)]

    def generate_field(column):
        if column and rng.random() < 0.1:
            return "NA"
        number_format = rng.choice(["{:.2f}", "{:.0f}", "{:.3E}"])
        if is_categorical[column]:
            return rng.choice(CATEGORIES)
        return number_format.format(rng.uniform(-50, 50))

    row_count = rng.randint(12, 40)
    columns = range(feature_count)
    return [[*map(generate_field, columns), rng.choice(classes)] for _ in range(row_count)]


def format_in_random_dialect(rng, rows):
    """Return `rows` as a file with a random delimiter, header, quoting, padding and comments."""

    def draw_flag():
        return rng.random() < 0.3

    delimiter = rng.choice([" ", ",", ";", "\t"])
    missing = rng.choice(["NA", "NaN", "?", "#N/A", "NULL", "NA" if delimiter == " " else ""])
    rows = [[missing if field == "NA" else field for field in row] for row in rows]
    if draw_flag():
        rows = [[*row[:-1], row[-1] + ".0" * row[-1].isdigit()] for row in rows]
    if delimiter in ";\t" and draw_flag():
        rows = [[field.replace(".", ",") for field in row] for row in rows]
    if draw_flag() or draw_flag():
        rows = [[f"f{k}" for k in range(len(rows[0]) - 1)] + ["kind"], *rows]
        if delimiter != " " and draw_flag():
            rows = [[str(k - 1) if k else "", *row] for k, row in enumerate(rows)]
    if draw_flag():
        rows = [[f'"{field}"' for field in row] for row in rows]
    padding = rng.choice(["", "", " ", "   "])
    trailing_delimiters = delimiter * rng.choice([0, 0, 2])
    lines = [padding + (delimiter + padding).join(row) + trailing_delimiters for row in rows]
    for skipped_line in ("", "  ", delimiter * 3, "# see 1 and 2", "% note", "@data"):
        if draw_flag():
            lines.insert(rng.randint(0, len(lines)), skipped_line)
    if draw_flag():
        lines[:0] = ["Sky survey of the northern field as exported in spring", ""]
    newline = rng.choice(["\n", "\r\n", "\r"])
    return "\ufeff" * draw_flag() + newline.join(lines) + newline * draw_flag()


def generate_typed_column(rng, row_count):
    """Return (field, parsed value) pairs of a numeric, datetime or categorical column."""
    column_type = rng.choice(["numeric", "datetime", "categorical"])
    if column_type == "categorical":
        categories = rng.sample(SPECIAL_CHARACTER_CATEGORIES, 3)
        fields = [categories[k % 3] for k in range(row_count)]
        return [(field, field.replace("\n", " ")) for field in fields]
    if column_type == "datetime":
        date_format = rng.choice(DATE_FORMATS)
        days = [date(2024, rng.randint(1, 12), rng.randint(13, 28)) for _ in range(row_count)]
        return [(day.strftime(date_format), day.toordinal()) for day in days]
    number_format = rng.choice(["{:.2f}", "{:,.2f}"])
    translation = str.maketrans(".,", rng.choice([".,", ",."]))
    numbers = [rng.randint(-500_000, 500_000) / 100 for _ in range(row_count)]
    return [(number_format.format(x).translate(translation), x) for x in numbers]


def generate_typed_table(rng):
    """Return a header, rows of fields, and the corresponding rows of parsed values."""
    row_count = rng.randint(12, 40)
    columns = [generate_typed_column(rng, row_count) for _ in range(rng.randint(1, 5))]
    labels = [*rng.choices(["late", "on time"], k=row_count - 2), "late", "on time"]
    columns.append(list(zip(labels, labels)))
    header = [f"column {letter}" for letter in "uvwxyz"[: len(columns)]]
    field_rows = [tuple(field for field, _ in row) for row in zip(*columns)]
    value_rows = [tuple(value for _, value in row) for row in zip(*columns)]
    return header, field_rows, value_rows


def format_with_csv_writer(rng, rows):
    buffer = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(buffer, delimiter=rng.choice(",;\t|"), quoting=quoting).writerows(rows)
    return buffer.getvalue()


def generate_gaussian_classes(seed, row_count, prior):
    """Return X, y and the true P(y = 1). Class 1 is one std higher in two of four columns."""
    rng = random.Random(seed)
    labels = [int(rng.random() < prior) for _ in range(row_count)]
    rows = [[round(rng.gauss(label * (k < 2), 1), 2) for k in range(4)] for label in labels]
    odds = [prior / (1 - prior) * exp(row[0] + row[1] - 1) for row in rows]
    return rows, labels, [ratio / (1 + ratio) for ratio in odds]


def generate_grouped_table(group_name, get_group_key, noise=0.001):
    """Return CSV of 100 groups of five similar rows, shuffled. Each group's class is random."""
    rng = random.Random(2)
    rows = []
    for group in range(100):
        a, b, label = rng.random(), rng.random(), rng.choice("ht")
        key = get_group_key(group)
        rows += [[key, rng.gauss(a, noise), rng.gauss(b, noise), label] for _ in range(5)]
    return format_rows([[group_name, "a", "b", "y"], *rng.sample(rows, len(rows))], ",")


def generate_tied_rows(seed, row_count):
    """Return examples with few distinct values and a mirrored column, so that many gains tie."""
    rng = random.Random(seed)
    class_count = 2 + seed % 5
    value_count = rng.choice([2, 5, 12, 40])
    rows = []
    for _ in range(row_count):
        x, y = rng.randrange(value_count), rng.randrange(value_count)
        if rng.random() < 0.6:
            label = (x + y) * class_count // (2 * value_count)
        else:
            label = rng.randrange(class_count)
        rows.append([x / 10, y * 1e-9, rng.randrange(3) - 1.0, -x / 10, label])
    return rows


def generate_categorical_rows(seed, row_count, class_count, category_count):
    """Return examples of three integer-coded columns. The class depends on the first."""
    rng = random.Random(seed)
    weights = [[rng.random() ** 2 for _ in range(class_count)] for _ in range(category_count)]
    categories = [rng.randrange(category_count) for _ in range(row_count)]
    return [
        [x, rng.randrange(4), rng.randrange(3), *rng.choices(range(class_count), weights[x])]
        for x in categories
    ]


def generate_mixed_table(seed, row_count, class_count):
    """Return X and y. X is a numeric column, one with missing values, and a categorical one."""
    rng = random.Random(seed)
    labels = [rng.randrange(class_count) for _ in range(row_count)]
    columns = [
        [rng.gauss(label, 2) for label in labels],
        [rng.choice([None, 1.0, 2.0, float(label)]) for label in labels],
        ["abcde"[(label + rng.randrange(4)) % 5] for label in labels],
    ]
    return list(map(list, zip(*columns))), labels
