// Everyone tests the same count, so everyone leaves together.
__global__ void search(const float *price, int n, int *first)
{
    __shared__ float tile[64];
    __shared__ int count; // threads that have found theirs
    int t = threadIdx.x, limit = 2 * t;
    bool done = false;
    if (t == 0)
        count = 0;
    __syncthreads();
    for (int base = 0; count < 64 && base < n; base += 64) {
        tile[t] = price[base + t];
        __syncthreads(); // the new tile is whole
        for (int i = 0; i < 64 && !done; i++) {
            if (tile[i] > limit) {
                first[t] = base + i;
                done = true;
                atomicAdd(&count, 1);
            }
        }
        __syncthreads(); // count is final for this round
    }
}
