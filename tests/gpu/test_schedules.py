"""Forcing, repeating and holding on a real GPU, through the command line and the explorer."""
import os
import signal
import tempfile
import unittest
from pathlib import Path

from commands import as_json, require, require_gpu, tilestep
from terminal import Terminal, wait_until

TINY = ("tests/schedule/tiny.cu", "--arg", "cell=zeros:4", "--kernel")
WRONG_WHEN_FORCED = {"tiled-matmul": "first 79 last 97 total 24296\n",
                     "warp-matvec": "294 231 231 294\n",
                     "sum-reset-in-kernel": "256\n"}


class Forcing(unittest.TestCase):
    def test_two_block_sync_goes_both_ways_every_time(self):
        for choice, values in (([], ("5", "6", "7", "8")), (["--witness"], ("-4",) * 4)):
            with self.subTest(values), tempfile.TemporaryDirectory() as folder:
                saved = f"{folder}/forced.tstep"
                report = as_json("force", "two-block-sync", *choice, "--runs", "100", "-o", saved)
                self.assertEqual((report["followed"], report["predicted"]), (100, 100), report)
                dump = tilestep("dump", saved).stdout
                self.assertRegex(dump.splitlines()[0], r'"backend": ?"gpu"')
                for thread, value in enumerate(values, 4):
                    self.assertIn(f"outside {thread}: {value}\\n", dump)

    def test_witnesses_make_whole_programs_print_wrong_answers(self):
        for name, right in WRONG_WHEN_FORCED.items():
            with self.subTest(name):
                report = as_json("force", f"tests/programs/cases/{name}.bug.cu", "--witness")
                print(name, repr(report["usual_output"]), "forced:", repr(report["output"]))
                self.assertEqual(report["predicted"], 1, report)
                self.assertNotIn(report["output"], (right, ""))

    def test_seeded_orders_of_lessons_are_followed(self):
        for target in ("spin-lock", "float-atomics", "reduction:volatile-warp", "scan",
                       "two-block-sync:two-launches", "two-block-sync:grid-sync"):
            with self.subTest(target):
                report = as_json("force", target, "--seed", "3", "--runs", "3")
                self.assertEqual(report["predicted"], 3, report)

    def test_blocks_that_cannot_be_resident_end_by_deadline(self):
        done = tilestep("force", *TINY, "lost_update", "--grid", "20000", "--block", "1",
                        "--order", "reversed")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("may not all fit", done.stdout)


class Repeating(unittest.TestCase):
    def test_the_hardware_gives_an_outcome_that_the_simulator_lists(self):
        found = as_json("explore", "two-block-sync", "--on", "gpu", "--runs", "200")
        self.assertEqual((found["backend"], found["runs"]), ("gpu", 200))
        self.assertTrue(found["simulated"]["exhaustive"])
        self.assertLessEqual({outcome["number"] for outcome in found["outcomes"]},
                             {outcome["number"] for outcome in found["simulated"]["outcomes"]})

    def test_each_run_finds_variables_as_they_were_loaded(self):
        found = as_json("explore", *TINY, "counts_in_variable", "--block", "2", "--on", "gpu",
                        "--runs", "20")
        self.assertEqual([(each["count"], each["seed"]) for each in found["outcomes"]], [(20, 1)])


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class InTheExplorer(unittest.TestCase):
    def release_to_its_end(self, terminal, block):
        terminal.wait_for(f"b{block} at its start")
        terminal.press("Enter")
        terminal.wait_for(f"b{block} at barrier 1")
        terminal.press("Enter")

    def test_held_blocks_go_in_the_order_of_release(self):
        for first, switch, printed in ((0, "J", "outside 4: -4"), (1, "K", "outside 4: 5")):
            with self.subTest(first), Terminal("two-block-sync", "--hold", size=(160, 48)) as held:
                held.wait_for("b0 at its start", "b1 at its start")
                held.press(*"J" * first)
                self.release_to_its_end(held, first)
                held.wait_for(f"b{first} has ended", f"b{1 - first} at its start")
                held.press(switch)
                self.release_to_its_end(held, 1 - first)
                held.wait_until_gone("Waiting on the GPU")
                held.wait_for(printed, "live", "held")

    def test_a_held_kernel_ends_when_tilestep_is_killed(self):
        with Terminal("two-block-sync", "--hold") as held:
            held.wait_for("b0 at its start")
            parent = held.ask("pane_pid")
            workers = [path.parent.name for path in Path("/proc").glob("[0-9]*/stat")
                       if is_alive(path.parent.name)
                       and path.read_text().rpartition(")")[2].split()[1] == parent]
            self.assertTrue(workers)
            os.kill(int(parent), signal.SIGKILL)
            wait_until(lambda: not any(map(is_alive, workers)), lambda: "the worker lives on")
        self.assertEqual(as_json("force", "two-block-sync")["predicted"], 1)

    def test_a_driven_order_is_forced_and_real_runs_are_counted(self):
        with Terminal("two-block-sync", size=(160, 48)) as terminal:
            terminal.wait_for_run()
            terminal.press("d", "Tab", "Tab", "b")
            terminal.wait_for("Solved!")
            terminal.press("F")
            terminal.wait_for("gave the predicted values", "forced", "outside 7: -4")
            terminal.press("X")
            terminal.wait_for("GPU runs", "uninstrumented runs on the")


if __name__ == "__main__":
    require("nvcc", "tmux")
    require_gpu()
    unittest.main()
