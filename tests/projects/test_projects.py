"""A project with build files of its own: `tilestep build`, executables and child processes."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import commands
from terminal import Terminal

SAMPLE = Path(__file__).parent / "sample"
MACHINE = os.environ.get("TILESTEP_TEST_ON", "sim")
ENVIRONMENT = {**os.environ, **commands.sanitizer_settings()}
RACE = [("src/app.cu", 25), ("src/app.cu", 28)]


def places(finding):
    return sorted((place["file"], place["line"]) for place in finding["locations"])


def errors(report):
    return [found for found in report["findings"] if found["severity"] == "error"]


class Project(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(shutil.copytree(SAMPLE, Path(scratch.name) / "my project"))

    @classmethod
    def call(cls, *words, inside="."):
        return subprocess.run(words, cwd=cls.folder / inside, errors="replace",
                              env=None if "nvcc" in words or "build" in words else ENVIRONMENT,
                              capture_output=True, stdin=subprocess.DEVNULL, check=False)

    @classmethod
    def build(cls, *words):
        done = cls.call(commands.TILESTEP, "build", *words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def tilestep(self, command, *words, inside="."):
        return self.call(commands.TILESTEP, command, "--on", MACHINE, *words, inside=inside)

    def check(self, status, *words, inside="."):
        done = self.tilestep("check", "--json", *words, inside=inside)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return json.loads(done.stdout)


class Make(Project):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("make")

    def test_device_code_is_linked_across_files(self):
        self.assertEqual(self.tilestep("run", "./app", "--", "right").stdout, "first 227\n")
        self.assertTrue(self.check(0, "./app", "--", "right")["complete"])

    def test_each_file_keeps_its_variables(self):
        self.tilestep("record", "./app", "-o", "linked.tstep", "--", "right")
        dump = self.call(commands.TILESTEP, "dump", "linked.tstep").stdout
        for name in ('"index"', '"result"', '"doubled"'):
            self.assertIn(name, dump)
        (ptx,) = [row["ptx"] for row in map(json.loads, dump.splitlines()) if "ptx" in row]
        self.assertNotIn(",".join(map(str, b"my project")), ptx)
        (self.folder / "linked.ptx").write_text(ptx)
        assembled = self.call("nvcc", "-cubin", "-arch=sm_90", "linked.ptx")
        self.assertEqual(assembled.returncode, 0, assembled.stderr)

    def test_it_still_runs_alone(self):
        self.assertIn(self.call("./app", "right").stdout, ("first 227\n", "no GPU 0\n"))

    def test_a_build_with_nothing_to_do_says_so(self):
        self.assertIn("add -B", self.build("make").stderr)

    def test_findings_of_processes_merge(self):
        report = self.check(1, "make", "--", "test")
        (race,) = errors(report)
        self.assertEqual((places(race), race["processes"]), (RACE, [1, 2]))
        self.assertEqual([each["launches"] for each in report["processes"]], [2, 2, 2])

    def test_host_code_races_with_a_kernel(self):
        lines = {line for found in errors(self.check(1, "./app", "--", "host"))
                 for _, line in places(found)}
        self.assertLessEqual({49, 50}, lines)

    def test_a_fork_before_the_first_call_is_followed(self):
        self.assertEqual(self.check(0, "./app", "--", "fork")["launches"], 4)

    def test_a_command_that_checks_nothing_is_not_clean(self):
        done = self.tilestep("check", "./app", "--", "quiet")
        self.assertEqual(done.returncode, 2)
        self.assertIn("made no call to the CUDA runtime", done.stderr)

    def test_a_command_that_fails_is_not_clean(self):
        report = self.check(2, "sh", "--", "-c", "./app right; echo broken >&2; exit 3")
        self.assertRegex(report["shortfall"], r"(?s)sh ended with status 3.*broken")

    def test_its_failure_is_named_beside_an_expectation(self):
        done = self.tilestep("check", "sh", "--expect", "cells=cells", "--", "-c",
                             "./app right; exit 3")
        self.assertIn("sh ended with status 3", done.stdout)

    def test_a_child_keeps_its_own_streams(self):
        self.check(0, "sh", "--", "-c", "./app right > printed")
        self.assertEqual((self.folder / "printed").read_text(), "first 227\n")

    def test_kernels_and_launches_are_chosen(self):
        for status, words in ((0, ["--kernel", "f*"]), (1, ["--kernel", "none,rev*"]),
                              (0, ["--kernel", "!reverse"]), (1, ["--kernel", "reverse<false>"]),
                              (0, ["--launch", "1"]), (1, ["--launch", "2"])):
            with self.subTest(words):
                self.check(status, "./app", *words, "--", "racy")
        done = self.tilestep("check", "./app", "--kernel", "x*", "--", "racy")
        self.assertIn("2 launches of fill, reverse<false>", done.stderr)

    def test_stop_after(self):
        report = self.check(0, "./app", "--stop-after", "1", "--", "racy")
        self.assertEqual((report["launches"], report["complete"]), (1, False))
        self.tilestep("record", "./app", "--stop-after", "1", "-o", "part.tstep", "--", "racy")
        self.assertEqual(self.call(commands.TILESTEP, "check", "part.tstep").returncode, 2)

    def test_a_recording_holds_every_process(self):
        self.tilestep("record", "make", "-o", "all.tstep", "--", "test")
        report = json.loads(self.call(commands.TILESTEP, "check", "all.tstep", "--json").stdout)
        self.assertEqual((report["launches"], places(errors(report)[0])), (6, RACE))

    @unittest.skipUnless(commands.is_installed("mpirun.mpich"), "MPICH is not installed")
    def test_ranks_name_their_recordings(self):
        mpirun = ["mpirun.mpich", "-n", "2"]
        self.tilestep("record", "-o", "a%q{PMI_RANK}.tstep", "--", *mpirun, "./app", "racy")
        self.call(*mpirun, commands.TILESTEP, "record", "-o", "b%q{PMI_RANK}.%p.tstep", "./app",
                  "--", "racy")
        for pattern in ("a[01].tstep", "b[01].[0-9]*.tstep"):
            names = sorted(path.name for path in self.folder.glob(pattern))
            report = json.loads(self.call(commands.TILESTEP, "check", "--json", *names).stdout)
            self.assertEqual([found["processes"] for found in errors(report)], [[0, 1]])

    def test_a_name_that_cannot_be_made_is_refused(self):
        for name, words in (("%q{NOT_SET}.tstep", "NOT_SET is not set"),
                            ("%q{LD_SAME}.tstep", "add %p")):
            done = self.tilestep("record", "-o", name, "--", "env", "LD_SAME=x", "make", "test")
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)

    def explorer(self, script):
        return Terminal("-c", f'cd "$1" && {script}', commands.TILESTEP, str(self.folder),
                        program=["sh"], env=ENVIRONMENT)

    def test_the_explorer_opens_on_the_launches_and_has_every_process(self):
        with self.explorer('"$0" make -- test') as screen:
            screen.wait_for("launch 2  reverse<true>")
            screen.press("o", "u")
            screen.wait_for_match(r"(?s)(app \(process.*){3}")

    def test_a_piped_recording_opens_while_it_grows(self):
        command = "./app right; until [ -e go ]; do sleep 0.1; done; ./app racy"
        with self.explorer(f'"$0" record -o - sh -- -c "{command}" 2>&- | "$0" replay -') as screen:
            screen.wait_for("running")
            (self.folder / "go").touch()
            screen.press("u")
            screen.wait_for_match(r"(?s)Runs.*(app \(process.*){2}")

    def test_sarif_and_junit(self):
        for _ in range(2):
            self.check(1, "./app", "--sarif", "out.sarif", "--junit", "out.xml", "--", "racy")
        (run,) = json.loads((self.folder / "out.sarif").read_text())["runs"]
        result = run["results"][0]
        where = [each["physicalLocation"]
                 for each in result["locations"] + result["relatedLocations"]]
        self.assertEqual((result["ruleId"], result["level"]), ("data-race", "error"))
        self.assertEqual(sorted((each["artifactLocation"]["uri"], each["region"]["startLine"])
                                for each in where), RACE)
        (suite,) = ElementTree.parse(self.folder / "out.xml").getroot()
        self.assertEqual((suite.get("failures"), suite.get("errors")), ("1", "0"))
        self.assertIn("reverse<false>", suite.find("testcase/failure").text)

    def test_a_check_that_cannot_run_leaves_a_failing_report(self):
        done = self.tilestep("check", "sh", "--junit", "-", "--", "-c",
                             r"printf '\033<\377'; exit 1")
        self.assertEqual(ElementTree.fromstring(done.stdout)[0].get("errors"), "1")

    def test_reports_replace_nothing_else(self):
        for option in ("--sarif", "--junit", "--write-suppressions"):
            self.assertEqual(self.tilestep("check", "./app", option, "Makefile").returncode, 2)
        self.assertEqual((self.folder / "Makefile").read_text(), (SAMPLE / "Makefile").read_text())

    def test_suppressions_are_added_and_counted(self):
        known = self.folder / "known.yaml"
        own = "\ufeff# Ours\r\n- {kind: deadlock, file: '*.cuh'}"
        known.write_bytes(own.encode())
        self.check(1, "./app", "--write-suppressions", known.name, "--", "racy")
        self.assertTrue(known.read_bytes().startswith(own.encode()))
        report = self.check(0, "./app", "--suppressions", known.name, "--", "racy")
        self.assertEqual([each["hidden"] for each in report["suppressions"]],
                         [0, report["accepted"][0]["count"]])
        known.write_text(known.read_text().replace('"reverse"', "other"))
        self.check(1, "./app", "--suppressions", known.name, "--", "racy")


class CMake(Project):
    def test_ctest_with_a_library_that_is_opened(self):
        self.build("cmake", "-B", "out")
        self.build("cmake", "--build", "out")
        report = self.check(1, "ctest", inside="out")
        self.assertTrue(report["complete"], report["shortfall"])
        self.assertEqual([places(found) for found in errors(report)],
                         [[("../src/plugin.cu", 4)], [("../src/plugin.cu", 10)]])


class PlainBuilds(Project):
    def compile(self, name, *flags):
        (self.folder / "main.c").write_text(
            "void plug(int *); int cudaMalloc(void *, long);\n"
            "int main(void) { int *cells; cudaMalloc(&cells, 256); plug(cells); }\n")
        done = self.call("nvcc", *flags, "-o", name, "main.c", "src/plugin.cu")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_static_runtime_gets_the_command_to_rebuild(self):
        self.compile("static")
        for words in (["./static"], ["sh", "--", "-c", "./static; true"]):
            done = self.tilestep("check", *words)
            self.assertEqual(done.returncode, 2)
            self.assertIn("tilestep build make -B -C .", done.stderr)

    def test_code_with_no_ptx_gets_it_too(self):
        self.compile("sass", "-cudart=shared", "-gencode=arch=compute_90,code=sm_90")
        self.assertIn("tilestep build make -B", self.check(2, "./sass")["shortfall"])

    def test_host_code_with_no_hooks_is_not_clean(self):
        self.call("nvcc", "-cudart=shared", "-rdc=true", "-o", "unhooked", "src/app.cu",
                  "src/device.cu", "src/offset.cu")
        self.check(0, "./unhooked", "--", "right")
        self.assertIn("managed or pinned", self.check(2, "./unhooked", "--", "host")["shortfall"])

    def test_the_device_runtime_library_is_replaced(self):
        (self.folder / "nested.cu").write_text(
            "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }\n"
            "int main() { parent<<<1, 1>>>(); }\n")
        self.build("nvcc", "-rdc=true", "-o", "nested", "nested.cu")
        self.assertEqual(self.check(0, "./nested")["launches"], 2)

    def test_beside_a_gpu_a_build_leaves_optimised_code_for_untraced_launches(self):
        (self.folder / "driver.c").write_text(
            "int cuInit(unsigned flags) { return 0; }\n"
            "int cuDriverGetVersion(int *version) { *version = 13000; return 0; }\n"
            "int cuDeviceGetAttribute(int *to, int what) { *to = what == 75 ? 8 : 0; return 0; }\n")
        self.call("cc", "-shared", "driver.c", "-o", "libcuda.so.1")
        self.addCleanup((self.folder / "libcuda.so.1").unlink)
        self.call("env", f"LD_LIBRARY_PATH={self.folder}", f"XDG_CACHE_HOME={self.folder}",
                  commands.TILESTEP, "build", "nvcc", "-c", "src/plugin.cu",
                  *(f"-gencode=arch=compute_{arch},code=compute_{arch}" for arch in (80, 90)))
        (twin,) = self.folder.glob("tilestep/*.native.ptx")
        self.assertIn(".target sm_80\n", twin.read_text())

    def test_ptx_with_no_debug_information_is_checked(self):
        self.compile("bare", "-cudart=shared", "-compress-mode=speed")
        found = errors(self.check(1, "./bare"))[0]
        self.assertEqual((found["kind"], found["locations"][0]["file"]),
                         ("out-of-bounds", "bare.ptx"))


if __name__ == "__main__":
    commands.require("nvcc", "make", "cmake", "tmux")
    unittest.main()
