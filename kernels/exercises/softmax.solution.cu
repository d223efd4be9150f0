// A solution of softmax.cu.
__global__ void softmax(const float *in, float *out, int cols)
{
    const float *row = in + blockIdx.x * cols;
    float most = -INFINITY;
    for (int j = threadIdx.x; j < cols; j += 32)
        most = fmaxf(most, row[j]);
    for (int half = 16; half > 0; half /= 2)
        most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, half));
    float sum = 0;
    for (int j = threadIdx.x; j < cols; j += 32)
        sum += expf(row[j] - most);
    for (int half = 16; half > 0; half /= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, half);
    for (int j = threadIdx.x; j < cols; j += 32)
        out[blockIdx.x * cols + j] = expf(row[j] - most) / sum;
}
