// Each round reads one row and writes the other.
__global__ void scan(const int *in, int *out)
{
    __shared__ int s[2][8];
    int t = threadIdx.x, from = 0;
    s[0][t] = in[t];
    __syncthreads();
    for (int gap = 1; gap < 8; gap *= 2) {
        int left = t >= gap ? s[from][t - gap] : 0;
        s[1 - from][t] = s[from][t] + left;
        from = 1 - from;
        __syncthreads();
    }
    out[t] = s[from][t];
}
