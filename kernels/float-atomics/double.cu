// The same, in double precision. The host cleared mean.
__global__ void average(const float *x, int n, double *mean)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(mean, (double)x[i] / n);
}
