"""The same findings from a real GPU."""
import sys
import unittest

import finding_tests
from checking import check, has_gpu, kernels
from terminal import SKIPPED


class OnTheGpu(finding_tests.Findings):
    machines = [["--on", "gpu"]]

    def test_untraced_copies_raise_no_alarm_and_are_not_clean(self):
        report = check(*kernels("tests/check/untraced.cu")[0].arguments, "--on", "gpu")
        self.assertEqual((report["findings"], report["status"]), ([], 2))
        self.assertIn("cp.async", report["shortfall"])


if __name__ == "__main__":
    if not has_gpu():
        print("SKIPPED: there is no GPU")
        sys.exit(SKIPPED)
    unittest.main()
