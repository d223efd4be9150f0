"""Findings on the simulator, under several schedules, and from recordings."""
import tempfile
import unittest

import finding_tests
from checking import check, kernels
from commands import require, tilestep


class OnTheSimulator(finding_tests.Findings):
    machines = [["--on", "sim"], ["--on", "sim", "--order", "reversed"],
                ["--on", "sim", "--seed", "1"]]

    def test_a_recording_gives_the_same_findings(self):
        def essence(report):
            return [(each["kind"], each["message"], each["locations"], each["count"])
                    for each in report["findings"]], report["complete"], report["costs"]

        for kernel in kernels("tests/check/faults.cu") + kernels("tests/check/idioms.cu"):
            with self.subTest(kernel.name), tempfile.NamedTemporaryFile(suffix=".tstep") as file:
                tilestep("record", *kernel.arguments, "--on", "sim", "-o", file.name)
                self.assertEqual(essence(check(file.name)),
                                 essence(check(*kernel.arguments, "--on", "sim")))


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
