#!/usr/bin/env python3
"""Times the simulator's `check` on one core and on all, and a half GEMM on tensor cores.

Each figure is the wall time of the whole command, with nvcc's results cached.
"""
import argparse
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
TILESTEP = os.path.abspath(os.environ.get("TILESTEP", "build/tilestep"))


def seconds(arguments: Sequence[str], cores: set[int]) -> float:
    os.sched_setaffinity(0, cores)
    started = time.monotonic()
    subprocess.run([TILESTEP, "check", "--on", "sim", "--timeout", "600", *arguments], cwd=HERE,
                   capture_output=True, check=True)
    return time.monotonic() - started


def half_gemm(size: int) -> list[str]:
    blocks = size // 128
    return ["half_gemm.cu", "--grid", f"{blocks},{blocks}", "--block", "256", "--arg", f"n={size}",
            *(f"--arg={name}=iota:{size}x{size}" for name in "abc")]


def matmul(size: int) -> list[str]:
    return ["shapes.cu", "--", "matmul", str(size)]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    cores = os.sched_getaffinity(0)
    for command, size in ((half_gemm, 512), (matmul, 1024)):
        seconds(command(128), cores)  # fills the cache
        one, every = (seconds(command(size), allowed) for allowed in ({max(cores)}, cores))
        print(f"{command.__name__} {size}: {one:.2f} s on one core, {every:.2f} s on {len(cores)}, "
              f"{one / every:.1f} times as fast")


if __name__ == "__main__":
    main()
