// Each thread fetches its own 3x3 pixels.
__constant__ int weights[3][3];

__global__ void convolve(int *in, int *out, int n)
{
    int row = blockIdx.y * 8 + threadIdx.y;
    int col = blockIdx.x * 8 + threadIdx.x;
    int sum = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            int r = row - 1 + i, c = col - 1 + j;
            if (r >= 0 && r < n && c >= 0 && c < n)
                sum += weights[i][j] * in[r * n + c];
        }
    out[row * n + col] = sum;
}
