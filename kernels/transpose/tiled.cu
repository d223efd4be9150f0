// Turns each 32x32 tile in shared memory, and writes rows.
__global__ void transpose(int *in, int *out, int h, int w)
{
    __shared__ int tile[32][32];
    int x = threadIdx.x, left = blockIdx.x * 32;
    int y = threadIdx.y, top = blockIdx.y * 32;
    tile[y][x] = in[(top + y) * w + left + x];
    __syncthreads();
    int value = tile[x][y];
    out[(left + y) * h + top + x] = value;
}
