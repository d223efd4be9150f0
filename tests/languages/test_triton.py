"""Triton's kernels, through the real compiler."""
import shutil
import tempfile
from pathlib import Path

import commands
from support import HERE, MACHINE, LanguageTest, lines_marked, main_with
from terminal import Terminal

SCRIPT = HERE / "triton_kernels.py"


class Triton(LanguageTest):
    def test_right_kernels_give_right_results_and_no_alarm(self):
        result = commands.tilestep("check", "--on", MACHINE, "--echo", str(SCRIPT))
        self.assertEqual(result.returncode, 0, result.stdout)
        for line in ("add True False True", "matmul True", "total 256", "sum: 128"):
            self.assertIn(line, result.stderr)

    def test_a_missing_mask(self):
        with tempfile.TemporaryDirectory() as folder:  # Triton's cache is blind to a file's path
            moved = Path(shutil.copy(SCRIPT, f"{folder}/moved.py"))
            found = self.finding("out-of-bounds", "mask", moved, "--", "mask")
        self.assertRegex(found["message"], r"^program 3 .* writes out\[100\]")

    def test_stores_of_two_programs_that_overlap(self):
        found = self.finding("data-race", "overlap", SCRIPT, "--", "overlap")
        self.assertRegex(found["message"], r"program \d .*out\[\d+\] and program \d")

    def test_a_store_over_what_another_thread_loads(self):
        self.finding("data-race", "shift", SCRIPT, "--", "shift")

    def test_a_sum_into_an_empty_tensor(self):
        self.finding("uninitialized-read", "empty", SCRIPT, "--", "empty")

    def test_only_streams_that_nothing_orders_race(self):
        script = HERE / "torch_streams.py"
        self.assert_stream_races(lines_marked(script, "streams"), script)

    def test_a_wrong_stride(self):
        found = self.finding("out-of-bounds", "stride", SCRIPT, "--", "stride")
        self.assertRegex(found["message"], r"a\[6\d\]\[\d+\], past its end")

    def test_a_finding_names_its_configuration(self):
        found = self.finding("out-of-bounds", "tuning", SCRIPT, "--", "tuning")
        self.assertEqual(found["example"]["kernel"], "matmul<TILE=32, num_warps=4, num_stages=2>")

    def test_the_explorer_opens_on_a_programs_tiles(self):
        with Terminal("--on", MACHINE, str(SCRIPT), "--", "mask") as terminal:
            terminal.wait_for("(0, 0, 0) of 4", "load   x[0:32]")
            terminal.press("l", "l", "l")
            terminal.wait_for("load   y[96:128]  28 masked", "store  out[96:128]  28 out of bounds")
            terminal.press("Enter")
            terminal.wait_for("Threads")

    def test_pytest_is_a_target(self):
        with tempfile.TemporaryDirectory(suffix=" é") as folder:
            test = Path(folder, "test_fill.py")
            test.write_text(
                "import torch, triton, triton.language as tl\n"
                "@triton.jit\ndef fill(cells):\n    tl.store(cells + tl.arange(0, 8), 1)\n"
                "def test_fill():\n    fill[(1,)](torch.zeros(7, device='cuda'))\n"
            )
            [found] = self.check("pytest", "--", "-p", "no:cacheprovider", test)["findings"]
        self.assertEqual((found["kind"], found["locations"][0]["line"]), ("out-of-bounds", 4))

    def test_a_version_that_breaks_the_hook_is_named(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "triton.py").write_text("")
            Path(folder, "triton-99.0.dist-info").mkdir()
            Path(folder, "triton-99.0.dist-info/METADATA").write_text(
                "Name: triton\nVersion: 99.0\n"
            )
            Path(folder, "script.py").write_text("import triton\n")
            result = commands.tilestep("check", "--on", MACHINE, f"{folder}/script.py")
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stdout + result.stderr, r"Triton 99\.0.*pip install 'triton==3\.6")


if __name__ == "__main__":
    main_with("triton", "torch", "pytest")
