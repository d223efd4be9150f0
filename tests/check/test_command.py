"""What `tilestep check` prints, and the status with which it exits."""
import tempfile
import unittest
from pathlib import Path

from checking import check, kernels, kinds
from commands import require, tilestep

FAULTS = {kernel.name: [*kernel.arguments, "--on", "sim"]
          for kernel in kernels("tests/check/faults.cu")}
TRANSPOSE = """__global__ void transpose(int *out)
{
    __shared__ int tile[8][8];
    tile[threadIdx.y][threadIdx.x] = 1;\t// écrit \x1b[31m
    out[threadIdx.y * 8 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
"""


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def transpose(self, text=TRANSPOSE):
        path = self.folder / "my kernel.cu"
        path.write_bytes(text.encode())
        return [str(path), "--on", "sim", "--block", "8,8", "--arg", "out=uninit:64"]

    def test_a_diagnostic_names_the_cell_both_threads_and_both_lines(self):
        done = tilestep("check", *self.transpose("\ufeff" + TRANSPOSE.replace("\n", "\r\n")))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"my kernel.cu:4: error: thread \((\d),(\d)\) writes "
                         r"tile\[\2\]\[\1\] and thread \(\2,\1\) reads tile\[\2\]\[\1\].*data-race")
        self.assertRegex(done.stdout, r"my kernel.cu:5: note: thread .* reads tile")
        self.assertIn("fix: Put a __syncthreads()", done.stdout)
        self.assertIn("écrit", done.stdout)
        self.assertNotIn("\x1b", done.stdout)

    def test_a_block_barrier_is_not_offered_between_blocks(self):
        for name in ("between_blocks", "narrow_fence", "lost_updates", "narrow_atomic"):
            for finding in check(*FAULTS[name])["findings"]:
                self.assertNotIn("__syncthreads", finding["remedy"])

    def test_the_example_gives_both_accesses_in_order(self):
        example = check(*FAULTS["between_blocks"])["findings"][0]["example"]
        first, second = example["threads"]
        self.assertLess(first["step"], second["step"])
        self.assertEqual({first["block"], second["block"]}, {0, 1})
        self.assertEqual(first["thread"] + second["thread"], 31)

    def test_fail_on_sets_the_least_severity(self):
        for name, statuses in (("columns", [1, 0, 0]), ("exits_past_a_barrier", [1, 1, 0]),
                               ("lost_updates", [1, 1, 1])):
            self.assertEqual([check(*FAULTS[name], "--fail-on", severity)["status"]
                              for severity in ("note", "warning", "error")], statuses)

    def test_a_finding_is_accepted_by_flag_or_comment(self):
        report = check(*self.transpose(), "--accept", "data-race:my kernel.cu:4")
        self.assertEqual([each["kind"] for each in report["accepted"]], ["data-race"])
        self.assertNotIn("data-race", kinds(report))
        for elsewhere in ("data-race:my kernel.cu:3", "data-race:kernel.cu:4", "deadlock"):
            self.assertIn("data-race", kinds(check(*self.transpose(), "--accept", elsewhere)))
        commented = TRANSPOSE.replace("y];", "y]; // tilestep: accept data-race uninitialized-read")
        self.assertEqual(check(*self.transpose(commented))["status"], 0)

    def test_bad_options_are_named(self):
        for option, value, words in (("--accept", "race", "data-race"),
                                     ("--accept", "data-race:4", "KIND:FILE:LINE"),
                                     ("--fail-on", "all", "note, warning or error")):
            done = tilestep("check", "race-flag", option, value)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(words, done.stderr)

    def test_a_run_that_stops_short_is_never_clean(self):
        arguments = ["race-flag:atomic-or", "--on", "sim"]
        report = check(*arguments, "--max-events", "10")
        self.assertEqual((report["complete"], report["status"]), (False, 2))
        self.assertNotIn("no errors", tilestep("check", *arguments, "--max-events", "10").stdout)

    def test_a_truncated_recording_is_never_clean(self):
        path = self.folder / "run.tstep"
        tilestep("record", "race-flag:atomic-or", "--on", "sim", "-o", str(path))
        self.assertEqual(check(str(path))["status"], 0)
        path.write_bytes(path.read_bytes()[:-200])
        report = check(str(path))
        self.assertEqual((report["complete"], report["status"]), (False, 2))

    def test_blocks_left_out_on_request_make_it_incomplete_but_no_failure(self):
        report = check(*FAULTS["between_blocks"], "--blocks", "0")
        self.assertEqual((report["complete"], report["status"], kinds(report)), (False, 0, set()))
        self.assertIn("1 of the 2 blocks", report["shortfall"])

    def test_costs_are_totalled_by_line(self):
        (line,) = check(*FAULTS["columns"])["costs"]
        self.assertEqual([line[name] for name in ("requests", "lanes", "conflicts", "sectors")],
                         [2, 64, 31, 32])
        self.assertRegex(tilestep("check", *FAULTS["columns"], "--costs").stdout,
                         r"2 +32.0 +31 +32.0 +0 +\S*faults.cu:\d+")


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
