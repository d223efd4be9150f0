// A block loads its 8x8 pixels and a border of 1: the halo.
__constant__ int weights[3][3];

__global__ void convolve(int *in, int *out, int n)
{
    __shared__ int tile[10][10];
    int y = threadIdx.y, top = blockIdx.y * 8;
    int x = threadIdx.x, left = blockIdx.x * 8;
    for (int i = y * 8 + x; i < 100; i += 64) {
        int r = top - 1 + i / 10, c = left - 1 + i % 10;
        bool inside = r >= 0 && r < n && c >= 0 && c < n;
        tile[i / 10][i % 10] = inside ? in[r * n + c] : 0;
    }
    __syncthreads();
    int sum = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            sum += weights[i][j] * tile[y + i][x + j];
    out[(top + y) * n + left + x] = sum;
}
