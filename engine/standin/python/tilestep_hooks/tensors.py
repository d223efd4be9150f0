"""PyTorch's tensors as buffers."""
import bisect
import ctypes
import gc
from collections.abc import Iterable
from typing import Any

from . import standin
from .buffers import Buffer, strided

# User space, past where small numbers lie.
ADDRESSES = range(1 << 40, 1 << 48)
MOST_POINTERS = 1 << 16


def buffer_of(tensor: Any) -> Buffer:
    size = tensor.element_size()
    return strided(tensor.data_ptr(), size, tensor.shape, [size * step for step in tensor.stride()])


def all_storages() -> list[Buffer]:
    torch = standin.module("torch")
    if standin.ON_GPU:
        return sorted(Buffer(block["address"], block["requested_size"])
                      for segment in torch.cuda.memory_snapshot() for block in segment["blocks"]
                      if block["state"] == "active_allocated")
    storages = (
        each.untyped_storage()
        for each in gc.get_objects()
        if type(each) in (torch.Tensor, torch.nn.Parameter) and each.layout == torch.strided
    )
    return sorted(Buffer(storage.data_ptr(), storage.nbytes()) for storage in storages)


def pointers_in(buffer: Buffer) -> list[int]:
    count = buffer.size // 8
    words = (ctypes.c_uint64 * (count if count <= MOST_POINTERS else 0))()
    if standin.ON_GPU:
        standin.gpu_driver().cuMemcpy(words, ctypes.c_uint64(buffer.address),
                                      ctypes.c_size_t(ctypes.sizeof(words)))
    else:
        ctypes.memmove(words, buffer.address, ctypes.sizeof(words))
    return [word for word in words if word in ADDRESSES]


def outside_pytorch(address: int) -> Buffer:
    """Memory from cudaMalloc itself."""
    start, size = ctypes.c_uint64(), ctypes.c_size_t()
    if standin.ON_GPU and not any(
            0 <= address - segment["address"] < segment["total_size"]
            for segment in standin.module("torch").cuda.memory_snapshot()):
        standin.gpu_driver().cuMemGetAddressRange_v2(
            ctypes.byref(start), ctypes.byref(size), ctypes.c_uint64(address))
    return Buffer(start.value, size.value)


def reached_from(words: Iterable[int]) -> set[Buffer]:
    """The memory that words point into, and that it points into in turn."""
    waiting = {word for word in words if word in ADDRESSES}
    storages = all_storages() if waiting else []
    reached: set[Buffer] = set()
    while waiting:
        word = waiting.pop()
        at = bisect.bisect(storages, (word + 1,))
        found = storages[at - 1] if at else Buffer(0, 0)
        if word > found.address + found.size:
            found = outside_pytorch(word)
        if found.size and found not in reached:
            reached.add(found)
            waiting.update(pointers_in(found))
    return reached
