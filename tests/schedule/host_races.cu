// With `early`, the host reads a pinned buffer before the copy into it was waited for. Otherwise it
// copies a racy result out and overwrites it, so that only the host's copy tells.
#include <stdio.h>

__global__ void mark(int *cell)
{
    *cell = 1 + blockIdx.x;
}

int main(int argc, char **)
{
    int *cell, *pinned;
    cudaMalloc(&cell, sizeof *cell);
    cudaMallocHost(&pinned, sizeof *pinned);
    *pinned = 0;
    if (argc > 1) {
        mark<<<1, 1>>>(cell);
        cudaMemcpyAsync(pinned, cell, sizeof *cell, cudaMemcpyDeviceToHost);
        printf("%d\n", *pinned);
    } else {
        mark<<<2, 1>>>(cell);
        cudaMemcpy(pinned, cell, sizeof *cell, cudaMemcpyDeviceToHost);
        mark<<<1, 1>>>(cell);
    }
    cudaDeviceSynchronize();
}
