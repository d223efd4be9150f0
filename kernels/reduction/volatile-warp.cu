// The last warp trusts its lanes to move in step.
__global__ void reduce(const int *in, int *total)
{
    __shared__ volatile int s[128];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    if (t < 64)
        s[t] += s[t + 64];
    __syncthreads();
    if (t < 32)
        for (int gap = 32; gap > 0; gap /= 2)
            s[t] += s[t + gap]; // no barrier
    if (t == 0)
        *total = s[0];
}
