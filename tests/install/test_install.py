"""An installed tilestep works from any folder, with its lessons, man page and completion."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import TILESTEP, is_installed

PROGRAM = """#include <cstdio>
__global__ void greet() { printf("thread %d\\n", threadIdx.x); }
int main() { greet<<<1, 2>>>(); cudaDeviceSynchronize(); }
"""


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="a prefix ")
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = Path(folder.name).resolve()
        cls.tilestep = str(cls.prefix / "bin/tilestep")
        cls.output("cmake", "--install", str(Path(TILESTEP).resolve().parent),
                   "--prefix", str(cls.prefix))

    @classmethod
    def output(cls, *command):
        return subprocess.run(command, cwd=cls.prefix, stdout=subprocess.PIPE, text=True,
                              check=True).stdout

    def test_lessons_come_from_the_prefix(self):
        self.assertIn(f"in {self.prefix}/share/tilestep", self.output(self.tilestep, "doctor"))
        self.assertIn("outside 4", self.output(self.tilestep, "export", "two-block-sync",
                                               "--size", "160x48"))

    def test_a_whole_program_finds_the_stand_in(self):
        if not is_installed("nvcc"):
            self.skipTest("needs nvcc")
        (self.prefix / "greet.cu").write_text(PROGRAM)
        self.assertEqual(self.output(self.tilestep, "run", "greet.cu"), "thread 0\nthread 1\n")

    def test_the_man_page_has_each_command(self):
        page = (self.prefix / "share/man/man1/tilestep.1").read_text()
        for expected in (".SS check", ".SS explore", r"\-\-fail\-on", r"\-\-get\-nvcc"):
            self.assertIn(expected, page)

    def completions(self, *words):
        script = """. share/bash-completion/completions/tilestep
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"; COMP_POINT=${#COMP_LINE}
            _tilestep "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        return self.output("bash", "-c", script, "bash", self.tilestep, *words).split()

    def test_bash_completes_commands_options_and_variants(self):
        self.assertEqual(self.completions("chec"), ["check"])
        self.assertEqual(self.completions("check", "--fail"), ["--fail-on"])
        self.assertEqual(self.completions("check", "--on", "g"), ["gpu"])
        self.assertEqual(self.completions("race-flag:cou"), ["counter"])


if __name__ == "__main__":
    unittest.main()
