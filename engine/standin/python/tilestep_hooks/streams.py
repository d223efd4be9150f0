"""Repeats in the stand-in the order that a framework's streams give to the traced launches.

Streams and events go by the framework's handles, which with no GPU are the stand-in's own. Whatever
may be a wait counts as one, so that a race is found only where there is surely none.
"""
import atexit
import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any, Optional

from . import standin
from .buffers import Buffer
from .standin import library

LEGACY_STREAM, NON_BLOCKING, MOST_LENT = 1, 1, 32


class Order:
    is_followed = False  # from the script's first stream on
    is_open = False  # there are launches that the stand-in's host has not waited for
    is_lost = False  # since the latest launch, so the host counts as having waited for them


# The checker knows memory by its allocation, so that has to last from one launch to the next. Its
# owners are held as long, or the framework could hand the same addresses to other work.
lent: dict[Buffer, Any] = {}
events: dict[int, ctypes.c_void_p] = {}
blind_spots: list[str] = []  # what may now wait unseen, such as a call that is under way
watchers: list[Callable[[], None]] = []  # each starts to tell of a framework's waits


def follow() -> None:
    if not Order.is_followed:
        atexit.register(catch_up)
    Order.is_followed = True
    while watchers:
        watchers.pop()()


@functools.cache
def note_use() -> None:
    library().tilestep_note_streams()


def create(flags: int) -> int:
    stream = ctypes.c_void_p()
    standin.check(library().cudaStreamCreateWithFlags(ctypes.byref(stream), flags))
    return stream.value or 0


@functools.cache
def twin(stream: int, flags: int) -> int:
    return create(flags)


def in_standin(stream: int) -> ctypes.c_void_p:
    if not standin.ON_GPU or stream <= LEGACY_STREAM:
        return ctypes.c_void_p(stream)
    flags = ctypes.c_uint()
    standin.gpu_driver().cuStreamGetFlags(ctypes.c_void_p(stream), ctypes.byref(flags))
    return ctypes.c_void_p(twin(stream, flags.value & NON_BLOCKING))


def wait_for_all() -> None:
    Order.is_lost = Order.is_open
    lent.update(dict.fromkeys(lent))


def counted_as_wait(function: Callable[..., Any]) -> Callable[..., Any]:
    def called(*arguments: Any, **options: Any) -> Any:
        wait_for_all()
        return function(*arguments, **options)
    return called


def is_in_sight() -> bool:
    return threading.current_thread() is threading.main_thread()


def repeated(call: Callable[..., None]) -> Callable[..., None]:
    def if_it_matters(*handles: int) -> None:
        if Order.is_open and is_in_sight() and not Order.is_lost:
            call(*handles)
        else:
            wait_for_all()
    return if_it_matters


@repeated
def wait_for_stream(stream: int) -> None:
    library().cudaStreamSynchronize(in_standin(stream))


@repeated
def record(event: int, stream: int) -> None:
    if event not in events:
        library().cudaEventCreate(ctypes.byref(events.setdefault(event, ctypes.c_void_p())))
    library().cudaEventRecord(events[event], in_standin(stream))


@repeated
def wait_for_event(event: int) -> None:
    if event in events:
        library().cudaEventSynchronize(events[event])


@repeated
def wait_in_stream(event: int, stream: int) -> None:
    if event in events:
        library().cudaStreamWaitEvent(in_standin(stream), events[event], 0)


def take_back(buffer: Buffer) -> None:
    library().tilestep_take_back(ctypes.c_uint64(buffer.address))
    del lent[buffer]


def catch_up() -> None:
    if Order.is_open:
        library().cudaDeviceSynchronize()
    for buffer in list(lent):
        take_back(buffer)
    while events:
        library().cudaEventDestroy(events.popitem()[1])
    Order.is_open = Order.is_lost = False


def lend(buffers: list[Buffer], owners: Optional[Any]) -> bool:
    """Before a launch. Gives whether it is followed; if not, it comes after all earlier ones."""
    is_followed = Order.is_followed and owners is not None and is_in_sight() and not blind_spots
    if Order.is_lost or not is_followed:
        catch_up()
    wanted = [Buffer(buffer.address, buffer.size) for buffer in buffers if is_followed]
    others = [old for old in lent if old not in wanted]
    for age, old in enumerate(reversed(others)):
        overlaps = any(-new.size < new.address - old.address < old.size for new in wanted)
        if overlaps or age >= MOST_LENT:
            take_back(old)
    for buffer in wanted:
        lent.pop(buffer, None)
        lent[buffer] = owners
    Order.is_open = is_followed
    return is_followed
