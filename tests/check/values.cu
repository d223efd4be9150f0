// A value that passes through a variable, shared memory and a function, and ends as an infinity.
__global__ void relay(const float *in, float *out)
{
    __shared__ float box[4];
    int t = threadIdx.x;
    float twice = 2 * in[t];
    box[t] = twice;
    __syncthreads();
    float mixed = fmaxf(box[3 - t], in[t]);
    out[t] = 1 / (mixed - 4);
}
