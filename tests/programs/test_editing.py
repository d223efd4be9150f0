"""A whole program in the explorer: its story, and editing it."""
import shutil
import tempfile
import unittest
from pathlib import Path

from commands import require
from support import HERE, MACHINE, main
from terminal import Terminal

WAYS = HERE / "samples" / "ways.cu"
KERNEL = """__global__ void answer(int *out)
{
    int value = 41;
    *out = value;
}
"""


class Story(unittest.TestCase):
    def test_output_stands_among_the_launches_and_enter_opens_one(self):
        with Terminal(str(WAYS), "--on", MACHINE, "--", "talk") as terminal:
            terminal.wait_for_run()
            terminal.press("o")
            terminal.wait_for_match(r"(?s)before.*launch 1  say.*between.*launch 2  fill"
                                    r".*launch 3  say.*cudaMemcpy: 16 bytes.*after 7")
            terminal.press("Down", "Down", "Enter")
            terminal.wait_for("launch 2/3", "cells")

    def test_a_launch_that_is_traced_in_part_says_so(self):
        with Terminal(str(WAYS), "--on", MACHINE, "--", "large") as terminal:
            terminal.wait_for("the first 64 of 1000 blocks are traced")

    def test_a_crash_is_explained_in_full_at_the_last_step(self):
        with Terminal(str(WAYS), "--on", MACHINE, "--", "crash") as terminal:
            terminal.wait_for_run()
            terminal.press("End")
            terminal.wait_for("the program crashed at", "cudaMallocManaged.")

    def test_a_program_with_no_launch_shows_its_failed_call(self):
        with Terminal(str(WAYS), "--on", MACHINE, "--", "free-twice") as terminal:
            terminal.wait_for("cudaFree failed")


class Editing(unittest.TestCase):
    def test_edit_break_and_mend(self):
        folder = Path(tempfile.mkdtemp(prefix="tilestep edit "))
        self.addCleanup(shutil.rmtree, folder)
        source, editor, asked = folder / "it's.cu", folder / "editor", folder / "asked"
        source.write_text(KERNEL)
        editor.write_text('#!/bin/sh\necho "$1" > "$ASKED"\n'
                          "sed -i 's/= oops/= 43/; s/= 41/= 42/' \"$2\"\n")
        editor.chmod(0o755)
        settings = {"EDITOR": f"'{editor}'", "ASKED": str(asked)}
        with Terminal(str(source), "--on", MACHINE, "--grid", "1", "--block", "1", "--arg",
                      "out=zeros:1", env=settings) as terminal:
            terminal.wait_for_run()
            terminal.press("g")
            terminal.type("4\r")
            terminal.press("e")
            terminal.wait_for("value = 42", "Ran again")
            self.assertEqual(asked.read_text(), "+4\n")

            source.write_text(KERNEL.replace("41", "oops"))
            terminal.wait_for('"oops" is undefined')
            terminal.press("Escape")
            terminal.wait_for("value = 42")

            source.write_text(KERNEL.replace("41", "oops "))
            terminal.wait_for('"oops" is undefined')
            terminal.press("e")
            terminal.wait_for("value = 43")
            self.assertEqual(asked.read_text(), "+3\n")


if __name__ == "__main__":
    require("tmux")
    main()
