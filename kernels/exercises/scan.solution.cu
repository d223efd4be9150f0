// A solution of scan.cu.
__global__ void scan(const int *in, int *out, int n)
{
    __shared__ int sums[128];
    int t = threadIdx.x;
    sums[t] = t < n ? in[t] : 0;
    for (int step = 1; step < 128; step *= 2) {
        __syncthreads();
        int left = t >= step ? sums[t - step] : 0;
        __syncthreads();
        sums[t] += left;
    }
    if (t < n)
        out[t] = sums[t];
}
