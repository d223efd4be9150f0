// Many threads add 1 to one byte.
__global__ void set_flags(unsigned char *out)
{
    __shared__ unsigned char flag[10];
    int t = threadIdx.x;
    int k = t / 29; // 0 to 8: nobody picks flag[9]
    if (t < 10)
        flag[t] = 0;
    __syncthreads();
    flag[k]++; // read, add, write
    __syncthreads();
    if (t < 10)
        out[t] = flag[t];
}
