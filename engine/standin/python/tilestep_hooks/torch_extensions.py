"""PyTorch's C++ extensions on the GPU. standin/extensions/launches.c reports their kernels."""
import ctypes
import functools
import inspect
import os
import struct
import traceback
from collections.abc import Callable
from typing import Any, Optional

from . import standin, streams, tensors
from .kernels import Kernel, Module, copy
from .standin import module

WORDS = ctypes.POINTER(ctypes.c_void_p)
VariableHook = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
LaunchHook = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p,
                              ctypes.POINTER(ctypes.c_uint32 * 11), WORDS, ctypes.c_void_p)
LAUNCH_FAILURE = 719
variables: dict[int, list[tuple[int, str]]] = {}  # of each fat binary, with their host symbols


@functools.cache
def interceptor() -> Any:
    path = os.path.join(standin.FOLDER, os.pardir, os.pardir, "tilestep-extensions.so")
    loaded = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    loaded.tilestep_real_address.restype = ctypes.c_void_p
    loaded.tilestep_has_extension.restype = ctypes.c_bool
    return loaded


@functools.cache
def module_of(binary: int) -> Module:
    return Module(standin.library().tilestep_fat_binary(
        ctypes.c_void_p(binary), b"//@ language pytorch\n"))


@functools.cache
def kernel_of(binary: int, name: str) -> Kernel:
    return module_of(binary).kernel(name)


def exchange_variables(binary: int, to_traced: bool) -> None:
    """The extension's own calls reach the variables of the module that CUDA loaded."""
    for symbol, name in variables.get(binary, ()):
        traced, size, _ = module_of(binary).variable(name)
        real = interceptor().tilestep_real_address(ctypes.c_void_p(symbol))
        if not traced or not real:
            continue
        held, driver = ctypes.create_string_buffer(size), standin.gpu_driver()
        if to_traced:
            driver.cuMemcpy(held, ctypes.c_uint64(real), ctypes.c_size_t(size))
            copy(traced, ctypes.addressof(held), size)
        else:
            driver.cuMemcpy(ctypes.c_uint64(real), ctypes.c_uint64(traced), ctypes.c_size_t(size))
            driver.cuCtxSynchronize()


def launch(binary: int, name: str, shape: list[int], pointers: Any) -> None:
    module("torch").cuda.synchronize()
    kernel = kernel_of(binary, name)
    arguments = [ctypes.string_at(pointers[index], size) for index, size in enumerate(kernel.sizes)]
    words = [word for argument in arguments
             for word in struct.unpack_from(f"{len(argument) // 8}Q", argument)]
    shared, cooperative = shape[9:]
    if shared:
        kernel.allow_shared(shared)
    exchange_variables(binary, True)
    kernel.launch(shape[:3], shape[3:6], arguments, tensors.reached_from(words), shared, shape[6:9],
                  bool(cooperative))
    exchange_variables(binary, False)


def on_launch(binary: int, name: bytes, shape: Any, pointers: Any, stream: Optional[int]) -> int:
    try:
        if (stream or 0) > streams.LEGACY_STREAM:
            streams.note_use()
        launch(binary, name.decode(), list(shape.contents), pointers)
    except RuntimeError:  # the recording says why
        return LAUNCH_FAILURE
    except Exception:  # ctypes would drop it, and the launch with it
        standin.stop(f"tilestep's hook for PyTorch extensions failed:\n{traceback.format_exc()}")
    return 0


def on_variable(binary: int, symbol: int, name: bytes) -> None:
    variables.setdefault(binary, []).append((symbol, name.decode()))


HOOKS = LaunchHook(on_launch), VariableHook(on_variable)


def intercept_launches() -> None:
    interceptor().tilestep_intercept(*HOOKS)


def built_for_tracing(build: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(build)
    def changed(*arguments: Any, **options: Any) -> Any:
        given = inspect.signature(build).bind(*arguments, **options).arguments
        inline = given.get("cuda_sources") or []
        inline = [inline] if isinstance(inline, str) else inline
        files = given.get("sources") or []
        if not inline and ".cu" not in str(files):
            return build(**given)
        if not standin.ON_GPU:
            standin.stop("a PyTorch extension needs a GPU. With none, give tilestep its .cu file "
                         "and launch the kernel with --grid, --block and --arg.")
        if inline:
            given["cuda_sources"] = list(map(standin.with_pythons_lines, inline))
        major, minor = standin.capability()
        arch = f"{major}{minor}{'a' if major == 9 else ''}"
        given["extra_cuda_cflags"] = [
            *(given.get("extra_cuda_cflags") or ()), "-lineinfo" if standin.OPTIMIZES else "-G",
            f"-gencode=arch=compute_{arch},code=compute_{arch}"]
        # Beside the user's own build, which is not to be replaced with this one.
        folder = given.get("build_directory") or module(
            "torch.utils.cpp_extension")._get_build_directory(given["name"], False)
        given["build_directory"] = os.path.join(folder, "tilestep")
        os.makedirs(given["build_directory"], exist_ok=True)
        return build(**given)
    return changed


def install() -> None:
    extensions = module("torch.utils.cpp_extension")
    extensions.load = built_for_tracing(extensions.load)
    extensions.load_inline = built_for_tracing(extensions.load_inline)
