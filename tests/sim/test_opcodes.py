"""Compares every opcode form, on edge values, with what a GPU gave."""
import math
import os
import re
import struct
import subprocess
import tempfile
import unittest
from array import array
from pathlib import Path

from opcode_forms import CASES, all_forms, inputs_for
from opcode_kernel import build, load_results

RUNNER = Path(os.environ.get("TILESTEP", "build/tilestep")).parent / "tests" / "sim_run_forms"
OPCODE_TABLE = Path(__file__).parents[2] / "engine" / "sim" / "opcodes.c"
# These compute nothing; test_events.c and test_machine.c run them.
WITHOUT_RESULT = {"bra", "brx", "call", "ret", "exit", "trap", "nanosleep", "membar", "fence",
                  "prefetch", "prefetchu", "cvta", "isspacep", "ldu", "alloca", "stacksave",
                  "stackrestore", "activemask", "setmaxnreg", "griddepcontrol", "discard",
                  "applypriority", "createpolicy"}


def simulate(forms):
    ptx, inputs = build(forms)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "forms.ptx").write_text(ptx)
        Path(folder, "input").write_bytes(inputs)
        return subprocess.run([RUNNER, f"{folder}/forms.ptx", str(CASES), f"{folder}/input",
                               str(8 * CASES * len(forms))], stdout=subprocess.PIPE,
                              check=True).stdout


def number(kind, bits):
    if kind == "bf16":
        return number("f32", bits << 16)
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}[kind]
    return struct.unpack(code, bits.to_bytes(struct.calcsize(code), "little"))[0]


def is_close(name, kind, source, simulated, real):
    """Whether an approximating instruction is within its documented error."""
    if kind.endswith("x2"):
        return all(is_close(name, kind[:-2], *(x >> at & 0xffff for x in (source, simulated, real)))
                   for at in (0, 16))
    x, exact, approximate = (number(kind, bits) for bits in (source, simulated, real))
    if math.isnan(exact) or math.isnan(approximate):
        return simulated == real
    opcode, error = name.split(".")[0], abs(exact - approximate)
    if opcode in ("sin", "cos"):
        return abs(x) > 100 * math.pi or error <= 2 ** (-20.5 if abs(x) <= 2 * math.pi else -14.7)
    if opcode == "lg2" and 0.5 < x < 2:
        return error <= 2 ** -22
    if opcode == "tanh" and kind == "f32":
        return error <= abs(exact) * 2 ** -11
    last_place = 1 << 32 if name.endswith("ftz.f64") else 1  # those give the upper word only
    return abs(simulated - real) <= 2 * last_place


def differences(form, simulated, real):
    name = form.code.split()[0]
    approximates = re.search(r"\.(approx|full)\.", name)
    for sources, ours, theirs in zip(zip(*inputs_for(form.sources)), simulated, real):
        if ours != theirs and not (approximates
                                   and is_close(name, form.result, sources[0], ours, theirs)):
            yield f"({', '.join(map(hex, sources))}) gives {ours:#x}, not {theirs:#x}"


class Opcodes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.forms, cls.real = load_results()

    def test_every_form_gives_what_the_gpu_gave(self):
        simulated, real = array("Q", simulate(self.forms)), array("Q", self.real)
        failures = []
        for index, form in enumerate(self.forms):
            column = slice(index * CASES, (index + 1) * CASES)
            if simulated[column] != real[column]:
                if wrong := sorted(set(differences(form, simulated[column], real[column]))):
                    failures.append(f"{form.code} {len(wrong)} wrong: {'; '.join(wrong[:3])}")
        self.assertFalse(failures, "\n" + "\n".join(failures))

    def test_the_results_are_of_the_present_forms(self):
        self.assertFalse(set(self.forms) - set(all_forms()), "run record_opcodes.py on a GPU")

    def test_every_opcode_of_the_table_is_tried(self):
        table = set(re.findall(r'\{"(\w+)",', OPCODE_TABLE.read_text()))
        tried = {opcode for form in self.forms for opcode in re.findall(r"(\w+)\.", form.code)}
        self.assertGreater(len(table), 70)
        self.assertEqual(table - tried - WITHOUT_RESULT, set())


if __name__ == "__main__":
    unittest.main()
