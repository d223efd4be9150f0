"""What the presenting tests share: running commands, and reading an asciicast's screens."""
import atexit
import functools
import json
import re
import shutil
import tempfile
from pathlib import Path

from commands import tilestep
from terminal import CODES

SIZES = [(80, 24), (160, 48)]


@functools.cache
def folder() -> Path:
    path = tempfile.mkdtemp(prefix="tilestep présent ")
    atexit.register(shutil.rmtree, path)
    return Path(path)


def output_of(*arguments: str) -> str:
    done = tilestep(*arguments)
    assert done.returncode == 0, f"{arguments}: {done.stderr}"
    return done.stdout


@functools.cache
def recording(target: str) -> str:
    """One run, so that several commands see the same even where a GPU would run it anew."""
    path = str(folder() / (target.replace(":", ".") + ".tstep"))
    output_of("record", target, "-o", path)
    return path


def size_option(size: tuple[int, int]) -> str:
    return f"--size={size[0]}x{size[1]}"


def words(text: str) -> str:
    return " ".join(text.split())


class Cast:
    """An asciicast's frames and markers, each with its time."""

    def __init__(self, *arguments: str):
        self.text = output_of("export", *arguments, "--format", "cast")
        self.header, *self.events = map(json.loads, self.text.splitlines())
        self.frames: list[tuple[float, str]] = []
        self.markers = [(time, label) for time, kind, label in self.events if kind == "m"]
        rows = [""] * self.header["height"]
        for time, kind, output in self.events[1:-1]:
            if kind == "o":
                pieces = re.split(r"\x1b\[(\d+);1H", output)
                for row, text in zip(pieces[1::2], pieces[2::2]):
                    rows[int(row) - 1] = CODES.sub("", text).rstrip()
                self.frames.append((time, "\n".join(rows) + "\n"))

    def screens(self) -> list[str]:
        return [screen for _, screen in self.frames]
