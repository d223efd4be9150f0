// Reads rows and writes columns, both in global memory.
__global__ void transpose(const int *in, int *out)
{
    int x = threadIdx.x, y = threadIdx.y;
    int value = in[y * 32 + x];
    out[x * 32 + y] = value;
}
