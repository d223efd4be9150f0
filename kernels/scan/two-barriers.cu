// Everyone reads, and only then does anyone write.
__global__ void scan(const int *in, int *out)
{
    __shared__ int s[8];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int gap = 1; gap < 8; gap *= 2) {
        int left = t >= gap ? s[t - gap] : 0;
        __syncthreads();
        s[t] += left;
        __syncthreads();
    }
    out[t] = s[t];
}
