// Reads rows and writes columns, both in global memory.
__global__ void transpose(const int *in, int *out, int rows, int cols)
{
    int x = threadIdx.x, left = blockIdx.x * 32;
    int y = threadIdx.y, top = blockIdx.y * 32;
    int value = in[(top + y) * cols + left + x];
    out[(left + x) * rows + top + y] = value;
}
