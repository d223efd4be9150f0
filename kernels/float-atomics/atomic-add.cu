// Every thread adds its share. The host cleared mean.
__global__ void average(const float *x, int n, float *mean)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(mean, x[i] / n);
}
