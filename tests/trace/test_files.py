"""Recordings through the command line: dumps, pipes, and files that are cut short."""
import json
import resource
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import TILESTEP, require
from terminal import BareTerminal, Terminal, wait_until

SAMPLE = Path("tests/trace/version-1.tstep")
KERNELS = ["tests/trace/kernels.cu", "--on", "sim", "--grid", "1"]
AWKWARD = [*KERNELS, "--kernel", "awkward", "--block", "1",
           "--arg", "values=zeros:3", "--arg", "wide=zeros:1"]
LONG = [*KERNELS, "--kernel", "rounds", "--block", "64",
        "--arg", "data=random:1000", "--arg", "count=1000000000"]


def tilestep(*arguments, **options):
    """Unlike the one in commands.py, it takes and gives bytes."""
    return subprocess.run([TILESTEP, *arguments], capture_output=True, timeout=300, **options)


def parse(dump):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")
    return [json.loads(line.decode(), parse_constant=refuse) for line in dump.splitlines()]


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "a café.tstep")

    def test_dump_describes_the_recording_and_then_every_event(self):
        lines = parse(tilestep("dump", SAMPLE, check=True).stdout)
        self.assertEqual((lines[0]["backend"], lines[0]["runs"], lines[0]["complete"]),
                         ("sim", 2, True))
        events = [line for line in lines if line["type"] == "event"]
        self.assertEqual(len(events), lines[0]["events"])
        atomic = next(event for event in events if event["kind"] == "atomic")
        self.assertEqual([atomic[key] for key in ("name", "line", "operation", "values", "after")],
                         ["total", 45, "add", [0, 1, 2, 3], [4, 4, 4, 4]])
        skipped = next(event for event in events if event["kind"] == "bad-access")
        self.assertEqual((skipped["fault"], skipped["offsets"]), ("out-of-bounds", [-4]))

    def test_a_piped_dump_is_json_whatever_the_kernel_prints(self):
        recording = tilestep("record", *AWKWARD, "-o", "-", check=True).stdout
        dump = tilestep("dump", "-", input=recording, check=True).stdout
        self.assertNotRegex(dump, b"\x1b|\xc2\x9b")
        events = [line for line in parse(dump) if line["type"] == "event"]
        self.assertEqual([event["values"] for event in events if event["kind"] == "store"],
                         [["nan"], ["-inf"], [-9007199254740993]])
        self.assertEqual([event["text"] for event in events if event["kind"] == "print"],
                         ['\x1b[2J \x9b \ufffd\ufffd café "quoted" \\ %n\n'])

    def test_every_command_says_that_a_file_is_cut_off(self):
        recording = tilestep("record", *LONG, "--max-events", "3000", "-o", "-").stdout
        self.path.write_bytes(recording[:-1000])
        dump = tilestep("dump", self.path)
        self.assertIn(b"cut off", dump.stderr)
        lines = parse(dump.stdout)
        self.assertFalse(lines[0]["complete"])
        self.assertGreater(lines[0]["events"], 0)
        self.assertEqual(lines[-1]["ending"], "cut-off")
        self.assertFalse(json.loads(tilestep("check", self.path, "--json").stdout)["complete"])
        with Terminal("replay", str(self.path)) as terminal:
            terminal.wait_for_match("cut.off")

    def test_escape_codes_in_a_recording_never_reach_the_terminal(self):
        code = "\x1b]0;owned\x07"
        source = self.path.with_name(f"{code}.cu")
        source.write_text("#include <cstdio>\n__global__ void k(int *cell) {\n"
                          f"    *cell = threadIdx.x; // {code}\n"
                          f'    printf("{code}"); }}\n')
        tilestep("record", source, "--on", "sim", "--grid", "1", "--block", "2",
                 "--arg", "cell=zeros:1", "-o", self.path, check=True)
        outputs = [tilestep(*command, self.path) for command in
                   (["check"], ["check", "--json"], ["dump"], ["export", "--step", "5"])]
        outputs = [result.stdout + result.stderr for result in outputs]
        with BareTerminal("replay", str(self.path), size=(160, 48)) as terminal:
            terminal.wait_for("step 0/")
            terminal.type("G")
            terminal.wait_for("exited")
            outputs.append(terminal.output)
        for output in outputs:
            self.assertIn(b"owned", output)
            self.assertNotIn(b"\x1b]0;owned", output)

    def test_an_endless_stream_of_something_else_is_refused(self):
        with open("/dev/zero", "rb") as zeros:
            result = tilestep("dump", "-", stdin=zeros)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"not a tilestep recording", result.stderr)

    def test_a_full_disk_leaves_the_old_file(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, 1 << 18))
        tilestep("record", *AWKWARD, "-o", self.path, check=True)
        old = self.path.read_bytes()
        result = tilestep("record", *LONG, "-o", self.path, preexec_fn=limit_files)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"File too large", result.stderr)
        self.assertEqual(self.path.read_bytes(), old)
        self.assertEqual(list(self.path.parent.iterdir()), [self.path])

    def test_a_kill_leaves_the_old_file(self):
        old = SAMPLE.read_bytes()
        self.path.write_bytes(old)
        with subprocess.Popen([TILESTEP, "record", *LONG, "-o", self.path]) as process:
            def has_written():
                counts = Path(f"/proc/{process.pid}/io").read_text().split()
                return int(counts[counts.index("wchar:") + 1]) > 1000000
            try:
                wait_until(has_written, lambda: "nothing was recorded")
            finally:
                process.kill()
        self.assertEqual(self.path.read_bytes(), old)
        self.assertEqual(list(self.path.parent.iterdir()), [self.path])


if __name__ == "__main__":
    require("nvcc", "tmux")
    unittest.main()
