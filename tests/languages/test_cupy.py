"""CuPy's raw kernels, through NVRTC."""
import unittest

from support import HERE, MACHINE, LanguageTest, main_with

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

    @unittest.skipIf(MACHINE == "gpu", "there a framework's memory counts as written")
    def test_the_unfilled_end_of_an_empty_array(self):
        found = self.finding("uninitialized-read", "empty", SCRIPT, "--", "empty")
        self.assertIn("source[61]", found["message"])


if __name__ == "__main__":
    main_with("cupy")
