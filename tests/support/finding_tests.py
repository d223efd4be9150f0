"""What the checker must say of the kernels in tests/check, on whichever machine runs them."""
import json
import unittest
from collections.abc import Iterator
from typing import Any

from checking import COST_KINDS, Kernel, check, kernels, kinds


class Findings(unittest.TestCase):
    machines: list[list[str]] = []

    def runs(self, *paths: str) -> Iterator[tuple[Kernel, list[str]]]:
        for kernel in (kernel for path in paths for kernel in kernels(f"tests/check/{path}")):
            for machine in self.machines:
                if "sim" in machine or "sim" not in kernel.arguments:
                    yield kernel, kernel.arguments + machine

    def assert_finds(self, kernel: Kernel, report: dict[str, Any]) -> None:
        self.assertLessEqual(kernel.required, kinds(report))
        self.assertLessEqual(kinds(report), kernel.possible | COST_KINDS)
        self.assertEqual(report["status"], int(kernel.required != COST_KINDS))
        found = [each for each in report["findings"] if each["kind"] in kernel.required]
        lines = {place["line"] for each in found for place in each["locations"]}
        self.assertTrue(lines and lines <= kernel.marked, lines)
        self.assertLessEqual(len(found), kernel.most or len(found))
        for word in kernel.words:
            self.assertIn(word, json.dumps(found))

    def test_correct_idioms_raise_no_alarm(self) -> None:
        for kernel, arguments in self.runs("idioms.cu", "cub.cu"):
            with self.subTest(" ".join(arguments)):
                report = check(*arguments)
                self.assertEqual(kinds(report) - COST_KINDS, kernel.required)
                self.assertTrue(report["complete"], report["shortfall"])
                self.assertEqual(report["status"], 0)

    def test_faults_are_found_at_their_lines(self) -> None:
        for kernel, arguments in self.runs("faults.cu", "memory_model.cu"):
            with self.subTest(" ".join(arguments)):
                report = check(*arguments)
                if kernel.required == COST_KINDS and "--seed" in arguments:
                    self.assertEqual(kinds(report), set())  # a split warp's cost says nothing
                    continue
                self.assert_finds(kernel, report)

    def test_pipelines_fail_only_with_their_faults(self) -> None:
        for kernel, arguments in self.runs("copies.cu", "warpgroups.cu"):
            arguments += ["--arch", "sm_90a", "--arg", "in=iota:4096", "--arg", "out=iota:4096"]
            with self.subTest(" ".join(arguments)):
                fixed = check(*arguments, "--arg", "bug=0")
                self.assertEqual((fixed["status"], fixed["complete"]), (0, True), fixed["findings"])
                self.assert_finds(kernel, check(*arguments, "--arg", "bug=1"))

    def test_every_needed_barrier_is_missed(self) -> None:
        for kernel, arguments in self.runs("barriers.cu"):
            for omit in range(kernel.text.count("BARRIER") + 1):
                with self.subTest(" ".join(arguments), omit=omit):
                    report = check(*arguments, "--arg", f"omit={omit}")
                    self.assertEqual("data-race" in kinds(report), omit > 0)
                    self.assertEqual(report["status"], int(omit > 0))
