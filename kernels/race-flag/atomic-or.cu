// The flags are bits of one word, set atomically.
__global__ void set_flags(unsigned char *out)
{
    __shared__ unsigned bits;
    int t = threadIdx.x;
    int k = t / 29; // 0 to 8: nobody picks bit 9
    if (t == 0)
        bits = 0;
    __syncthreads();
    atomicOr(&bits, 1u << k);
    __syncthreads();
    if (t < 10)
        out[t] = (bits >> t & 1) * 255;
}
