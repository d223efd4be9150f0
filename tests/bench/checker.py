#!/usr/bin/env python3
"""Times `tilestep check` beside its peers, as whole processes.

--on gpu: whole programs, beside compute-sanitizer on a -O3 -lineinfo build, in wall-clock time.
--on sim: matmul.cu at n=128 beside Oclgrind's --data-races, each on one core, in CPU time.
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
PROGRAMS = ["shapes.cu matmul 512", "shapes.cu matmul 1024", "shapes.cu matmul 2048",
            "shapes.cu transpose 4096", "shapes.cu saxpy 16777216", "shapes.cu histogram 4194304",
            "shapes.cu gather 4194304", "shapes.cu last-block 1048576", "shapes.cu launches 2000",
            "pipelined_gemm.cu 4096", "pipelined_gemm.cu 4096 racy"]
TOOLS = ["memcheck", "racecheck"]


@dataclass
class Usage:
    wall: float
    cpu: float
    mebibytes: float


def measure(command: list[str], runs: int = 1, status: int = 0, **environment: str) -> Usage:
    """The median of each figure. Peak memory is never less than this script's own."""
    figures = []
    for _ in range(runs):
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=HERE, stdout=subprocess.DEVNULL,
                                   env={**os.environ, **environment})
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
        if process.returncode != status:
            raise subprocess.CalledProcessError(process.returncode, command)
        figures.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime,
                        usage.ru_maxrss / 1024))
    return Usage(*(statistics.median(column) for column in zip(*figures)))


def on_simulator(runs: int, caches: dict[str, str]) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    n = 128
    command = [TILESTEP, "check", "matmul.cu", "--on", "sim", "--block", f"{TILE},{TILE}",
               "--grid", f"{n // TILE},{n // TILE}", "--arg", f"n={n}", "--arg", f"a=iota:{n}x{n}",
               "--arg", f"b=iota:{n}x{n}", "--arg", f"c=zeros:{n}x{n}"]
    peer = ["oclgrind-kernel", "--data-races", "matmul128.sim"]
    for name, usage in (("tilestep check, compiling", measure(command, 1, 0, **caches)),
                        ("tilestep check, cached", measure(command, runs, 0, **caches)),
                        ("oclgrind --data-races", measure(peer, OCLGRIND_NUM_THREADS="1"))):
        print(f"{name:26} {usage.cpu:6.2f} s of CPU {usage.mebibytes:6.1f} MiB")


def time_program(program: str, given: argparse.Namespace, folder: Path,
                 caches: dict[str, str]) -> list[float]:
    source, *arguments = program.split()
    native = [str(folder / Path(source).stem), *arguments]
    if not Path(native[0]).exists():
        measure(["nvcc", "-O3", "-lineinfo", "-arch=native", source, "-o", native[0]])
    check = [TILESTEP, "check", source, "--on", "gpu", "--", *arguments]
    status = int("racy" in arguments)
    return [measure(check, 1, status, **caches).wall,
            measure(check, given.runs, status, **caches).wall,
            measure(native, given.runs).wall,
            *(measure(["compute-sanitizer", "--tool", tool, *native]).wall for tool in given.tools)]


def on_gpu(given: argparse.Namespace, folder: Path, caches: dict[str, str]) -> None:
    columns = ["first check", "check", "unchecked", *given.tools]
    print("| seconds |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for program in given.programs:
        seconds = time_program(program, given, folder, caches)
        print(f"| `{program}` |", " | ".join(f"{each:.2f}" for each in seconds), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help="each with its arguments")
    parser.add_argument("--on", choices=["sim", "gpu"], default="sim")
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=TOOLS)
    parser.add_argument("--runs", type=int, default=3, help="of tilestep; a peer runs once")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        caches = {"XDG_CACHE_HOME": f"{folder}/cache", "CUDA_CACHE_PATH": f"{folder}/driver"}
        if given.on == "sim":
            on_simulator(given.runs, caches)
        else:
            on_gpu(given, Path(folder), caches)


if __name__ == "__main__":
    main()
