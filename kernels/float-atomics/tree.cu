// One block adds pairs, in an order that the code fixes.
__global__ void average(const float *x, int n, float *mean)
{
    __shared__ float part[512];
    int t = threadIdx.x;
    part[t] = t < n ? x[t] : 0;
    __syncthreads();
    for (int half = 256; half > 0; half /= 2) {
        if (t < half)
            part[t] += part[t + half];
        __syncthreads();
    }
    if (t == 0)
        *mean = part[0] / n;
}
