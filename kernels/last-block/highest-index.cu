// The block with the highest index adds up the parts.
__global__ void add_up(int *in, int *part, int *total)
{
    int b = blockIdx.x;
    part[b] = in[2 * b] + in[2 * b + 1];
    if (b == 3)
        *total = part[0] + part[1] + part[2] + part[3];
}
