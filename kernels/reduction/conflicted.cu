// The first threads add, but their cells are far apart.
__global__ void reduce(const int *in, int *total)
{
    __shared__ int s[128];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int gap = 1; gap < 128; gap *= 2) {
        int i = 2 * gap * t;
        if (i < 128)
            s[i] += s[i + gap];
        __syncthreads();
    }
    if (t == 0)
        *total = s[0];
}
