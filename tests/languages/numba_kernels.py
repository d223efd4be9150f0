"""A Numba kernel that is right, unless the argument names a mistake."""
# mypy: ignore-errors
import sys

import numpy
from numba import cuda, float32

MISTAKE = "".join(sys.argv[1:])
WAITS, LIMIT = MISTAKE != "barrier", 8 + (MISTAKE == "bounds")


@cuda.jit(device=True)
def doubled(value):
    return 2 * value


@cuda.jit
def transpose(source, result):
    tile = cuda.shared.array((8, 8), float32)
    column, row = cuda.threadIdx.x, cuda.threadIdx.y
    tile[row, column] = doubled(source[row, column])  # ! barrier unwritten
    if WAITS:
        cuda.syncthreads()
    result[row + LIMIT - 8, column] = tile[column, row]  # ! bounds


source = numpy.arange(64, dtype=numpy.float32).reshape(8, 8)
on_device = cuda.device_array_like(source) if MISTAKE == "unwritten" else cuda.to_device(source)
result = numpy.zeros_like(source)
transpose[1, (8, 8)](on_device, result)
print("transpose", numpy.array_equal(result, 2 * source.T))

if MISTAKE == "streams":
    first, second, done = cuda.stream(), cuda.stream(), cuda.event()
    middle, last = cuda.device_array_like(source), cuda.device_array_like(source)
    transpose[1, (8, 8), first](on_device, middle)
    done.record(first)
    done.wait(second)
    transpose[1, (8, 8), second](middle, last)
    second.synchronize()
    transpose[1, (8, 8), first](last, middle)
    transpose[1, (8, 8), second](middle, on_device)  # ! streams
    cuda.synchronize()
