"""Unwritten bytes that reach the host, and programs that die."""
import tempfile
import unittest

import checking
from support import HERE, MACHINE, check, lines_of, main, marks_by_way, tilestep

ENDINGS = HERE / "samples" / "endings.cu"
MARKS = marks_by_way(ENDINGS)


def unwritten(way):
    report = checking.check("--on", MACHINE, str(ENDINGS), "--", way)
    (found,) = [found for found in report["findings"] if found["kind"] == "uninitialized-read"]
    return report["status"], found


class Endings(unittest.TestCase):
    def test_unwritten_bytes_that_are_surely_wrong_are_an_error_at_the_copy(self):
        for way, words in (("none", "400 bytes, none of which"), ("tail", "byte 384 of"),
                           ("stride", "byte 4 of"), ("stack", r"endings.cu:\d+: byte 384 of")):
            with self.subTest(way):
                status, found = unwritten(way)
                self.assertEqual((status, lines_of(found)), (1, MARKS[way]))
                self.assertRegex(found["message"], words)

    def test_those_that_the_host_leaves_alone_are_a_note_with_their_range(self):
        for way, words in (("front", "16: bytes 384 to 399"), ("padding", "some of bytes 1 to 55")):
            with self.subTest(way):
                status, found = unwritten(way)
                self.assertEqual((status, found["severity"]), (0, "note"))
                self.assertIn(words, found["message"])

    def test_a_death_names_its_signal_and_its_place(self):
        for way, words in (
                ("wild", rf"crashed at \S*endings.cu:{min(MARKS['wild'])}: Segmentation fault"),
                ("in_call", rf"in cudaGetDevice at \S*cu:{min(MARKS['in_call'])}: Segmentation"),
                ("overflow", r"crashed at \S*endings.cu:\d+: Segmentation fault"),
                ("killed", r"signal 9 \(Killed\)"), ("alarm", r"\(Alarm clock\)")):
            with self.subTest(way):
                report = check(ENDINGS, "--", way)
                self.assertEqual(report["status"], 2)
                self.assertRegex(report["shortfall"], words)

    def test_a_child_whose_kernels_never_ran_is_not_clean(self):
        for way, words in (("forks", "forked after CUDA"), ("starts_itself", "as a child")):
            done = tilestep("check", ENDINGS, "--", way)
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)

    @unittest.skipIf(MACHINE == "gpu", "it would close the driver's files too")
    def test_files_opened_in_place_of_inherited_ones_stay_the_programs(self):
        with tempfile.NamedTemporaryFile() as own:
            report = check(ENDINGS, "--", "closes", own.name)
            self.assertEqual((report["status"], report["launches"], own.read()), (0, 2, b""))


if __name__ == "__main__":
    main()
