// An image of h rows and w columns. x runs along a row.
__global__ void invert(int *in, int *out, int h, int w)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < h && col < w) {
        int i = row * w + col;
        out[i] = 9 - in[i];
    }
}
