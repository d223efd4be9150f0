"""What the tests of whole programs share."""
import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any, Optional, Union

HERE = Path(__file__).parent
TILESTEP = os.path.abspath(os.environ.get("TILESTEP", "build/tilestep"))
# "gpu" holds the GPU back end to the same expectations.
MACHINE = os.environ.get("TILESTEP_TEST_ON", "sim")
SKIPPED = 77

Word = Union[str, Path]


def tilestep(command: str, *words: Word, text: str = "",
             folder: Optional[Path] = None) -> "subprocess.CompletedProcess[str]":
    machine = ["--on", MACHINE] if command in ("run", "check", "record") else []
    return subprocess.run([TILESTEP, command, *machine, *words], input=text, cwd=folder,
                          capture_output=True, text=True, errors="replace", timeout=600)


def check(*words: Word) -> dict[str, Any]:
    """The report, less its notes, with the exit status added."""
    result = tilestep("check", "--json", *words)
    assert result.stdout, result.stderr
    report: dict[str, Any] = json.loads(result.stdout)
    report["findings"] = [found for found in report["findings"] if found["severity"] != "note"]
    report["status"] = result.returncode
    return report


def lines_of(finding: dict[str, Any]) -> set[int]:
    return {place["line"] for place in finding["locations"]}


def marked_lines(path: Path) -> set[int]:
    return {number for number, line in enumerate(path.read_text().splitlines(), 1)
            if "// !" in line}


def main() -> None:
    if not shutil.which(os.environ.get("TILESTEP_NVCC", "nvcc")):
        print("SKIPPED: whole programs need nvcc")
        sys.exit(SKIPPED)
    unittest.main()
