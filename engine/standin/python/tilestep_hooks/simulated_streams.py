"""PyTorch's and CuPy's streams, events and devices where there is no GPU."""
import contextlib
import itertools
import threading
from typing import Any, Optional

from . import standin, streams


class Device(contextlib.nullcontext):  # type: ignore[type-arg]
    id = 0

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(self)

    def use(self) -> "Device":
        return self

    def synchronize(self) -> None:
        streams.wait_for_all()


class Stream:
    """Each framework has a subclass, with its own default and current streams."""
    null: "Stream"
    chosen: threading.local

    def __init_subclass__(cls) -> None:
        cls.null, cls.chosen = cls.__new__(cls), threading.local()
        cls.null.ptr = 0

    def __init__(self, flags: int) -> None:
        streams.follow()
        streams.note_use()
        self.ptr = streams.create(flags)

    @classmethod
    def current(cls, device: Any = None) -> "Stream":
        return getattr(cls.chosen, "stream", cls.null)

    def use(self) -> "Stream":
        self.chosen.stream = self
        return self

    def __enter__(self) -> "Stream":
        vars(self.chosen).setdefault("outer", []).append(self.current())
        return self.use()

    def __exit__(self, *error: Any) -> None:
        self.chosen.outer.pop().use()

    def synchronize(self) -> None:
        streams.wait_for_stream(self.ptr)

    def query(self) -> bool:
        self.synchronize()
        return True

    def record_event(self, event: Optional["Event"] = None) -> "Event":
        event = event or Event()
        event.stream_kind = type(self)
        event.record(self)
        return event

    def wait_event(self, event: "Event") -> None:
        event.wait(self)

    def wait_stream(self, stream: "Stream") -> None:
        self.wait_event(stream.record_event())

    cuda_stream = property(lambda self: self.ptr)
    done, record = property(query), record_event


class Event:
    stream_kind: type[Stream] = Stream
    numbers = itertools.count()

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.ptr = next(self.numbers)

    def record(self, stream: Optional[Stream] = None) -> None:
        streams.record(self.ptr, (stream or self.stream_kind.current()).ptr)

    def wait(self, stream: Optional[Stream] = None) -> None:
        streams.wait_in_stream(self.ptr, (stream or self.stream_kind.current()).ptr)

    def synchronize(self) -> None:
        streams.wait_for_event(self.ptr)

    def query(self) -> bool:
        self.synchronize()
        return True

    def elapsed_time(self, end: Any) -> float:
        return standin.no_time()

    done = property(query)


class TorchStream(Stream):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(streams.NON_BLOCKING)


class TorchEvent(Event):
    stream_kind = TorchStream


class CupyStream(Stream):
    def __init__(self, null: bool = False, non_blocking: bool = False, **hints: Any) -> None:
        self.ptr = 0
        if not null:
            super().__init__(non_blocking)


class CupyEvent(Event):
    stream_kind = CupyStream
