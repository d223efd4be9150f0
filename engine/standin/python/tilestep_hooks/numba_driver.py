"""On a GPU, watches Numba's calls of the driver: for new memory, and for its streams' order."""
import re
from collections.abc import Callable
from typing import Any

from . import streams, unwritten
from .standin import module

FOLLOWED: dict[str, Callable[..., None]] = {
    "cuStreamSynchronize": lambda stream: streams.wait_for_stream(int(stream)),
    "cuEventSynchronize": lambda event: streams.wait_for_event(int(event)),
    "cuEventRecord": lambda event, stream: streams.record(int(event), int(stream)),
    "cuStreamWaitEvent": lambda stream, event, _: streams.wait_in_stream(int(event), int(stream))}
MAY_WAIT = re.compile("Memcpy|Memset|Free|Synchronize|Query|Callback|HostFunc")
own_streams = {0, streams.LEGACY_STREAM}


def sees_waits_for(stream: int) -> bool:
    """Another package waits for its streams by its own calls."""
    return stream in own_streams


def watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def called(*arguments: Any) -> Any:
        if name in FOLLOWED:
            FOLLOWED[name](*arguments)
        elif MAY_WAIT.search(name):
            streams.wait_for_all()
        if name.endswith("Async") and int(arguments[-1]) > streams.LEGACY_STREAM:
            streams.note_use()
        result = function(*arguments)
        if name == "cuStreamCreate":
            own_streams.add(int(result))
            streams.follow()
        if name == "cuMemAlloc":
            unwritten.mark_on_gpu(int(result), arguments[0], 0)
        return result
    return called


def install() -> None:
    driver = module("numba.cuda.cudadrv.driver").driver
    look_up = driver._cuda_python_wrap_fn

    def look_up_watched(name: str) -> Any:
        setattr(driver, name, watched(name, look_up(name)))
        return getattr(driver, name)
    driver._cuda_python_wrap_fn = look_up_watched
    for name in [name for name in vars(driver) if name.startswith("cu")]:
        look_up_watched(name)
