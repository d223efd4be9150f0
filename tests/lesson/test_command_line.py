"""The command line as people use it: arguments, pipes, recordings run again, and own lessons."""
import contextlib
import io
import json
import os
import shlex
import shutil
import signal
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from commands import TILESTEP, require
from terminal import wait_until

KERNELS = os.path.abspath("tests/lesson/arguments.cu")


def npy(descr, shape, data, fortran=False):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def npz(compression, **arrays):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, contents in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:  # as NumPy does
                member.write(contents)
    return packed.getvalue()


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tilestep café "))
        self.addCleanup(shutil.rmtree, self.folder)

    def tilestep(self, line, status=0, stdin=b"", env=None):
        done = subprocess.run([TILESTEP, *shlex.split(line)], cwd=self.folder, input=stdin,
                              capture_output=True, timeout=300, env=env)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def say(self, target, template):
        done = self.tilestep(f"narrate {target} --say {shlex.quote(template)}")
        return done.stdout.decode().strip()

    def complaint(self, line, status=2):
        return self.tilestep(line, status).stderr.decode()

    def kernel(self, name, options):
        return f"{shlex.quote(KERNELS)} --on sim --kernel {name} {options}"


class Arguments(Case):
    def copied(self, value, kernel="copy"):
        options = f"--block 4 --arg out=uninit:4 --arg in={value}"
        return self.say(self.kernel(kernel, options), "{out}")

    def refused(self, value, kernel="copy"):
        return self.complaint("record -o x " + self.kernel(
            kernel, f"--block 4 --arg out=uninit:4 --arg in={value}"))

    def test_patterns_and_lists(self):
        for value, expected in [("zeros:4", "0 0 0 0"), ("iota:2x2", "0 1 2 3"),
                                ("iota:4:7", "7 8 9 10"), ("fill:4:1.5", "1.5 1.5 1.5 1.5"),
                                ("1,-2,3e2,.5", "1 -2 300 0.5"), ("'1,2;3,4'", "1 2 3 4"),
                                ("fill:4e0:1.5f", "1.5 1.5 1.5 1.5"),
                                ("'[True, false, 1_000, 2.f,]'", "1 0 1000 2")]:
            self.assertEqual(self.copied(value), expected)
        self.assertEqual(self.copied("1e6,2u,4.0,0x10", "copy_integers"), "1000000 2 4 16")

    def test_random_input_is_the_same_for_every_seed(self):
        first = self.copied("random:4 --seed 1")
        self.assertEqual(first, self.copied("random:4 --seed 2"))
        self.assertEqual(len({float(word) for word in first.split() if 0 <= float(word) < 1}), 4)

    def test_files(self):
        files = {"raw": struct.pack("<4f", 1, 2, 3, 4),
                 "wide.npy": npy("<f8", (4,), struct.pack("<4d", 1, 2, 3, 4)),
                 "big.npy": npy(">i2", (4,), struct.pack(">4h", 1, 2, 3, 4)),
                 "columns.npy": npy("<f4", (2, 2), struct.pack("<4f", 1, 3, 2, 4), fortran=True)}
        files["WIDE.NPY"] = files["no extension"] = files["wide.npy"]
        files["one.npz"] = npz(zipfile.ZIP_STORED, arr_0=files["big.npy"])
        files["two.npz"] = npz(zipfile.ZIP_DEFLATED, **{"out": b"", "in": files["wide.npy"]})
        for name, contents in files.items():
            (self.folder / name).write_bytes(contents)
            self.assertEqual(self.copied(f"'@{name}'"), "1 2 3 4", name)

    def test_bad_values_name_their_cause(self):
        (self.folder / "short.npy").write_bytes(npy("<f4", (1 << 40,), b"1234"))
        (self.folder / "half.npy").write_bytes(npy("<f4", (1,), struct.pack("<f", 0.5)))
        (self.folder / "odd").write_bytes(b"12345")
        (self.folder / "text").write_bytes(b"1,2\r\n3,4\n4,5\n" + b" " * 3)
        (self.folder / "ab.npz").write_bytes(npz(zipfile.ZIP_STORED, a=b"", b=b""))
        for value, cause in [("ones:4", "a pointer takes zeros:N"), ("iota:", "write iota:N"),
                             ("zeros:99999999999", "larger than the limit"), ("zeros:0", "empty"),
                             ("'1,2;3'", "rows differ"), ("@short.npy", "cut off"),
                             ("@odd", "not a whole number of"), ("@none", "cannot open none"),
                             ("1,,3", "missing after the first 1"), ("@text", "not text"),
                             ("@ab.npz", "@FILE:NAME with one of a, b"),
                             ("zeros:4 --arg inn=1", "no parameter is named 'inn'")]:
            self.assertIn(cause, self.refused(value))
        self.assertIn("it holds 0.5", self.refused("@half.npy", "copy_integers"))
        self.assertFalse((self.folder / "x").exists())

    def test_structs_vectors_and_variables(self):
        options = ("--block 1 --arg v=1,2,3 --arg m.data=iota:8:10 --arg m.width=4 --arg wrap=true "
                   "--arg scale=0.25 --arg out=zeros:5 --arg weights=5,6,7")
        self.tilestep("record -o r.tstep " + self.kernel("unpack", options))
        self.assertEqual(self.say("r.tstep", "{out}"), "3 14 1 0.25 6")
        again = "r.tstep --arg weights=0,9 --arg m.width=1"
        self.assertEqual(self.say(again, "{out}"), "3 11 1 0.25 9")

    def test_a_pointer_into_another_buffer(self):
        options = "--block 2 --arg out=iota:4 --arg in=out+2"
        self.assertEqual(self.say(self.kernel("copy", options), "{out}"), "2 3 2 3")

    def test_the_suggested_command_line_works(self):
        message = self.complaint("record -o x " + self.kernel("unpack", "--arg wrap=false"))
        self.assertIn("float3 v\n", message)
        self.tilestep(message.splitlines()[-1].strip().removeprefix("tilestep "))
        self.assertTrue((self.folder / "run.tstep").exists())

    def test_a_misspelt_name_is_told_before_the_value_that_it_leaves_out(self):
        message = self.complaint("record -o x " + self.kernel("filter", "--arg mood=1"))
        self.assertIn("no parameter is named 'mood'", message)
        self.assertIn("    edge mode\n    edge *modes", message)


class Recordings(Case):
    def test_a_pipe(self):
        recording = self.tilestep("record race-flag --seed 7 -o -").stdout
        first = json.loads(self.tilestep("dump -", stdin=recording).stdout.splitlines()[0])
        self.assertEqual((first["backend"], first["seed"]), ("sim", 7))
        self.assertIn(b"the key moment", self.tilestep("narrate -", stdin=recording).stdout)

    def test_a_recording_runs_again_with_other_sizes_and_inputs(self):
        self.tilestep("record indexing:guarded --on sim -o r.tstep")
        changes = "--grid 1 --block 3 --arg in=5,6,7 --arg out=zeros:3 --arg n=2"
        self.assertEqual(self.say(f"r.tstep {changes}", "{out}"), "10 12 0")
        self.assertIn("no compiler options", self.complaint("record r.tstep -DX -o s.tstep"))

    def test_an_endless_kernel_ends_by_budget_and_is_kept(self):
        spin = self.kernel("spin", "--block 1 --arg turns=0 --max-events 1000")
        self.assertIn("did not finish (budget)", self.complaint(f"record {spin} -o r.tstep", 0))
        self.assertEqual(self.say("r.tstep", "{finished} {turns[0] > 10}"), "0 1")

    def start_spinning(self, command):
        spin = self.kernel("spin", "--block 1 --arg turns=0 --max-events 0")
        process = subprocess.Popen([TILESTEP, *shlex.split(f"{command} {spin}")], cwd=self.folder,
                                   stderr=subprocess.PIPE)
        self.addCleanup(process.kill)
        return process

    def interrupt_recording(self):
        def has_grown():
            with contextlib.suppress(OSError):
                return any(str(self.folder) in os.readlink(file) and file.stat().st_size > 20000
                           for file in Path(f"/proc/{process.pid}/fd").iterdir())
        process = self.start_spinning("record -o r.tstep")
        wait_until(has_grown, lambda: "nothing was recorded")
        process.send_signal(signal.SIGINT)
        self.assertIn(b"cancelled", process.communicate()[1])
        return process.returncode

    @unittest.skipUnless(os.path.exists("/proc/self/fd"), "needs /proc")
    def test_ctrl_c_keeps_the_trace_and_an_earlier_recording(self):
        self.assertEqual(self.interrupt_recording(), 0)
        self.assertEqual(self.say("r.tstep", "{finished}"), "0")
        self.tilestep("record race-flag -o r.tstep")
        self.assertEqual(self.interrupt_recording(), 2)
        self.assertEqual(self.say("r.tstep", "{finished}"), "1")
        self.assertEqual(self.say("r.unfinished.tstep", "{finished}"), "0")

    @unittest.skipUnless(os.path.exists("/proc/self/task"), "needs /proc")
    def test_a_worker_dies_with_its_parent(self):
        def states(parent=None, process=None):
            for file in Path("/proc").glob(f"{process or '[0-9]*'}/stat"):
                try:
                    state, its_parent = file.read_text().rpartition(")")[2].split()[:2]
                except OSError:
                    continue
                if state != "Z" and parent in (None, int(its_parent)):
                    yield file.parent.name
        parent = self.start_spinning("narrate --say x")
        wait_until(lambda: list(states(parent=parent.pid)), lambda: "no worker started")
        worker = next(states(parent=parent.pid))
        parent.kill()
        parent.communicate()
        wait_until(lambda: not list(states(process=worker)), lambda: "the worker lives on")

    def test_the_source_is_never_overwritten(self):
        self.tilestep("new mine")
        self.assertIn("would overwrite", self.complaint("record mine.yaml -o mine.cu"))


class OwnLessons(Case):
    def edit(self, name, old, new):
        file = self.folder / name
        self.assertIn(old, file.read_text())
        file.write_text(file.read_text().replace(old, new))

    def test_a_new_lesson_runs_and_is_listed(self):
        self.tilestep('new "week 1/it\'s mine"')
        self.assertTrue(self.tilestep('list "week 1"').stdout.startswith(b"it's mine "))
        narration = self.tilestep('narrate "week 1/it\'s mine.yaml:atomic"').stdout
        self.assertIn(b"count is 4", narration)
        self.assertIn("already exists", self.complaint('new "week 1/it\'s mine"'))

    def test_untrue_narration_is_reported_and_left_out(self):
        self.tilestep("new mine")
        self.edit("mine.yaml", "claim: count[0] == 4", "claim: count[0] == 5")
        done = self.tilestep("narrate mine.yaml:atomic --on sim", 1)
        self.assertRegex(done.stderr, rb"mine.yaml:\d+: the claim 'count\[0\] == 5' is false")
        self.assertEqual(done.stdout, b"")

    def test_a_recording_serves_until_kernel_or_inputs_change(self):
        def origin():
            return self.complaint("record mine.yaml -o r.tstep", 0)
        self.tilestep("new mine")
        (self.folder / "recordings").mkdir()
        self.tilestep("record mine.yaml --on sim -o recordings/mine.racy.tstep")
        if "a recording made on" not in origin():
            self.assertIn("NVIDIA", origin())
            self.skipTest("the GPU is preferred to a recording")
        self.edit("mine.yaml", "The count is", "It stands at")
        self.assertIn("a recording made on", origin())
        self.assertIn(b"It stands at", self.tilestep("narrate r.tstep").stdout)
        for name, old, new, reason in [("mine.yaml", "count: [0]", "count: [1]", "or inputs"),
                                       ("mine.yaml", "block: 4", "block: 5", "other launches"),
                                       ("mine.yaml", "args:", "define: X\nargs:", "other options"),
                                       ("mine.cu", "seen + 1", "seen + 2", "another version")]:
            self.edit(name, old, new)
            self.assertIn(reason, origin())
            self.edit(name, new, old)

    def test_steps_share_buffers(self):
        (self.folder / "steps.yaml").write_text(f"""
            format: 1
            source: {json.dumps(KERNELS)}
            kernel: copy
            block: 2
            args: {{in: [1, 2], out: "zeros:2", last: "zeros:2"}}
            steps:
              - {{}}
              - {{set: in, to: [8, 9]}}
              - {{args: {{in: out, out: last}}}}
              - {{copy: in, to: out}}
              - {{block: 1, args: {{in: out, out: last}}}}
            """)
        self.assertEqual(self.say("steps.yaml --on sim", "{launch(2, last)}, {last}"), "1 2, 8 2")


class Expressions(Case):
    def test_values(self):
        self.tilestep("record two-block-sync:one-block --on sim -o r.tstep")
        for expression, expected in [
                ("1 + 2 * 3 - -1", "8"), ("7 / 2", "3.5"), ("floor(7 / 2) % 2", "1"),
                ("not 1 > 2 and (0 or 1)", "1"), ("a[4].re", "-4"), ("start(a[4])", "5 0"),
                ("sum(a)", "20"), ("max(a)", "12"), ("list(i, 3, a[i].re)", "6 8 10"),
                ("find(i, 8, a[i].re < 0)", "4"), ("thread(2, hi.re)", "7"),
                ("thread(6, lo.re)", "unwritten"), ("threads(exited)", "8"), ("first(t > 4)", "5"),
                ("writer(a[6].re)", "2"), ("writes(a[6].re)", "1"), ("printed('inside')", "4"),
                ("line", "19"), ("barriers()", "1"), ("lanes('lo = ')", "4"), ("hex(255)", "0xff"),
                ("round(2 / 3, 2)", "0.67"), ("plural(2, 'lane')", "2 lanes"),
                ("if 0}a{else}{if 1}b{end}{end", "b")]:
            self.assertEqual(self.say("r.tstep", "{" + expression + "}"), expected, expression)
        for expression, cause in [("a[8]", "no element 8"), ("b", "no buffer or variable 'b'"),
                                  ("a + 1", "a number is needed"), ("a[0].x", "no field 'x'"),
                                  ("thread(8, t)", "no thread 8"),
                                  ("sum(i, 1e9, i)", "too large to narrate")]:
            self.assertIn(cause, self.complaint(f"narrate r.tstep --say '{{{expression}}}'"))


class Usage(Case):
    def test_help_version_list_and_doctor(self):
        self.assertIn(b"tilestep record TARGET -o FILE", self.tilestep("--help").stdout)
        self.assertIn(b"--output FILE", self.tilestep("record --help").stdout)
        self.assertRegex(self.tilestep("--version").stdout, rb"^tilestep \d+\.\d+\.\d+\n$")
        names = [line.split()[0] for line in self.tilestep("list").stdout.decode().splitlines()]
        self.assertLess(names.index("indexing"), names.index("race-flag"))
        self.assertRegex(self.tilestep("doctor").stdout, rb"nvcc +/.*release")

    def test_mistakes(self):
        for line, cause in [("race-flg", "no file, scenario or command"), ("dump", "usage:"),
                            ("race-flag:none", "it has same-value, different-values"),
                            ("record race-flag", "needs -o"), ("list --json", "no option --json"),
                            ("race-flag --grid", "needs a value"), ("race-flag --grid 0", "from 1"),
                            ("race-flag --on cpu", "gpu or sim"), ("race-flag --seed -1", "whole"),
                            ("race-flag --order up", "gpu-like"), ("missing.cu", "cannot open"),
                            (shlex.quote(os.path.abspath("LICENSE")), "does not end in .cu"),
                            ("'\x1b[2J.cu'", "\\x1b[2J.cu")]:
            self.assertIn(cause, self.complaint(line))

    def test_compiler_errors_come_as_nvcc_gave_them(self):
        (self.folder / "bad.cu").write_text("__global__ void k() { oops; }\n")
        self.assertIn('bad.cu(1): error: identifier "oops"', self.complaint("record bad.cu -o x"))


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
