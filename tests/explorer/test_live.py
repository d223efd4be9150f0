"""Drives the explorer on a real GPU, through five lessons and a kernel file.

With SCREENS set to a folder, it saves the screens that it saw there.
"""
import os
import unittest

from commands import require, require_gpu
from recorded import MIRROR, awkward, go_to, step_of
from terminal import Terminal

LESSONS = ["race-flag", "divergent-barrier", "scatter-overlap", "two-block-sync", "float-atomics"]
MATMUL = ("tests/bench/matmul.cu", "--grid", "4,4", "--block", "16,16", "--arg", "a=iota:64x64",
          "--arg", "b=iota:64x64", "--arg", "c=zeros:64x64", "--arg", "n=64")
MACHINE = os.environ.get("MACHINE", "gpu")
ORIGIN = " live " if MACHINE == "gpu" else " simulator"


def keep(terminal, name):
    if folder := os.environ.get("SCREENS"):
        with open(f"{folder}/{name}.ansi", "w", encoding="utf-8") as file:
            file.write(terminal.styled_screen())


class Live(unittest.TestCase):
    def test_the_lessons_play_to_their_last_stop(self):
        for lesson in LESSONS:
            with self.subTest(lesson), Terminal(lesson, "--on", MACHINE) as terminal:
                title = terminal.wait_for_run().split()[0]
                for press in range(40):
                    screen = terminal.screen()
                    self.assertIn(ORIGIN, screen.splitlines()[0])
                    keep(terminal, f"{lesson}-{press}")
                    if "last stop" in screen:
                        break
                    terminal.press("n")
                    terminal.wait(lambda shown: shown != screen, "the next stop")
                self.assertIn("last stop", screen)
                terminal.press("v")
                terminal.wait(lambda shown: shown.split()[0] != title, "the next variant")
                self.assertIn(ORIGIN, terminal.wait_for_run().splitlines()[0])

    def test_matmul_shows_its_tiles_and_its_product(self):
        with Terminal(*MATMUL, "--on", MACHINE, size=(160, 48)) as terminal:
            self.assertIn(ORIGIN, terminal.wait_for_run().splitlines()[0])
            terminal.press("]")
            terminal.wait_for("the barrier of block 0 opens")
            go_to(terminal, "tile_a[1][0]")
            terminal.wait_for_match(r"\[1\] +64w +65w +66w")
            keep(terminal, "matmul-tile")
            terminal.press("End")
            go_to(terminal, "c[0][1]")
            product = sum(k * (64 * k + 1) for k in range(64))
            self.assertGreater(step_of(terminal.wait_for(f"c[0][1] = {product}")), 0)
            terminal.press("-")
            terminal.wait_for("█")
            keep(terminal, "matmul-end")

    def test_running_again_stays_on_the_machine(self):
        with Terminal(*MIRROR, "--on", MACHINE) as terminal:
            terminal.wait_for_run()
            terminal.press("End", "r")
            terminal.wait_for("step 0/")
            self.assertIn(ORIGIN, terminal.wait_for_run().splitlines()[0])

    def test_an_endless_kernel_opens_at_once_and_can_be_cancelled(self):
        with Terminal(*awkward("endless", "flag=zeros:2"), "--on", MACHINE,
                      "--max-events", "9000000000") as terminal:
            terminal.glimpse("step 0/[1-9].*Ctrl-C cancel")
            keep(terminal, "endless-running")
            terminal.press("C-c")
            terminal.wait_for("cancelled")
            terminal.press("End")
            terminal.wait_for_match(r"step (\d+)/\1")
            keep(terminal, "endless-cancelled")


if __name__ == "__main__":
    require("tmux", "nvcc")
    if MACHINE == "gpu":
        require_gpu()
    unittest.main()
