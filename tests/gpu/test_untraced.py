"""Launches and blocks that nobody traces run from an optimised build."""
import unittest

from checking import check
from commands import require_gpu, tilestep

N = 512


def product(*words, cells=N * N):
    return check("tests/bench/matmul.cu", "--on", "gpu", "--filter", "never", "--grid", "32,32",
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

    def test_a_launch_that_is_not_chosen_runs_optimised(self):
        done = tilestep("check", "tests/gpu/unchosen.cu", "--on=gpu", "--kernel=chosen", "--echo")
        self.assertIn("result 10", done.stderr)


if __name__ == "__main__":
    require_gpu()
    unittest.main()
