// The first threads add the upper half to the lower.
__global__ void reduce(const int *in, int *total)
{
    __shared__ int s[128];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int gap = 64; gap > 0; gap /= 2) {
        if (t < gap)
            s[t] += s[t + gap];
        __syncthreads();
    }
    if (t == 0)
        *total = s[0];
}
