"""`tiles` and `why` see through asynchronous copies, tensor cores, clusters and launches."""
import os
import tempfile
import unittest

from commands import as_json, require, tilestep
from tile_tests import FOLDER, inputs, marked_line

WAYS = {"debug": [], "optimized": ["--optimize"], "late": ["--order", "late"]}


class Hopper(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.recordings = [os.path.join(folder.name, f"{name}.tstep") for name in WAYS]
        is_hopper = "H100" in tilestep("doctor").stdout
        for path, options in zip(cls.recordings, WAYS.values()):
            done = tilestep("record", os.path.join(FOLDER, "hopper.cu"), "--arch", "sm_90a",
                            *options, *([] if is_hopper else ["--on", "sim"]), "-o", path)
            assert done.returncode == 0, done.stderr

    def expect(self, cell, **wanted):
        for path in self.recordings:
            with self.subTest(path):
                self.assertEqual(inputs([path], cell),
                                 {name.rstrip("_"): list(each) for name, each in wanted.items()})

    def test_moves(self):
        keys = ("launch", "from", "to", "pitch", "rows", "columns", "layout")
        for path in self.recordings:
            report = as_json("tiles", path)
            self.assertTrue(report["complete"], path)
            self.assertCountEqual(
                [tuple(move[key] for key in keys)
                 for move in report["moves"] if move["launch"] < 2],
                [(0, "left", "a", 32, [0, 16], [0, 13], "plain"),
                 (0, "right", "b", 8, [0, 16], [0, 8], "plain"),
                 (0, "c", "product", 16, [0, 8], [0, 16], "plain"),
                 (1, "x", "a", 128, [64, 100], [64, 124], "swizzled"),
                 (1, "x", "b", 128, [0, 64], [64, 124], "swizzled")], path)

    def test_the_tile_view_takes_a_shape_from_a_tensor_map(self):
        screen = tilestep("export", self.recordings[0], "--step", "2:0", "--size", "160x48").stdout
        self.assertIn("x[64:100, 64:124]", screen)

    def test_cp_async_ldmatrix_mma_movmatrix_and_stmatrix(self):
        self.expect("product[2][5]", left=range(160, 173), right=range(2, 128, 8))

    def test_tensor_copies_wgmma_and_a_bulk_reduction(self):
        self.expect("total[29]", total=[29],
                    x=[row * 128 + column for row in (5, 67) for column in range(64, 124)])

    def test_a_row_of_fill_has_no_inputs(self):
        self.expect("total[509]", total=[509], x=range(5 * 128 + 64, 5 * 128 + 124))

    def test_another_blocks_shared_memory(self):
        self.expect("out[3]", in_=[60, 99])

    def test_an_infinity_is_followed_into_the_launch_that_made_it(self):
        causes = as_json("why", self.recordings[0], "--cell", "gap[1]")["not_finite"]
        self.assertEqual([(cause["launch"], cause["line"]) for cause in causes],
                         [(4, marked_line("hopper.cu", "difference")),
                          (3, marked_line("hopper.cu", "reciprocal"))])

    def test_an_input_leads_to_the_launch_that_wrote_it(self):
        self.assertIn("--launch 4 --cell 'inverse[0]'",
                      tilestep("why", self.recordings[0], "--cell", "gap[0]").stdout)
        self.assertEqual(inputs([self.recordings[0]], "inverse[0]"), {"out": [0]})


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
