// Each block counts by itself, then adds its totals.
__global__ void histogram(const int *value, int *bins)
{
    __shared__ int mine[4];
    int t = threadIdx.x;
    int v = value[blockIdx.x * blockDim.x + t];
    if (t < 4)
        mine[t] = 0;
    __syncthreads();
    atomicAdd(&mine[v], 1);
    __syncthreads();
    if (t < 4)
        atomicAdd(&bins[t], mine[t]);
}
