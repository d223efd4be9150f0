// Its first argument is "right", "racy", "plugin PATH", "fork", "host" or "quiet".
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "device.cuh"

static __device__ int own(int value)
{
    return value + 1;
}

__global__ void fill(int *cells)
{
    int index = threadIdx.x;
    cells[index] = shifted(index) + own(twice(0));
}

template <bool waits> __global__ void reverse(int *cells)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = cells[threadIdx.x]; // ! writes
    if (waits)
        __syncthreads();
    cells[threadIdx.x] = tile[63 - threadIdx.x]; // ! reads
}

int main(int, char **words)
{
    if (!strcmp(words[1], "quiet"))
        return 0;
    if (!strcmp(words[1], "fork") && fork())
        wait(nullptr);
    int *cells, first;
    cudaMalloc(&cells, 64 * sizeof(int));
    fill<<<1, 64>>>(cells);
    if (!strcmp(words[1], "racy"))
        reverse<false><<<1, 64>>>(cells);
    else
        reverse<true><<<1, 64>>>(cells);
    if (!strcmp(words[1], "plugin"))
        ((void (*)(int *))dlsym(dlopen(words[2], RTLD_NOW), "plug"))(cells);
    if (!strcmp(words[1], "host")) {
        cudaMallocManaged(&cells, 64 * sizeof(int));
        fill<<<1, 64>>>(cells);
        memcpy(&first, cells + 1, sizeof first); // ! copies too early
        printf("%d\n", cells[0]);                // ! reads too early
    }
    cudaError_t status = cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
    printf("%s %d\n", status ? "no GPU" : "first", status ? 0 : first);
    fflush(stdout);
    if (!strcmp(words[1], "fork"))
        _exit(0);
}
