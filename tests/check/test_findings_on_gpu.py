"""The same findings from a real GPU."""
import unittest

import finding_tests
from checking import check, kernels
from commands import require_gpu


class OnTheGpu(finding_tests.Findings):
    machines = [["--on", "gpu"]]

    def test_untraced_copies_raise_no_alarm_and_are_not_clean(self):
        report = check(*kernels("tests/check/untraced.cu")[0].arguments, "--on", "gpu")
        self.assertEqual((report["findings"], report["status"]), ([], 2))
        self.assertIn("cp.async", report["shortfall"])


if __name__ == "__main__":
    require_gpu()
    unittest.main()
