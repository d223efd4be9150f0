// A float add made of compare-and-swap. The host cleared mean.
__global__ void average(const float *x, int n, float *mean)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float share = x[i] / n;
    int seen = 0, guess;
    do {
        guess = seen;
        float sum = __int_as_float(guess) + share;
        int bits = __float_as_int(sum);
        seen = atomicCAS((int *)mean, guess, bits);
    } while (seen != guess);
}
