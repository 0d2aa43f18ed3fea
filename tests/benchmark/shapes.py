"""Seeded tables of shapes that the course data does not have."""

import math
import random
from datetime import datetime, timedelta
from itertools import accumulate

from tests.common_block import ROOT

DATASETS = ROOT / "datasets"
HTRU2 = DATASETS / "htru2.csv"


def generate_blobs(row_count, column_count, class_count, centre_std, format_value="{:.6f}".format):
    """Each class is an isotropic Gaussian. With a centre_std of 0, the class is pure noise."""
    rng = random.Random(0)
    centres = [[rng.gauss(0, centre_std) for _ in range(column_count)] for _ in range(class_count)]
    for _ in range(row_count):
        label = rng.randrange(class_count)
        yield [*(format_value(rng.gauss(centre, 1)) for centre in centres[label]), str(label)]


def generate_jittered_htru2(copy_count):
    rng = random.Random(0)
    for _ in range(copy_count):
        with HTRU2.open() as file:
            next(file)
            for line in file:
                *values, label = line.strip().split(",")
                yield [*(f"{float(x) * rng.gauss(1, 0.01):.9g}" for x in values), label]


def generate_mixed_rows(row_count):
    """Six categorical columns of 2 to 40 categories, four numeric ones, and a noisy target."""
    rng = random.Random(0)
    effects = [[rng.gauss(0, 0.6) for _ in range(count)] for count in (2, 3, 5, 8, 16, 40)]
    for _ in range(row_count):
        codes = [int(len(column) * rng.random() ** 2) for column in effects]
        numbers = [round(rng.gauss(0, 1), digits) for digits in (0, 1, 1, 4)]
        category_effect = sum(column[code] for column, code in zip(effects, codes))
        score = category_effect + sum(numbers) + rng.gauss(0, 1)
        yield [*(f"value{k}" for k in codes), *map(str, numbers), "yes" if score > 0 else "no"]


def generate_visits(row_count):
    """A timestamp, a patient with five rows, and two numbers."""
    rng = random.Random(0)
    for row in range(row_count):
        timestamp = datetime(2020, 1, 1) + timedelta(minutes=row * 2_000_000 // row_count)
        a, b = rng.gauss(0, 1), rng.gauss(0, 1)
        score = (8 <= timestamp.hour < 18) + (timestamp.weekday() < 5) + a + rng.gauss(0, 0.5)
        patient = f"p{rng.randrange(row_count // 5)}"
        yield [str(timestamp), patient, f"{a:.3f}", f"{b:.3f}", str(int(score > 1.5))]


def generate_messages(row_count):
    """Fifteen words of 5,000, where spam favours every tenth word."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(5000)]
    weights = {
        name: list(accumulate((1 if k % 10 else boost) / (k + 5) for k in range(5000)))
        for name, boost in (("ham", 1), ("spam", 12))
    }
    for name in rng.choices(["ham", "spam"], [6, 1], k=row_count):
        yield [" ".join(rng.choices(words, cum_weights=weights[name], k=15)), name]


def add_town_column(rows):
    rng = random.Random(1)
    return ([f"town{rng.randrange(600)}", *row] for row in rows)


SHAPES = {
    "visits": lambda: generate_visits(10000),
    "visitsx10": lambda: generate_visits(100000),
    "messages": lambda: generate_messages(5000),
    "messagesx10": lambda: generate_messages(50000),
    "60-classes": lambda: add_town_column(generate_blobs(20000, 8, 60, 1.5)),
    "survey": lambda: generate_mixed_rows(10000),
    "htru2x10": lambda: generate_jittered_htru2(10),
    "tiny": lambda: generate_blobs(150, 4, 3, 2),
    "500-columns": lambda: generate_blobs(2000, 500, 4, 0.2),
    "100-classes": lambda: generate_blobs(20000, 10, 100, 2),
    "few-values": lambda: generate_blobs(50000, 12, 3, 0.7, format_value=lambda x: str(round(x))),
    "all-distinct": lambda: generate_blobs(50000, 10, 3, 0.7),
    "noise": lambda: generate_blobs(10000, 10, 2, 0),
    "skewed": lambda: generate_blobs(
        20000, 8, 2, 0.7, format_value=lambda x: f"{math.exp(2 * x):.6f}"
    ),
}


def get_data_path(name, directory):
    """Return the path of a named table. A generated table is first written to `directory`.

    NAME.x and NAME.y are a bundled table's features and its labels, as mlpack expects them.
    """
    table, _, part = name.partition(".")
    if part:
        lines = get_data_path(table, directory).read_text().splitlines()
        rows = (line.split()[:-1] if part == "x" else line.split()[-1:] for line in lines)
    elif name in SHAPES:
        rows = SHAPES[name]()
    else:
        return next(DATASETS.glob(f"{name}.*"), DATASETS / name)
    path = directory / f"{name}.csv"
    if not path.exists():
        with path.open("w") as file:
            file.writelines(",".join(row) + "\n" for row in rows)
    return path
