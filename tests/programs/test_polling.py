"""Kernels that wait for the host or for later work."""
import json
import tempfile
import unittest
from pathlib import Path

import commands
from support import HERE, MACHINE, check, lines_of, main, marks_by_way, tilestep

POLLING = HERE / "samples" / "polling.cu"
# Worked out from the program's text. 600 is cudaErrorNotReady.
PRINTS = {"kernels": "42", "late_payload": "42", "turns": "10", "host": "42", "rounds": "420",
          "graph": "421", "behind": "600 600 123", "by_copy": "42", "by_thread": "7",
          "no_barrier": "42"}


class Polling(unittest.TestCase):
    def test_each_gets_its_answer(self):
        for way, printed in PRINTS.items():
            with self.subTest(way):
                self.assertEqual(tilestep("run", POLLING, "--", way).stdout, printed + "\n")

    def test_a_hand_over_by_a_flag_is_clean(self):
        for way in PRINTS:
            with self.subTest(way):
                report = check(POLLING, "--", way)
                self.assertEqual((report["status"], report["findings"]), (0, []))

    def test_without_its_order_it_is_a_race_at_both_sides(self):
        for way, lines in marks_by_way(POLLING).items():
            with self.subTest(way):
                findings = check(POLLING, "--", way, "bug")["findings"]
                self.assertEqual({found["kind"] for found in findings}, {"data-race"})
                self.assertTrue(any(lines <= lines_of(found) for found in findings), findings)

    def test_a_hand_over_that_cannot_be_followed_is_not_clean(self):
        report = check(POLLING, "--", "many_blocks")
        self.assertEqual(report["status"], 2)
        self.assertIn("asks_together hands this over by a flag", report["shortfall"])

    def test_an_early_release_is_clean_at_no_size(self):
        program = HERE / "samples" / "early_flag.cu"
        findings = check(program, "--", "1")["findings"]
        self.assertEqual([found["kind"] for found in findings], ["data-race"])
        for blocks in ("40", "2048"):
            with self.subTest(blocks):
                report = check(program, "--", blocks)
                self.assertEqual(report["status"], 2)
                self.assertIn("producer hands this over by a flag", report["shortfall"])

    def test_the_remedy_names_the_fence_that_reaches_the_other_side(self):
        for way, fence in (("kernels", "__threadfence()"), ("host", "__threadfence_system()")):
            self.assertIn(fence, tilestep("check", POLLING, "--", way, "bug").stdout)

    @unittest.skipIf(MACHINE == "gpu", "it cannot tell such a wait from a loop that will give up")
    def test_a_wait_that_nothing_can_answer_is_a_deadlock(self):
        for way in ("same_stream", "each_other"):
            report = check(POLLING, "--", way)
            self.assertEqual([found["kind"] for found in report["findings"]], ["deadlock"])

    def test_a_wait_that_nothing_answers_is_never_clean(self):
        for way in ("same_stream", "each_other"):
            self.assertIn(check(POLLING, "--timeout", "2", "--", way)["status"], (1, 2))

    def test_a_recording_has_the_spells_in_their_order(self):
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "run.tstep"))
            tilestep("record", POLLING, "-o", path, "--", "kernels", "bug")
            rows = [json.loads(row) for row in commands.tilestep("dump", path).stdout.splitlines()]
            self.assertIn("[data-race]", commands.tilestep("check", path).stdout)
        self.assertTrue(rows[0]["complete"])
        turns = " ".join(f"{row['type']}{row.get('launch', '')}" for row in rows
                         if row["type"] in ("launch", "set-aside", "resume", "launch-end"))
        self.assertRegex(turns, "^launch0 set-aside0 (resume0 set-aside0 )*launch1 launch-end "
                                "resume0 launch-end$")


if __name__ == "__main__":
    main()
