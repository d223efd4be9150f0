"""With no GPU, CuPy's arrays are NumPy's: its runtime is linked in, and cannot be replaced."""
import inspect
import types
from collections.abc import Callable
from typing import Any

from . import standin, streams
from .simulated_streams import CupyEvent, CupyStream, Device
from .standin import module

numpy = module("numpy")
# Whatever looks at an array's values goes through one of these, or makes a new array.
MAY_WAIT = ("get", "item", "tolist", "tobytes", "nonzero", "__getitem__",
            "__array_finalize__", "__array_wrap__", "__bool__", "__int__", "__index__", "__float__",
            "__complex__", "__repr__", "__str__", "__format__")


class DeviceArray(numpy.ndarray):  # type: ignore[misc,name-defined]
    @property
    def data(self) -> Any:
        return types.SimpleNamespace(ptr=self.ctypes.data)

    def get(self, stream: Any = None, order: str = "C", **hints: Any) -> Any:
        return numpy.array(self, order=order)

    def set(self, array: Any, stream: Any = None) -> None:
        self[...] = array


def on_device(function: Callable[..., Any]) -> Callable[..., Any]:
    def called(*arguments: Any, **options: Any) -> Any:
        streams.wait_for_all()
        result = function(*arguments, **options)
        if type(result) is not numpy.ndarray and not isinstance(result, numpy.generic):
            return result
        is_hosts = any(type(given) is numpy.ndarray and numpy.may_share_memory(given, result)
                       for given in arguments)
        return (numpy.array if is_hosts else numpy.asarray)(result).view(DeviceArray)
    return called


def with_dtype(function: Callable[..., Any]) -> Callable[..., Any]:
    """Unlike NumPy's, all of CuPy's random functions take one."""
    def called(*arguments: Any, dtype: Any = None, **options: Any) -> Any:
        result = function(*arguments, **options)
        return result if dtype is None else numpy.asarray(result, dtype)
    return called


def borrow(space: Any, lender: Any, adapt: Callable[..., Any] = lambda function: function) -> None:
    for name in set(vars(space)) & set(dir(lender)):
        lent = getattr(lender, name)
        if not name.startswith("_") and callable(lent) and not inspect.isclass(lent):
            setattr(space, name, on_device(adapt(lent)))


def install() -> None:
    cupy = module("cupy")
    borrow(cupy, numpy)
    borrow(cupy.random, numpy.random, with_dtype)
    for name in ("linalg", "fft", "testing"):
        borrow(module(f"cupy.{name}"), module(f"numpy.{name}"))
    cupy.ndarray = DeviceArray
    cupy.asnumpy = streams.counted_as_wait(lambda array, *unused, **hints: numpy.array(array))
    cupy.is_available = cupy.cuda.is_available = lambda: True
    cuda = cupy.cuda
    cuda.Device, cuda.Stream, cuda.Event = Device, CupyStream, CupyEvent
    cuda.get_current_stream = CupyStream.current
    cuda.runtime.deviceSynchronize = streams.wait_for_all
    cuda.runtime.streamSynchronize = streams.wait_for_stream
    cuda.get_elapsed_time = lambda start, end: standin.no_time()
    for name in MAY_WAIT:
        setattr(DeviceArray, name, streams.counted_as_wait(getattr(DeviceArray, name)))
