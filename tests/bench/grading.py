#!/usr/bin/env python3
"""Times `tilestep grade` on a class's answers to tiled-matmul, compiling included.

Of every ten answers six are right, and the others race, are wrong, do not compile or never end.
"""
import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

TILESTEP = os.environ.get("TILESTEP", "build/tilestep")
SOLUTION = Path(__file__).resolve().parents[2] / "kernels/exercises/tiled-matmul.solution.cu"
SLIPS = [("", "")] * 6 + [("__syncthreads();", ""), ("b_tile[i][x]", "b_tile[x][i]"),
                          ("int sum", "sum"), ("i++", "")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for i in range(options.answers):
            text = SOLUTION.read_text().replace(*SLIPS[i % len(SLIPS)])
            Path(folder, f"{i}.cu").write_text(text.replace("sum", f"sum_{i}"))
        start = time.monotonic()
        done = subprocess.run([TILESTEP, "grade", "tiled-matmul", folder, "--json", "--jobs",
                               str(options.jobs)], stdout=subprocess.PIPE, check=False)
        seconds = time.monotonic() - start
    passed = sum(mark["passed"] for mark in json.loads(done.stdout)["results"])
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{passed} of {options.answers} passed in {seconds:.0f} s on {options.jobs} jobs, "
          f"{used.ru_utime + used.ru_stime:.0f} s of CPU time")


if __name__ == "__main__":
    main()
