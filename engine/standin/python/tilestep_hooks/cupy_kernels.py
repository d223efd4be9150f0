"""CuPy's RawKernel and RawModule."""
import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Optional

from . import standin, streams, unwritten
from .buffers import Buffer, strided
from .kernels import Argument, Kernel, Module
from .standin import module


def as_argument(value: Any, memory: list[Buffer]) -> Argument:
    numpy, cupy = module("numpy"), module("cupy")
    if isinstance(value, cupy.ndarray):
        address = value.data.ptr
        memory.append(strided(address, value.itemsize, value.shape, value.strides))
        return int(address)
    if isinstance(value, numpy.ndarray) and value.size != 1:
        raise TypeError("You are trying to pass a numpy.ndarray to a kernel; use cupy.asarray")
    if isinstance(value, (numpy.ndarray, numpy.generic, bool, int, float, complex)):
        return bytes(numpy.asarray(value).tobytes())
    standin.stop(f"a CuPy kernel is given a {type(value).__name__}, which tilestep does not cover")


class RawModule:
    def __init__(self, *, code: Optional[str] = None, path: Optional[str] = None,
                 options: Sequence[str] = (), name_expressions: Optional[Sequence[str]] = None,
                 enable_cooperative_groups: bool = False, **hints: Any) -> None:
        self.code, self.path, self.options = code, path, tuple(options)
        self.name_expressions = tuple(name_expressions or ())
        self.enable_cooperative_groups = enable_cooperative_groups
        self.placed_code = code and standin.with_pythons_lines(code)
        self.script = next(standin.users_frames(), ("", 0))[0]

    @functools.cached_property
    def compiled(self) -> tuple[Module, dict[str, str]]:
        notes = "//@ language cupy\n"
        if self.path and not self.path.endswith(".ptx"):
            standin.stop(f"{self.path} is machine code, which tilestep cannot see into")
        if self.path:
            with open(self.path) as file:
                return Module.of_ptx([file.read()], self.path, notes), {}
        major, minor = standin.capability()
        cupy = module("cupy")
        options = (
            *self.options,
            "-ftz=true",
            "-lineinfo" if standin.OPTIMIZES else "-G",
            f"-arch=compute_{major}{minor}{'a' if major == 9 else ''}",
            f"-I{os.path.join(cupy.__path__[0], '_core', 'include')}",
            *(
                f"-I{os.path.join(cupy.__path__[0], '_core', 'include', 'cupy', '_cccl', part)}"
                for part in ("cub", "thrust", "libcudacxx")
            ),
            f"-I{os.environ['TILESTEP_PYTHON_HEADERS']}",
        )
        name = "raw_kernel.cu"
        with standin.hook_of("cupy"):
            program = module("cupy.cuda.compiler")._NVRTCProgram(
                self.placed_code, name, name_expressions=self.name_expressions, method="ptx")
            ptx, lowered = program.compile(options)
        ptx = ptx.decode().rstrip("\0") if isinstance(ptx, bytes) else ptx
        if self.placed_code == self.code:
            return Module.of_ptx([ptx], name, notes, self.code), lowered or {}
        return Module.of_ptx([ptx], self.script, notes), lowered or {}

    def compile(self, log_stream: Any = None) -> None:
        _ = self.compiled

    def get_function(self, name: str) -> "RawKernel":
        kernel = RawKernel.__new__(RawKernel)
        kernel.module, kernel.name = self, name
        _ = kernel.loaded
        return kernel

    def get_global(self, name: str) -> Any:
        address, size, _ = self.compiled[0].variable(name)
        if not address:
            raise RuntimeError(f"CUDA error: no variable is named {name}")
        if not standin.ON_GPU:
            standin.stop("RawModule.get_global needs a GPU")
        cuda = module("cupy.cuda")
        return cuda.MemoryPointer(cuda.UnownedMemory(address, size, self), 0)


class RawKernel:
    max_dynamic_shared_size_bytes = 0

    def __init__(self, code: str, name: str, options: Sequence[str] = (), *unused: Any,
                 **more: Any) -> None:
        self.module, self.name = RawModule(code=code, options=options, **more), name

    @functools.cached_property
    def loaded(self) -> Kernel:
        compiled, lowered = self.module.compiled
        return compiled.kernel(lowered.get(self.name, self.name))

    def compile(self, log_stream: Any = None) -> None:
        _ = self.loaded

    def __call__(self, grid: Sequence[int], block: Sequence[int], args: Sequence[Any], *,
                 shared_mem: int = 0, stream: Any = None) -> None:
        memory: list[Buffer] = []
        arguments = [as_argument(value, memory) for value in args]
        if self.max_dynamic_shared_size_bytes:
            self.loaded.allow_shared(self.max_dynamic_shared_size_bytes)
        self.loaded.launch(grid, block, arguments, memory, shared_mem,
                           cooperative=self.module.enable_cooperative_groups,
                           stream=(stream or module("cupy").cuda.get_current_stream()).ptr,
                           owners=args)


def marking(make: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make)
    def called(*arguments: Any, **options: Any) -> Any:
        array = make(*arguments, **options)
        cuda = module("cupy").cuda
        if not standin.ON_GPU and not array.dtype.hasobject:
            unwritten.mark_on_host(array.data.ptr, array.nbytes)
        elif standin.ON_GPU and array.device.id == 0:
            unwritten.mark_on_gpu(array.data.ptr, array.nbytes, cuda.get_current_stream().ptr)
        return array
    return called


def give_up_on_streams(stream_kind: Any) -> None:
    """On a GPU, CuPy waits in compiled code, where no hook sees it."""
    start = stream_kind.__init__

    def started(stream: Any, *arguments: Any, **options: Any) -> None:
        start(stream, *arguments, **options)
        if stream.ptr > streams.LEGACY_STREAM:
            streams.note_use()
    stream_kind.__init__ = started
    streams.blind_spots.append("cupy")


def leave_unchecked(space: Any, name: str, title: str, depth: int = 1) -> None:
    """CuPy makes such kernels for itself too. The maker is `depth` calls up."""
    class Unchecked(getattr(space, name)):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            if not sys._getframe(depth).f_globals["__name__"].startswith("cupy"):
                standin.tell(f"The script makes a {title}, which tilestep does not trace.", True)
            super().__init__(*arguments, **options)
    setattr(space, name, Unchecked)


def install() -> None:
    cupy = module("cupy")
    cupy.RawKernel, cupy.RawModule = RawKernel, RawModule
    for name in ("ElementwiseKernel", "ReductionKernel"):
        leave_unchecked(cupy, name, f"cupy.{name}")
    leave_unchecked(module("cupyx.jit._interface"), "_JitRawKernel", "cupyx.jit.rawkernel", 2)
    if standin.ON_GPU:
        give_up_on_streams(module("cupy.cuda.stream")._BaseStream)
    else:
        module(f"{__package__}.cupy_arrays").install()
    cupy.empty, cupy.empty_like = marking(cupy.empty), marking(cupy.empty_like)
