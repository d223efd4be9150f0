// Each warp adds in registers, and thread 0 adds the warps.
__global__ void reduce(const int *in, int *total)
{
    __shared__ int s[4];
    int t = threadIdx.x;
    int v = in[t];
    for (int gap = 16; gap > 0; gap /= 2)
        v += __shfl_down_sync(0xffffffff, v, gap);
    if (t % 32 == 0)
        s[t / 32] = v;
    __syncthreads();
    if (t == 0)
        *total = s[0] + s[1] + s[2] + s[3];
}
