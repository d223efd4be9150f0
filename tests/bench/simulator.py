#!/usr/bin/env python3
"""Times the simulator against Oclgrind on the same 128 x 128 matmul, on one core. Linux only.

Each figure is the median CPU time of a whole process and its children, with nvcc's results cached.
Oclgrind, run without --data-races, keeps no trace; nor does `run`. `record` keeps every event.
"""
import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
TILESTEP = os.path.abspath(os.environ.get("TILESTEP", "build/tilestep"))
KERNEL = ["matmul.cu", "--on", "sim", "--grid", "8,8", "--block", "16,16", "--arg", "n=128",
          "--arg", "a=iota:128x128", "--arg", "b=iota:128x128", "--arg", "c=zeros:128x128"]


def cpu_seconds(command: Sequence[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=HERE, env={**os.environ, "OCLGRIND_NUM_THREADS": "1"},
                   capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each command")
    runs = parser.parse_args().runs
    if not shutil.which("oclgrind-kernel"):
        sys.exit("This benchmark needs Oclgrind: apt install oclgrind")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        record = [TILESTEP, "record", *KERNEL, "-o", f"{folder}/matmul.tstep"]
        ours = {"tilestep run": [TILESTEP, "run", "--on", "sim", "matmul_program.cu", "--", "128"],
                "tilestep record, one block traced": [*record, "--blocks", "0"],
                "tilestep record, all traced": record}
        for command in ours.values():
            cpu_seconds(command)  # fills the cache
        commands = {"Oclgrind": ["oclgrind-kernel", "matmul128.sim"], **ours}
        rounds = [[cpu_seconds(command) for command in commands.values()] for _ in range(runs)]
    medians = [statistics.median(times) for times in zip(*rounds)]
    for name, seconds in zip(commands, medians):
        print(f"{name:34} {seconds:7.3f} s {medians[0] / seconds:7.1f} times Oclgrind's speed")


if __name__ == "__main__":
    main()
