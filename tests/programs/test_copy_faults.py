"""Copies that overrun a host buffer, or overlap, and host code that misuses one."""
import re
import unittest

from commands import sanitizer_settings
from support import HERE, check, lines_of, main, marks_by_way

SAMPLE = HERE / "samples" / "copy_faults.cu"
MARKS = {number: mark.groups() for number, line in enumerate(SAMPLE.read_text().splitlines(), 1)
         if (mark := re.search(r"// ! ([\w-]+) (\w+)$", line))}


class CopyFaults(unittest.TestCase):
    def assert_finds(self, way):
        found = {line: each for each in check(SAMPLE, "--", way)["findings"]
                 for line in lines_of(each)}
        wanted = {line: mark for line, mark in MARKS.items()
                  if (mark[1] == "heap") == (way == "heap")}
        self.assertEqual(found.keys(), wanted.keys())
        for line, (kind, word) in wanted.items():
            self.assertEqual(found[line]["kind"], kind)
            self.assertRegex(found[line]["message"], rf"\b{word}\b")

    def test_copies_that_just_fit_are_clean(self):
        report = check(SAMPLE)
        self.assertEqual((report["status"], report["findings"]), (0, []))

    def test_overruns_of_variables_and_overlaps_are_found(self):
        self.assert_finds("variables")

    @unittest.skipIf(sanitizer_settings(), "only glibc's heap is followed")
    def test_overruns_of_heap_blocks_are_found(self):
        self.assert_finds("heap")


class HostMisuse(unittest.TestCase):
    sample = HERE / "samples" / "host_misuse.cu"

    def test_right_uses_are_clean(self):
        report = check(self.sample)
        self.assertEqual((report["status"], report["findings"]), (0, []))

    def test_each_fault_is_found_at_its_lines(self):
        for way, lines in marks_by_way(self.sample).items():
            with self.subTest(way):
                kind = "out-of-bounds" if way == "runs_past" else "uninitialized-read"
                found = check(self.sample, "--", way)["findings"]
                self.assertEqual({(each["kind"], line) for each in found
                                  for line in lines_of(each)}, {(kind, line) for line in lines})


if __name__ == "__main__":
    main()
