"""With no GPU, gives PyTorch a "cuda" device whose tensors are the CPU's.

The script sees that device, and PyTorch's own code does not. A tensor is on it unless its storage
is marked as the host's.
"""
import contextlib
import ctypes
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import standin, streams
from .simulated_streams import Device, TorchEvent, TorchStream
from .torch_calls import Watcher

torch = standin.module("torch")
default_devices: list[Any] = []


def is_cuda(device: Any) -> bool:
    return type(device) is int or (isinstance(device, (str, torch.device))
                                   and str(device).startswith("cuda"))


def is_on_host(tensor: Any) -> bool:
    if standin.ON_GPU:
        return not tensor.is_cuda and not tensor.is_pinned()
    with torch._C.DisableTorchFunction():
        return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "tilestep_host")


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_in(item)


def on_host(result: Any) -> Any:
    with torch._C.DisableTorchFunction():
        for tensor in tensors_in(result):
            if tensor.layout == torch.strided:
                tensor.untyped_storage().tilestep_host = True
    return result


def is_asked_by_script() -> bool:
    frame: Any = sys._getframe()
    while frame.f_code.co_filename.startswith(standin.FOLDER):
        frame = frame.f_back
    return not frame.f_code.co_filename.startswith(torch.__path__[0])


def move(tensor: Any, *arguments: Any, copy: bool = False, **options: Any) -> Any:
    if arguments and isinstance(arguments[0], torch.Tensor):
        to_host, dtype = is_on_host(arguments[0]), arguments[0].dtype
    else:
        if type(next(iter(arguments), None)) is int:
            arguments = ("cuda", *arguments[1:])
        if is_cuda(options.get("device")):
            options["device"] = "cuda"
        device, dtype = torch._C._nn._parse_to(*arguments, **options)[:2]
        if device and device.type not in ("cpu", "cuda"):
            return tensor.to(*arguments, **options)
        to_host = device.type == "cpu" if device else is_on_host(tensor)
        if to_host and device and not is_asked_by_script():  # PyTorch passes on what it sees
            to_host = is_on_host(tensor)
    moved = tensor.to(dtype=dtype or tensor.dtype, copy=copy or to_host != is_on_host(tensor),
                      memory_format=options.get("memory_format", torch.preserve_format))
    return on_host(moved) if to_host else moved


class CudaOnCpu(Watcher):
    answers = {"device": torch.device("cuda", 0), "is_cuda": True, "is_cpu": False, "get_device": 0}

    def call(self, name: str, function: Any, arguments: tuple[Any, ...],
             options: dict[str, Any]) -> Any:
        given = list(tensors_in([arguments, list(options.values())]))
        if name in self.answers and given and not is_on_host(given[0]) and is_asked_by_script():
            return self.answers[name]
        if name == "to":
            return move(*arguments, **options)
        if name in ("cuda", "cpu"):
            return move(arguments[0], name)
        if name == "pin_memory":
            return arguments[0].clone()
        options.pop("pin_memory", None)
        device = options.get("device")
        if device is None and not given and default_devices:
            device = default_devices[-1]
        if is_cuda(options.get("device")) and function is not torch.device:
            options["device"] = "cpu"
        result = function(*arguments, **options)
        if is_cuda(device):
            return (
                result.clone()
                if isinstance(result, torch.Tensor) and is_on_host(result)
                else result
            )
        return on_host(result) if all(map(is_on_host, given)) else result


def properties(device: Any = None) -> Any:
    major, minor = standin.capability()
    total = ctypes.c_size_t()
    standin.library().cudaMemGetInfo(None, ctypes.byref(total))
    return types.SimpleNamespace(
        name="tilestep simulator", major=major, minor=minor, total_memory=total.value,
        multi_processor_count=standin.attribute(standin.PROCESSORS),
        max_threads_per_multi_processor=standin.attribute(standin.PROCESSOR_THREADS),
        regs_per_multiprocessor=standin.attribute(standin.REGISTERS),
        shared_memory_per_multiprocessor=standin.attribute(standin.PROCESSOR_SHARED),
        shared_memory_per_block_optin=standin.attribute(standin.MOST_SHARED),
        warp_size=standin.attribute(standin.WARP_SIZE))


def answer_script(name: str, answer: Callable[..., Any]) -> None:
    real = getattr(torch.cuda, name)

    @functools.wraps(real)
    def either(*arguments: Any, **options: Any) -> Any:
        return (answer if is_asked_by_script() else real)(*arguments, **options)
    setattr(torch.cuda, name, either)


def take_over_default_device() -> None:
    context = standin.module("torch.utils._device").DeviceContext
    enter, leave = context.__enter__, context.__exit__
    context.__enter__ = lambda self: (default_devices.append if is_cuda(self.device)
                                      else lambda _: enter(self))(self.device)
    context.__exit__ = lambda self, *error: (default_devices.clear() if is_cuda(self.device)
                                             else leave(self, *error))


def take_over_generators() -> None:
    real = torch.Generator

    class AnyGenerator(type(real)):  # type: ignore[misc]
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real)

    class Generator(real, metaclass=AnyGenerator):  # type: ignore[misc,valid-type]
        def __new__(cls, device: Any = "cpu") -> Any:
            return real("cpu" if is_cuda(device) else device)
    torch.Generator = Generator


def install() -> None:
    answers: dict[str, Callable[..., Any]] = {
        "is_available": lambda: True, "device_count": lambda: 1, "current_device": lambda: 0,
        "is_bf16_supported": lambda **_: True, "get_device_properties": properties,
        "get_device_name": lambda device=None: properties().name,
        "get_device_capability": lambda device=None: standin.capability(),
        "set_device": Device, "init": Device, "current_stream": TorchStream.current,
        "default_stream": lambda device=None: TorchStream.null, "set_stream": TorchStream.use,
        "stream": lambda stream: stream or contextlib.nullcontext(),
        "synchronize": lambda device=None: streams.wait_for_all(),
        "empty_cache": streams.wait_for_all}
    for name, answer in answers.items():
        answer_script(name, answer)
    torch.cuda.Event, torch.cuda.Stream = TorchEvent, TorchStream
    torch.Tensor.record_stream = lambda tensor, stream: None
    torch.cuda.device = torch.cuda.device_of = Device
    take_over_default_device()
    take_over_generators()
    from_numpy = torch.from_numpy
    torch.from_numpy = lambda array: on_host(from_numpy(array))
    CudaOnCpu.watch_everywhere()
