"""The same findings from a real GPU."""
import unittest

import finding_tests
from checking import check, kernels
from commands import require_gpu


class OnTheGpu(finding_tests.Findings):
    machines = [["--on", "gpu"]]

    def test_an_unknown_instruction_raises_no_alarm_and_is_not_clean(self):
        report = check(*kernels("tests/check/untraced.cu")[0].arguments, "--arg", "spare=iota:32",
                       "--arg", "is_taken=1", "--on", "gpu")
        self.assertEqual((report["findings"], report["status"]), ([], 2))
        self.assertIn("discard", report["shortfall"])


if __name__ == "__main__":
    require_gpu()
    unittest.main()
