#!/usr/bin/env python3
"""Times `tilestep check` on matmul.cu against a peer, whole processes, with the compile cached.

--on sim: against Oclgrind's --data-races at n=128, each on one core, in CPU time. Linux only.
--on gpu: against compute-sanitizer's racecheck on the -G build, in wall-clock time.
"""
import argparse
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TILESTEP = os.path.abspath(os.environ.get("TILESTEP", "build/tilestep"))
TILE = 16


@dataclass
class Usage:
    wall: float
    cpu: float
    mebibytes: float


def measure(command: list[str], runs: int) -> Usage:
    """The median of each figure. Peak memory is never less than this script's own."""
    figures = []
    for _ in range(runs):
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=HERE, stdout=subprocess.DEVNULL,
                                   env={**os.environ, "OCLGRIND_NUM_THREADS": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        figures.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime,
                        usage.ru_maxrss / 1024))
    return Usage(*(statistics.median(column) for column in zip(*figures)))


def check(machine: str, n: int, runs: int) -> Usage:
    command = [TILESTEP, "check", "matmul.cu", "--on", machine, "--block", f"{TILE},{TILE}",
               "--grid", f"{n // TILE},{n // TILE}", "--arg", f"n={n}", "--arg", f"a=iota:{n}x{n}",
               "--arg", f"b=iota:{n}x{n}", "--arg", f"c=zeros:{n}x{n}"]
    measure(command, 1)  # fills the cache
    return measure(command, runs)


def on_simulator(runs: int) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    ours = check("sim", 128, runs)
    peer = measure(["oclgrind-kernel", "--data-races", "matmul128.sim"], 1)
    for name, usage in (("tilestep check", ours), ("oclgrind --data-races", peer)):
        print(f"{name:22} {usage.cpu:6.2f} s of CPU {usage.mebibytes:6.1f} MiB")
    print(f"{peer.cpu / ours.cpu:.0f} times faster")


def on_gpu(sizes: list[int], runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/matmul"
        subprocess.run(["nvcc", "-G", "-arch=native", HERE / "matmul_program.cu", "-o", program],
                       check=True)
        for n in sizes:
            ours = check("gpu", n, runs)
            peer = measure(["compute-sanitizer", "--tool", "racecheck", program, str(n)], 1)
            print(f"n={n}: tilestep check {ours.wall:.2f} s ({ours.cpu:.2f} s of CPU, "
                  f"{ours.mebibytes:.0f} MiB), racecheck {peer.wall:.2f} s: "
                  f"{peer.wall / ours.wall:.1f} times faster", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=["sim", "gpu"], default="sim")
    parser.add_argument("--sizes", type=int, nargs="+", default=[256, 512], help="on the GPU")
    parser.add_argument("--runs", type=int, default=3, help="of tilestep; the peer runs once")
    given = parser.parse_args()
    if given.on == "sim":
        on_simulator(given.runs)
    else:
        on_gpu(given.sizes, given.runs)


if __name__ == "__main__":
    main()
