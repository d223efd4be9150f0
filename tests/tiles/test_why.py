"""`tilestep why` on each way in which values come together, in both builds."""
import unittest

from commands import as_json, require, tilestep
from tile_tests import inputs, launch, marked_line

RAGGED = launch("moves.cu", "ragged", "3,2", "16,16", a="iota:800", b="iota:1440", c="zeros:720",
                m=20, k=40, n=36)
GATHER = launch("why.cu", "gather", "1", "4", index="3,2,1,0", keep="1,0,1,0", x="zeros:4",
                y="zeros:4", out="iota:5")
TOTAL = launch("why.cu", "total", "2", "64", in_="iota:200", out="zeros:1")


class Inputs(unittest.TestCase):
    def expect(self, words, cell, **wanted):
        wanted = {name.rstrip("_"): list(indices) for name, indices in wanted.items()}
        for build in ([], ["--optimize"]):
            with self.subTest(build=build):
                self.assertEqual(inputs(words + build, cell), wanted)

    def test_a_product_through_shared_memory(self):
        self.expect(RAGGED, "c[645]", a=range(680, 720), b=range(33, 1440, 36))

    def test_its_name_and_value(self):
        for name in ("c[645]", "c[17][33]", "c[17, 33]"):
            report = as_json("why", *RAGGED, "--cell", name)
            self.assertEqual((report["cell"], report["block"], report["thread"]), (name, 5, 17))
            exact = sum((680 + k) * (33 + 36 * k) for k in range(40))
            self.assertAlmostEqual(report["value"] / exact, 1, places=5)

    def test_terms_are_folded_by_trip(self):
        text = tilestep("why", *RAGGED, "--cell", "c[645]", "--terms").stdout
        line = marked_line("moves.cu", "ragged-sum")
        self.assertRegex(text, rf"phase 4 +line {line} +16 terms: a\[17, 16:32\], b\[16:32, 33\]\n"
                               r" +thread 17 .*a_tile\[1\]\[0\] = 696 from a\[17\]\[16\]")

    def test_a_helper_and_a_pointer_to_a_local(self):
        words = launch("why.cu", "through_helper", "1", "4,4", a="iota:16", b="iota:16",
                       c="zeros:16", n=4)
        self.expect(words, "c[7]", a=range(4, 8), b=range(3, 16, 4))

    def test_shuffles_and_an_atomic_of_each_block(self):
        self.expect(TOTAL, "out[0]", in_=[*range(64), *range(100, 164)], out=[0])

    def test_atomics_of_one_warp_in_one_cell(self):
        words = launch("why.cu", "histogram", "2", "32", bins="iota:64", weights="iota:64",
                       sums="zeros:4")
        self.expect(words, "sums[1]", weights=range(1, 64, 4), sums=[1])

    def test_indices_conditions_and_equal_values_are_no_inputs(self):
        self.expect(GATHER, "out[2]", x=[1])
        self.expect(GATHER, "out[3]", y=[3])

    def test_the_halves_of_a_pair_keep_apart(self):
        words = launch("why.cu", "pairs", "1", "4", a="iota:8", b="iota:8", out="zeros:8")
        self.expect(words, "out[3]", a=[3], b=[2])

    def test_wmma(self):
        words = launch("why.cu", "tensor_cores", "1", "32", a="iota:512", b="iota:512",
                       c="zeros:256", k=32)
        self.expect(words, "c[2][5]", a=range(64, 96), b=range(160, 192))

    def test_a_cell_that_no_kernel_wrote(self):
        report = as_json("why", *GATHER, "--cell", "out[4]")
        self.assertEqual((report["value"], report["inputs"]), (4, {}))

    def test_blocks_that_are_left_out_are_never_passed_over_in_silence(self):
        for words, cell in ((TOTAL, "out[0]"), (RAGGED, "c[645]")):
            done = tilestep("why", *words, "--cell", cell, "--blocks", "1")
            self.assertEqual(done.returncode, 2)
            self.assertIn("not recorded", done.stderr)

    def test_a_nan_leads_to_the_overflow_behind_it(self):
        words = launch("why.cu", "softmax", "1", "4", x="1,200,3,4", out="zeros:4", n=4)
        for build in ([], ["--optimize"]):
            report = as_json("why", *words, *build, "--cell", "out[1]")
            causes = report["not_finite"]
            self.assertEqual((report["value"], causes[0]["text"]),
                             ("nan", "div(inf, inf) gave nan"))
            self.assertEqual([cause["line"] for cause in causes],
                             [marked_line("why.cu", "divide"), marked_line("why.cu", "exp")])

    def test_bad_names(self):
        for name, cause in (("d[1]", "there are a, b, c"), ("c[720]", "from 0 to 719"),
                            ("c[3][36]", "20x36"), ("c[-1]", "is no cell"), ("c", "720 elements"),
                            ("c[1].x", "no number named"), ("c[99999999999999999999]", "to 719")):
            done = tilestep("why", *RAGGED, "--cell", name)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
