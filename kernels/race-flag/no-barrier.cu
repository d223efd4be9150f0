// The flags are read without waiting for the writers.
__global__ void set_flags(unsigned char *out)
{
    __shared__ unsigned char flag[10];
    int t = threadIdx.x;
    int k = t / 29; // 0 to 8: nobody picks flag[9]
    if (t < 10)
        flag[t] = 0;
    __syncthreads();
    flag[k] = 255;
    // no barrier here
    if (t < 10)
        out[t] = flag[t];
}
