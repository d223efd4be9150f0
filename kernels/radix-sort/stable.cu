// Sorts 16 keys of three bits, the lowest bit first.
__global__ void radix_sort(int *in, int *out)
{
    __shared__ int keys[16];
    int t = threadIdx.x, key = in[t];
    for (int bit = 0; bit < 3; bit++) {
        int one = key >> bit & 1;
        unsigned ones = __ballot_sync(0xffff, one);
        int before = __popc(ones & ((1 << t) - 1));
        int zeros = 16 - __popc(ones);
        int place = one ? zeros + before : t - before;
        keys[place] = key;
        __syncthreads();
        key = keys[t];
        __syncthreads();
    }
    out[t] = key;
}
