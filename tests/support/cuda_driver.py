"""Runs kernels straight through the driver, so that an oracle owes nothing to tilestep."""
import ctypes
import sys
from collections.abc import Sequence
from ctypes import byref, c_size_t, c_uint64, c_void_p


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

    def load(self, cubin: bytes, names: Sequence[str]) -> list[c_void_p]:
        module, kernels = c_void_p(), [c_void_p() for _ in names]
        self.call("cuModuleLoadData", byref(module), cubin)
        for kernel, name in zip(kernels, names):
            self.call("cuModuleGetFunction", byref(kernel), module, name.encode())
        return kernels

    def launch(self, kernel: c_void_p, blocks: int, threads: int, inputs: bytes,
               output_size: int) -> bytes:
        """The kernel takes an input buffer and a zeroed output buffer."""
        outputs = ctypes.create_string_buffer(output_size)
        buffers = [self.upload(inputs), self.upload(outputs.raw)]
        parameters = (c_void_p * 2)(*map(ctypes.addressof, buffers))
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, None, parameters, None)
        self.call("cuMemcpyDtoH_v2", outputs, buffers[1], c_size_t(output_size))
        return outputs.raw
