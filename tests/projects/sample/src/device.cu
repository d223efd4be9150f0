// Device code that another file calls.
#include "device.cuh"

static __device__ int own(int value)
{
    return value + offset;
}

__device__ int shifted(int value)
{
    int result = own(twice(value));
    return result;
}
