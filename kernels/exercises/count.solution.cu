// A solution of count.cu.
__global__ void count_equal(const int *in, int wanted, int *count, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] == wanted)
        atomicAdd(count, 1);
}
