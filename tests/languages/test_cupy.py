"""CuPy's raw kernels, through NVRTC."""
from support import HERE, MACHINE, LanguageTest, lines_marked, main_with

SCRIPT = HERE / "cupy_kernels.py"


class CuPy(LanguageTest):
    def test_a_right_kernel(self):
        self.assertEqual(self.output(SCRIPT), "reverse True 126.0\n")
        self.assert_is_clean(SCRIPT)

    def test_a_missing_barrier(self):
        self.assertIn(
            "held[", self.finding("data-race", "barrier", SCRIPT, "--", "barrier")["message"]
        )

    def test_a_store_past_the_end(self):
        found = self.finding("out-of-bounds", "bounds", SCRIPT, "--", "bounds")
        self.assertIn("result[60]", found["message"])

    def test_the_unfilled_end_of_an_empty_array(self):
        found = self.finding("uninitialized-read", "empty", SCRIPT, "--", "empty")
        self.assertIn("source[61]", found["message"])

    def test_streams(self):
        expected = set() if MACHINE == "gpu" else lines_marked(SCRIPT, "streams")
        self.assert_stream_races(expected, SCRIPT, "--", "streams")


if __name__ == "__main__":
    main_with("cupy")
