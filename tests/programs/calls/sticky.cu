// A kernel fails in the way that the argument names, and every later call says so.
#include <assert.h>
#include <stdio.h>
#include <string.h>

__global__ void store(int *cell) { *cell = 1; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void give_up() { __trap(); }

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))

int main(int, char **arguments)
{
    int *device, host, count;
    cudaMalloc(&device, 64);
    if (!strcmp(arguments[1], "null"))
        store<<<1, 1>>>(NULL);
    if (!strcmp(arguments[1], "misaligned"))
        store<<<1, 1>>>((int *)((char *)device + 1));
    if (!strcmp(arguments[1], "assert"))
        insist<<<1, 1>>>(2);
    if (!strcmp(arguments[1], "trap"))
        give_up<<<1, 1>>>();
    SHOW(cudaPeekAtLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMemcpy(&host, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMalloc(&device, 64));
    SHOW(cudaGetDeviceCount(&count));
    store<<<1, 1>>>(device);
    SHOW(cudaGetLastError());
    SHOW(cudaFree(device));
}
