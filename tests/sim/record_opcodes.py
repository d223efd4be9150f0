"""Runs every opcode form on a GPU of sm_90 or later, and saves the results for test_opcodes.py.

Usage: PYTHONPATH=tests/support record_opcodes.py [OUTPUT]
"""
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cuda_driver import Gpu
from opcode_forms import CASES, Form, all_forms
from opcode_kernel import COLUMN_BYTES, FIRST_FORM_LINE, RESULTS, build, save_results

FORMS_PER_KERNEL = 100


def assemble(forms: Sequence[Form], arch: str) -> tuple[Sequence[Form], bytes]:
    """The forms that ptxas accepts, and their machine code, unoptimised as under -G."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "forms.ptx").write_text(build(forms)[0])
        ptxas = subprocess.run(["ptxas", "-O0", f"-arch={arch}", "forms.ptx", "-o", "forms.cubin"],
                               cwd=folder, capture_output=True, text=True, check=False)
        if ptxas.returncode == 0:
            return forms, Path(folder, "forms.cubin").read_bytes()
    refused = {int(line) for line in re.findall(r"line (\d+); (?:error|fatal)", ptxas.stderr)}
    kept = [form for line, form in enumerate(forms, FIRST_FORM_LINE) if line not in refused]
    if len(kept) == len(forms):
        sys.exit(ptxas.stderr)
    return assemble(kept, arch)


def run(gpu: Gpu, forms: Sequence[Form], cubin: bytes) -> bytes:
    kernel, = gpu.load(cubin, ["forms"])
    return gpu.launch(kernel, 1, CASES, build(forms)[1], len(forms) * COLUMN_BYTES)


def main(path: Path = RESULTS) -> None:
    gpu, forms = Gpu(), all_forms()
    with ThreadPoolExecutor() as pool:
        kernels = list(pool.map(lambda at: assemble(forms[at:at + FORMS_PER_KERNEL], gpu.arch),
                                range(0, len(forms), FORMS_PER_KERNEL)))
    accepted = [form for kept, _ in kernels for form in kept]
    outputs = b"".join(run(gpu, kept, cubin) for kept, cubin in kernels if kept)
    save_results(path, gpu.name, accepted, outputs)
    print(f"{len(accepted)} forms of {len(forms)} ran on {gpu.name}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
