"""Turns a Triton kernel's PTX and arguments into a launch."""
import os
import re
import struct
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Optional

from . import standin, tensors
from .buffers import Buffer
from .kernels import Argument, Kernel, Module, annotation
from .standin import module

ptx_paths: dict[str, Path] = {}
FLOAT_FORMATS = {"fp16": "e", "fp32": "f", "f32": "f", "fp64": "d"}


class Parameter(NamedTuple):
    name: str
    kind: str  # Triton's: "*fp32", "i32"; or "-" where the PTX says enough
    value: Any


def ptx_type(kind: str) -> str:
    kind = re.sub(r"^\*k", "*", kind)  # a pointer to const
    return (
        re.sub(r"fp8\w+", "u8", re.sub(r"[iu]1$", "pred", kind))
        .replace("fp", "f")
        .replace("i", "s")
    )


def from_file(ptx: str, path: str) -> str:
    """Triton's cache gives a copied or moved script the PTX that names the file's first place."""
    quoted = os.path.abspath(path).replace("\\", "\\\\").replace('"', '\\"')
    return re.sub(r'^(\s*\.file\s+1 )".*"', lambda found: f'{found[1]}"{quoted}"', ptx,
                  flags=re.MULTILINE)


def with_users_lines(ptx: str) -> str:
    """Gives tl.sum and the like the line that calls them, which only a comment has."""
    users = {os.path.basename(path): number
             for number, path in re.findall(r'^\s*\.file\s+(\d+) "(.*)"', ptx, re.MULTILINE)
             if not standin.is_library_file(path)}

    def relocated(mark: "re.Match[str]") -> str:
        callers = [] if mark[1] in users.values() else re.findall(r"@\[ (.+?):(\d+)", mark[2])
        return next((f".loc {users[name]} {line} 0" for name, line in callers if name in users),
                    mark[0])
    return re.sub(r"\.loc\s+(\d+) \d+ \d+(.*)", relocated, ptx)


def with_masked_addresses(ptx: str) -> str:
    """Has a masked lane leave its address on the stack, for tiles/footprints.c."""
    address = r"\[ (%rd\d+) \+ 0 \]"
    ptx = re.sub(rf"@(%p\d+) (?:ld|st|atom)\.global\S* [^;\[]*{address}",
                 r"@!\1 st.local.b64 [tilestep_masked], \2; \g<0>", ptx)
    ptx = re.sub(rf"cp\.async\.c[ag]\S* [^;\]]*\], {address}, \w+, (%r\d+)",
                 r"setp.eq.b32 tilestep_is_masked, \2, 0; "
                 r"@tilestep_is_masked st.local.b64 [tilestep_masked], \1; \g<0>", ptx)
    # A function's first local is taken for its frame, most of whose stores are not reported.
    return re.sub(r"^\{\n(\s*\.local .*\n)?",
                  r"\g<0>.local .b64 tilestep_frame; .local .b64 tilestep_masked; "
                  r".reg .pred tilestep_is_masked;", ptx, flags=re.MULTILINE)


def tuned_configuration() -> str:
    """As template arguments, if the autotuner is behind this launch."""
    tuner = module("triton.runtime.autotuner").Autotuner
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code in (tuner.run.__code__, tuner._bench.__code__):
            chosen = frame.f_locals["config"]
            settings = {
                **chosen.kwargs,
                "num_warps": chosen.num_warps,
                "num_stages": chosen.num_stages,
            }
            return f"<{', '.join(f'{name}={value}' for name, value in settings.items())}>"
    return ""


def descriptor_parameters(
    name: str, kind: str, descriptor: Any, layout: Any
) -> Iterator[Parameter]:
    values = module("triton.backends.nvidia.driver").make_tensordesc_arg(descriptor, layout)
    element = re.split(r"[<\[]", kind)[1]
    yield Parameter(name, "-" if layout else f"*{element}", values[0])
    for value in values[1:]:
        yield Parameter(name, "hidden", int(value))


def flattened(name: str, kind: Any, value: Any, layouts: Iterator[Any],
              given: list[Any]) -> Iterator[Parameter]:
    if isinstance(kind, tuple):
        for index, part in enumerate(kind):
            yield from flattened(f"{name}[{index}]", part, value[index], layouts, given)
    elif kind.startswith("tensordesc"):
        given.append(value.base)
        yield from descriptor_parameters(name, kind, value, next(layouts, None))
    elif kind != "constexpr":
        if hasattr(value, "data_ptr"):
            given.append(value)
        yield Parameter(name, kind, value)


def packed(parameter: Parameter) -> Argument:
    _, kind, value = parameter
    if hasattr(value, "data_ptr"):
        return int(value.data_ptr())
    if kind == "bf16":
        return struct.pack("f", value)[2:]
    if kind in FLOAT_FORMATS:
        return struct.pack(FLOAT_FORMATS[kind], value)
    return value if isinstance(value, bytes) else int(value or 0)


def memory_of(given: list[Any],
              parameters: list[Parameter]) -> tuple[list[Buffer], Optional[list[Any]]]:
    """The tensors, and what is reached through integers that are addresses; then its owners."""
    torch = module("torch")
    memory, words = [], [each.value for each in parameters if isinstance(each.value, int)]
    storages = []
    for tensor in given:
        tensor = tensor if isinstance(tensor, torch.Tensor) else tensor.base  # tl.reinterpret's
        if module(f"{__package__}.torch_devices").is_on_host(tensor):
            raise ValueError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
        memory.append(tensors.buffer_of(tensor))
        storages.append(tensor.untyped_storage())
        if tensor.dtype in (torch.int64, torch.uint64):
            words += tensors.pointers_in(memory[-1])
    reached = tensors.reached_from(words)
    return [*memory, *reached], None if reached else storages


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.source, self.metadata = source, metadata
        self.kernels: dict[str, Kernel] = {}

    def load(self, title: str, parameters: list[Parameter]) -> Kernel:
        name = self.metadata.name
        notes = "//@ language triton\n" + annotation(name, "-", title)
        notes += annotation("global_smem", "u8[]", "shared")
        for index, parameter in enumerate(parameters):
            kind = parameter.kind if parameter.kind == "hidden" else ptx_type(parameter.kind)
            notes += annotation(f"{name}_param_{index}", kind, parameter.name)
        path = self.source.fn.fn.__code__.co_filename
        ptx = with_users_lines(ptx_paths[self.metadata.hash].read_text())
        ptx = with_masked_addresses(from_file(ptx, path))
        kernel = Module.of_ptx([ptx], path, notes).kernel(name)
        kernel.allow_shared(self.metadata.shared)
        return kernel

    def scratch(self, programs: int, stream: int) -> Any:
        size = programs * self.metadata.num_ctas * self.metadata.global_scratch_size
        allocate = module("triton.runtime._allocation")._allocator.get()
        return allocate(size, self.metadata.global_scratch_align, stream) if size else None

    def __call__(self, x: int, y: int, z: int, stream: int, function: Any, packed_metadata: Any,
                 description: Any, on_enter: Any, on_exit: Any, *arguments: Any) -> None:
        if not x * y * z:
            return
        with standin.hook_of("triton"):
            metadata, scratch = self.metadata, self.scratch(x * y * z, stream)
            layouts = iter(metadata.tensordesc_meta or ())
            given = [] if scratch is None else [scratch]
            parameters = [parameter
                          for (name, kind), value in zip(self.source.signature.items(), arguments)
                          for parameter in flattened(name, kind, value, layouts, given)]
            parameters += [Parameter("scratch", "hidden" if scratch is None else "*u8", scratch),
                           Parameter("profile", "hidden", 0)]
            title = metadata.name + tuned_configuration()
            if title not in self.kernels:
                self.kernels[title] = self.load(title, parameters)
            if on_enter:
                on_enter(description)
            blocks = metadata.num_ctas
            memory, owners = memory_of(given, parameters)
            self.kernels[title].launch(
                (x * blocks, y, z), (metadata.num_warps * metadata.warp_size,),
                list(map(packed, parameters)), memory, metadata.shared,
                (blocks, 1, 1) if blocks > 1 else (0, 0, 0), metadata.launch_cooperative_grid,
                stream, owners)
            if on_exit:
                on_exit(description)
