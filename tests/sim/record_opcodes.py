"""Runs every opcode form on a GPU of sm_90 or later, and saves the results for test_opcodes.py.

It goes straight to the driver, so that the oracle owes nothing to tilestep.
Usage: record_opcodes.py [OUTPUT]
"""
import ctypes
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

from opcode_forms import CASES, Form, all_forms
from opcode_kernel import COLUMN_BYTES, FIRST_FORM_LINE, RESULTS, build, save_results

FORMS_PER_KERNEL = 100


def assemble(forms: Sequence[Form], arch: str) -> tuple[Sequence[Form], bytes]:
    """The forms that ptxas accepts, and their machine code, unoptimised as under -G."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "forms.ptx").write_text(build(forms)[0])
        ptxas = subprocess.run(["ptxas", "-O0", f"-arch={arch}", "forms.ptx", "-o", "forms.cubin"],
                               cwd=folder, capture_output=True, text=True)
        if ptxas.returncode == 0:
            return forms, Path(folder, "forms.cubin").read_bytes()
    refused = {int(line) for line in re.findall(r"line (\d+); (?:error|fatal)", ptxas.stderr)}
    kept = [form for line, form in enumerate(forms, FIRST_FORM_LINE) if line not in refused]
    if len(kept) == len(forms):
        sys.exit(ptxas.stderr)
    return assemble(kept, arch)


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, name = c_void_p(), ctypes.create_string_buffer(256)
        major, minor = ctypes.c_int(), ctypes.c_int()
        self.call("cuInit", 0)
        self.call("cuDeviceGetName", name, len(name), 0)
        self.call("cuDeviceComputeCapability", byref(major), byref(minor), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.name, self.arch = name.value.decode(), f"sm_{major.value}{minor.value}"

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            sys.exit(f"{function} failed with error {status}")

    def upload(self, contents: bytes) -> c_uint64:
        address = c_uint64()
        self.call("cuMemAlloc_v2", byref(address), c_size_t(len(contents)))
        self.call("cuMemcpyHtoD_v2", address, contents, c_size_t(len(contents)))
        return address

    def run(self, forms: Sequence[Form], cubin: bytes) -> bytes:
        module, kernel = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), cubin)
        self.call("cuModuleGetFunction", byref(kernel), module, b"forms")
        outputs = ctypes.create_string_buffer(len(forms) * COLUMN_BYTES)
        buffers = [self.upload(build(forms)[1]), self.upload(outputs.raw)]
        parameters = (c_void_p * 2)(*map(ctypes.addressof, buffers))
        self.call("cuLaunchKernel", kernel, 1, 1, 1, CASES, 1, 1, 0, None, parameters, None)
        self.call("cuMemcpyDtoH_v2", outputs, buffers[1], c_size_t(len(outputs)))
        return outputs.raw


def main(path: Path = RESULTS) -> None:
    gpu, forms = Gpu(), all_forms()
    with ThreadPoolExecutor() as pool:
        kernels = list(pool.map(lambda at: assemble(forms[at:at + FORMS_PER_KERNEL], gpu.arch),
                                range(0, len(forms), FORMS_PER_KERNEL)))
    accepted = [form for kept, _ in kernels for form in kept]
    outputs = b"".join(gpu.run(kept, cubin) for kept, cubin in kernels if kept)
    save_results(path, gpu.name, accepted, outputs)
    print(f"{len(accepted)} forms of {len(forms)} ran on {gpu.name}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
