// 8x8 threads make 16x16 cells: 2x2 each, in registers.
__global__ void matmul(int *a, int *b, int *c, int n)
{
    __shared__ int a_tile[16][8], b_tile[8][16];
    int y = threadIdx.y, row = blockIdx.y * 16 + y;
    int x = threadIdx.x, col = blockIdx.x * 16 + x;
    int sums[2][2] = {};
    for (int k = 0; k < n; k += 8) {
        for (int j = 0; j < 16; j += 8) {
            a_tile[y + j][x] = a[(row + j) * n + k + x];
            b_tile[y][x + j] = b[(k + y) * n + col + j];
        }
        __syncthreads();
        for (int i = 0; i < 8; i++) {
            int a0 = a_tile[y][i], a1 = a_tile[y + 8][i];
            int b0 = b_tile[i][x], b1 = b_tile[i][x + 8];
            sums[0][0] += a0 * b0, sums[0][1] += a0 * b1;
            sums[1][0] += a1 * b0, sums[1][1] += a1 * b1;
        }
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            c[(row + 8 * i) * n + col + 8 * j] = sums[i][j];
}
