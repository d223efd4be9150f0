"""Faults within one thread, on the simulator."""
import unittest

import local_tests
from commands import require


class OnTheSimulator(local_tests.Locals):
    machine = ["--on", "sim"]


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
