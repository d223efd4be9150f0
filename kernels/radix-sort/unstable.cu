// As stable.cu, but keys with a 1 fill from the far end.
__global__ void radix_sort(int *in, int *out)
{
    __shared__ int keys[16];
    int t = threadIdx.x, key = in[t];
    for (int bit = 0; bit < 3; bit++) {
        int one = key >> bit & 1;
        unsigned ones = __ballot_sync(0xffff, one);
        int before = __popc(ones & ((1 << t) - 1));
        int place = one ? 15 - before : t - before;
        keys[place] = key;
        __syncthreads();
        key = keys[t];
        __syncthreads();
    }
    out[t] = key;
}
