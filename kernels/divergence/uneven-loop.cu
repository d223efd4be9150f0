// One thread in each warp has eight times the work.
__global__ void branch(int *out)
{
    int t = threadIdx.x;
    int rounds = t % 32 == 0 ? 8 : 1;
    int total = 0;
    for (int r = 0; r < rounds; r++)
        total += 10;
    out[t] = total;
}
