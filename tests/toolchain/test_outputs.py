"""What -o may replace, and what it leaves when a run goes wrong."""
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from commands import TILESTEP, as_json, tilestep
from terminal import wait_until

LESSON = ["race-flag", "--seed", "1"]


class Outputs(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tilestep "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.good = self.folder / "good.tstep"
        self.tilestep("record", *LESSON, "-o", "good.tstep")
        self.before = self.good.read_bytes()

    def tilestep(self, *arguments, status=0, **options):
        done = subprocess.run([TILESTEP, *arguments], cwd=self.folder, capture_output=True,
                              timeout=300, **({"input": b""} | options))
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr.decode()

    def assert_only_the_good_one(self, *others):
        self.assertEqual(self.good.read_bytes(), self.before)
        self.assertEqual(sorted(os.listdir(self.folder)), sorted(["good.tstep", *others]))

    def test_a_file_of_another_kind_is_spared(self):
        for name in ["other.cu", "size.h", "a.npy", "Makefile", "notes.tstep", "CMakeLists.txt"]:
            (self.folder / name).write_text("mine\n")
            for command in [["record"], ["export", "--format", "txt"]]:
                self.assertIn("would overwrite",
                              self.tilestep(*command, *LESSON, "-o", name, status=2))
            self.assertEqual((self.folder / name).read_text(), "mine\n")

    def test_the_recording_being_read_is_spared_under_any_name(self):
        (self.folder / "link.tstep").symlink_to("good.tstep")
        for command in [["record"], ["explore"], ["check", "--witness"]]:
            self.assertIn("what it is made from",
                          self.tilestep(*command, "good.tstep", "-o", "link.tstep", status=2))
        self.assert_only_the_good_one("link.tstep")

    def test_the_mode_and_a_link_are_kept(self):
        self.good.chmod(0o600)
        (self.folder / "link.tstep").symlink_to("good.tstep")
        self.tilestep("record", "indexing", "-o", "link.tstep")
        self.assertTrue((self.folder / "link.tstep").is_symlink())
        self.assertNotEqual(self.good.read_bytes(), self.before)
        self.assertEqual(stat.S_IMODE(self.good.stat().st_mode), 0o600)

    def test_a_refused_launch_replaces_nothing(self):
        said = self.tilestep("record", *LESSON, "--block", "2000", "-o", "good.tstep", status=2)
        self.assertIn("good.tstep is as it was", said)
        self.assert_only_the_good_one()

    def test_a_signal_while_compiling_replaces_nothing(self):
        slow = self.folder / "nvcc"
        slow.write_text(f"#!{sys.executable}\nimport time\nopen('began', 'w')\ntime.sleep(1)\n")
        slow.chmod(0o755)
        (self.folder / "k.cu").write_text("int main() {}\n")
        for number in [signal.SIGTERM, signal.SIGKILL]:
            with subprocess.Popen([TILESTEP, "record", "k.cu", "-o", "good.tstep"], cwd=self.folder,
                                  env=os.environ | {"TILESTEP_NVCC": str(slow)},
                                  stderr=subprocess.DEVNULL) as process:
                wait_until((self.folder / "began").exists, lambda: "nvcc did not start")
                process.send_signal(number)
            self.assertNotEqual(process.returncode, 0)
            (self.folder / "began").unlink()
            self.assert_only_the_good_one("nvcc", "k.cu")

    def test_record_says_when_it_kept_only_some_blocks(self):
        said = self.tilestep("record", "two-block-sync", "--blocks", "0", "-o", "part.tstep")
        self.assertIn("only 1 of the 2 blocks", said)

    def test_skipped_blocks_do_not_run_and_every_result_says_so(self):
        part = ["indexing:guarded", "--blocks", "1", "--skip-others"]
        self.assertIn("--skip-others", self.tilestep("record", *part, "-o", "part.tstep"))
        recording = str(self.folder / "part.tstep")
        self.assertTrue(as_json("check", recording)["skipped_others"])
        self.assertIn("other blocks skipped", tilestep("export", recording).stdout)
        first = [tilestep("narrate", *options, "--say", "{out[1]}").stdout
                 for options in [part, part[:-1]]]
        self.assertNotEqual(*first)

    def test_endless_input_that_is_no_recording_is_refused(self):
        for command in ["dump", "check"]:
            with open("/dev/zero", "rb") as zeros:
                self.assertIn("recording", self.tilestep(command, "-", status=2, stdin=zeros,
                                                         input=None))

    def test_a_temporary_folder_that_takes_nothing_is_named(self):
        for command in ["dump", "check"]:
            said = self.tilestep(command, "-", status=2, input=self.before,
                                 env=os.environ | {"TMPDIR": str(self.folder / "gone")})
            self.assertIn("TMPDIR", said)


if __name__ == "__main__":
    unittest.main()
