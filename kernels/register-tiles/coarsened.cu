// 8x8 threads make 16x8 cells: two of one column each.
__global__ void matmul(int *a, int *b, int *c, int n)
{
    __shared__ int a_tile[16][8], b_tile[8][8];
    int y = threadIdx.y, row = blockIdx.y * 16 + y;
    int x = threadIdx.x, col = blockIdx.x * 8 + x;
    int sums[2] = {};
    for (int k = 0; k < n; k += 8) {
        for (int j = 0; j < 16; j += 8)
            a_tile[y + j][x] = a[(row + j) * n + k + x];
        b_tile[y][x] = b[(k + y) * n + col];
        __syncthreads();
        for (int i = 0; i < 8; i++) {
            int from_b = b_tile[i][x];
            sums[0] += a_tile[y][i] * from_b;
            sums[1] += a_tile[y + 8][i] * from_b;
        }
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        c[(row + 8 * i) * n + col] = sums[i];
}
