"""A CuPy kernel that is right, unless the argument names a mistake."""
# mypy: ignore-errors
import sys

import cupy

MISTAKE = "".join(sys.argv[1:])

reverse = cupy.RawKernel(r'''
extern "C" __global__ void reverse(const float *source, float *result, int n, float factor)
{
    __shared__ float held[64];
    held[threadIdx.x] = source[threadIdx.x] * factor; // ! barrier empty
    if (WAITS)
        __syncthreads();
    if (threadIdx.x < n)
        result[threadIdx.x] = held[63 - threadIdx.x]; // ! bounds
}
''', "reverse", (f"-DWAITS={int(MISTAKE != 'barrier')}",))

source = cupy.empty(64, dtype=cupy.float32)
filled = 61 if MISTAKE == "empty" else 64
source[:filled] = cupy.arange(filled)
result = cupy.zeros(60, dtype=cupy.float32)
reverse((1,), (64,), (source, result, 64 if MISTAKE == "bounds" else 60, cupy.float32(2)))
print("reverse", bool((result == 2 * source[::-1][:60]).all()), cupy.asnumpy(result)[0])

if MISTAKE == "streams":
    first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream()
    launch = (1,), (64,), (source, result, 60, cupy.float32(2))
    reverse(*launch, stream=first)
    second.wait_event(first.record())
    with second:
        reverse(*launch)
        float(result[0])
    reverse(*launch, stream=first)
    reverse(*launch)  # ! streams
