"""Child grids, conditional nodes, and mapped and shared memory.

What the programs must print is worked out from their text.
"""
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import commands
from support import HERE, MACHINE, check, lines_of, main, marks_by_way, tilestep

NESTED = HERE / "samples" / "nested.cu"
MAPPING = HERE / "samples" / "mapping.cu"
only_simulated = unittest.skipUnless(MACHINE == "sim", "a GPU maps each handle once")


def kinds(report):
    return {found["kind"] for found in report["findings"]}


class Ways(unittest.TestCase):
    def assert_right(self, program, prints):
        for way, printed in prints.items():
            with self.subTest(way):
                self.assertEqual(tilestep("run", program, "--", way).stdout, printed + "\n")
                report = check(program, "--", way)
                self.assertEqual((report["status"], report["findings"]), (0, []))


class Nested(Ways):
    def test_children_run_in_the_order_of_their_streams(self):
        self.assert_right(NESTED, {"barrier": "2016", "siblings": "123", "tail": "321"})

    def test_conditional_nodes_follow_their_value_at_each_launch(self):
        self.assert_right(NESTED, {"choice": "11", "skipped": "0", "otherwise": "22", "cases": "33",
                                   "loop": "111111"})

    def test_missing_order_is_a_race_at_both_sides(self):
        for way, lines in marks_by_way(NESTED).items():
            with self.subTest(way):
                report = check(NESTED, "--", way, "bug")
                self.assertEqual(kinds(report), {"data-race"})
                self.assertTrue(any(lines <= lines_of(found) for found in report["findings"]))

    def test_a_kernel_keeps_its_texts_and_locals_beside_the_device_runtime(self):
        self.assert_right(NESTED, {"texts": "one, no error: 1"})
        self.assertEqual(kinds(check(NESTED, "--", "unset")), {"uninitialized-read"})

    def test_a_childs_shared_memory_is_not_its_parents(self):
        self.assert_right(NESTED, {"staged": "5"})

    def test_a_refused_child_is_named_at_its_launch(self):
        (found,) = check(NESTED, "--", "refused")["findings"]
        line = NESTED.read_text().splitlines()[min(lines_of(found)) - 1]
        self.assertEqual((found["kind"], line.strip()),
                         ("launch-error", "appends<<<1, 2048>>>(cells, 1);"))


class Mapping(Ways):
    @only_simulated
    def test_memory_keeps_its_bytes_from_one_mapping_to_the_next(self):
        self.assert_right(MAPPING, {"grows": "11 21"})

    @only_simulated
    def test_what_is_unmapped_or_unwritten_is_found(self):
        for way, kind in (("unmapped", "out-of-bounds"), ("unwritten", "uninitialized-read")):
            self.assertEqual(kinds(check(MAPPING, "--", way)), {kind})

    def test_processes_share_memory_and_the_check_is_incomplete(self):
        with tempfile.TemporaryDirectory() as folder:
            program = str(Path(folder, "mapping"))
            built = commands.tilestep("build", "nvcc", str(MAPPING), "-DWITHOUT_SAMPLING", "-lcuda",
                                      "-o", program)
            self.assertEqual(built.returncode, 0, built.stderr)
            with mock.patch.dict(os.environ, commands.sanitizer_settings()):
                self.assertEqual(tilestep("run", program, "--", "shares").stdout, "16 6\n")
                if MACHINE == "sim":
                    self.assertEqual(tilestep("run", program, "--", "exports").stdout, "9 7\n")
                report = check(program, "--", "shares")
        self.assertEqual((report["status"], report["findings"]), (2, []))
        self.assertIn("shares device memory between processes", report["shortfall"])

    def test_the_drivers_textures_and_managed_variables(self):
        self.assert_right(MAPPING, {"texture": "3", "managed": "42"})


if __name__ == "__main__":
    main()
