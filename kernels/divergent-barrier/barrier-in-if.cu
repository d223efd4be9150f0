// Threads that have found their price skip a barrier.
__global__ void search(const float *price, int n, int *first)
{
    __shared__ float tile[64];
    int t = threadIdx.x, limit = 2 * t;
    bool done = false;
    for (int base = 0; base < n; base += 64) {
        tile[t] = price[base + t];
        if (!done) {
            __syncthreads(); // only those still looking
            for (int i = 0; i < 64 && !done; i++) {
                if (tile[i] > limit) {
                    first[t] = base + i;
                    done = true;
                }
            }
        }
        __syncthreads(); // everyone
    }
}
