// A solution of blur.cu.
__global__ void blur(const int *in, int *out, int n)
{
    __shared__ int line[64 + 6];
    int first = blockIdx.x * 64, t = threadIdx.x;
    for (int j = t; j < 64 + 6; j += 64) {
        int i = first + j - 3;
        line[j] = i >= 0 && i < n ? in[i] : 0;
    }
    __syncthreads();
    int sum = 0;
    for (int j = 0; j < 7; j++)
        sum += line[t + j];
    if (first + t < n)
        out[first + t] = sum;
}
