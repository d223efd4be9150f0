"""A teacher's own exercise, marked by `grade` and opened in the explorer."""
import contextlib
import csv
import io
import tempfile
import unittest
from pathlib import Path

from commands import as_json, is_installed, require, tilestep
from terminal import Terminal

FOLDER = tempfile.TemporaryDirectory(prefix="tilestep é ")
ROOT = Path(FOLDER.name)
PUBLIC, HIDDEN, SOLUTION = ROOT / "double.yaml", ROOT / "marks.yaml", ROOT / "solution.cu"
SECRET = "only_in_the_solution"


def kernel(body, before=""):
    return (f"{before}__global__ void twice(int *in, int *out, int n)\n"
            f"{{\n    int i = threadIdx.x;\n    {body}\n}}\n")


RIGHT = "if (i < n) out[i] = 2 * in[i];"
SOLUTION.write_text(kernel(f"int {SECRET} = 2; if (i < n) out[i] = {SECRET} * in[i];"))
(ROOT / "start.cu").write_text(kernel("out[i] = 2 * in[i];"))
PUBLIC.write_text("""format: 1
start: start.cu
reference: solution.cu
block: 32
budget: {global-loads: 1}
cases:
  - {name: whole, args: {in: "iota:32", out: "uninit:32", n: 32}}
  - {name: ragged, args: {in: "iota:5", out: "uninit:5", n: 5}}
""")
HIDDEN.write_text("""format: 1
extends: double.yaml
hidden: true
cases:
  - args: {in: [7001, 7002, 7003], out: "uninit:3", n: 3}
""")


def graded(answers, *options):
    """The reasons for each of some texts, by name."""
    folder = Path(tempfile.mkdtemp(dir=ROOT))
    for name, text in answers.items():
        (folder / f"{name}.cu").write_text(text, newline="")
    marks = as_json("grade", str(HIDDEN), str(folder), *options)["results"]
    assert all(mark["passed"] != bool(mark["reasons"]) for mark in marks)
    return {Path(mark["file"]).stem: " ".join(mark["reasons"]) for mark in marks}


class Grading(unittest.TestCase):
    def test_each_fails_alone_and_no_host_code_runs(self):
        trace = ROOT / "ran"
        saved_on_windows = "\ufeff" + kernel(RIGHT, f"""#include <cstdio> // Zoë's #1
#include "cuda_runtime.h"
#define SAY(what) \\
    puts(#what)
/* two
   lines */ int main() {{ SAY(hello); fopen("{trace}", "w"); return 1'000 + '#'; }}
""").replace("\n", "\r\n")
        reasons = graded({"right": saved_on_windows,
                          "endless": kernel("while (n) i++;"),
                          "flood": kernel('while (n) printf("again\\n");', "#include <cstdio>\n"),
                          "broken": kernel("out[i] = missing;", "/* one\ntwo */\n"),
                          "trap": kernel("__trap();"),
                          "huge": kernel(RIGHT + " if (!n) big[i] = 1;",
                                         "__device__ char big[1ULL << 36];\n"),
                          "renamed": kernel(RIGHT).replace("int n", "int m").replace("< n", "< m"),
                          "empty": ""})
        self.assertEqual(reasons.pop("right"), "")
        self.assertTrue(all(reasons.values()), reasons)
        self.assertIn("never ends", reasons["endless"])
        self.assertIn('line 6: it does not compile: identifier "missing"', reasons["broken"])
        self.assertIn("Keep the kernel's name and parameters", reasons["renamed"])
        self.assertFalse(trace.exists())

    def test_a_compiler_that_takes_too_long_is_stopped(self):
        doubling = "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(60))
        self.assertIn("within 1 seconds",
                      graded({"slow": f"#define A0\n{doubling}A60"}, "--timeout", "1")["slow"])

    def test_a_hidden_case_catches_a_guess_and_tells_nothing(self):
        self.assertEqual(graded({"guess": kernel("if (i < n) out[i] = 2 * i;")})["guess"],
                         "a hidden case, line 4: wrong-result")

    def test_no_other_file_gets_into_an_answer_or_a_report(self):
        reasons = graded({
            "plain": f'#include "{SOLUTION}"\n',
            "upward": "#include <../solution.cu>\n",
            "beside": '#include "solution.cu"\n',
            "spliced": f'#inc\\\nlude "{SOLUTION}"\n',
            "digraph": f'%:include "{SOLUTION}"\n',
            "computed": f'#define FILE "{SOLUTION}"\n#include FILE\n',
            "expanded": f'#define HASH #\nHASH include "{SOLUTION}"\n',
            "passed": f'#define SAME(x) x\nSAME(#) include "{SOLUTION}"\n',
            "pasted": f'#define JOIN(a, b) a ## b\nJOIN(%, :) include "{SOLUTION}"\n',
            "raw": 'auto a = R"(\n#define F(x) )"; \n',
            "renumbered": f'#line 4 "{SOLUTION}"\nwrong\n',
            "named": kernel(f'asm(".file 9 \\"{SOLUTION}\\"\\n.loc 9 4 1"); out[99] = 1;')})
        for name, text in reasons.items():
            self.assertTrue(text, name)
            self.assertNotIn(SECRET, text)
        link = ROOT / "link.cu"
        link.symlink_to(SOLUTION)
        self.assertIn("not a plain file", tilestep("grade", str(PUBLIC), str(link)).stdout)

    def test_names_stay_text_in_a_spreadsheet(self):
        names = ['=HYPERLINK("x").cu', "@a,b\x1b[2J.cu"]
        with contextlib.chdir(tempfile.mkdtemp(dir=ROOT)):
            for name in names:
                Path(name).write_text(kernel(RIGHT))
            done = tilestep("grade", str(PUBLIC), *names, "--csv")
        self.assertEqual((done.returncode, list(csv.reader(io.StringIO(done.stdout)))),
                         (0, [["file", "passed", "reasons"], [f"'{names[0]}", "true", ""],
                              ["'@a,b\\x1b[2J.cu", "true", ""]]))

    def test_mistakes_are_no_marks(self):
        wrong = ROOT / "wrong.yaml"
        wrong.write_text(PUBLIC.read_text().replace("global-loads", "loads"))
        for words, part in (([wrong, SOLUTION], "wrong.yaml:5"), ([PUBLIC, "absent.cu"], "absent"),
                            (["unheard-of", SOLUTION], "no exercise")):
            done = tilestep("grade", *map(str, words))
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(part, done.stderr)


@unittest.skipUnless(is_installed("tmux"), "tmux is not installed")
class Working(unittest.TestCase):
    def test_each_save_opens_at_the_next_fault(self):
        answer = ROOT / "work" / "double.cu"
        self.assertEqual(tilestep("exercise", str(PUBLIC), str(answer.parent)).returncode, 0)
        mark = answer.read_text().splitlines(keepends=True)[0]
        with Terminal(str(answer)) as terminal:
            terminal.wait_for("fails ragged", "out-of-bounds")
            answer.write_text(kernel("if (i < n) out[i] = 2 * in[i % 16];", mark))
            terminal.wait_for("fails whole", "out[16] is 0, not 32", "x wrong")
            answer.write_text(kernel("if (i < n) out[i] = in[i] + *(volatile int *)&in[i];", mark))
            terminal.wait_for("over-budget")
            answer.write_text(kernel(RIGHT, mark))
            terminal.wait_for("Passed: right on all 2 cases")
        self.assertEqual(tilestep("exercise", str(PUBLIC), str(answer.parent)).returncode, 2)
        self.assertEqual(answer.read_text(), kernel(RIGHT, mark))

    def test_a_lesson_is_edited_in_a_copy(self):
        lesson = Path("kernels/indexing/guarded.cu").resolve()
        before, folder = lesson.read_text(), Path(tempfile.mkdtemp(dir=ROOT))
        editor = folder / "editor"
        editor.write_text('#!/bin/sh\ncase $2 in /*) exit 1; esac\n'
                          'sed -i "s/if (/if (1 \\&\\& /" "$2"\n')
        editor.chmod(0o755)
        with contextlib.chdir(folder), Terminal(
                "indexing:guarded", env={"EDITOR": "./editor"}) as terminal:
            terminal.wait_for_run()
            terminal.press("e")
            terminal.wait_for("indexing-guarded.cu", "if (1 && i < n)")
        self.assertIn("if (1 && ", (folder / "indexing-guarded.cu").read_text())
        self.assertEqual(lesson.read_text(), before)


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
