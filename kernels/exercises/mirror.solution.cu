// A solution of mirror.cu.
__global__ void mirror(const int *in, int *out, int height, int width)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < height && col < width)
        out[row * width + col] = in[row * width + width - 1 - col];
}
