// A solution of reverse.cu.
__global__ void reverse_blocks(int *data, int n)
{
    __shared__ int held[128];
    int first = blockIdx.x * 128, t = threadIdx.x;
    int count = min(128, n - first);
    if (t < count)
        held[t] = data[first + t];
    __syncthreads();
    if (t < count)
        data[first + t] = held[count - 1 - t];
}
