"""Runs `tilestep check` on kernels that state their own launch in a `// check:` comment."""
import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import tilestep

COST_KINDS = {"bank-conflict", "uncoalesced"}
HEADING = re.compile(r"^// check: [^\n]*\n__global__ void (?:__cluster_dims__\(\d+\) )?(\w+)"
                     r".*?^}[^\n]*", re.MULTILINE | re.DOTALL)


@dataclass
class Kernel:
    name: str
    arguments: list[str]
    required: set[str]
    possible: set[str]
    words: list[str]
    marked: set[int]  # its lines, and those of the functions just above it, that end in `// !`
    text: str
    most: int  # findings of the required kinds, where it says `at-most-N`; else 0


def kernels(path: str) -> list[Kernel]:
    source = Path(path).read_text()
    found = []
    for match in HEADING.finditer(source):
        launch, _, expected = match[0].splitlines()[0].removeprefix("// check: ").partition(" => ")
        kinds = re.sub(r'".*?"|at-most-\d+', "", expected).split()
        most = re.search(r"at-most-(\d+)", expected)
        start = source.rfind("\n// check:", 0, match.start() - 1)
        start = source.index("\n", source.index("\n}", start) + 1) + 1 if start >= 0 else 0
        first = source.count("\n", 0, start) + 1
        found.append(Kernel(
            match[1], [path, "--kernel", match[1], *shlex.split(launch)],
            {kind for kind in kinds if not kind.endswith("?")},
            {kind.rstrip("?") for kind in kinds}, re.findall(r'"(.*?)"', expected),
            {number for number, line in enumerate(source[start:match.end()].splitlines(), first)
             if line.endswith("// !")}, match[0], int(most[1]) if most else 0))
    assert len(found) == source.count("__global__")
    return found


def check(*arguments: str) -> dict[str, Any]:
    """The JSON report, with the exit status added."""
    done = tilestep("check", "--json", *arguments)
    assert done.stdout, done.stderr
    return {**json.loads(done.stdout), "status": done.returncode}


def kinds(report: dict[str, Any]) -> set[str]:
    return {finding["kind"] for finding in report["findings"]}
