#pragma once

extern __device__ int offset;
__device__ int shifted(int value);

__device__ inline int twice(int value)
{
    int doubled = 2 * value;
    return doubled;
}
