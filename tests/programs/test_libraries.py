"""cuBLAS, cuRAND, and the driver's calls with NVRTC.

Each .out file in calls/ is what its program printed natively, with CUDA 13.0 on a Hopper GPU.
"""
import os
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import commands
from support import HERE, check, lines_of, main, tilestep

CALLS = HERE / "calls"
BLAS = CALLS / "blas.cu"


def line_with(path, words):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1)
                if words in line)


class Libraries(unittest.TestCase):
    maxDiff = None

    def assert_works_and_is_clean(self, target, name):
        result = tilestep("run", target)
        self.assertEqual(result.stdout, (CALLS / f"{name}.out").read_text(), result.stderr)
        report = check(target)
        self.assertEqual((report["findings"], report["complete"]), ([], True))

    def test_results_are_a_gpus(self):
        for name in ("blas", "random", "driver"):
            with self.subTest(name):
                self.assert_works_and_is_clean(CALLS / f"{name}.cu", name)

    def test_a_products_accesses_are_checked(self):
        for mistake, kind in (("unwritten", "uninitialized-read"), ("overrun", "out-of-bounds"),
                              ("race", "data-race")):
            with self.subTest(mistake):
                [finding] = check(BLAS, "--", mistake)["findings"]
                self.assertEqual(finding["kind"], kind)
                self.assertIn(line_with(BLAS, f"// ! {mistake}"), lines_of(finding))

    def test_another_call_is_named_and_leaves_the_check_incomplete(self):
        result = tilestep("check", BLAS, "--", "unknown")
        self.assertEqual(result.returncode, 2)
        self.assertIn("cublasSasum", result.stdout + result.stderr)

    def test_a_finding_quotes_the_text_that_nvrtc_compiled(self):
        result = tilestep("check", CALLS / "driver.cu", "--", "share")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(
            result.stdout, r"scale\.cu:5: error: .*\[data-race\]\n +5 \| values\[thread"
        )

    def test_programs_that_are_already_built(self):
        stubs = (
            Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").parent.parent / "lib64/stubs"
        )
        with tempfile.TemporaryDirectory() as folder:
            for name, *flags in (
                ("random", "-lcurand"),
                ("driver", "-lcuda", "-lnvrtc", f"-L{stubs}"),
            ):
                with self.subTest(name):
                    built = commands.tilestep("build", "nvcc", "-o", f"{folder}/{name}",
                                              str(CALLS / f"{name}.cu"), *flags)
                    self.assertEqual(built.returncode, 0, built.stderr)
                    with mock.patch.dict(os.environ, commands.sanitizer_settings()):
                        self.assert_works_and_is_clean(f"{folder}/{name}", name)


if __name__ == "__main__":
    main()
