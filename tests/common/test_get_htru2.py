"""The HTRU2 downloader, on local files only."""

import hashlib
import io
import os
import zipfile
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from unittest import mock

from tests.helpers import ROOT, TemporaryDirectoryTestCase, run_main

# Loaded by path, because an installed package named "datasets" would shadow the directory.
spec = spec_from_file_location("get_htru2", str(ROOT / "datasets" / "get_htru2.py"))
get_htru2 = module_from_spec(spec)
spec.loader.exec_module(get_htru2)

CSV = b"1,2,3,4,5,6,7,8,0\r8,7,6,5,4,3,2,1,1"


class DownloaderTest(TemporaryDirectoryTestCase):
    def setUp(self):
        super().setUp()
        self.urlopen = mock.Mock(side_effect=OSError("no route"))
        sha256 = hashlib.sha256(CSV).hexdigest()
        patch = mock.patch.multiple(
            get_htru2, TARGET=Path("out"), SHA256=sha256, urlopen=self.urlopen
        )
        patch.start()
        self.addCleanup(patch.stop)
        Path("copy.csv").write_bytes(CSV)
        with zipfile.ZipFile("copy.zip", "w") as archive:
            archive.writestr("HTRU_2.csv", CSV)

    def test_each_source(self):
        self.urlopen.side_effect = [io.BytesIO(Path("copy.zip").read_bytes())]
        for arguments in (["copy.csv"], ["copy.zip"], []):
            with self.subTest(arguments=arguments):
                self.assertEqual(run_main(get_htru2, *arguments).status, 0)
                header, *rows = Path("out").read_bytes().split(b"\n")
                self.assertRegex(
                    header, b"^profile_mean,profile_std,profile_skew,.*_kurtosis,class$"
                )
                self.assertEqual(rows, [*CSV.split(b"\r"), b""])
                os.remove("out")

    def test_failures_write_nothing(self):
        Path("copy.csv").write_bytes(CSV + b"0")
        self.assert_one_line_error(run_main(get_htru2, "copy.csv"), "SHA-256")
        self.assert_one_line_error(run_main(get_htru2, "absent"), "absent")
        self.assert_one_line_error(run_main(get_htru2), "on another machine", get_htru2.URL)
        self.assertEqual(sorted(os.listdir()), ["copy.csv", "copy.zip"])

    def test_invalid_archives(self):
        valid = Path("copy.zip").read_bytes()
        entry = valid.index(b"PK\1\2")  # in the directory: the flags are at 8, the method at 10
        cases = {
            "truncated": valid[:40],
            "another member": valid.replace(b"HTRU_2", b"HTRU_3"),
            "encrypted": valid[: entry + 8] + b"\1" + valid[entry + 9 :],
            "an unknown method": valid[: entry + 10] + b"\x63" + valid[entry + 11 :],
            "damaged": valid.replace(b"1,2,3", b"3,2,1"),
        }
        for name, content in cases.items():
            with self.subTest(name):
                Path("bad.zip").write_bytes(content)
                self.assert_one_line_error(run_main(get_htru2, "bad.zip"), "cannot read HTRU_2.csv")
