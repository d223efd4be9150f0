"""Asynchronous, bulk and tensor copies, mbarriers and clusters give what an H100 gave.

To record NAME.out again, run programs/NAME.cu, built with -gencode arch=compute_90a,code=sm_90a.
"""
import unittest
from pathlib import Path

from commands import require, tilestep

require("nvcc")


class Programs(unittest.TestCase):
    def test_every_case_gives_what_the_gpu_gave(self):
        programs = sorted(Path("tests/sim/programs").glob("*.cu"))
        self.assertEqual(len(programs), 2)
        for program in programs:
            with self.subTest(program.name):
                done = tilestep("run", str(program), "--on", "sim")
                self.assertEqual(done.stdout, program.with_suffix(".out").read_text(), done.stderr)


if __name__ == "__main__":
    unittest.main()
