// Each output is the sum of three neighbours.
__global__ void smooth(const int *in, int *out, int n)
{
    __shared__ int tile[1 + 4 + 1];
    int t = threadIdx.x, i = blockIdx.x * 4 + t;
    tile[t + 1] = in[i];
    __syncthreads();
    out[i] = tile[t] + tile[t + 1] + tile[t + 2];
}
