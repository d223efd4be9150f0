"""Every built-in exercise: its solution passes, and its starting file does not. Nor does an answer
that computes the right numbers in a wrong way."""
import tempfile
import unittest
from pathlib import Path

from commands import as_json, require, tilestep

KERNELS = Path("kernels", "exercises")
PLAIN_PRODUCT = "sum += row < m && col < n && first + i < k ? " \
                "a[row * k + first + i] * b[(first + i) * n + col] : 0;"

# What to replace in the solution, and the fault that this makes.
SPOILT = {
    "vector-add": ("if (i < n)", "if (i == 0)\n for (; i < n; i++)", "over-budget"),
    "saxpy": ("if (i < n)", "", "out-of-bounds"),
    "grid-stride": ("i += gridDim.x * blockDim.x", "i++", "over-budget"),
    "mirror": ("out[row * width + col] = in", "out[row * width + col] = in[0] * in[1] + in",
               "over-budget"),
    "count": ("if (i < n && in[i] == wanted)", "for (int j = 0; i == 0 && j < n; j++)\n"
              "if (in[j] == wanted)", "over-budget"),
    "reverse": ("__syncthreads();", "// tilestep: accept data-race", "data-race"),
    "matmul": ("sum += a[row * k + i] * b[i * n + col];",
               "c[row * n + col] = (sum = (i ? c[row * n + col] : 0) + a[row * k + i] * "
               "b[i * n + col]);", "over-budget"),
    "tiled-matmul": ("sum += a_tile[y][i] * b_tile[i][x];", PLAIN_PRODUCT, "over-budget"),
    "last-tile": ("        __syncthreads();\n    }", "    }", "data-race"),
    "transpose": ("tile[32][33]", "tile[32][32]", "bank conflicts"),
    "blur": ("line[t + j];", "first + t + j >= 3 && first + t + j - 3 < n ? "
             "in[first + t + j - 3] : 0;", "over-budget"),
    "histogram": ("&own[in[i]]", "&bins[in[i]]", "atomics on global memory"),
    "sum": ("        __syncthreads();", "if (half > 16) __syncthreads();", "data-race"),
    "scan": ("        __syncthreads();\n        sums[t] +=", "sums[t] +=", "data-race"),
    "sparse": ("starts[row] + threadIdx.x; j < end; j += 32",
               "starts[row]; j < end && threadIdx.x == 0; j++", "over-budget"),
    "register-tiles": ("left[j / 2] * top[j % 2]",
                       "a_tile[y + j / 2 * 16][i] * b_tile[i][x + j % 2 * 16]", "shared memory"),
    "softmax": ("int j = threadIdx.x; j < cols; j += 32)\n        most",
                "int j = 0; j < cols; j++)\n        most", "over-budget"),
}


class Course(unittest.TestCase):
    def test_the_list_is_in_teaching_order(self):
        rows = tilestep("exercise").stdout.splitlines()
        self.assertEqual([row.split()[0] for row in rows], list(SPOILT))

    def test_only_the_solution_passes(self):
        for name, (right, wrong, fault) in SPOILT.items():
            with self.subTest(name), tempfile.TemporaryDirectory() as folder:
                solution, spoilt = KERNELS / f"{name}.solution.cu", Path(folder, "spoilt.cu")
                self.assertIn(right, solution.read_text())
                spoilt.write_text(solution.read_text().replace(right, wrong))
                self.assertEqual(tilestep("exercise", name, folder).returncode, 0)
                marks = as_json("grade", name, str(solution), f"{folder}/{name}.cu",
                                str(spoilt))["results"]
                self.assertEqual([mark["passed"] for mark in marks], [True, False, False], marks)
                self.assertNotIn("compile", " ".join(marks[1]["reasons"]))
                reasons = " ".join(marks[2]["reasons"])
                self.assertIn(fault, reasons)
                self.assertNotIn("wrong-result", reasons)


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
