"""What the tests of other languages share."""
import os
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

import checking
import commands

HERE = Path(__file__).parent
# "gpu" holds the GPU back end to the same expectations.
MACHINE = os.environ.get("TILESTEP_TEST_ON", "sim")
# scripts/prepare.sh puts the pinned packages there.
PACKAGES = HERE.parent.parent / "build-python"


def lines_marked(path: Path, mistake: str) -> set[int]:
    return {number for number, line in enumerate(path.read_text().splitlines(), 1)
            if mistake in line.partition(" ! ")[2].split()}


class LanguageTest(unittest.TestCase):
    def check(self, *words: object) -> dict[str, Any]:
        """The report, less its notes."""
        report = checking.check("--on", MACHINE, *map(str, words))
        report["findings"] = [each for each in report["findings"] if each["severity"] != "note"]
        return report

    def output(self, *words: object) -> str:
        result = commands.tilestep("run", "--on", MACHINE, *map(str, words))
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_is_clean(self, *words: object) -> None:
        report = self.check(*words)
        self.assertEqual((report["findings"], report["complete"]), ([], True))

    def assert_stream_races(self, lines: set[int], *words: object,
                            is_complete: bool = False) -> None:
        """`lines` are those of the launches that race with an earlier one."""
        report = self.check(*words)
        races = [each for each in report["findings"] if each["kind"] == "data-race"]
        later = {max(place["line"] for place in each["locations"]) for each in races}
        self.assertEqual(later, lines)
        self.assertEqual(report["complete"], is_complete)
        self.assertEqual("framework's streams" in str(report), not is_complete)

    def finding(self, kind: str, mistake: str, path: Path, *words: object) -> dict[str, Any]:
        """The one of that kind, which must be at the line that is marked with the mistake."""
        found = [each for each in self.check(path, *words)["findings"] if each["kind"] == kind]
        self.assertTrue(found)
        for each in found:
            self.assertLessEqual(
                lines_marked(path, mistake), {place["line"] for place in each["locations"]}
            )
            self.assertEqual(Path(each["locations"][0]["file"]).name, path.name)
        return found[0]  # type: ignore[no-any-return]


def main_with(*packages: str) -> None:
    commands.require("nvcc")
    os.environ["PATH"] = f"{PACKAGES / 'bin'}:{os.environ['PATH']}"
    os.environ.setdefault(
        "TRITON_CACHE_DIR", os.path.join(os.environ.get("XDG_CACHE_HOME", "/tmp"), "triton")
    )
    missing = f"import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, {packages})))"
    if subprocess.run(["python3", "-c", missing], check=False).returncode:
        print(f"SKIPPED: python3 lacks one of {', '.join(packages)}")
        sys.exit(77)
    unittest.main()
