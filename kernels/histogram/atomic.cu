// Each thread counts one value into its bin, atomically.
__global__ void histogram(const int *value, int *bins)
{
    int v = value[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(&bins[v], 1);
}
