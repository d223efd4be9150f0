#include "parts.h"

__device__ int scaled(int value)
{
    return value * FACTOR;
}
