// Each block is one warp, and should set its row of `out` to
// the softmax of that row of `in`: exp of each element,
// divided by the sum of those. Large inputs give NaN. Repair
// it without changing the answer. Budget: a thread loads each
// of its elements at most 3 times.
__global__ void softmax(const float *in, float *out, int cols)
{
    const float *row = in + blockIdx.x * cols;
    float sum = 0;
    for (int j = threadIdx.x; j < cols; j += 32)
        sum += expf(row[j]);
    for (int half = 16; half > 0; half /= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, half);
    for (int j = threadIdx.x; j < cols; j += 32)
        out[blockIdx.x * cols + j] = expf(row[j]) / sum;
}
