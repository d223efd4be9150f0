// A solution of register-tiles.cu.
__global__ void matmul(const int *a, const int *b, int *c, int m, int k, int n)
{
    __shared__ int a_tile[32][16], b_tile[16][32];
    int y = threadIdx.y, row = blockIdx.y * 32 + y;
    int x = threadIdx.x, col = blockIdx.x * 32 + x;
    int sums[2][2] = {};
    for (int first = 0; first < k; first += 16) {
        for (int j = 0; j < 32; j += 16) {
            a_tile[y + j][x] = row + j < m && first + x < k ? a[(row + j) * k + first + x] : 0;
            b_tile[y][x + j] = first + y < k && col + j < n ? b[(first + y) * n + col + j] : 0;
        }
        __syncthreads();
        for (int i = 0; i < 16; i++) {
            int left[2] = {a_tile[y][i], a_tile[y + 16][i]};
            int top[2] = {b_tile[i][x], b_tile[i][x + 16]};
            for (int j = 0; j < 4; j++)
                sums[j / 2][j % 2] += left[j / 2] * top[j % 2];
        }
        __syncthreads();
    }
    for (int j = 0; j < 4; j++)
        if (row + j / 2 * 16 < m && col + j % 2 * 16 < n)
            c[(row + j / 2 * 16) * n + col + j % 2 * 16] = sums[j / 2][j % 2];
}
