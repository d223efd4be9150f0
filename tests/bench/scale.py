#!/usr/bin/env python3
"""Measures the explorer on a large recording and on one a tenth of its size. Linux only.

It records matmul.cu with random inputs, opens each recording with the real binary on a
pseudo-terminal, and times keys one by one: from writing the key to the last byte of the frame.
The main thread's CPU time is given too, which a busy machine disturbs less. With --on gpu it
also times `next` in cuda-gdb, in the same kernel. With --recording it times only the tile view, on
a recording of your own.
"""
import argparse
import random
import re
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "support"))
from commands import TILESTEP  # noqa: E402
from terminal import BareTerminal  # noqa: E402

SMALL, LARGE, TILE = 112, 256, 16
SCREEN = (160, 48)
KEYS_PER_PLACE = 20
STEPS = {"event on": ">", "event back": "<", "line on": ".", "line back": ","}
TILE_STEPS = {**STEPS, "phase on": "]", "phase back": "["}
IDLE_SECONDS = 1.0
MIB = 1 << 20


@dataclass
class Timings:
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)


@dataclass
class Results:
    accesses: int
    file_bytes: int
    record_seconds: float
    open_seconds: float = 0
    peak_bytes: int = 0
    idle_cpu_seconds: float = 0
    keys: dict[str, Timings] = field(default_factory=dict)


class Explorer(BareTerminal):
    def thread_file(self, name: str) -> str:
        return Path(f"/proc/{self.process.pid}/task/{self.process.pid}/{name}").read_text()

    def is_asleep(self) -> bool:
        assert self.process.poll() is None, f"it ended:\n{self.words()[-2000:]}"
        return self.thread_file("stat").rsplit(")", 1)[1].split()[0] == "S"

    def main_cpu_seconds(self) -> float:
        return int(self.thread_file("schedstat").split()[0]) / 1e9

    def all_cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def peak_bytes(self) -> int:
        return int(self.thread_file("status").split("VmHWM:")[1].split()[0]) * 1024

    def finish_frame(self) -> float:
        """Reads until the explorer has drawn and sleeps again; returns when the last byte came."""
        select.select([self.master], [], [], 1)
        while True:
            self.drain()
            last_byte = time.perf_counter()
            while True:
                was_asleep = self.is_asleep()
                if select.select([self.master], [], [], 0.001)[0]:
                    break
                if was_asleep and self.is_asleep():
                    return last_byte

    def press(self, keys: str, timings: Timings | None = None) -> None:
        self.output = b""
        cpu, start = self.main_cpu_seconds(), time.perf_counter()
        self.type(keys)
        end = self.finish_frame()
        if timings and self.output:
            timings.wall.append(end - start)
            timings.cpu.append(self.main_cpu_seconds() - cpu)

    def go_to(self, place: str, timings: Timings | None = None) -> None:
        self.press("g" + place)
        self.press("\r", timings)


def record(n: int, machine: str, path: Path) -> Results:
    inputs = [f"a=random:{n}x{n}", f"b=random:{n}x{n}", f"c=zeros:{n}x{n}", f"n={n}"]
    start = time.perf_counter()
    subprocess.run([TILESTEP, "record", HERE / "matmul.cu", "--on", machine, "-o", path,
                    "--grid", f"{n // TILE},{n // TILE}", "--block", f"{TILE},{TILE}",
                    *(f"--arg={value}" for value in inputs)], check=True)
    # For each tile a thread loads and stores two cells, then reads two rows; at last it stores.
    accesses = n * n * (n // TILE * (4 + 2 * TILE) + 1)
    return Results(accesses, path.stat().st_size, time.perf_counter() - start)


def wait_for_first_frame(explorer: Explorer) -> int:
    """Returns the number of steps."""
    while not (shown := re.search(r"step 0/(\d+)", explorer.words())):
        explorer.finish_frame()
    return int(shown[1])


def time_keys(explorer: Explorer, steps: int, blocks: int, count: int,
              keys: dict[str, str]) -> dict[str, Timings]:
    chance = random.Random(1)
    timings = {name: Timings() for name in [*keys, "random seek"]}

    def anywhere() -> str:
        return f"step {chance.randrange(1, steps)} block {chance.randrange(blocks)}"
    for _ in range(count):
        explorer.go_to(anywhere(), timings["random seek"])
    for name, key in keys.items():
        for _ in range(count // KEYS_PER_PLACE):
            explorer.go_to(f"step {chance.randrange(steps // 10, steps * 9 // 10)}")
            for _ in range(KEYS_PER_PLACE):
                explorer.press(key, timings[name])
    return timings


def idle_cpu_seconds(explorer: Explorer) -> float:
    """Waits for the check that runs beside the explorer to end, if it has not."""
    while len(list(Path(f"/proc/{explorer.process.pid}/task").iterdir())) > 1:
        time.sleep(0.1)
    explorer.press("\x0c")
    before = explorer.all_cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return explorer.all_cpu_seconds() - before


def measure(n: int, machine: str, folder: Path, count: int) -> Results:
    path = folder / f"matmul-{n}.tstep"
    results = record(n, machine, path)
    start = time.perf_counter()
    explorer = Explorer(str(path), size=SCREEN)
    with explorer:
        steps = wait_for_first_frame(explorer)
        results.open_seconds = time.perf_counter() - start
        in_tiles = time_keys(explorer, steps, (n // TILE) ** 2, count, TILE_STEPS)
        explorer.press("m")
        results.keys = time_keys(explorer, steps, (n // TILE) ** 2, count, STEPS)
        results.keys |= {f"tiles, {name}": timings for name, timings in in_tiles.items()}
        results.idle_cpu_seconds = idle_cpu_seconds(explorer)
        results.peak_bytes = explorer.peak_bytes()
    return results


def time_cuda_gdb(folder: Path, count: int = 12) -> float:
    """The median time of a `next` in the kernel."""
    program = folder / "matmul"
    subprocess.run(["nvcc", "-G", "-arch=native", "-o", program, HERE / "matmul_program.cu"],
                   check=True)
    clock = "shell date +clock=%s.%N"
    commands = ["break matmul", "run", "delete", clock, *["next", clock] * count, "kill"]
    output = subprocess.run(
        ["cuda-gdb", "-batch", *(f"-ex={command}" for command in commands), program],
        capture_output=True, text=True, timeout=120).stdout
    if len(re.findall(r"^\d+\t", output, re.MULTILINE)) < count or "CUDA" not in output:
        sys.exit(f"cuda-gdb did not step through the kernel:\n{output}")
    clocks = [float(seconds) for seconds in re.findall(r"clock=([\d.]+)", output)]
    return statistics.median(after - before for before, after in zip(clocks, clocks[1:]))


def percentile_99(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=100, method="inclusive")[-1]


def report(small: Results, large: Results) -> None:
    def row(name: str, figure: Callable[[Results], float]) -> None:
        a, b = figure(small), figure(large)
        print(f"{name:44}{a:10.2f}{b:10.2f}" + (f"{b / a:8.2f}" if a else ""))
    print(f"{'':44}{f'n={SMALL}':>10}{f'n={LARGE}':>10}{'ratio':>8}")
    row("accesses, millions", lambda run: run.accesses / 1e6)
    row("recording it, s", lambda run: run.record_seconds)
    row("file, MiB", lambda run: run.file_bytes / MIB)
    row("bytes per access", lambda run: run.file_bytes / run.accesses)
    row("start to first frame, s", lambda run: run.open_seconds)
    row("peak resident memory, MiB", lambda run: run.peak_bytes / MIB)
    row("CPU in an idle second, ms", lambda run: run.idle_cpu_seconds * 1e3)
    for name in large.keys:
        row(f"{name}: median, ms", lambda run: statistics.median(run.keys[name].wall) * 1e3)
        row(f"{name}: 99th percentile, ms", lambda run: percentile_99(run.keys[name].wall) * 1e3)
        row(f"{name}: the same in CPU time", lambda run: percentile_99(run.keys[name].cpu) * 1e3)


def report_tile_view(path: str, count: int) -> None:
    explorer = Explorer(path, size=SCREEN)
    with explorer:
        steps = wait_for_first_frame(explorer)
        idle_cpu_seconds(explorer)
        for name, timings in time_keys(explorer, steps, 1, count, TILE_STEPS).items():
            print(f"{name}: 99th percentile {percentile_99(timings.wall) * 1e3:.1f} ms, "
                  f"{percentile_99(timings.cpu) * 1e3:.1f} ms of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=["sim", "gpu"], default="sim")
    parser.add_argument("--keys", type=int, default=500, help="presses of each key")
    parser.add_argument("--recording", help="of a kernel that opens in the tile view")
    options = parser.parse_args()
    if options.recording:
        report_tile_view(options.recording, options.keys)
        return
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(n, options.on, Path(folder), options.keys) for n in (SMALL, LARGE))
        report(small, large)
        if options.on == "gpu" and shutil.which("cuda-gdb"):
            theirs = time_cuda_gdb(Path(folder))
            ratio = theirs / statistics.median(large.keys["line on"].wall)
            print(f"cuda-gdb's next: median {theirs * 1e3:.0f} ms, {ratio:.0f} times as long")


if __name__ == "__main__":
    main()
