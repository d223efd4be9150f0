// Element (y, x) is kept in column x ^ y of its row.
__global__ void transpose(int *in, int *out)
{
    __shared__ int tile[32][32];
    int x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 4)
        tile[y][x ^ y] = in[y * 32 + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 4)
        out[y * 32 + x] = tile[x][y ^ x];
}
