// An image of h rows and w columns. x runs down a column.
__global__ void invert(int *in, int *out, int h, int w)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < h && col < w) {
        int i = row * w + col;
        out[i] = 9 - in[i];
    }
}
