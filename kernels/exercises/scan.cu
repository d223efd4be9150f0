// One block of 128 threads should set out[i] to in[0] + ... +
// in[i], for each i below n. It is right for one warp on most
// days. Repair it. Budget: 1 global and 16 shared loads a
// thread.
__global__ void scan(const int *in, int *out, int n)
{
    __shared__ int sums[128];
    int t = threadIdx.x;
    sums[t] = t < n ? in[t] : 0;
    for (int step = 1; step < 128; step *= 2) {
        __syncthreads();
        if (t >= step)
            sums[t] += sums[t - step];
    }
    if (t < n)
        out[t] = sums[t];
}
