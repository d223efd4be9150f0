"""run, check and record on whole programs, as a user types them."""
import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import commands
from support import HERE, MACHINE, check, lines_of, main, tilestep

WAYS = HERE / "samples" / "ways.cu"
PARTS = HERE / "samples" / "parts"
STOPPED = 125


def line_marked(word):
    lines = WAYS.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// ! {word}"))


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tilestep é "))
        self.addCleanup(shutil.rmtree, self.folder)


class Running(unittest.TestCase):
    def test_arguments_input_and_status_are_the_programs(self):
        result = tilestep("run", WAYS, "--", "echo", "two words", text="typed\n")
        self.assertEqual((result.stdout, result.returncode), ("two words|typed\n", 42))

    def test_device_output_appears_when_the_host_waits(self):
        result = tilestep("run", WAYS, "--", "talk")
        self.assertEqual(result.stdout, "before\ndevice 1\ndevice 2\nafter 7\n")
        self.assertEqual(result.stderr, "between\n")

    def test_output_that_cuda_would_drop_is_explained(self):
        result = tilestep("run", WAYS, "--", "hurry")
        self.assertEqual(result.stdout, "")
        self.assertIn("cudaDeviceSynchronize", result.stderr)

    def test_a_call_that_is_not_covered_is_named(self):
        result = tilestep("run", WAYS, "--", "uncovered")
        self.assertEqual((result.stdout, result.returncode), ("so far\n", STOPPED))
        self.assertIn("cudaDestroyExternalMemory, which tilestep does not cover", result.stderr)
        self.assertEqual(check(WAYS, "--", "uncovered")["status"], 2)

    @unittest.skipUnless(MACHINE == "sim", "a GPU has the instruction")
    def test_an_instruction_that_the_simulator_lacks_is_named_at_the_users_line(self):
        result = tilestep("run", HERE / "samples" / "profiler_event.cu")
        self.assertEqual(result.returncode, STOPPED)
        self.assertIn("profiler_event.cu:4: the simulator cannot run `pmevent", result.stderr)

    def test_a_large_launch_that_is_not_chosen_still_does_its_work(self):
        report = check(WAYS, "--kernel", "add_up", "--", "large-then-small")
        self.assertEqual((report["status"], report["launches"]), (0, 2), report["shortfall"])

    def test_a_grid_constant_parameter_is_read_through_its_address(self):
        result = tilestep("run", HERE / "samples" / "grid_constant.cu")
        self.assertEqual((result.stdout, result.returncode), ("42\n", 0))

    def test_an_endless_kernel_shows_up_as_a_time_out(self):
        result = tilestep("run", WAYS, "--timeout", "0.3", "--", "spin")
        self.assertEqual(result.returncode, STOPPED)
        self.assertRegex(result.stderr, "time limit|[Nn]o thread can")


class Building(InFolder):
    def test_several_files_with_flags(self):
        result = tilestep("run", PARTS / "main.cu", PARTS / "scaled.cu", PARTS / "root.c",
                          "-I", PARTS / "include", "-DFACTOR=6", "-lm")
        self.assertEqual(result.stdout, "42\n", result.stderr)

    def test_an_optimised_build_finds_the_same(self):
        report = check(HERE / "cases" / "float4-workspace.bug.cu", "--optimize")
        self.assertIn("misaligned", [found["kind"] for found in report["findings"]])

    def test_a_library_with_its_own_kernels_is_named_when_it_is_called(self):
        result = tilestep("run", WAYS, "-lcublas", "--", "library")
        self.assertEqual(result.returncode, STOPPED)
        self.assertRegex(result.stderr, "cublasInit.*, which tilestep does not cover")

    def test_edits_errors_and_parallel_builds_in_an_awkward_folder(self):
        source, header = self.folder / "my prog.cu", self.folder / "status.h"
        source.write_bytes(b'\xef\xbb\xbf#include "status.h"\r\nint main() { return STATUS; }\r\n')
        header.write_text("#define STATUS 3\n")
        with ThreadPoolExecutor() as pool:
            results = pool.map(lambda _: tilestep("run", source).returncode, range(2))
        self.assertEqual(list(results), [3, 3])
        self.assertIn("status 3 before it launched a kernel", str(check(source)))
        header.write_text("#define STATUS missing\n")
        result = tilestep("run", source)
        self.assertEqual(result.returncode, 2)
        self.assertIn('identifier "missing" is undefined', result.stderr)


class Checking(unittest.TestCase):
    def assert_finds(self, way, kind, mark=None):
        findings = check(WAYS, "--", way)["findings"]
        self.assertEqual([(found["kind"], lines_of(found)) for found in findings],
                         [(kind, {line_marked(mark or way)})])

    def test_failed_calls_are_findings_at_their_host_line(self):
        self.assert_finds("overrun", "out-of-bounds")
        self.assert_finds("refused", "launch-error")
        self.assert_finds("free-twice", "runtime-error")

    def test_a_freed_buffer_is_not_taken_for_its_neighbour(self):
        self.assert_finds("use-after-free", "out-of-bounds", "fill")
        self.assertIn("which has been freed", str(check(WAYS, "--", "use-after-free")))

    def test_initialisation_follows_copies_and_memsets(self):
        self.assert_finds("half-written", "uninitialized-read", "unwritten")
        self.assertEqual(check(WAYS, "--", "written")["status"], 0)

    def test_host_writes_to_managed_memory_are_noticed(self):
        self.assert_finds("managed-untouched", "uninitialized-read", "unwritten")
        self.assertEqual(check(WAYS, "--", "managed-zeroed")["status"], 0)

    def test_narrowing_to_nothing_lists_the_kernels(self):
        result = tilestep("check", WAYS, "--kernel", "absent", "--", "talk")
        self.assertEqual(result.returncode, 2)
        self.assertIn("3 launches of say, fill", result.stderr)

    def test_a_program_that_crashes_is_never_clean(self):
        report = check(WAYS, "--", "crash")
        self.assertEqual((report["complete"], report["status"]), (False, 2))
        self.assertIn(f"ways.cu:{line_marked('crash')}: host code touched device memory",
                      report["shortfall"])
        self.assertRegex(check(WAYS, "--", "wild-jump")["shortfall"], "crashed.*: Segmentation")
        self.assertIn("crashed in cudaMemcpy", str(check(WAYS, "--", "bad-host-pointer")))


class Recording(InFolder):
    def dump(self):
        result = commands.tilestep("dump", str(self.folder / "run.tstep"))
        return [json.loads(line) for line in result.stdout.splitlines()]

    def record(self, *words):
        tilestep("record", WAYS, "-o", self.folder / "run.tstep", *words)
        return self.dump()

    def test_a_refused_launch_or_none_replaces_no_good_recording(self):
        good = self.record("--", "talk")
        for way in ("refused", "nothing"):
            self.assertEqual(self.record("--", way), good)

    def traced(self, *words):
        return [(row["first_traced"], row["traced_count"]) for row in self.record(*words)
                if row["type"] == "launch"]

    def test_output_and_copies_stand_among_the_launches(self):
        story = [row.get("kernel") or row["text"] for row in self.record("--", "talk")
                 if row["type"] in ("host", "launch")]
        self.assertEqual(story, ["before\n", "say", "between\n", "fill", "say",
                                 "cudaMemcpy: 16 bytes from device memory to host memory",
                                 "after 7\n"])

    def test_narrowing(self):
        self.assertEqual(self.traced("--kernel", "say", "--launch", "2", "--", "talk"),
                         [(0, 0), (0, 0), (0, 1)])
        self.assertEqual(self.traced("--blocks", "1-2", "--", "talk"), [(0, 0), (1, 2), (0, 0)])

    def test_a_large_launch_is_traced_in_part_and_runs_whole(self):
        text = json.dumps(self.record("--", "large"))
        self.assertIn("the first 64 of 1000 blocks are traced", text)
        self.assertIn("last cell 7", text)

    def test_a_full_trace_does_not_stop_the_program(self):
        text = json.dumps(self.record("--max-events", "3", "--", "talk"))
        self.assertIn("the trace is full", text)
        self.assertIn("after 7", text)

    def test_a_crash_keeps_what_came_before(self):
        text = json.dumps(self.record("--", "crash"))
        for part in ('"fill"', "last words", "the program crashed at"):
            self.assertIn(part, text)

    def test_an_interrupt_in_host_code_keeps_what_came_before(self):
        command = [os.environ["TILESTEP"], "record", WAYS, "--on", MACHINE,
                   "-o", self.folder / "run.tstep", "--", "sleep"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            self.assertEqual(process.stderr.readline(), "asleep\n")
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
        text = json.dumps(self.dump())
        self.assertIn('"fill"', text)
        self.assertIn("cancelled", text)


if __name__ == "__main__":
    main()
