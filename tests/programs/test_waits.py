"""Races between streams, graphs, devices and the host, and what else spans launches."""
import json
import os
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import commands
from support import HERE, check, lines_of, main, tilestep

WAITS = HERE / "samples" / "waits.cu"


def marks():
    found = {}
    for number, line in enumerate(WAITS.read_text().splitlines(), 1):
        if mark := re.search(r"// ! (\w+)$", line):
            found.setdefault(mark[1], set()).add(number)
    return found


def kinds(report):
    return [found["kind"] for found in report["findings"]]


@mock.patch.dict(os.environ, TILESTEP_DEVICES="2")
class Waits(unittest.TestCase):
    def assert_clean(self, *words):
        report = check(WAITS, *words)
        self.assertEqual((report["status"], report["findings"]), (0, []))

    def test_a_missing_wait_is_one_finding_at_both_sides(self):
        for way, lines in marks().items():
            with self.subTest(way):
                report = check(WAITS, "--", way)
                self.assertEqual(kinds(report),
                                 ["runtime-error" if way == "peer_copy" else "data-race"])
                self.assertLessEqual(lines, lines_of(report["findings"][0]))

    def test_an_access_before_the_grids_wait_is_found_under_the_filter(self):
        report = check(WAITS, "--filter", "always", "--", "late_wait")
        self.assertEqual([found["kind"] for found in report["findings"]], ["data-race"])

    def test_with_the_wait_it_is_clean(self):
        for way in marks():
            with self.subTest(way):
                self.assert_clean("--", way, "fixed")

    def test_the_remedy_fits_the_two_sides(self):
        for way, remedy in (("streams", "cudaStreamWaitEvent"), ("graph_edge", "an edge"),
                            ("host_reads", "cudaStreamSynchronize")):
            self.assertIn(remedy, tilestep("check", WAITS, "--", way).stdout)

    def test_per_thread_default_streams_do_not_wait_for_other_streams(self):
        with mock.patch.dict(os.environ, NVCC_APPEND_FLAGS="--default-stream per-thread"):
            self.assertEqual(kinds(check(WAITS, "--", "legacy", "fixed")), ["data-race"])
            self.assert_clean("--", "after_graph", "fixed")

    def test_a_peer_copy_moves_the_values(self):
        self.assertEqual(tilestep("run", WAITS, "--", "peer_copy", "fixed").stdout, "1\n")

    def test_a_recording_has_the_work_and_so_the_race(self):
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "run.tstep"))
            tilestep("record", WAITS, "-o", path, "--", "host_reads")
            rows = map(json.loads, commands.tilestep("dump", path).stdout.splitlines())
            last = [row for row in rows if row["type"] == "work"][-1]
            self.assertEqual((last["kind"], last["line"], last["spans"][0]["offset"]),
                             ("host-code", max(marks()["host_reads"]), 12))
            self.assertIn("[data-race]", commands.tilestep("check", path).stdout)

    def test_managed_memory_is_unwritten_until_its_bytes_are_written(self):
        self.assertEqual(kinds(check(WAITS, "--", "half_filled")), ["uninitialized-read"])
        self.assert_clean("--", "half_filled", "fixed")

    def test_a_launch_that_is_left_out_writes_only_what_it_writes(self):
        self.assertEqual(kinds(check(WAITS, "--kernel", "consume", "--", "left_out")),
                         ["uninitialized-read"])
        self.assert_clean("--kernel", "consume", "--", "left_out", "fixed")

    def test_a_program_that_gives_up_or_launches_nothing_is_not_clean(self):
        for way, why in (("gives_up", "(?s)status 3.*no input file"), ("nothing", "no kernel")):
            report = check(WAITS, "--", way)
            self.assertEqual((report["status"], report["complete"]), (2, False))
            self.assertRegex(report["shortfall"], why)


if __name__ == "__main__":
    main()
