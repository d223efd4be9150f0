"""`tilestep tiles` on each way of moving a tile, in both builds, on the GPU if there is one."""
import unittest

from commands import as_json, require, tilestep
from tile_tests import boxes, launch, marked_line

RAGGED = launch("moves.cu", "ragged", "3,2", "16,16", a="iota:800", b="iota:1440", c="zeros:720",
                m=20, k=40, n=36)
CARVED = [*launch("moves.cu", "carved", "1", "8,8", a="iota:512", b="iota:512", c="iota:512",
                  out="zeros:64", n=32), "--shared", "800"]


class Moves(unittest.TestCase):
    def expect(self, words, block, wanted):
        for build in ([], ["--optimize"]):
            with self.subTest(build=build):
                self.assertEqual(boxes(words + build, block), sorted(wanted))

    def test_fields_of_a_move(self):
        moves = as_json("tiles", *RAGGED)["moves"]
        self.assertEqual(len(moves), 6 * 3 * 2)
        self.assertIn({"launch": 0, "block": 1, "phase": 2, "file": "tests/tiles/moves.cu",
                       "line": marked_line("moves.cu", "ragged-a"), "from": "a", "to": "a_tile",
                       "pitch": 40, "rows": [0, 16], "columns": [16, 32], "layout": "plain"}, moves)

    def test_ragged_edges_cover_only_what_is_moved(self):
        steps = [(0, [0, 16]), (2, [16, 32]), (4, [32, 40])]
        self.expect(RAGGED, 5,
                    [(phase, "a", "a_tile", 40, [16, 20], k, "plain") for phase, k in steps] +
                    [(phase, "b", "b_tile", 36, k, [32, 36], "plain") for phase, k in steps])

    def test_a_tile_as_wide_as_its_matrix(self):
        words = launch("moves.cu", "ragged", "1", "16,16", a="iota:256", b="iota:256",
                       c="zeros:256", m=16, k=16, n=16)
        self.expect(words, 0, [(0, name, f"{name}_tile", 16, [0, 16], [0, 16], "plain")
                               for name in "ab"])

    def test_a_given_shape_outranks_the_addresses(self):
        moves = boxes([*RAGGED, "--arg", "a=iota:10x80"])
        self.assertEqual(moves[0][:6], (0, "a", "a_tile", 80, [0, 8], [0, 56]))

    def test_a_padded_tile_goes_out_transposed(self):
        words = launch("moves.cu", "transpose", "3,2", "16,16", in_="iota:1536", out="zeros:1536",
                       rows=32, columns=48)
        self.expect(words, 5, [(0, "in", "tile", 48, [16, 32], [32, 48], "plain"),
                               (1, "tile", "out", 32, [32, 48], [16, 32], "transposed")])

    def test_swizzles(self):
        words = launch("moves.cu", "swizzles", "1", "16,16", in_="iota:1024", out="zeros:1024",
                       n=64)
        self.expect(words, 0, [(0, "in", "xored", 64, [0, 16], [0, 16], "swizzled"),
                               (0, "in", "rotated", 64, [0, 16], [0, 16], "swizzled"),
                               (0, "in", "reversed", 64, [0, 16], [0, 16], "irregular"),
                               (0, "in", "narrow", 64, [0, 16], [0, 8], "swizzled")])

    def test_a_prefetch_through_a_helper_and_a_local_array(self):
        words = launch("moves.cu", "prefetch", "1", "64", a="iota:768", out="zeros:64", k=24)
        self.expect(words, 0, [(k, "a", "staged", 24, [0, 32], [8 * k, 8 * k + 8], "transposed")
                               for k in range(3)])
        self.assertIn("shared float staged[2][8][32] (inferred)", tilestep("tiles", *words).stdout)

    def test_pointers_name_the_parts_of_raw_bytes(self):
        self.assertEqual(boxes(CARVED), [(0, "a", "wide", 32, [0, 8], [8, 16], "plain"),
                                         (0, "b", "shifted", 32, [8, 16], [0, 8], "plain"),
                                         (0, "c", "packed", 32, [0, 8], [0, 16], "plain")])
        self.assertIn("float wide[8][9] at byte 0 of bytes", tilestep("tiles", *CARVED).stdout)

    def test_without_pointers_the_parts_are_told_by_their_matrices(self):
        self.assertIn("float bytes[8][8] at byte 288 of bytes",
                      tilestep("tiles", *CARVED, "--optimize").stdout)

    def test_the_text_tells_unnamed_parts_apart(self):
        self.assertRegex(tilestep("tiles", *CARVED, "--optimize").stdout,
                         r"phase 1 .* bytes\+288 <- b\[8:16, 0:8\]")

    def test_a_halo(self):
        words = launch("moves.cu", "halo", "3", "32", in_="iota:96", out="zeros:96", n=96)
        self.expect(words, 1, [(0, "in", "line", 96, [0, 1], columns, "plain")
                               for columns in ([31, 32], [32, 64], [64, 65])])

    def test_equal_values_are_no_move(self):
        self.expect(launch("moves.cu", "lookalike", "1", "32", in_="iota:32", out="zeros:32"), 0,
                    [])


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
