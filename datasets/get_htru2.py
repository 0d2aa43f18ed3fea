#!/usr/bin/env python3
"""Fetch the HTRU2 pulsar data, check it, and write it to htru2.csv beside this script."""

import argparse
import hashlib
import io
import os
import sys
import zipfile
from http.client import HTTPException
from pathlib import Path
from typing import List, Optional
from urllib.request import urlopen

URL = "https://archive.ics.uci.edu/static/public/372/htru2.zip"
MEMBER = "HTRU_2.csv"
SHA256 = "b13b4d8929e96ecd196e464c1c8a454c3ac2ffa631015f6388957531a9923f59"
TARGET = Path(__file__).resolve().with_name("htru2.csv")
# UCI's description has skewness and kurtosis the other way round. See readme.txt here.
HEADER = [
    f"{curve}_{statistic}"
    for curve in ("profile", "dm_snr")
    for statistic in ("mean", "std", "skew", "excess_kurtosis")
] + ["class"]


def download_zip() -> bytes:
    try:
        with urlopen(URL, timeout=60) as response:
            return bytes(response.read())
    except (OSError, HTTPException) as error:
        raise ValueError(
            f"cannot download ({error}). Fetch {URL} on another machine, copy it here, and run: "
            "python3 datasets/get_htru2.py htru2.zip"
        ) from None


def extract_csv(content: bytes) -> bytes:
    """Return UCI's CSV file from `content`, which is that file or its zip, and verify it."""
    if content.startswith(b"PK"):
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive, archive.open(MEMBER) as file:
                content = file.read(10_000_000)  # several times its size
        except Exception as error:  # zipfile and its codecs raise many kinds
            raise ValueError(f"cannot read {MEMBER} from the zip: {error}") from None
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise ValueError(f"this is not UCI's {MEMBER}: its SHA-256 should be {SHA256}")
    return content


def write_table(rows: List[bytes]) -> None:
    temporary_path = TARGET.with_name(f"{TARGET.name}.{os.getpid()}.tmp")
    try:
        temporary_path.write_bytes(b"\n".join([",".join(HEADER).encode(), *rows, b""]))
        temporary_path.replace(TARGET)
    finally:
        if temporary_path.exists():
            temporary_path.unlink()


def main(argv: Optional[List[str]] = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help=f"a local htru2.zip or {MEMBER}, to skip {URL}")
    file = parser.parse_args(argv).file
    try:
        rows = extract_csv(download_zip() if file is None else Path(file).read_bytes()).splitlines()
        write_table(rows)
    except (OSError, ValueError) as error:
        print(f"get_htru2.py: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(f"wrote {len(rows)} rows to {TARGET}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
