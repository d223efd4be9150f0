"""Numba's CUDA target. Its memory and streams are the driver's, or with no GPU the stand-in's."""
import ctypes
import inspect
import sys
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import numba_driver, standin
from .buffers import PTX_TYPES, Buffer, strided
from .kernels import Kernel, Module, annotation, copy
from .standin import module

SHARED_SPACE = 3
shared_arrays: dict[str, str] = {}  # the annotation of each one's symbol


class Parameter(NamedTuple):
    name: str
    kind: str
    value: Any


def name_shared_arrays() -> None:
    lowering = module("numba.cuda.cudaimpl")
    make_array = lowering._generic_array

    def named_array(context: Any, builder: Any, shape: Any, dtype: Any, symbol_name: str,
                    addrspace: int, **more: Any) -> Any:
        if addrspace == SHARED_SPACE:
            name = next((frame.f_locals["inst"].target.unversioned_name
                         for frame, _ in traceback.walk_stack(sys._getframe())
                         if frame.f_code.co_name == "lower_inst"), "$")
            kind = PTX_TYPES.get(str(dtype))
            shared_arrays[symbol_name] = annotation(
                symbol_name, kind + "".join(f"[{count or ''}]" for count in shape) if kind else "-",
                "shared" if name.startswith("$") else name)
        return make_array(context, builder, shape, dtype, symbol_name, addrspace, **more)
    lowering._generic_array = named_array


def compile_with_debug_information() -> None:
    """Unlike debug=True, this leaves what the kernel does as it is."""
    compiler = module("numba.cuda.compiler")
    compile_function = compiler.compile_extra

    def with_information(*arguments: Any, flags: Any, **more: Any) -> Any:
        flags.debuginfo, flags.dbg_directives_only = True, standin.OPTIMIZES
        if not standin.OPTIMIZES:
            flags.nvvm_options = {**flags.nvvm_options, "g": None}
        return compile_function(*arguments, flags=flags, **more)
    compiler.compile_extra = with_information
    # Neither may such code reach the user's cache, nor theirs take its place.
    module("numba.cuda.dispatcher").CUDADispatcher.enable_caching = lambda self: None


def flattened(kernel: Any, name: str, kind: Any, value: Any, stream: Any, copies_back: list[Any],
              memory: list[Buffer]) -> Iterator[Parameter]:
    kinds = module("numba.cuda").types
    if isinstance(kind, kinds.BaseTuple) and not kernel.extensions:
        for index, part in enumerate(kind):
            yield from flattened(kernel, f"{name}[{index}]", part, value[index], stream,
                                 copies_back, memory)
        return
    words: list[Any] = []
    kernel._prepare_args(kind, value, stream, copies_back, words)
    shown, shown_kind = 0, PTX_TYPES.get(str(kind), "-")
    if isinstance(kind, kinds.Array):
        shown, shown_kind = 4, "*" + PTX_TYPES.get(str(kind.dtype), "u8")
        words = [int(getattr(word, "value", word) or 0) for word in words]
        item_size, address, *layout = words[3:]
        memory.append(strided(address, item_size, layout[:kind.ndim], layout[kind.ndim:]))
    elif isinstance(kind, kinds.Record):
        shown_kind = "*u8"
        memory.append(Buffer(int(words[0]), kind.size))
    for index, word in enumerate(words):
        yield Parameter(name, shown_kind if index == shown else "hidden",
                        word if isinstance(word, int) else bytes(word))


def load(kernel: Any, parameters: list[Parameter]) -> tuple[Module, Kernel]:
    library, name = kernel._codelibrary, kernel.entry_name
    units = list(library.get_asm_strs())
    for linked in library._linking_files:
        units.append(ptx_of_linked(linked))
    notes = "//@ language numba\n" + annotation(name, "-", kernel.py_func.__name__)
    notes += "".join(note for symbol, note in shared_arrays.items()
                     if any(symbol in unit for unit in units))
    for index, parameter in enumerate(parameters):
        notes += annotation(f"{name}_param_{index}", parameter.kind, parameter.name)
    loaded = Module.of_ptx(units, kernel.py_func.__code__.co_filename, notes)
    return loaded, loaded.kernel(name)


def ptx_of_linked(linked: Any) -> str:
    name = str(getattr(linked, "name", linked))
    if not name.endswith((".cu", ".ptx")):
        standin.stop(f"a Numba kernel is linked with {name}, which has no source and no PTX")
    if hasattr(linked, "data"):
        text = linked.data if isinstance(linked.data, str) else linked.data.decode()
    else:
        with open(linked) as file:
            text = file.read()
    if name.endswith(".ptx"):
        return str(text)
    compiled = module("numba.cuda.cudadrv.nvrtc").compile(text, name, standin.capability())[0]
    return str(compiled.code.decode().rstrip("\0"))


def raise_kernels_exception(kernel: Any, loaded: Module) -> None:
    """With debug=True, a kernel leaves the number of its exception in a variable."""
    code, zero = ctypes.c_int(), ctypes.c_int()
    variable = loaded.variable(f"{kernel.entry_name}__errcode__")
    copy(ctypes.addressof(code), variable.address, variable.size)
    if code.value:
        copy(variable.address, ctypes.addressof(zero), variable.size)
        kind, arguments, place = kernel.call_helper.get_exception(code.value)
        raise kind(*arguments or (), *([f"in {place[0]}, {place[1]}:{place[2]}"] if place else []))


def launch(kernel: Any, arguments: Any, grid: Any, block: Any, stream: Any = 0,
           shared: int = 0) -> None:
    with standin.hook_of("numba"):
        copies_back: list[Any] = []
        memory = [strided(array.__cuda_array_interface__["data"][0], array.dtype.itemsize,
                          array.shape, array.strides)
                  for array in kernel._codelibrary.referenced_objects.values()]
        names = [*inspect.signature(kernel.py_func).parameters]
        parameters = [
            parameter
            for name, kind, value in zip(names, kernel.argument_types, arguments)
            for parameter in flattened(kernel, name, kind, value, stream, copies_back, memory)
        ]
        if not hasattr(kernel, "tilestep_loaded"):
            kernel.tilestep_loaded = load(kernel, parameters)
        loaded, function = kernel.tilestep_loaded
        handle = int(getattr(stream, "handle", stream))
    function.launch(grid, block, [parameter.value for parameter in parameters], memory, shared,
                    cooperative=kernel.cooperative, stream=handle,
                    owners=arguments if numba_driver.sees_waits_for(handle) else None)
    if kernel.debug:
        raise_kernels_exception(kernel, loaded)
    for copy_back in copies_back:
        copy_back()


def install() -> None:
    if module("numba.cuda").config.ENABLE_CUDASIM:
        standin.stop("NUMBA_ENABLE_CUDASIM is set, so Numba compiles no kernel; unset it")
    if standin.ON_GPU:
        numba_driver.install()
    name_shared_arrays()
    compile_with_debug_information()
    kernel = module("numba.cuda.dispatcher")._Kernel
    kernel.launch = launch
    kernel.bind = lambda self: None
    # Numba asks the driver about the machine code, which is never made.
    most_threads = 1024
    module("numba.cuda.dispatcher").ForAll._compute_thread_per_block = (
        lambda self, dispatcher: self.thread_per_block or most_threads)
    kernel.max_cooperative_grid_blocks = (
        lambda self, *shape, **more: standin.attribute(standin.PROCESSORS))
