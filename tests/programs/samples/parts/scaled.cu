#include "parts.h"

static __device__ int own(int value)
{
    return value * FACTOR;
}

__device__ int scaled(int value)
{
    return own(value);
}
