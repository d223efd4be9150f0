// Each thread doubles one element. Or does it?
__global__ void twice(const int *in, int *out, int n)
{
    int i = threadIdx.x;
    out[i] = 2 * in[i];
}
