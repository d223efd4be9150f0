"""explore, check --witness and force on the command line, and their views in a terminal."""
import tempfile
import unittest
from pathlib import Path

from commands import as_json, require, tilestep
from terminal import Terminal

require("nvcc", "tmux")
TINY = ("tests/schedule/tiny.cu", "--arg", "cell=zeros:4", "--kernel")
RIGHT_ANSWERS = {"tiled-matmul": "first 79 last 97 total 24296",
                 "warp-matvec": "294 231 231 294", "sum-reset-in-kernel": "256"}


def witnesses(*arguments):
    findings = as_json("check", *arguments, "--on", "sim", "--witness")["findings"]
    return [finding["witness"] for finding in findings if "witness" in finding]


class Exploring(unittest.TestCase):
    def test_each_seed_gives_its_outcome(self):
        target = (*TINY, "lost_update", "--block", "3")
        found = as_json("explore", *target, "--runs", "200")
        self.assertEqual((found["runs"], found["exhaustive"]), (200, True))
        self.assertEqual(sum(outcome["count"] for outcome in found["outcomes"]), 200)
        values = [outcome["cells"][0]["value"] for outcome in found["outcomes"]]
        self.assertEqual(sorted(values), ["1", "2", "3"])
        for outcome, value in zip(found["outcomes"], values):
            told = tilestep("narrate", *target, "--seed", str(outcome["seed"]),
                            "--say", "{cell[0]}")
            self.assertEqual(told.stdout.strip(), value)

    def test_bit_fields_differ_as_bytes(self):
        found = as_json("explore", *TINY, "bit_fields", "--block", "2", "--runs", "50")
        cells = [outcome["cells"][0] for outcome in found["outcomes"]]
        self.assertEqual({(cell["name"], cell["value"]) for cell in cells},
                         {("byte 0 at cell[0].low", value) for value in ("1", "16", "17")})

    def test_printf_order_is_counted_apart(self):
        outcome, = as_json("explore", "two-block-sync:one-block", "--runs", "50")["outcomes"]
        self.assertGreater(outcome["printf_orders"], 1)

    def test_a_recording_needs_nothing_else_and_outcomes_can_be_saved(self):
        with tempfile.TemporaryDirectory() as folder:
            run, saved = f"{folder}/run.tstep", f"{folder}/outcomes.tstep"
            tilestep("record", "two-block-sync", "-o", run)
            table = tilestep("explore", run, "--runs", "10", "-o", saved).stdout
            self.assertIn("16 outcomes", table)
            self.assertIn("Exhaustive", table)
            self.assertRegex(tilestep("dump", saved).stdout, r'"order": ?"explored"')

    def test_bad_options_are_refused_before_anything_is_lost(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "mine.cu")
            source.write_text("precious")
            for words, cause in ((["explore", "--runs", "0"], "--runs"),
                                 (["explore", "--block", "2000"], "limit of 1024"),
                                 (["explore", "-o", str(source)], ".tstep"),
                                 (["check", "--witness", "-o", str(source)], ".tstep"),
                                 (["check", "-o", f"{folder}/a.tstep"], "--witness"),
                                 (["force", "--schedule", "a.tstep"], "whole programs"),
                                 (["--hold", "--on", "sim"], "needs a TARGET and a GPU")):
                done = tilestep(*words, "two-block-sync")
                self.assertEqual(done.returncode, 2, words)
                self.assertIn(cause, done.stderr)
            self.assertEqual(source.read_text(), "precious")


class Witnessing(unittest.TestCase):
    def test_a_witness_has_few_switches_and_can_be_saved(self):
        with tempfile.TemporaryDirectory() as folder:
            saved = f"{folder}/witness.tstep"
            witness, = witnesses("two-block-sync", "-o", saved)
            self.assertEqual((witness["found"], witness["switches"]), (True, 1))
            dump = tilestep("dump", saved).stdout
            self.assertRegex(dump.splitlines()[0], r'"backend": ?"sim"')
            self.assertIn("outside 4: -4", dump)

    def test_it_says_so_when_there_is_none(self):
        witness, = witnesses("race-flag:same-value")
        self.assertFalse(witness["found"])
        self.assertIn("No witness", witness["description"])

    def test_whole_programs_print_a_wrong_answer(self):
        for name, right in RIGHT_ANSWERS.items():
            with self.subTest(name):
                witness = witnesses(f"tests/programs/cases/{name}.bug.cu")[0]
                self.assertRegex(witness["description"],
                                 f'program prints "(?!{right}").+"; left alone, "{right}"')


class InTheExplorer(unittest.TestCase):
    def test_an_outcome_opens_and_is_compared_with_the_run_before(self):
        with Terminal("two-block-sync", "--on", "sim") as terminal:
            terminal.wait_for_run()
            terminal.press("x")
            terminal.wait_for("16 outcomes", "Exhaustive")
            terminal.press("Down", "Enter")
            terminal.wait_for("simulator, seed", "Outcome 2:")
            terminal.press("C")
            terminal.wait_for('prints "outside 4: -4", not "outside 4: 5"')
            terminal.press("Enter")
            terminal.wait_for("= -4 on the left, and")

    def test_a_walk_through_keeps_driving_witness_outcomes_and_comparison(self):
        with tempfile.TemporaryDirectory() as folder:
            walk = f"{folder}/walk.tstep"
            steps = (("d Tab Tab b", "Solved!"), ("u", "Choose who moves"),
                     ("Escape", "Timeline"), ("W", "Witness, with 1 switch"),
                     ("C Enter", "on the left"), ("x", "16 outcomes"))
            with Terminal("two-block-sync", "--on", "sim", "--record", walk) as terminal:
                terminal.wait_for_run()
                for keys, words in steps:
                    terminal.press(*keys.split())
                    terminal.wait_for(words)
                terminal.press("q")
                self.assertEqual(terminal.wait_for_exit(), 0)
            cast = f"{folder}/walk.cast"
            done = tilestep("export", walk, "--size", "160x48", "-o", cast)
            self.assertEqual(done.returncode, 0, done.stderr)
            for words in ("Solved!", "driven", "witness", "on the left", "16 outcomes"):
                self.assertIn(words, Path(cast).read_text())


if __name__ == "__main__":
    unittest.main()
