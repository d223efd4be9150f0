"""Runs every form on a Hopper GPU, and saves digests of the results for test_matrices.py.

Usage: PYTHONPATH=tests/support record_matrices.py [OUTPUT]
"""
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matrix_kernel
from cuda_driver import Gpu
from matrix_forms import Form, all_forms
from matrix_values import MIXES

FORMS_PER_MODULE = 20


def assemble(forms: Sequence[Form]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "forms.ptx").write_text(matrix_kernel.module(forms))
        subprocess.run(["ptxas", "-arch=sm_90a", "-w", "forms.ptx", "-o", "forms.cubin"],
                       cwd=folder, check=True)
        return Path(folder, "forms.cubin").read_bytes()


def main(path: Path = matrix_kernel.RESULTS) -> None:
    gpu, forms, results = Gpu(), all_forms(), {}
    groups = [forms[at:at + FORMS_PER_MODULE] for at in range(0, len(forms), FORMS_PER_MODULE)]
    with ThreadPoolExecutor() as pool:
        cubins = list(pool.map(assemble, groups))
    for group, cubin in zip(groups, cubins):
        for form, kernel in zip(group, gpu.load(cubin, [f"form{i}" for i in range(len(group))])):
            output = gpu.launch(kernel, len(MIXES), form.threads, matrix_kernel.form_input(form),
                                len(MIXES) * matrix_kernel.output_bytes(form))
            results[form.name] = matrix_kernel.digests(form, output)
    matrix_kernel.save_results(path, gpu.name, results)
    print(f"{len(forms)} forms ran on {gpu.name}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
