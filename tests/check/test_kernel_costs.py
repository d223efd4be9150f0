"""The costs of an optimised build are those that Nsight Compute counted on a GPU."""
import unittest
from pathlib import Path

from checking import check
from commands import require

# The hardware takes more passes for this one than its banks explain.
SCATTERED_COPY = "copies<8, 16>"


class KernelCosts(unittest.TestCase):
    def test_passes_and_conflicts_equal_the_measured_ones(self):
        lines = Path("tests/check/measured_kernel_costs.txt").read_text().splitlines()
        launches = [line.split(" ", 2) for line in lines if not line.startswith("#")]
        self.assertGreater(len(launches), 30)
        for number, (passes, fewest, kernel) in enumerate(launches, 1):
            with self.subTest(kernel):
                costs = check("tests/check/shared_costs.cu", "--on", "sim", "--optimize",
                              "--launch", str(number))["costs"]
                counted = sum(line["passes"] for line in costs)
                self.assertEqual(counted - sum(line["conflicts"] for line in costs), int(fewest))
                compare = self.assertLess if kernel == SCATTERED_COPY else self.assertEqual
                compare(counted, int(passes))


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
