#!/usr/bin/env python3
"""Times `tilestep why` on one cell of a 4096x4096 product, with the kernel already compiled.

Each figure is the median of three whole processes.
"""
import argparse
import json
import os
import resource
import statistics
import subprocess
import time
from pathlib import Path

TILESTEP = os.environ.get("TILESTEP", "build/tilestep")
N, TILE = 4096, 16


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(*options: str) -> tuple[float, float]:
    inputs = [f"a=random:{N}x{N}", f"b=random:{N}x{N}", f"c=zeros:{N}x{N}", f"n={N}"]
    start, cpu = time.monotonic(), cpu_seconds()
    found = json.loads(subprocess.check_output(
        [TILESTEP, "why", Path(__file__).with_name("matmul.cu"), "--cell", "c[4000][123]", "--json",
         "--grid", f"{N // TILE},{N // TILE}", "--block", f"{TILE},{TILE}", *options,
         *(f"--arg={value}" for value in inputs)], stderr=subprocess.DEVNULL))
    seconds = time.monotonic() - start, cpu_seconds() - cpu
    assert found["inputs"]["a"] == list(range(4000 * N, 4001 * N))
    assert found["inputs"]["b"] == list(range(123, N * N, N))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=["sim", "gpu"], default="sim")
    options = ["--on", "gpu"] if parser.parse_args().on == "gpu" else ["--skip-others"]
    wall, cpu = zip(*[measure(*options) for _ in range(4)][1:])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    print(f"{statistics.median(wall):.1f} s, {statistics.median(cpu):.1f} s of CPU time, "
          f"{peak} MiB")


if __name__ == "__main__":
    main()
