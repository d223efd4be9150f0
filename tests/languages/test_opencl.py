"""OpenCL C, through clang and libclc."""
import os
import sys
import tempfile
import unittest

import commands
from support import HERE, LanguageTest

SOURCE = HERE / "reverse.cl"
LOCAL, GLOBAL = "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"
DOUBLED = ",".join(str(2 * i) for i in range(128))


def launch(first=LOCAL, second=GLOBAL, local_bytes=256):
    values = ("source=iota:128", "between=uninit:128", "result=uninit:128", f"held={local_bytes}",
              "choice=fill:1:1")
    return ("--grid", "2", "--block", "64", f"-DFIRST={first}", f"-DSECOND={second}",
            *(word for value in values for word in ("--arg", value)))


class OpenCL(LanguageTest):
    def test_a_right_kernel(self):
        recording = self.enterContext(tempfile.TemporaryDirectory()) + "/reverse.tstep"
        for build in ((), ("--optimize",)):
            with self.subTest(build):
                self.assert_is_clean(SOURCE, *launch(), *build, "--expect", f"result={DOUBLED}")
                recorded = commands.tilestep(
                    "record", str(SOURCE), *launch(), *build, "-o", recording
                )
                self.assertIn(
                    "item 3 has 6.0", commands.tilestep("dump", recording).stdout, recorded.stderr
                )
        self.assert_is_clean(SOURCE, *launch(f"{LOCAL}|{GLOBAL}", f"{LOCAL}|{GLOBAL}"))

    def test_a_barrier_orders_only_what_its_flags_name(self):
        found = self.finding("data-race", "local", SOURCE, *launch(first=GLOBAL))
        self.assertRegex(found["message"], r"work-group \d work-item \d+ writes held\[")
        self.assertIn(f"Add {LOCAL}", str(found))
        self.assertIn(
            f"Add {GLOBAL}", str(self.finding("data-race", "global", SOURCE, *launch(second=LOCAL)))
        )

    def test_local_memory_has_the_size_given(self):
        report = self.check(SOURCE, *launch(local_bytes=252))
        self.assertIn("writes held[63]", str([each["message"] for each in report["findings"]]))
        refused = commands.tilestep("check", str(SOURCE), *launch(local_bytes="zeros:64"))
        self.assertIn("takes a size in bytes", refused.stderr)

    def test_copies_and_waits_are_the_whole_groups(self):
        source = HERE / "copies.cl"
        given = ("--block", 40, "--arg", "data=iota:40", "--arg", "totals=zeros:4")
        totals = f"totals={2 * sum(range(40)) << 32},{-39 << 32},-40,{1 << 40}"
        for build in ((), ("--optimize",)):
            self.assert_is_clean(source, *given, *build, "-DMISTAKE=NONE", "--expect", totals)
        for mistake, kind, words in (("count", "barrier-divergence", "gives other arguments"),
                                     ("event", "barrier-divergence", "gives other arguments"),
                                     ("alone", "barrier-divergence", "never does"),
                                     ("foreign", "runtime-error", "no copy has returned"),
                                     ("early", "data-race", "has a copy under way"),
                                     ("unawaited", "data-race", "never waited for")):
            with self.subTest(mistake):
                found = self.finding(kind, mistake, source, *given, f"-DMISTAKE={mistake.upper()}")
                self.assertIn(words, found["message"])

    def test_an_index_that_leaves_its_field(self):
        with tempfile.NamedTemporaryFile("w", suffix=".cl") as source:
            source.write("struct record { int key; short parts[2]; long rest; };\n"
                         "kernel void parts(global short *out)\n{\n"
                         "    struct record own = {0};\n    int i = get_local_id(0);\n"
                         "    own.parts[i] = 1;\n    out[i] = own.parts[i];\n"
                         "    struct record other = {1};\n    out[i] += other.parts[i];\n}\n")
            source.flush()
            self.assert_is_clean(source.name, "--block", "2", "--arg", "out=zeros:3")
            found = self.check(source.name, "--block", "3", "--arg", "out=zeros:3")["findings"]
        lines = {place["line"] for each in found for place in each["locations"]}
        self.assertEqual(lines, {6, 7, 9})


if __name__ == "__main__":
    if not os.path.exists("/usr/lib/clc"):
        print("SKIPPED: libclc is not installed")
        sys.exit(77)
    unittest.main()
