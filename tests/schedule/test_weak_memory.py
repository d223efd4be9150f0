"""Stale values on the command line and on the screen; witnesses beyond an order; tried fixes."""
import tempfile
import unittest
from pathlib import Path

from commands import as_json, require, tilestep
from terminal import Terminal

require("nvcc", "tmux")
PROGRAM = "tests/schedule/host_races.cu"
LAUNCH = ("--grid", "2", "--block", "1", "--arg", "data=zeros:1", "--arg", "flag=zeros:1",
          "--arg", "out=zeros:1")


def witness(*arguments):
    return as_json("check", "--on", "sim", "--witness", *arguments)["findings"][0]["witness"]


class StaleValues(unittest.TestCase):
    def test_only_a_whole_chain_of_fences_leaves_one_outcome(self):
        for variant, values in (("no-fence", 2), ("writer-only", 2), ("block-scope", 2),
                                ("fenced", 1), ("release-acquire", 1)):
            with self.subTest(variant):
                found = as_json("explore", f"fences:{variant}", "--runs", "40")
                self.assertEqual(len(found["outcomes"]), values)
                told = tilestep("narrate", f"fences:{variant}", "--order", "stale",
                                "--say", "{out[0]}")
                self.assertEqual(told.stdout.strip(), "0" if values == 2 else "42")

    def test_a_stale_witness_is_saved_with_its_value(self):
        with tempfile.TemporaryDirectory() as folder:
            found = witness("fences:writer-only", "-o", f"{folder}/w.tstep")
            self.assertIn("before the write of line 5 has reached it", found["description"])
            self.assertIn("out[0] = 0, not 42", found["description"])
            self.assertIn('"lag":1', tilestep("dump", f"{folder}/w.tstep").stdout.replace(" ", ""))

    def test_a_load_of_a_later_write_is_a_witness(self):
        with tempfile.TemporaryDirectory() as folder:
            found = witness("tests/schedule/load_buffering.cu", "--kernel", "hands_back", "--grid",
                            "2", "--block", "1", "--arg", "cell=zeros:4", "-o", f"{folder}/w.tstep")
            self.assertIn("cell[2] = 1, not 0", found["description"])
            self.assertIn("reads_later_write", tilestep("dump", f"{folder}/w.tstep").stdout)

    def test_a_harmless_race_has_a_reason(self):
        found = witness("race-flag:same-value")
        self.assertEqual((found["found"], found["harmless"]), (False, True))
        self.assertIn("both write the same value", found["description"])

    def test_the_driver_chooses_a_value_until_a_fence_takes_it_away(self):
        with Terminal("fences:fenced", "--on", "sim") as terminal:
            terminal.wait_for("simulator", "Press n to begin")
            terminal.press("n")
            terminal.wait_for("stands before its fence")
            terminal.press("d")
            terminal.wait_for("may read data[0] as 42 or 0", "nothing acquires after line 9")
            terminal.press("l")
            terminal.wait_for("can only read data[0] as 42")
        with Terminal("fences:writer-only", "--on", "sim") as terminal:
            terminal.wait_for("simulator", "1 error")
            terminal.press("n", "n", "n")
            terminal.wait_for("in spite of")
            terminal.press("d")
            terminal.wait_for("Not yet")
            terminal.press("o")
            terminal.wait_for("and will find 0")
            terminal.press("a")
            terminal.wait_for("Solved!", "read a stale 0, though memory holds 42")

    def test_the_page_names_each_values_write(self):
        with Terminal("fences:writer-only", "--on", "sim") as terminal:
            terminal.wait_for("simulator", "1 error")
            terminal.press("n", "n", "E")
            terminal.wait_for("newest  by b0 t0, line 5:  *data = 42;",
                              "stale   as the launch found it")
        # More writes to its word have come since than are kept.
        with Terminal("race-flag:different-values", "--on", "sim") as terminal:
            terminal.wait_for("simulator", "1 error")
            terminal.press("n", "n", "n", "E")
            terminal.wait_for("b0 t0-255    57", "There may be other values")


class HeadStarts(unittest.TestCase):
    def witness(self, kernel, blocks, threads):
        found = witness("tests/schedule/head_starts.cu", "--kernel", kernel, "--grid", blocks,
                        "--block", threads, "--arg", "out=zeros:64")
        self.assertTrue(found["found"], found)
        return found["description"]

    def test_a_block_is_gone_or_yet_to_come(self):
        self.assertIn("after block 0 has exited", self.witness("leaves_early", "2", "1"))
        self.assertIn("before block 1 has made its first access",
                      self.witness("comes_late", "2", "1"))

    def test_a_race_that_leaves_the_result_alone_may_part_a_barrier(self):
        self.assertIn("[barrier-divergence]", self.witness("counts_rounds", "1", "8"))


class Host(unittest.TestCase):
    def test_a_copy_to_the_host_is_part_of_the_outcome(self):
        cells = [outcome["cells"][0] for outcome in as_json("explore", PROGRAM)["outcomes"]]
        self.assertEqual({(cell["name"], cell["value"]) for cell in cells},
                         {("after launch 1: cell[0]", value) for value in "12"})

    def test_a_slow_stream_is_a_witness(self):
        for mode in ("early", "graph", "branches"):
            with self.subTest(mode):
                done = tilestep("check", PROGRAM, "--on", "sim", "--witness", "--", mode)
                self.assertIn('the program prints "0"; left alone, "1"', done.stdout)


class Fixing(unittest.TestCase):
    def test_the_patch_keeps_the_files_line_ends(self):
        original = Path("kernels/fences/writer-only.cu").read_bytes().replace(b"\n", b"\r\n")
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "hand over.cu")
            source.write_bytes(original)
            found = as_json("fix", str(source), *LAUNCH)
            self.assertEqual([finding["remedy"] for finding in found["findings"]], ["a fence"])
            self.assertEqual(source.read_bytes(), original)
            self.assertTrue(found["patch"].endswith(
                "@@ -8,6 +8,7 @@\n     } else {\r\n         while (atomicAdd(flag, 0) == 0)\r\n"
                "             continue;\r\n+        __threadfence();\r\n         *out = *data;\r\n"
                "     }\r\n }\r\n"), found["patch"])

    def test_one_finding_may_take_several_barriers_and_gets_no_more(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "rotate.cu")
            source.write_text("__global__ void rotate(int *out)\n{\n    __shared__ int s[64];\n"
                              "    for (int i = 0; i < 2; i++) {\n        s[threadIdx.x] = i;\n"
                              "        out[threadIdx.x] += s[63 - threadIdx.x];\n    }\n}\n")
            found = as_json("fix", str(source), "--block", "64", "--arg", "out=zeros:64")
            self.assertEqual([finding["remedy"] for finding in found["findings"]], ["barriers"])
            self.assertEqual(found["patch"].count("__syncthreads"), 2)

    def test_nothing_is_offered_that_does_not_work(self):
        found = as_json("fix", "tests/schedule/tiny.cu", "--kernel", "last_writer", "--grid", "2",
                        "--block", "1", "--arg", "cell=zeros:4")
        self.assertEqual((found["patch"], found["findings"][0]["fixed"]), ("", False))


if __name__ == "__main__":
    unittest.main()
