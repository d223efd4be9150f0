// Reads rows and writes columns, both in global memory.
__global__ void transpose(int *in, int *out, int h, int w)
{
    int col = blockIdx.x * 32 + threadIdx.x;
    int row = blockIdx.y * 32 + threadIdx.y;
    int value = in[row * w + col];
    out[col * h + row] = value;
}
