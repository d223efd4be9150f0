"""What the tests of `tiles` and `why` share."""
import os
from typing import Any

from commands import as_json

FOLDER = os.path.join("tests", "tiles")


def marked_line(file: str, mark: str) -> int:
    """The number of the line that ends in `// @mark`."""
    with open(os.path.join(FOLDER, file), encoding="utf-8") as source:
        return next(number for number, line in enumerate(source, 1)
                    if line.rstrip().endswith(f"// @{mark}"))


def launch(file: str, kernel: str, grid: str, block: str, **arguments: object) -> list[str]:
    """The words that launch a kernel. A trailing underscore is dropped from a name."""
    words = [os.path.join(FOLDER, file), "--kernel", kernel, "--grid", grid, "--block", block]
    for name, value in arguments.items():
        words += ["--arg", f"{name.rstrip('_')}={value}"]
    return words


def boxes(words: list[str], block: int = 0) -> list[tuple[Any, ...]]:
    """A block's moves, sorted: phase, from, to, pitch, rows, columns, layout."""
    report = as_json("tiles", *words)
    assert report["complete"], report
    keys = ("phase", "from", "to", "pitch", "rows", "columns", "layout")
    return sorted(tuple(move[key] for key in keys)
                  for move in report["moves"] if move["block"] == block)


def inputs(words: list[str], cell: str) -> Any:
    report = as_json("why", *words, "--cell", cell)
    assert report["complete"], report
    return report["inputs"]
