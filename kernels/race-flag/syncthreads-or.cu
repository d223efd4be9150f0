// The barrier itself collects each flag.
__global__ void set_flags(unsigned char *out)
{
    int t = threadIdx.x;
    int k = t / 29; // 0 to 8: nobody picks flag 9
    for (int f = 0; f < 10; f++) {
        int any = __syncthreads_or(k == f);
        if (t == 0)
            out[f] = any * 255;
    }
}
