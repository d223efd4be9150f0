// The functions that rest on approximating instructions. Every result is a float.
__global__ void approximate(const unsigned *in, unsigned *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    float y = (1 + in[t] % 999) / 400.0f;
    float *floats = (float *)(out + 8 * t);

    floats[0] = expf(y) + exp2f(y) + powf(y, 2.5f);
    floats[1] = rsqrtf(y) + cbrtf(y) + hypotf(y, 3);
    floats[2] = tanhf(y) + erff(y) + atan2f(y, 2) + tanf(y / 2);
    floats[3] = 3 + __sinf(y) + __cosf(y);
    floats[4] = 10 + __logf(y) + __expf(y) + __powf(y, 1.5f);
    floats[5] = __fdividef(7, y) + 1 / y + sqrtf(y);
    floats[6] = 10 + log((double)y) + pow((double)y, 1.7) + rsqrt((double)y) + atan((double)y);
    floats[7] = tgammaf(y) + normcdff(y);
}
