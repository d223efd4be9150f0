"""The same findings from a real GPU."""
import sys
import unittest

import finding_tests
from checking import has_gpu
from terminal import SKIPPED


class OnTheGpu(finding_tests.Findings):
    machines = [["--on", "gpu"]]


if __name__ == "__main__":
    if not has_gpu():
        print("SKIPPED: there is no GPU")
        sys.exit(SKIPPED)
    unittest.main()
