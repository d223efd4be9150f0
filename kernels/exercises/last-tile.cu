// This should set c (m by n) to the product of a (m by k) and
// b (k by n). It has two slips, which square matrices of 32
// do not show. Find them from the wrong cells. Budget: a
// thread makes 2 global loads for each 16 steps of k.
__global__ void matmul(const int *a, const int *b, int *c, int m, int k, int n)
{
    __shared__ int a_tile[16][16], b_tile[16][16];
    int y = threadIdx.y, row = blockIdx.y * 16 + y;
    int x = threadIdx.x, col = blockIdx.x * 16 + x;
    int sum = 0;
    for (int first = 0; first + 16 <= k; first += 16) {
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
        b_tile[y][x] = first + y < k && col < n ? b[(first + y) * k + col] : 0;
        __syncthreads();
        for (int i = 0; i < 16; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}
