// The threads that add are spread over all the warps.
__global__ void reduce(const int *in, int *total)
{
    __shared__ int s[128];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int gap = 1; gap < 128; gap *= 2) {
        if (t % (2 * gap) == 0)
            s[t] += s[t + gap];
        __syncthreads();
    }
    if (t == 0)
        *total = s[0];
}
