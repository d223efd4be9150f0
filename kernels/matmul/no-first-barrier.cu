// A block shares 16x16 tiles of a and b.
__global__ void matmul(int *a, int *b, int *c, int n)
{
    __shared__ int a_tile[16][16], b_tile[16][16];
    int y = threadIdx.y, row = blockIdx.y * 16 + y;
    int x = threadIdx.x, col = blockIdx.x * 16 + x;
    int sum = 0;
    for (int k = 0; k < n; k += 16) {
        a_tile[y][x] = a[row * n + k + x];
        b_tile[y][x] = b[(k + y) * n + col];
        // no barrier: are the tiles whole?
        for (int i = 0; i < 16; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads(); // the tiles are used up
    }
    c[row * n + col] = sum;
}
