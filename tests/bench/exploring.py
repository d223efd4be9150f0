#!/usr/bin/env python3
"""Times `tilestep explore` on two-block-sync, with one thread and with one per core.

Each figure is the median over whole processes, with nvcc's results cached.
"""
import argparse
import json
import os
import resource
import statistics
import subprocess
import time

TILESTEP = os.environ.get("TILESTEP", "build/tilestep")


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(runs: int, *options: str) -> tuple[float, float, int]:
    """Runs a second, the cores kept busy, and the threads used."""
    started, cpu = time.monotonic(), cpu_seconds()
    found = json.loads(subprocess.check_output(
        [TILESTEP, "explore", "two-block-sync", "--json", "--runs", str(runs), *options]))
    seconds = time.monotonic() - started
    return found["runs"] / seconds, (cpu_seconds() - cpu) / seconds, found["threads"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20000, help="schedules in each process")
    runs = parser.parse_args().runs
    measure(1)
    for options in (("--jobs", "1"), ()):
        rates, cores, threads = zip(*(measure(runs, *options) for _ in range(3)))
        print(f"{threads[0]:3} threads: {statistics.median(rates):8.0f} runs a second, "
              f"{statistics.median(cores):.1f} cores busy")


if __name__ == "__main__":
    main()
