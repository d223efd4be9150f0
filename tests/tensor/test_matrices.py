"""Holds the simulator's tensor cores to what an H100's gave, bit for bit."""
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from matrix_forms import all_forms
from matrix_kernel import digests, form_input, load_results, module, output_bytes
from matrix_values import MIXES

RUNNER = Path(os.environ.get("TILESTEP", "build/tilestep")).parent / "tests" / "tensor_run_kernels"


def simulate(forms, inputs):
    sizes = [len(MIXES) * output_bytes(form) for form in forms]
    launches = b"".join(struct.pack("<5I", i, len(MIXES), form.threads, len(data), size) + data
                        for i, (form, data, size) in enumerate(zip(forms, inputs, sizes)))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "forms.ptx").write_text(module(forms))
        output = subprocess.run([RUNNER, f"{folder}/forms.ptx"], input=launches,
                                stdout=subprocess.PIPE, check=True).stdout
    at = 0
    for size in sizes:
        yield output[at:at + size]
        at += size


class Matrices(unittest.TestCase):
    def test_every_form_gives_what_the_gpu_gave(self):
        forms, real = all_forms(), load_results()
        self.assertEqual([form.name for form in forms], list(real), "run record_matrices.py")
        failures = []
        for form, output in zip(forms, simulate(forms, map(form_input, forms))):
            compared = zip(MIXES, digests(form, output), real[form.name])
            if wrong := [mix for mix, ours, theirs in compared if ours != theirs]:
                failures.append(f"{form.name}: {', '.join(wrong)}")
        self.assertFalse(failures, "\n" + "\n".join(failures))


if __name__ == "__main__":
    unittest.main()
