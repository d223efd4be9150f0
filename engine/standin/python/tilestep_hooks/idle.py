"""What stands for streams, events and times where work is over as soon as its call returns."""
import contextlib
import math
from typing import Any

from . import standin


class Idle(contextlib.AbstractContextManager):  # type: ignore[type-arg]
    """A stream, an event or a device."""
    cuda_stream = ptr = id = 0
    null: "Idle"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    __exit__ = synchronize = record = wait = wait_stream = wait_event = use = __init__

    def query(self) -> bool:
        return True

    def elapsed_time(self, end: Any) -> float:
        return no_time()


Idle.null = Idle()


def no_time() -> float:
    standin.tell("times that the script takes are NaN, since a traced kernel's time means nothing")
    return math.nan
