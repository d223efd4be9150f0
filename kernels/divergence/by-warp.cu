// Whole warps take different branches.
__global__ void branch(int *out)
{
    int t = threadIdx.x;
    int side = t / 32;
    if (side == 0)
        out[t] = 100 + t;
    else
        out[t] = 200 + t;
}
