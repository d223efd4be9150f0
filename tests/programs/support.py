"""What the tests of whole programs share."""
import os
import re
import subprocess
import unittest
from pathlib import Path
from typing import Any, Union

import checking
import commands

HERE = Path(__file__).parent
# "gpu" holds the GPU back end to the same expectations.
MACHINE = os.environ.get("TILESTEP_TEST_ON", "sim")

Word = Union[str, Path]


def tilestep(command: str, *words: Word, text: str = "") -> "subprocess.CompletedProcess[str]":
    return commands.tilestep(command, "--on", MACHINE, *map(str, words), text=text)


def check(*words: Word) -> dict[str, Any]:
    """The report, less its notes, with the exit status added."""
    report = checking.check("--on", MACHINE, *map(str, words))
    report["findings"] = [found for found in report["findings"] if found["severity"] != "note"]
    return report


def lines_of(finding: dict[str, Any]) -> set[int]:
    return {place["line"] for place in finding["locations"]}


def marked_lines(path: Path) -> set[int]:
    return {number for number, line in enumerate(path.read_text().splitlines(), 1)
            if "// !" in line}


def marks_by_way(path: Path) -> dict[str, set[int]]:
    """The lines that end in `// ! WAY, WAY...`."""
    found: dict[str, set[int]] = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if mark := re.search(r"// ! ([\w, ]+)$", line):
            for way in mark[1].split(", "):
                found.setdefault(way, set()).add(number)
    return found


def main() -> None:
    commands.require("nvcc")
    unittest.main()
