"""A large launch of which only some blocks are traced: the others run from an optimised copy."""
import os
import unittest

from checking import check
from commands import require_gpu

N = 512
MACHINE = os.environ.get("TILESTEP_TEST_ON", "gpu")


def product(*words, cells=N * N):
    return check("tests/bench/matmul.cu", "--on", MACHINE, "--filter", "never", "--grid", "32,32",
                 "--block", "16,16", f"--arg=a=fill:{N * N}:1", f"--arg=b=fill:{N * N}:2",
                 f"--arg=c=zeros:{cells}", f"--arg=n={N}", *words)


def errors(report):
    return [found["kind"] for found in report["findings"] if found["severity"] == "error"]


class Untraced(unittest.TestCase):
    def test_every_block_runs(self):
        for blocks in ("0", "5-6", "1023"):
            with self.subTest(blocks):
                report = product("--blocks", blocks, "--expect", f"c=fill:{N * N}:{2 * N}")
                self.assertEqual((errors(report), report["status"]), ([], 0))

    def test_a_bad_access_of_an_untraced_block_is_found(self):
        self.assertEqual(errors(product("--blocks", "0", cells=N * N - 1)), ["out-of-bounds"])


if __name__ == "__main__":
    if MACHINE == "gpu":
        require_gpu()
    unittest.main()
