// Three ways to share a 1024x1024 matrix among blocks of 16x16 threads.
__device__ void copy(const int *in, int *out, int tile_row, int tile_column)
{
    int cell = (tile_row * 16 + threadIdx.y) * 1024 + tile_column * 16 + threadIdx.x;
    out[cell] = in[cell ^ 1];
}

__global__ void by_grid(const int *in, int *out)
{
    copy(in, out, blockIdx.x, blockIdx.y);
}

// Groups of eight rows of tiles, walked down their columns, as for the L2 cache.
__global__ void in_groups(const int *in, int *out)
{
    copy(in, out, blockIdx.x / 512 * 8 + blockIdx.x % 8, blockIdx.x % 512 / 8);
}

__global__ void shuffled(const int *in, int *out)
{
    int tile = blockIdx.x * 1237 % 4096;
    copy(in, out, tile / 64, tile % 64);
}
