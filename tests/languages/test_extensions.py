"""PyTorch's C++ extensions."""
import unittest

import commands
from support import HERE, MACHINE, LanguageTest

SCRIPT = HERE / "torch_extension.py"
SOURCE = HERE / "extension.cu"


class Extensions(LanguageTest):
    def test_a_kernel_opens_without_pytorch(self):
        launch = (
            "--kernel",
            "scaling::scale<float>",
            "--block",
            32,
            "--arg",
            "values=iota:20",
            "--arg",
        )
        self.assert_is_clean(SOURCE, *launch, "n=19")
        self.finding("out-of-bounds", "bounds", SOURCE, *launch, "n=20")

    @unittest.skipUnless(MACHINE == "gpu", "needs a GPU, and TILESTEP_TEST_ON=gpu")
    def test_a_cached_tensor_has_its_own_bounds(self):
        self.assertEqual(self.output(SCRIPT), "scale True\n")
        self.assert_is_clean(SCRIPT)
        found = self.finding("out-of-bounds", "bounds", SCRIPT, "--", "bounds")
        self.assertIn("result[100]", found["message"])
        self.finding("uninitialized-read", "empty", SCRIPT, "--", "empty")


if __name__ == "__main__":
    commands.require("nvcc")
    unittest.main()
