"""Simulated runs of this folder's kernels, recorded once for the tests that open them."""
import atexit
import functools
import re
import shutil
import subprocess
import tempfile

from commands import TILESTEP
from terminal import Terminal

MIRROR = ("tests/explorer/mirror.cu", "--grid", "2", "--block", "4", "--arg", "in=iota:8",
          "--arg", "out=uninit:8", "--arg", "points=zeros:4")
WIDE = ("tests/explorer/awkward.cu", "--kernel", "wide", "--grid", "40", "--block", "1024",
        "--arg", "data=iota:40960")


def awkward(kernel: str, argument: str, threads: int = 4) -> tuple[str, ...]:
    return ("tests/explorer/awkward.cu", "--kernel", kernel, "--grid", "1", "--block", str(threads),
            "--arg", argument)


@functools.cache
def recording(*arguments: str) -> str:
    folder = tempfile.mkdtemp(prefix="tilestep-explorer-")
    atexit.register(shutil.rmtree, folder)
    path = f"{folder}/run.tstep"
    done = subprocess.run([TILESTEP, "record", *arguments, "--on", "sim", "-o", path],
                          capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return path


def line_of(source: str, text: str) -> int:
    with open(source, encoding="utf-8") as file:
        return next(number for number, line in enumerate(file, 1) if text in line)


def step_of(screen: str) -> int:
    found = re.search(r"step (\d+)/\d+", screen)
    assert found, screen
    return int(found[1])


def go_to(terminal: Terminal, place: str) -> None:
    terminal.press("g")
    terminal.type(place)
    terminal.press("Enter")
