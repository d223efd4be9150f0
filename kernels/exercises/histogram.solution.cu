// A solution of histogram.cu.
__global__ void histogram(const int *in, int *bins, int n)
{
    __shared__ int own[16];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (t < 16)
        own[t] = 0;
    __syncthreads();
    if (i < n)
        atomicAdd(&own[in[i]], 1);
    __syncthreads();
    if (t < 16)
        atomicAdd(&bins[t], own[t]);
}
