"""Faults within one thread, on a real GPU."""
import unittest

import local_tests
from commands import require_gpu


class OnTheGpu(local_tests.Locals):
    machine = ["--on", "gpu"]


if __name__ == "__main__":
    require_gpu()
    unittest.main()
