#include <stdio.h>

#include "parts.h"

static __device__ int own(int value)
{
    return scaled(value);
}

__global__ void show(int value)
{
    printf("%d\n", own(value));
}

int main()
{
    show<<<1, 1>>>((int)root(49));
    return cudaDeviceSynchronize();
}
