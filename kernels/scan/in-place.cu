// A running total: each round adds the cell `gap` to the left.
__global__ void scan(const int *in, int *out)
{
    __shared__ int s[8];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int gap = 1; gap < 8; gap *= 2) {
        if (t >= gap)
            s[t] += s[t - gap];
        __syncthreads();
    }
    out[t] = s[t];
}
