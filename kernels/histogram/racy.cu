// Each thread counts one value into its bin.
__global__ void histogram(const int *value, int *bins)
{
    int v = value[blockIdx.x * blockDim.x + threadIdx.x];
    int seen = bins[v];
    bins[v] = seen + 1;
}
