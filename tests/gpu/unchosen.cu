// A large launch, and a small one to choose. Each says which build it ran from.
#include <stdio.h>

__device__ int is_optimised()
{
#ifdef __CUDACC_DEBUG__
    return 0;
#else
    return 1;
#endif
}

__global__ void large(int *cells)
{
    cells[blockIdx.x * blockDim.x + threadIdx.x] = is_optimised();
}

__global__ void chosen(int *cells)
{
    cells[0] = 10 * cells[131071] + is_optimised();
}

int main()
{
    int *cells, result;
    cudaMalloc(&cells, 131072 * sizeof *cells);
    large<<<512, 256>>>(cells);
    chosen<<<1, 1>>>(cells);
    cudaMemcpy(&result, cells, sizeof result, cudaMemcpyDeviceToHost);
    printf("result %d\n", result);
}
