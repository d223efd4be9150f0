// Turns the matrix in shared memory, and writes rows.
__global__ void transpose(const int *in, int *out)
{
    __shared__ int tile[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[y * 32 + x];
    __syncthreads();
    int value = tile[x][y];
    out[y * 32 + x] = value;
}
