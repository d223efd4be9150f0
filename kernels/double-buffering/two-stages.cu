// The next tiles are loaded while these are multiplied.
__global__ void matmul(int *a, int *b, int *c)
{
    __shared__ int as[2][8][8], bs[2][8][8];
    int y = threadIdx.y, row = blockIdx.y * 8 + y;
    int x = threadIdx.x, col = blockIdx.x * 8 + x;
    int *from_a = &a[row * 32 + x];
    int *from_b = &b[y * 16 + col];
    as[0][y][x] = *from_a;
    bs[0][y][x] = *from_b;
    int sum = 0;
    for (int k = 1; k <= 4; k++) {
        int next = k % 2, now = 1 - next;
        __syncthreads();
        if (k < 4) {
            as[next][y][x] = from_a[k * 8];
            bs[next][y][x] = from_b[k * 8 * 16];
        }
        for (int i = 0; i < 8; i++)
            sum += as[now][y][i] * bs[now][i][x];
    }
    c[row * 16 + col] = sum;
}
