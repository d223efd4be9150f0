// Each output is the sum of three neighbours.
__global__ void smooth(const int *in, int *out, int n)
{
    __shared__ int tile[1 + 4 + 1];
    int t = threadIdx.x, i = blockIdx.x * 4 + t;
    tile[t + 1] = in[i];
    if (t == 0)
        tile[0] = i > 0 ? in[i - 1] : 0;
    if (t == 3)
        tile[5] = i < n - 1 ? in[i + 1] : 0;
    // no barrier here
    out[i] = tile[t] + tile[t + 1] + tile[t + 2];
}
