"""Watches a script's calls of PyTorch for empty tensors, and for what may wait for a stream."""
import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any

from . import standin, streams, unwritten
from .simulated_streams import TorchStream
from .torch_extensions import interceptor

torch = standin.module("torch")
EMPTY_MAKERS = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
NEVER_WAITING = EMPTY_MAKERS | {
    "contiguous", "data_ptr", "device", "dim", "dtype", "element_size", "is_contiguous", "is_cuda",
    "is_pinned", "layout", "ndim", "numel", "ones", "ones_like", "record_stream", "reshape",
    "shape", "size", "stride", "untyped_storage", "view", "zeros", "zeros_like"}


def current_stream() -> int:
    if not standin.ON_GPU:
        return TorchStream.current().ptr
    return int(torch._C._cuda_getCurrentRawStream(0)) if torch.cuda.is_initialized() else 0


def mark_empty(tensor: Any) -> None:
    if (type(tensor) is not torch.Tensor or tensor.layout != torch.strided
            or not torch._C._has_storage(tensor) or torch._is_functional_tensor(tensor)):
        return
    storage = tensor.untyped_storage()
    if tensor.is_cpu:
        unwritten.mark_on_host(storage.data_ptr(), storage.nbytes())
    elif tensor.is_cuda and tensor.get_device() == torch.cuda.current_device() == 0:
        unwritten.mark_on_gpu(storage.data_ptr(), storage.nbytes(), current_stream())


@functools.cache
def mark_all_empties(device: str) -> Any:
    """An extension makes its tensors in C++, which only PyTorch's dispatcher sees."""
    def make_marked(original: Any, *arguments: Any, **options: Any) -> Any:
        tensor = original.call_boxed(*arguments, **options)
        with torch._C.DisableTorchFunction():
            mark_empty(tensor)
        return tensor

    overrides = torch.library.Library("aten", "IMPL")  # they last as long as it does
    with standin.hook_of("torch"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in ("empty.memory_format", "empty_strided"):
            original = torch.library.get_kernel(f"aten::{name}", device)
            overrides.impl(name, functools.partial(make_marked, original), device, with_keyset=True)
    return overrides


def note_possible_wait(name: str, options: dict[str, Any]) -> None:
    stream = current_stream()
    if stream:
        streams.note_use()
    if name in ("backward", "grad", "resize_", "resize_as_") or "out" in options:
        streams.wait_for_all()  # autograd waits across streams, and the others may free memory
    else:
        streams.wait_for_stream(stream)


class Watcher(torch.overrides.TorchFunctionMode):  # type: ignore[misc,name-defined]
    def call(self, name: str, function: Any, arguments: tuple[Any, ...],
             options: dict[str, Any]) -> Any:
        return function(*arguments, **options)

    def __torch_function__(self, function: Any, kinds: Any, arguments: tuple[Any, ...] = (),
                           options: Any = None) -> Any:
        options = dict(options or {})
        if standin.ON_GPU and torch.compiler.is_compiling():
            return function(*arguments, **options)
        if standin.ON_GPU and interceptor().tilestep_has_extension():
            mark_all_empties("CUDA")
        name = getattr(function, "__name__", "")
        name = function.__self__.__name__ if name == "__get__" else name
        streams.blind_spots.append(name)
        try:
            result = self.call(name, function, arguments, options)
        finally:
            streams.blind_spots.pop()
            if name not in NEVER_WAITING:
                note_possible_wait(name, options)
        if name in EMPTY_MAKERS and options.get("out") is None:
            mark_empty(result)
        return result

    @classmethod
    def watch_everywhere(cls) -> None:
        """A mode belongs to a thread, and is off while autograd runs."""
        def within_mode(function: Callable[..., Any]) -> Callable[..., Any]:
            def entered(*arguments: Any) -> Any:
                with cls():
                    return function(*arguments)
            return entered

        backward = torch.autograd.function.BackwardCFunction
        backward.apply = within_mode(backward.apply)
        thread: Any = threading.Thread
        thread._bootstrap_inner = within_mode(thread._bootstrap_inner)
        cls().__enter__()


@standin.hook_of("torch")
def watch_gpus_streams() -> None:
    """PyTorch's trace tells of its C++ code's waits too, but not of queries."""
    trace = standin.module("torch.cuda._gpu_trace")
    trace.register_callback_for_event_record(streams.record)
    trace.register_callback_for_event_wait(streams.wait_in_stream)
    trace.register_callback_for_event_synchronization(streams.wait_for_event)
    trace.register_callback_for_stream_synchronization(streams.wait_for_stream)
    trace.register_callback_for_device_synchronization(streams.wait_for_all)
    torch._C._activate_gpu_trace()
    for space, name in ((torch.cuda.Stream, "query"), (torch.cuda.Event, "query"),
                        (torch.cuda, "empty_cache")):
        setattr(space, name, streams.counted_as_wait(getattr(space, name)))


def install() -> None:
    if not standin.ON_GPU:
        standin.module(f"{__package__}.torch_devices").install()
        return
    make_stream = torch.cuda.Stream.__new__

    def make_followed_stream(*arguments: Any, **options: Any) -> Any:
        stream = make_stream(*arguments, **options)
        if stream.cuda_stream:
            streams.follow()
            streams.note_use()
        return stream
    torch.cuda.Stream.__new__ = make_followed_stream
    streams.watchers.append(watch_gpus_streams)
    if streams.Order.is_followed:
        streams.follow()
    Watcher.watch_everywhere()
