"""Findings, "why", cell histories and costs in the explorer, with the real binary in tmux."""
import re
import tempfile
import unittest

from commands import require, tilestep
from terminal import Terminal

RELAY = ("tests/check/values.cu", "--on", "sim", "--block", "4", "--arg", "in=iota:4",
         "--arg", "out=uninit:4")


class AtOneSize(unittest.TestCase):
    size = (80, 24)

    def open(self, *arguments):
        terminal = Terminal(*arguments, size=self.size)
        self.addCleanup(terminal.close)
        terminal.wait_for_run()
        return terminal

    def select(self, terminal, cell):
        terminal.press("G", "g")
        terminal.type(cell)
        terminal.press("Enter")

    def test_one_key_shows_both_accesses(self):
        terminal = self.open("two-block-sync", "--on", "sim")
        self.assertIn("1 error", terminal.wait_for("f finding").splitlines()[0])
        terminal.press("f")
        screen = terminal.wait_for("data-race", "different blocks", "two launches")
        self.assertRegex(screen, r"block 0 thread 0 writes a\[4\].re +\d+│ a\[t \+ 4\] =")
        self.assertRegex(screen, r"block 1 thread 0 reads a\[4\].re +\d+│ printf")
        self.assertRegex(screen, r"(?m)^! ?\d+ ")  # in the source
        self.assertRegex(screen, r"b\d .*[━╌]!")  # in the timeline
        here = re.search(r"▶ block (\d)", screen)[1]
        terminal.press("%")
        terminal.wait_for(f"▶ block {1 - int(here)}")

    def test_the_list_leads_to_a_finding(self):
        terminal = self.open("divergent-barrier:barrier-in-if", "--on", "sim")
        terminal.press("!")
        terminal.wait_for("[Findings]", "barrier-divergence")
        terminal.press("Enter")
        self.assertNotIn("step 0/", terminal.wait_for("[Source]", "error 1/"))

    def test_a_clean_run_says_so_and_a_cut_off_one_does_not(self):
        terminal = self.open("race-flag:atomic-or", "--on", "sim")
        terminal.press("f")
        terminal.wait_for("this run is clean")
        terminal = self.open("race-flag:atomic-or", "--on", "sim", "--max-events", "10")
        terminal.press("f")
        terminal.wait_for("the check is incomplete")

    def test_why_leads_back_to_the_input(self):
        terminal = self.open(*RELAY)
        self.select(terminal, "out[0]")
        terminal.press("w")
        terminal.wait_for("out[0] = 0.5, written by b0 t0 at line 10", "in[3]")
        terminal.press("Down", "Right", "w")
        terminal.wait_for("in[3] came from the host.")
        terminal.press("Down", "Enter")
        terminal.wait_for("line 6")

    def test_why_crosses_launches(self):
        terminal = self.open("two-block-sync:two-launches", "--on", "sim")
        terminal.press("C-n")
        self.select(terminal, "a[4].re")
        terminal.press("w")
        terminal.wait_for("a[4].re = -4, written by", "launch 1/2")

    def test_the_first_infinity_is_one_key_away(self):
        terminal = self.open(*RELAY)
        terminal.press("i")
        terminal.wait_for("The first NaN or infinity", "out[1] = inf")

    def test_a_history_marks_the_lost_updates(self):
        terminal = self.open("tests/check/faults.cu", "--kernel", "lost_updates", "--on", "sim",
                             "--block", "3", "--arg", "count=0,0")
        terminal.press("f", "y")
        screen = terminal.wait_for("count[0]: 6 accesses, 3 writes (2 lost)")
        self.assertRegex(screen, r"t1 +writes +1 lost.*\n.*t2 +writes +1 +\d+│")

    def test_costs_show_banks_and_sectors(self):
        terminal = self.open("tests/check/faults.cu", "--kernel", "columns", "--on", "sim",
                             "--block", "4", "--arg", "a=zeros:128")
        terminal.press("c", "Enter")
        screen = terminal.wait_for("4 lanes, 4 sectors of 32 bytes; 1 would hold the data")
        self.assertEqual(screen.count("[■·······]"), 4)
        terminal.press("Enter")
        screen = terminal.wait_for("4 passes, 3 bank conflicts")
        self.assertRegex(screen, r"pass 4 +3 +·")
        self.assertRegex(screen, r"2 +4.0 +3 +4.0 +0 +\d+│ tile")


class Large(AtOneSize):
    size = (160, 48)

    def test_a_long_run_is_checked_in_the_background(self):
        with tempfile.NamedTemporaryFile(suffix=".tstep") as file:
            tilestep("record", "tests/check/barriers.cu", "--kernel", "scan", "--on", "sim",
                     "--grid", "300", "--block", "128", "--arg", "a=iota:128", "--arg", "omit=0",
                     "-o", file.name)
            terminal = self.open(file.name)
            steps = re.search(r"step 0/(\d+)", terminal.wait_for("1 error"))[1]
            self.assertGreater(int(steps), 50000)
            terminal.press("f")
            terminal.wait_for("different blocks")


if __name__ == "__main__":
    require("nvcc", "tmux")
    unittest.main()
