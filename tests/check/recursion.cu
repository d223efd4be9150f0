// A mutual recursion of the depth given first, with the stack limit given second, if any.
#include <cstdlib>

__device__ int odd(int n);

__device__ int even(int n)
{
    volatile int kept[16];
    kept[n % 16] = n;
    return n ? odd(n - 1) + kept[n % 16] : 1;
}

__device__ int odd(int n)
{
    return n ? even(n - 1) : 0;
}

__global__ void descend(int *out, int n)
{
    out[threadIdx.x] = even(n);
}

int main(int count, char **arguments)
{
    int *out;
    if (count > 2)
        cudaDeviceSetLimit(cudaLimitStackSize, atoi(arguments[2]));
    cudaMalloc(&out, 32 * sizeof(int));
    descend<<<1, 32>>>(out, atoi(arguments[1]));
    cudaDeviceSynchronize();
}
