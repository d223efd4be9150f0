"""Loads PTX into the stand-in, and launches its kernels."""
import ctypes
import itertools
import os
from collections.abc import Iterable, Sequence
from typing import Optional, Union

from . import buffers, standin, streams, unwritten
from .standin import array_of, library

Argument = Union[int, bytes]


def annotation(symbol: str, kind: str, name: str) -> str:
    """Gives a PTX symbol its type and its name in the source: see ptx/annotations.c."""
    return f"//@ {symbol} {kind} {' '.join(name.split())}\n"


class Module:
    def __init__(self, handle: int) -> None:
        self.handle = ctypes.c_void_p(handle)

    @classmethod
    def of_ptx(cls, units: Sequence[str], path: str, notes: str,
               text: Optional[str] = None) -> "Module":
        """`path` is the main source. With `text` it need not exist."""
        return cls(library().tilestep_load(
            array_of(ctypes.c_char_p, [unit.encode() for unit in units]), len(units),
            notes.encode(), os.fsencode(path), text and text.encode()))

    def kernel(self, name: str) -> "Kernel":
        handle = library().tilestep_kernel(self.handle, name.encode())
        if not handle:
            raise RuntimeError(f"CUDA error: no kernel is named {name}")
        return Kernel(handle)

    def variable(self, name: str) -> buffers.Buffer:
        """Its address is 0 if there is none."""
        size = ctypes.c_size_t()
        address = library().tilestep_variable(self.handle, name.encode(), ctypes.byref(size))
        return buffers.Buffer(address or 0, size.value)


def copy(to: int, source: int, size: int) -> None:
    infer_direction = 4
    standin.check(library().cudaMemcpy(ctypes.c_void_p(to), ctypes.c_void_p(source),
                                       ctypes.c_size_t(size), infer_direction))


class Kernel:
    def __init__(self, handle: int) -> None:
        self.handle = ctypes.c_void_p(handle)
        self.sizes = list(itertools.takewhile(bool, (
            library().tilestep_parameter_size(self.handle, index) for index in itertools.count())))

    def allow_shared(self, size: int) -> None:
        most_dynamic_shared = 8
        standin.check(library().cudaFuncSetAttribute(self.handle, most_dynamic_shared, size))

    def pack(self, arguments: Sequence[Argument]) -> list[bytes]:
        """As in CUDA, an argument that is too wide gives its low bytes."""
        if len(arguments) < len(self.sizes):
            raise ValueError(f"the kernel takes {len(self.sizes)} arguments, not {len(arguments)}")
        return [(value % 256**size).to_bytes(size, "little") if isinstance(value, int)
                else value[:size].ljust(size, b"\0") for value, size in zip(arguments, self.sizes)]

    def launch(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        arguments: Sequence[Argument],
        memory: Iterable[buffers.Buffer],
        shared: int = 0,
        cluster: Sequence[int] = (0, 0, 0),
        cooperative: bool = False,
        stream: int = 0,
        owners: Optional[object] = None,
    ) -> None:
        """`owners` keeps all of `memory` alive. Without it, streams count as waited for."""
        given = buffers.disjoint(memory)
        path, line = next(standin.users_frames(), ("", 0))
        standin.flush_output()
        shape = [*(*grid, 1, 1)[:3], *(*block, 1, 1)[:3], *cluster, shared, cooperative,
                 streams.lend(given, owners), unwritten.MARK]
        standin.check(library().tilestep_launch(
            self.handle, array_of(ctypes.c_uint32, shape),
            array_of(ctypes.c_char_p, self.pack(arguments)),
            array_of(ctypes.c_uint64, [word for buffer in given for word in buffer]), len(given),
            streams.in_standin(stream), os.fsencode(path), line))
