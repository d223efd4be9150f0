#include <stdio.h>

#include "parts.h"

__global__ void show(int value)
{
    printf("%d\n", scaled(value));
}

int main()
{
    show<<<1, 1>>>((int)root(49));
    return cudaDeviceSynchronize();
}
