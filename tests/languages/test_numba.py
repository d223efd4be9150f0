"""Numba's CUDA target, through the real compiler."""
from support import HERE, MACHINE, LanguageTest, lines_marked, main_with

SCRIPT = HERE / "numba_kernels.py"


class Numba(LanguageTest):
    def test_a_right_kernel(self):
        self.assertEqual(self.output(SCRIPT), "transpose True\n")
        self.assert_is_clean(SCRIPT)

    def test_a_missing_barrier(self):
        found = self.finding("data-race", "barrier", SCRIPT, "--", "barrier")
        self.assertRegex(found["message"], r"tile\[\d\]\[\d\]")
        self.assertIn("cuda.syncthreads()", str(found))

    def test_a_row_too_many(self):
        found = self.finding("out-of-bounds", "bounds", SCRIPT, "--", "bounds")
        self.assertIn("writes result[8][0]", found["message"])

    def test_an_array_that_nobody_filled(self):
        self.finding("uninitialized-read", "unwritten", SCRIPT, "--", "unwritten")

    def test_streams(self):
        self.assert_stream_races(lines_marked(SCRIPT, "streams"), SCRIPT, "--", "streams",
                                 is_complete=MACHINE == "sim")


if __name__ == "__main__":
    main_with("numba_cuda")
