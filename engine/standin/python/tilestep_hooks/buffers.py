"""The memory that a launch is given."""
from collections.abc import Iterable, Sequence
from typing import NamedTuple

PTX_TYPES = {"bool": "pred", "float16": "f16", "bfloat16": "bf16", "float32": "f32",
             "float64": "f64", **{f"{sign}int{bits}": f"{sign or 's'}{bits}"
                                  for sign in ("", "u") for bits in (8, 16, 32, 64)}}


class Buffer(NamedTuple):
    address: int
    size: int
    columns: int = 0


def strided(address: int, item_size: int, shape: Sequence[int], strides: Sequence[int]) -> Buffer:
    """From an array's first element in memory to its last. The strides are in bytes."""
    if 0 in shape:
        return Buffer(address, 0)
    reaches = [(count - 1) * stride for count, stride in zip(shape, strides)]
    steps = sorted(abs(stride) for count, stride in zip(shape, strides) if count > 1 and stride)
    return Buffer(address + sum(reach for reach in reaches if reach < 0),
                  sum(map(abs, reaches)) + item_size,
                  steps[1] // item_size if len(steps) > 1 else 0)


def disjoint(buffers: Iterable[Buffer]) -> list[Buffer]:
    """Views that overlap become one buffer."""
    merged: list[Buffer] = []
    for buffer in sorted(buffer for buffer in buffers if buffer.size):
        if merged and buffer.address < merged[-1].address + merged[-1].size:
            last = merged[-1]
            merged[-1] = last._replace(
                size=max(last.size, buffer.address + buffer.size - last.address)
            )
        else:
            merged.append(buffer)
    return merged
