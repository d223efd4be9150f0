"""--expect and --reference in the explorer."""
import tempfile
import unittest
from pathlib import Path

from commands import require
from terminal import Terminal

KERNELS = """__global__ void copy(int *in, int *out, int n)
{
    int i = blockIdx.x * 32 + threadIdx.x;
    out[i] = in[i < n - 8 ? i : 0];
}

__global__ void plain(int *in, int *out, int n)
{
    int i = blockIdx.x * 32 + threadIdx.x;
    out[i] = in[i];
}
"""
FOLDER = tempfile.TemporaryDirectory()
SOURCE = Path(FOLDER.name, "copy.cu")
SOURCE.write_text(KERNELS)


def explorer(kernel, blocks, *options):
    n = 32 * blocks
    return Terminal(str(SOURCE), "--kernel", kernel, "--grid", str(blocks), "--block", "32",
                    f"--arg=in=iota:{n}", f"--arg=out=uninit:{n}", f"--arg=n={n}", *options)


class WrongCells(unittest.TestCase):
    def test_it_opens_at_the_first_and_explains_any_other(self):
        with explorer("copy", 2, "--reference", "plain") as terminal:
            terminal.wait_for("last 8 cells", "at the end, out[56] is 0, not 56", "x wrong")
            terminal.press("l", "D")
            terminal.wait_for_match(r"out\[(5[7-9]|6.)\] is 0, not \1: it used in\[0\] \(line 4\)")

    def test_a_large_grid_is_traced_again_where_it_is_wrong(self):
        with explorer("copy", 20000, "--expect", "out=in") as terminal:
            terminal.wait_for("b19999", "out[639992] is 0, not 639992")

    def test_right_results_and_a_missing_reference_are_told_apart(self):
        with explorer("plain", 2, "--expect", "out=in") as terminal:
            terminal.wait_for("The results are as expected.")
        with explorer("plain", 2, "--reference", "absent") as terminal:
            terminal.wait_for("The results were not compared")


if __name__ == "__main__":
    require("nvcc", "tmux")
    unittest.main()
