// Kernels that end badly, print escape codes, or are too large for the screen.
#include <cassert>
#include <cstdio>

__global__ void endless(volatile int *flag)
{
    int turns = 0;
    while (flag[0] == 0)
        flag[1] = turns++;
}

__global__ void stray(int *data)
{
    data[threadIdx.x + 2] = 7;
}

__global__ void asserts(int *data)
{
    assert(data[threadIdx.x] < 3);
}

__global__ void shouts(int *data)
{
    printf("\033]0;title\007\033[2J\xff%d 日本語 é\n", data[0]); // a tab, and naïve 漢字
}

__global__ void wide(float *data)
{
    __shared__ float row[1024];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    row[t] = data[i];
    __syncthreads();
    if (t % 3 == 0)
        data[i] = row[1023 - t];
}
