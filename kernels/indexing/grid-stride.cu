// Any number of threads covers any number of elements.
__global__ void twice(const int *in, int *out, int n)
{
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    int stride = gridDim.x * blockDim.x;
    for (int i = first; i < n; i += stride)
        out[i] = 2 * in[i];
}
