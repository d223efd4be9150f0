"""The stand-in's side of a hook: see standin/language_hooks.c."""
import contextlib
import ctypes
import functools
import importlib
import math
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from .packages import PACKAGES

ON_GPU = os.environ.get("TILESTEP_PYTHON_ON") == "gpu"
OPTIMIZES = bool(os.environ.get("TILESTEP_PYTHON_OPTIMIZE"))
FOLDER = os.path.dirname(os.path.abspath(__file__))

# Of cudaDeviceAttr.
WARP_SIZE, REGISTERS, CLOCK, PROCESSORS, MEMORY_CLOCK, BUS_WIDTH = 10, 12, 13, 16, 36, 37
PROCESSOR_THREADS, MAJOR, MINOR, PROCESSOR_SHARED, MOST_SHARED = 39, 75, 76, 81, 97


def module(name: str) -> Any:
    return importlib.import_module(name)


def prepare_for(name: str) -> None:
    """Before a package loads NVIDIA's libraries. PyTorch and CuPy are to use them as they are."""
    if name in ("torch", "cupy"):
        with contextlib.suppress(OSError):
            ctypes.CDLL("tilestep-leave-libraries-alone")  # for the loader's auditor
    if not ON_GPU:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if name == "numba.cuda" and not ON_GPU:
        ctypes.CDLL(os.environ["TILESTEP_PYTHON_DRIVER"])
        library()
    if name == "torch" and ON_GPU:
        module(f"{__package__}.torch_extensions").intercept_launches()


@functools.cache
def library() -> Any:
    loaded = ctypes.CDLL(os.environ["TILESTEP_PYTHON_STANDIN"])
    loaded.tilestep_load.restype = loaded.tilestep_kernel.restype = ctypes.c_void_p
    loaded.tilestep_fat_binary.restype = loaded.tilestep_variable.restype = ctypes.c_void_p
    loaded.cudaGetErrorString.restype = ctypes.c_char_p
    loaded.tilestep_host_language()
    return loaded


@functools.cache
def gpu_driver() -> Any:
    return ctypes.CDLL("libcuda.so.1")


def flush_output() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()


def stop(why: str) -> NoReturn:
    flush_output()
    library().tilestep_stop(why.encode())
    raise AssertionError


@functools.cache
def tell(sentence: str, leaves_unchecked: bool = False) -> None:
    library().tilestep_tell(sentence.encode(), leaves_unchecked)


def no_time() -> float:
    tell("times that the script takes are NaN, since a traced kernel's time means nothing")
    return math.nan


@contextlib.contextmanager
def hook_of(name: str) -> Iterator[None]:
    """Around code that relies on a package's insides, which other versions may have changed."""
    try:
        yield
    except (AttributeError, ImportError, LookupError, TypeError) as error:
        package = PACKAGES[name]
        if package.is_known():
            raise
        stop(f"tilestep's hook does not fit {package.title} {package.installed()} "
             f"({traceback.format_exception_only(type(error), error)[-1].strip()}). "
             f"It is known to work with {package.known}: {package.command}")


def check(status: int) -> None:
    if status:
        raise RuntimeError(f"CUDA error: {library().cudaGetErrorString(status).decode()}")


def attribute(which: int) -> int:
    value = ctypes.c_int()
    check(library().cudaDeviceGetAttribute(ctypes.byref(value), which, 0))
    return value.value


def capability() -> tuple[int, int]:
    return attribute(MAJOR), attribute(MINOR)


def is_library_file(path: str) -> bool:
    return path.startswith((FOLDER, "<")) or any(
        path.startswith(folder + os.sep)
        for name in ("torch", "triton", "numba", "numba.cuda", "cupy") if name in sys.modules
        for folder in getattr(sys.modules[name], "__path__", ()))


def users_frames() -> Iterator[tuple[str, int]]:
    for frame, line in traceback.walk_stack(sys._getframe()):
        if not is_library_file(frame.f_code.co_filename):
            yield frame.f_code.co_filename, line


def with_pythons_lines(source: str) -> str:
    """Has CUDA source keep the lines that it has in a calling Python file, if it stands there."""
    for path, _ in users_frames():
        with contextlib.suppress(OSError), open(path, errors="replace") as file:
            text = file.read()
            for written in (source, source.replace("\\", "\\\\")):
                if written in text:
                    line = text.count("\n", 0, text.index(written)) + 1
                    quoted = os.path.abspath(path).replace("\\", "\\\\").replace('"', '\\"')
                    return f'#line {line} "{quoted}"\n{source}'
    return source


def array_of(kind: Any, items: Sequence[Any]) -> Any:
    return (kind * len(items))(*items)
