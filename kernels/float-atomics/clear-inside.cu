// The kernel clears the sum that it then adds to.
__global__ void average(const float *x, int n, float *mean)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0)
        *mean = 0;
    __syncthreads();
    if (i < n)
        atomicAdd(mean, x[i] / n);
}
