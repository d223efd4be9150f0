"""Faults in local variables, indices and the device heap, on whichever machine runs them."""
import json
import tempfile
import unittest
from typing import Any

from checking import COST_KINDS, Kernel, check, kernels, kinds
from commands import tilestep


def essence(report: dict[str, Any]) -> list[Any]:
    return [(each["kind"], each["message"], each["locations"]) for each in report["findings"]
            if each["kind"] not in COST_KINDS | {"data-race"}]


class Locals(unittest.TestCase):
    machine: list[str] = []

    def arguments(self, kernel: Kernel, bug: int) -> list[str]:
        return [*kernel.arguments, *self.machine, "--arch", "sm_90a", "--arg", "a=iota:256",
                "--arg", f"bug={bug}"]

    def test_right_kernels_raise_no_alarm(self) -> None:
        for kernel in kernels("tests/check/locals.cu"):
            with self.subTest(kernel.name):
                report = check(*self.arguments(kernel, 0))
                self.assertEqual((report["status"], report["complete"]), (0, True), essence(report))

    def test_faults_are_found_at_their_lines_and_in_recordings(self) -> None:
        for kernel in kernels("tests/check/locals.cu"):
            with self.subTest(kernel.name), tempfile.NamedTemporaryFile(suffix=".tstep") as file:
                report = check(*self.arguments(kernel, 1))
                errors = [each for each in report["findings"] if each["severity"] != "note"]
                self.assertLessEqual(kernel.required, kinds(report))
                self.assertLessEqual({each["kind"] for each in errors}, kernel.possible)
                found = [each for each in errors if each["kind"] in kernel.required]
                self.assertEqual({place["line"] for each in found for place in each["locations"]},
                                 kernel.marked)
                for word in kernel.words:
                    self.assertIn(word, json.dumps(found))
                tilestep("record", *self.arguments(kernel, 1), "-o", file.name)
                self.assertEqual(kinds(check(file.name)), kinds(report))

    def test_an_accumulator_that_is_only_written_needs_no_value_in_a_program(self) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".cu") as program:
            program.write('#include "locals.cu"\nint main() { float *a; cudaMalloc(&a, 1024);\n'
                          "warpgroup_accumulator<<<1, 128>>>(a, 0); cudaDeviceSynchronize(); }\n")
            program.flush()
            report = check(program.name, "-Itests/check", "--arch", "sm_90a", *self.machine)
        self.assertEqual((report["status"], report["complete"]), (0, True), essence(report))

    def test_an_optimised_build_says_what_it_leaves_out(self) -> None:
        arguments = ["matmul", *self.machine]
        self.assertTrue(check(*arguments)["locals_judged"])
        self.assertFalse(check(*arguments, "--optimize")["locals_judged"])
        self.assertIn("only in a -G build", tilestep("check", *arguments, "--optimize").stdout)

    def test_an_unknown_instruction_counts_once_it_is_executed(self) -> None:
        kernel = kernels("tests/check/untraced.cu")[0]
        arguments = [*kernel.arguments, *self.machine, "--arch", "sm_80", "--arg", "spare=zeros:32"]
        self.assertEqual(check(*arguments, "--arg", "is_taken=0")["status"], 0)
        report = check(*arguments, "--arg", "is_taken=1")
        self.assertEqual((report["findings"], report["status"]), ([], 2))
        self.assertIn(f"untraced.cu:{min(kernel.marked)}: ", report["shortfall"])
        self.assertIn("discard.global.L2", report["shortfall"])

    def test_a_recursion_must_fit_the_stack_limit(self) -> None:
        program = ["tests/check/recursion.cu", *self.machine, "--"]
        self.assertEqual(check(*program, "4")["status"], 0)
        self.assertEqual(check(*program, "40", "16384")["status"], 0)
        (finding,) = check(*program, "40")["findings"]
        self.assertEqual(finding["kind"], "out-of-bounds")
        self.assertIn("overflows its stack", finding["message"])

    def test_an_untraced_launch_writes_only_what_it_can_reach(self) -> None:
        program = ["tests/check/untraced_launch.cu", *self.machine, "--launch", "2", "--"]
        self.assertEqual(check(*program)["status"], 0)
        self.assertEqual(kinds(check(*program, "other")), {"uninitialized-read"})
