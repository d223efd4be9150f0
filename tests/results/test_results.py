"""--expect and --reference, and recording only the block that owns a cell."""
import json
import tempfile
import unittest
from pathlib import Path

import slips
from commands import as_json, require, tilestep
from slips import LAUNCHES, SLIPS, WORKING, wrong_result

HERE = WORKING.parent
PROGRAM = str(HERE / "program.cu")
FOLDER = tempfile.TemporaryDirectory()
SLIPPED = Path(FOLDER.name, "slips.cu")
LINES = slips.write_slips(SLIPPED)


def working(kernel, *options):
    return ["check", str(WORKING), "--kernel", kernel, *LAUNCHES[kernel].split(), *options]


def slipped(name, *options):
    return slips.check(SLIPPED, next(slip for slip in SLIPS if slip.name == name), *options)


class Reference(unittest.TestCase):
    def test_right_kernels_match_though_their_sums_are_in_another_order(self):
        for kernel in LAUNCHES:
            done = tilestep(*working(kernel, "--reference", f"plain_{kernel}"))
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            self.assertIn("as expected: ", done.stdout)

    def test_the_halves_of_libraries_are_numbers(self):
        done = tilestep("check", str(HERE / "halves.cu"), "--block=2", "--arg=halves=zeros:2",
                        "--arg=coarse=zeros:2", "--expect=halves=0.5,1.5", "--expect=coarse=0.5,2")
        self.assertIn("as expected: halves", done.stdout)
        self.assertIn("coarse[1] is 1.5, not 2", done.stdout)

    def test_a_module_with_variables_of_its_own(self):
        text = ("__constant__ int by = 2; __device__ int spare;\n"
                "__global__ void k(int *a, int *c) { *c = by * a[%d]; }\n")
        paths = [Path(FOLDER.name, f"variable-{index}.cu") for index in (0, 1)]
        for index, path in enumerate(paths):
            path.write_text(text % index)
        done = tilestep("check", str(paths[1]), "--block=1", "--arg=a=3,4", "--arg=c=uninit:1",
                        "--reference", str(paths[0]))
        self.assertIn("c[0] is 8, not 6: it used a[1] (line 2) where the reference used a[0]",
                      done.stdout)

    def test_each_slip_is_named_at_its_line(self):
        for slip in SLIPS:
            found = wrong_result(slipped(slip.name, "--reference", f"{WORKING}:{slip.kernel}"))
            self.assertEqual((found["severity"], found["locations"][0]["line"]),
                             ("error", LINES[slip.name]), found["reason"])

    def test_slips_are_named_against_a_plain_kernel_too(self):
        for name in ("row_stride", "block_offset", "register_index", "result_register",
                     "short_depth"):
            kernel = next(slip.kernel for slip in SLIPS if slip.name == name)
            found = wrong_result(slipped(name, "--reference", f"{WORKING}:plain_{kernel}"))
            self.assertEqual(found["locations"][0]["line"], LINES[name], found["reason"])

    def test_the_map_and_its_words(self):
        report = slipped("wrong_guard", "--reference", f"{WORKING}:plain_gemm")
        self.assertEqual(report["matching"], ["a", "b"])
        mismatch, = report["mismatches"]
        self.assertEqual([mismatch[key] for key in ["buffer", "wrong", "pattern", "values"]],
                         ["c", 96, "the last 4 rows", "nobody wrote them"])
        self.assertEqual(mismatch["map"], ["." * 24] * 10 + ["x" * 24] * 2)

    def test_a_reference_with_a_launch_of_its_own(self):
        options = working("gemm", "--reference", "plain_gemm", "--reference-block", "4,4")
        self.assertIn("--reference-grid", wrong_result(as_json(*options))["remedy"])
        self.assertEqual(tilestep(*options, "--reference-grid", "6,6").returncode, 0)

    def test_a_program_against_the_kernels_of_a_file(self):
        right = Path(FOLDER.name, "right.cu")
        right.write_text("__constant__ float factor;\n"
                         "__global__ void scale(const float *x, float *y)"
                         "{ int i = blockIdx.x * 4 + threadIdx.x; y[i] = x[i] * factor; }\n")
        self.assertEqual(tilestep("check", PROGRAM, "--reference", str(right)).returncode, 0)
        report = as_json("check", PROGRAM, "-DSLIP", "--reference", str(right))
        self.assertEqual(len(report["mismatches"]), 2)
        self.assertEqual([(each["kind"], each["locations"][0]["line"])
                          for each in report["findings"]], [("wrong-result", 8)])

    def test_a_program_against_a_recording(self):
        right = str(Path(FOLDER.name, "right.tstep"))
        tilestep("record", PROGRAM, "-o", right)
        found = wrong_result(json.loads(
            tilestep("check", PROGRAM, "--json", "--reference", right, "--", "few").stdout))
        self.assertIn("the last 4 cells; nobody wrote them", found["message"])

    def test_a_lesson_against_its_variant(self):
        report = as_json("check", "scenarios/starter/starter.yaml", "--on", "sim", "--reference",
                         "atomic")
        self.assertIn("count[0] is 1, not 4", wrong_result(report)["reason"])

    def test_what_cannot_be_compared_is_never_clean(self):
        for options, cause in [("--reference nothing", "no kernel, file or scenario"),
                               ("--reference scan", "it takes 'in'"),
                               ("--reference gemm", "under test itself"),
                               ("--reference plain_gemm --reference-block 2048", "did not finish"),
                               ("--expect d=1", "The buffers are: a b c"),
                               ("--expect c=zeros:5", "576 values, not 5"),
                               ("--rtol 1", "need --expect")]:
            done = tilestep(*working("gemm", *options.split()))
            self.assertEqual(done.returncode, 2, options)
            self.assertIn(cause, done.stderr)


class Expect(unittest.TestCase):
    def status(self, values, *options):
        return tilestep("check", PROGRAM, "--expect", f"out={values}", *options).returncode

    def test_tolerances(self):
        self.assertEqual(self.status("1,3,5,7,9,11,13,15.0001"), 0)
        self.assertEqual(self.status("1,3,5,7,9,11,13,15.0001", "--rtol", "0"), 1)
        self.assertEqual(self.status("1,3,5,7,9,11,13,15.01"), 1)
        self.assertEqual(self.status("1,3,5,7,9,11,13,15.01", "--atol", "0.02"), 0)
        self.assertEqual(self.status("1,3,5,7,9,11,13,nan", "--atol", "1e9"), 1)

    def test_a_cell_that_nobody_wrote_is_not_zero(self):
        self.assertEqual(self.status("1,3,5,7,0,0,0,0", "--", "few"), 1)

    def test_integers_are_exact_and_a_buffer_may_be_the_value(self):
        options = working("scan", "--arg", "in=fill:256:0", "--expect", "out=in")
        self.assertEqual(tilestep(*options).returncode, 0)
        options = working("scan", "--grid", "1", "--block", "1", "--arg", "in=1000000", "--arg",
                          "out=0", "--expect", "out=1000001")
        self.assertEqual(tilestep(*options).returncode, 1)

    def test_a_nan_leads_to_the_operation_that_made_it(self):
        found = wrong_result(slipped("overflow", "--expect", "out=zeros:64"))
        self.assertEqual(found["locations"][0]["line"], LINES["overflow"])
        self.assertIn("div(inf, inf) gave nan", found["reason"])

    def test_skipped_blocks_are_not_compared(self):
        report = as_json(*working("gemm", "--reference", "plain_gemm", "--blocks", "4",
                                  "--skip-others"))
        self.assertEqual((report["mismatches"], report["matching"]), ([], ["c"]))


class Owners(unittest.TestCase):
    def test_the_owner_is_found_without_running_the_grid(self):
        for kernel, grid in [("by_grid", "64,64"), ("in_groups", "4096"), ("shuffled", "4096")]:
            why = as_json("why", str(HERE / "owners.cu"), "--kernel", kernel, "--grid", grid,
                          "--block", "16,16", "--arg", "in=iota:1024x1024", "--arg",
                          "out=zeros:1024x1024", "--cell", "out[700][333]", "--skip-others")
            cell = 700 * 1024 + 333
            self.assertEqual((why["value"], why["inputs"], why["skipped_others"]),
                             (cell ^ 1, {"in": [cell ^ 1]}, True))

    def test_why_on_a_program(self):
        why = as_json("why", PROGRAM, "--cell", "out[5]")
        self.assertEqual(why["value"], 11)


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
