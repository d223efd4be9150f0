// Each block reverses its part of the input through shared memory, and prints what it finds.
#include <cstdio>

struct point {
    float x, y;
};

__device__ int twice(int value)
{
    int doubled = 2 * value;
    return doubled;
}

__global__ void mirror(const int *in, int *out, point *points)
{
    __shared__ int tile[4];
    int t = threadIdx.x;
    const int *mine = in + blockIdx.x * 4 + t;
    tile[t] = *mine + 250;
    __syncthreads();
    int seen = tile[3 - t];
    if (t % 2 == 0)
        printf("saw %d\n", seen);
    out[blockIdx.x * 4 + t] = twice(seen);
    points[t].y = 0.5f * t;
}
