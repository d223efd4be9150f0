// A block shares 2x2 tiles of a and b.
__global__ void matmul(int *a, int *b, int *c, int n)
{
    __shared__ int ta[2][2], tb[2][2];
    int y = threadIdx.y, row = blockIdx.y * 2 + y;
    int x = threadIdx.x, col = blockIdx.x * 2 + x;
    int sum = 0;
    for (int k = 0; k < n; k += 2) {
        ta[y][x] = a[row * n + k + x];
        tb[y][x] = b[(k + y) * n + col];
        __syncthreads(); // the tiles are whole
        sum += ta[y][0] * tb[0][x];
        sum += ta[y][1] * tb[1][x];
        // no barrier: are the tiles used up?
    }
    c[row * n + col] = sum;
}
