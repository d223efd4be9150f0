// Tiles of 8x8 for any n. Cells past an edge are 0.
__global__ void matmul(int *a, int *b, int *c, int n)
{
    __shared__ int a_tile[8][8], b_tile[8][8];
    int y = threadIdx.y, row = blockIdx.y * 8 + y;
    int x = threadIdx.x, col = blockIdx.x * 8 + x;
    int sum = 0;
    for (int k = 0; k < n; k += 8) {
        bool in_a = row < n && k + x < n;
        bool in_b = k + y < n && col < n;
        a_tile[y][x] = in_a ? a[row * n + k + x] : 0;
        b_tile[y][x] = in_b ? b[(k + y) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < 8; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < n && col < n)
        c[row * n + col] = sum;
}
