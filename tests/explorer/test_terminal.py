"""The explorer as a citizen of the terminal. It opens shipped lessons, so it needs no toolkit."""
import os
import random
import re
import resource
import shlex
import signal
import subprocess
import termios
import time
import unittest

from commands import TILESTEP, require
from recorded import step_of
from terminal import BareTerminal, Terminal, mouse_report, wait_until

LESSON = "two-block-sync"
ESCAPE = "\x1b[27u"  # in a form that cannot join up with the key after it


class Newcomer(unittest.TestCase):
    def test_the_bottom_bar_leads_from_the_gallery_through_a_lesson(self):
        for size in [(80, 24), (160, 48)]:
            with self.subTest(size=size), Terminal(size=size) as terminal:
                terminal.wait_for("Lessons", "↑↓ choose", "enter open")
                while f"tilestep {LESSON}" not in (screen := terminal.screen()):
                    terminal.press("Down")
                    terminal.wait(lambda shown: shown != screen, "the next lesson")
                terminal.press("Enter")
                first = terminal.wait_for_run()
                self.assertRegex(first.splitlines()[-1], "n next.*v variant")
                terminal.press("n", "n")
                terminal.wait(lambda shown: step_of(shown) > 0, "a later stop")
                terminal.press("v")
                terminal.wait(lambda shown: shown.split()[0] != first.split()[0], "another variant")
                terminal.press("L")
                terminal.wait_for(f"tilestep {LESSON}")
                terminal.press("q")
                self.assertEqual(terminal.wait_for_exit(), 0)

    def test_a_recording_from_a_pipe_takes_keys_from_the_terminal(self):
        pipeline = '"$0" record race-flag --seed 7 -o - | "$0" replay -'
        with Terminal("-c", pipeline, TILESTEP, program=("sh",)) as terminal:
            self.assertIn("simulator, seed 7", terminal.wait_for_run())
            terminal.press("Right")
            terminal.wait(lambda shown: "Timeline" in shown and step_of(shown) > 0, "a later step")
            terminal.press("q")
            self.assertEqual(terminal.wait_for_exit(), 0)

    def test_stepping_goes_on_into_the_next_launch(self):
        with Terminal(f"{LESSON}:two-launches") as terminal:
            self.assertIn("launch 1/2", terminal.wait_for_run())
            terminal.press("End", "Right")
            terminal.wait_for("launch 2/2  step 0/")
            terminal.press("Left")
            terminal.wait_for_match(r"launch 1/2  step (\d+)/\1")

    def test_without_a_terminal_it_says_what_to_use(self):
        done = subprocess.run([TILESTEP, LESSON], capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("needs a terminal", done.stderr)


class Kinds(unittest.TestCase):
    def test_no_color_sends_no_colour(self):
        for wish, coloured in [("", True), ("1", False)]:
            with Terminal(LESSON, env={"NO_COLOR": wish}) as terminal:
                terminal.wait_for_run()
                colours = re.search(r"\x1b\[[34][0-8][;m]", terminal.styled_screen())
                self.assertEqual(bool(colours), coloured)

    def test_outside_utf8_everything_is_ascii(self):
        with BareTerminal(LESSON, env={"LANG": "C"}) as terminal:
            terminal.wait_for("step 0/")
            terminal.type("G")
            terminal.wait_for("b1 xxxx")
            self.assertTrue(terminal.output.isascii())

    def test_a_terminal_with_no_colours_works(self):
        with BareTerminal(LESSON, env={"TERM": "vt100"}) as terminal:
            terminal.wait_for("step 0/")
            terminal.type("\x1bOC")
            terminal.wait_for("step 1/")

    def test_the_mouse_works_in_a_bare_xterm(self):
        with BareTerminal(LESSON) as terminal:
            terminal.wait_for("step 0/")
            terminal.type(mouse_report(66, 23))
            terminal.wait_for("[Help]")
            terminal.type("\x1b")
            wait_until(lambda: "Threads" in terminal.words(), terminal.words)

    def test_resizing_lays_it_out_again(self):
        with Terminal(LESSON) as terminal:
            small = terminal.wait_for_run()
            terminal.resize(160, 48)
            terminal.wait_for_match("Source.*Vars")
            terminal.resize(30, 8)
            self.assertNotIn("Memory", terminal.wait_until_gone("Threads"))
            terminal.resize(80, 24)
            terminal.wait(lambda screen: screen == small, "the first screen again")

    def test_it_sleeps_when_idle(self):
        with Terminal(LESSON) as terminal:
            terminal.wait_for_run()
            status = f"/proc/{terminal.ask('pane_pid')}/status"
            if not os.path.exists(status):
                self.skipTest("there is no /proc")

            def wakes():
                with open(status) as file:
                    return re.findall(r"ctxt_switches:\s+(\d+)", file.read())

            def stays_asleep():
                before = wakes()
                time.sleep(1.5)
                return wakes() == before
            wait_until(stays_asleep, lambda: "it keeps waking")


class Restoring(unittest.TestCase):
    def assert_restored(self, terminal):
        self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes_before)
        for taken, given_back in [("?1049h", "?1049l"), ("?1002h", "?1002l"), ("?25l", "?25h")]:
            self.assertGreater(terminal.output.rfind(given_back.encode()),
                               terminal.output.rfind(taken.encode()), given_back)

    def test_after_quitting(self):
        for key in ["q", "\x03"]:
            with BareTerminal() as terminal:
                terminal.wait_for("q quit")
                terminal.type(key)
                self.assertEqual(terminal.wait_for_exit(), 0)
                self.assert_restored(terminal)

    def test_after_a_signal_or_a_crash(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in [signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV, signal.SIGABRT]:
            with self.subTest(signal=number), BareTerminal(LESSON) as terminal:
                terminal.wait_for("step 0/")
                terminal.process.send_signal(number)
                self.assertNotEqual(terminal.wait_for_exit(), 0)
                self.assert_restored(terminal)

    def test_while_suspended(self):
        with Terminal(program=["PS1=ready>", "bash", "--norc"]) as terminal:
            terminal.type(f"{shlex.quote(TILESTEP)} {LESSON}\n")
            terminal.wait_for_run()
            terminal.press("Right")
            before = terminal.wait_for("step 1/")
            terminal.press("C-z")
            terminal.wait_for("Stopped")
            self.assertEqual(terminal.ask("alternate_on"), "0")
            self.assertEqual(terminal.ask("mouse_any_flag"), "0")
            terminal.type("fg\n")
            terminal.wait(lambda screen: screen == before, "the explorer again")
            terminal.press("Left")
            terminal.wait_for("step 0/")
            self.assertEqual(terminal.ask("mouse_any_flag"), "1")


class Storm(unittest.TestCase):
    # Every key but those that quit, suspend, start an editor or write a file.
    KEYS = ([chr(code) for code in range(32, 127) if chr(code) not in "qeRx"]
            + ["\t", "\r", "\x7f", "\x04", "\x15", "\x0e", "\x10", "é", "日", ESCAPE]
            + ["\x1b[" + ending for ending in "A B C D H F Z 5~ 6~ 1;2C 1;2D".split()] * 3)

    def blow(self, terminal, chance):
        width, height = 80, 24
        for _ in range(400):
            roll = chance.random()
            if roll < 0.08:
                width = chance.choice([1, 2, 7, 30, 56, 80, 121, 200])
                height = chance.choice([1, 2, 4, 9, 15, 24, 60])
                terminal.wait_until_read()  # or an earlier click could land on the new last row
                terminal.resize(width, height)
            elif roll < 0.35:
                # Not on the last row, where a click can quit.
                x, y = chance.randrange(width + 2), chance.randrange(height - 1 or 1)
                terminal.type(mouse_report(x, y, chance.choice([0, 0, 0, 1, 32, 64, 65])))
            else:
                terminal.type(chance.choice(self.KEYS))
            self.assertIsNone(terminal.process.poll(), terminal.words()[-3000:])

    def test_keys_clicks_and_resizes_leave_it_working(self):
        for seed, target in enumerate([(), ("race-flag",), (LESSON,), ("scatter-overlap",)]):
            with self.subTest(seed=seed), BareTerminal(*target) as terminal:
                terminal.wait_for("q quit")
                self.blow(terminal, random.Random(seed))
                terminal.wait_until_read()
                terminal.resize(80, 24)
                terminal.type(ESCAPE * 4 + "?")
                terminal.wait_for("one event on")


if __name__ == "__main__":
    require("tmux")
    unittest.main()
