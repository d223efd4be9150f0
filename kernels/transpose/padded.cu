// A spare column moves each row to the next bank.
__global__ void transpose(const int *in, int *out, int rows, int cols)
{
    __shared__ int tile[32][33];
    int x = threadIdx.x, left = blockIdx.x * 32;
    int y = threadIdx.y, top = blockIdx.y * 32;
    tile[y][x] = in[(top + y) * cols + left + x];
    __syncthreads();
    int value = tile[x][y];
    out[(left + y) * rows + top + x] = value;
}
