"""Walk-throughs: recorded in one terminal, and replayed in another with no tools at hand.

$TILESTEP_WITHOUT_CUDA names a second binary, built with -DTILESTEP_CUDA=OFF, to replay them with.
"""
import contextlib
import functools
import os
import re
import signal
import tempfile
import unittest
from pathlib import Path

from commands import TILESTEP, require, tilestep
from shown import Cast, folder, output_of, recording
from terminal import Terminal

require("tmux")
PLAYER = os.path.abspath(os.environ.get("TILESTEP_WITHOUT_CUDA", TILESTEP))
LESSON = ("two-block-sync", "--seed", "3")
NOTE = "é <b> \"\\033[31m\" %s"
ESCAPE = "\x1b[27u"
# Each changes the screen: stops, moves, panes, findings, costs, a note, other runs, driving
# and comparing.
MOVES = ["n", "n", "n", "n", ".", "z", "z", "#", "a", "f", "%", "y", ESCAPE, "!", ESCAPE, "c", "c",
         "b", f"I{NOTE}\r", "P", "]", "P", "v", "n", "S", "G", "V",
         "d", "b", "j", "l", "u", "\r", ESCAPE, "C", "\r", ESCAPE]


def body(screen):
    """A screen less what tells a recording or a replay from the session itself."""
    header, *rows, _ = screen.splitlines()
    rows = [row for row in rows if not re.match(r" (paused|playing|the end) .*\d:\d\d/", row)]
    return header.split()[0], header.split()[-1], *rows


def make_moves(terminal):
    screens = [terminal.wait_for_run()]
    for move in MOVES:
        terminal.type(move)
        screens.append(terminal.wait(
            lambda screen: body(screen) != body(screens[-1]) and "Ctrl-C cancel" not in screen
            and "? help" in screen, f"a change after {move!r}"))
    return screens


@functools.cache
def walk():
    path = str(folder() / "class.tstep")
    with Terminal(*LESSON, "--record", path, size=(80, 24)) as terminal:
        assert "REC" in make_moves(terminal)[0]
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
    return path


@contextlib.contextmanager
def replay(path, size=(80, 24), env=None):
    """Paused at its start."""
    with Terminal("replay", path, size=size, env=env, program=(PLAYER,)) as terminal:
        terminal.wait_for_match(r"^ (playing|the end) ")
        terminal.press(".", "Home")
        terminal.wait_for("paused  ", "scene 1/")
        yield terminal


class Replay(unittest.TestCase):
    def test_it_reaches_the_same_states_at_another_size_and_starts_nothing(self):
        with Terminal(*LESSON, size=(160, 48)) as terminal:
            wanted = make_moves(terminal)
        tools = Path(tempfile.mkdtemp(dir=folder()))
        for name in "nvcc", "editor":
            (tools / name).write_text('#!/bin/sh\n: > "$0.ran"\n')
            (tools / name).chmod(0o755)
        bare = {"PATH": f"{tools}:/usr/bin:/bin", "EDITOR": "editor", "VISUAL": "editor",
                "XDG_CACHE_HOME": str(tools)}
        with replay(walk(), (160, 49), bare) as terminal:  # its controls take a row
            scene = 1
            for screen in wanted:
                while body(shown := terminal.wait_for(f"scene {scene}/")) != body(screen):
                    self.assertFalse(" the end " in shown, f"it never showed\n{screen}")
                    terminal.press(".")
                    scene += 1
            self.assertIn(f"Note: {NOTE}", wanted[MOVES.index("P")])
        self.assertEqual(sorted(path.name for path in tools.iterdir()), ["editor", "nvcc"])

    def test_it_plays_by_itself_to_the_end(self):
        with replay(walk()) as terminal:
            terminal.press(*"+++++", "Space")
            terminal.wait_for(" the end ", "16×", "two-block-sync:one-kernel")
            terminal.press("-", "-", "Home")
            terminal.wait_for("paused ", "4×", "step 0/")

    def test_markers_are_skipped_to_and_a_click_seeks(self):
        with replay(walk()) as terminal:
            terminal.press("n", "n", "n")
            terminal.wait_for(" 2/5 ", "A:")
            terminal.press("PPage")
            self.assertIn("Q:", terminal.wait_until_gone("A:"))
            terminal.click(78, terminal.find("paused")[1])
            terminal.wait_for(" the end ")
            terminal.press(*["Left"] * 60)
            terminal.wait_for("0:00/", " 0/5 ")

    def test_the_viewer_breaks_out_and_resumes_where_it_was(self):
        with replay(walk()) as terminal:
            terminal.press("n", "n")
            left = terminal.wait_for("Q:")
            terminal.type(ESCAPE + "Gz")
            screen = terminal.wait_for("looking around", "space resume")
            self.assertRegex(screen, r"step (\d+)/\1")
            terminal.press("Space", "Space")
            terminal.wait(lambda shown: "paused" in shown and body(shown) == body(left), left)
            terminal.press("v")
            terminal.wait_for("looking around", "two-block-sync:one-block", "seed 3")
            terminal.press("S")
            terminal.wait_for("two-block-sync:one-block", "seed 4")

    def test_the_file_holds_the_runs_that_were_shown(self):
        for run, header in enumerate([r"one-kernel +simulator, seed 3", r"one-block .* seed 3",
                                      r"one-block .* seed 4"], 1):
            self.assertRegex(output_of("export", walk(), "--run", str(run)), header)

    def test_its_export_has_markers_keys_and_moments(self):
        cast = Cast(walk(), "--show-keys")
        labels = [label for _, label in cast.markers]
        self.assertEqual(labels[:3], ["two-block-sync:one-kernel 1/5",
                                      "two-block-sync:one-kernel 2/5",
                                      "two-block-sync:one-kernel 2/5 answer"])
        self.assertIn(NOTE, labels)
        self.assertIn("n: next stop", cast.screens()[1])
        noted = cast.markers[labels.index(NOTE)][0]
        self.assertIn(f"Note: {NOTE}", output_of("export", walk(), "--time", str(noted)))
        self.assertEqual(len(Cast(walk(), "--stops").markers), 5)


class Recording(unittest.TestCase):
    def setUp(self):
        self.place = Path(tempfile.mkdtemp(dir=folder()))
        self.path = self.place / "class.tstep"

    def kill(self, terminal):
        os.kill(int(terminal.ask("pane_pid")), signal.SIGKILL)
        self.assertEqual(terminal.wait_for_exit(), -signal.SIGKILL)

    def test_one_key_records_and_never_takes_an_existing_name(self):
        (self.place / "two-block-sync-one-kernel-walk1.tstep").write_text("mine")
        with Terminal(recording("two-block-sync"),
                      program=("-C", str(self.place), TILESTEP)) as terminal:
            terminal.wait_for_run()
            terminal.press("R", "n")
            terminal.wait_for("REC", " 1/5 ")
            terminal.press("R")
            self.assertNotIn("REC", terminal.wait_for("walk2.tstep"))
            terminal.press("C-e")
            terminal.wait_for("picture1.svg")
        picture, mine, made = sorted(self.place.iterdir())
        self.assertIn("<svg", picture.read_text())
        self.assertEqual(mine.read_text(), "mine")
        self.assertEqual(len(Cast(str(made)).markers), 1)

    def test_a_kill_loses_nothing_that_was_on_screen(self):
        with Terminal("two-block-sync", "--record", str(self.path)) as terminal:
            terminal.wait_for_run()
            terminal.press("v")
            terminal.wait_for("one-block", "n next")
            terminal.type("nIhalf a thou")
            terminal.wait_for("Note: half a thou")
            self.kill(terminal)
        self.assertEqual(list(self.place.iterdir()), [self.path])
        with replay(str(self.path)) as terminal:
            terminal.press("End")
            screen = terminal.wait_for("one-block", "Note: half a thou", "was cut off")
            self.assertNotIn("damaged", screen)

    def test_a_kill_keeps_a_run_that_was_still_being_made(self):
        endless = ("tests/present/endless.ptx", "--on", "sim", "--block", "32", "--max-events", "0")
        with Terminal(*endless, "--record", str(self.path)) as terminal:
            terminal.wait_for_match(r"step 0/[1-9]")
            terminal.press("End")
            step = re.search(r"step (\d+)/", terminal.wait_until_gone("step 0/"))[1]
            self.kill(terminal)
        self.assertRegex(Cast(str(self.path)).screens()[-1], f"cut off.* step {step}/")

    def test_an_old_file_stays_until_there_is_a_run_to_replace_it(self):
        old = Path(recording("two-block-sync")).read_bytes()
        self.path.write_bytes(old)
        with Terminal("--record", str(self.path)) as terminal:
            terminal.wait_for("Lessons")
            self.kill(terminal)
        broken = self.place / "broken.cu"
        broken.write_text("__global__ void k() { oops }")
        with Terminal(str(broken), "--block", "1", "--record", str(self.path)) as terminal:
            self.assertEqual(terminal.wait_for_exit(), 2)
        self.assertEqual(self.path.read_bytes(), old)
        self.assertEqual(sorted(self.place.iterdir()), [broken, self.path])

    def test_a_file_that_will_not_do_is_refused_at_once(self):
        shown = recording("two-block-sync")
        for path, reason in [(shown, "would overwrite"), ("kernel.cu", "ends in .tstep"),
                             (f"{self.place}/absent/a.tstep", "No such file")]:
            done = tilestep(shown, "--record", path)
            self.assertEqual(done.returncode, 2)
            self.assertIn(reason, done.stderr)

    def test_a_full_disk_stops_the_recording_and_says_so(self):
        self.path.symlink_to("/dev/full")
        with Terminal(recording("two-block-sync"), "--record", str(self.path)) as terminal:
            self.assertNotIn("REC", terminal.wait_for("Recording has stopped", "No space"))


if __name__ == "__main__":
    unittest.main()
