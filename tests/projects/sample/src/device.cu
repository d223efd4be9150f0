// Device code that another file calls.
#include "device.cuh"

__device__ int offset = 100;

static __device__ int own(int value)
{
    return value + offset;
}

__device__ int shifted(int value)
{
    int result = own(twice(value));
    return result;
}
