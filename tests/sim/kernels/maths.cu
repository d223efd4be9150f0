// The functions of the maths library that are exact or use no approximating instruction.
__global__ void maths(const unsigned *in, unsigned *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    float x = (int)(in[t] % 2001 - 1000) / 37.0f, y = (1 + in[t + 128] % 999) / 91.0f;
    float *floats = (float *)(out + 8 * t);
    double *doubles = (double *)(floats + 4);

    floats[0] = sqrtf(y) + x / y + fmaf(x, y, 1) + copysignf(floorf(y), x) + roundf(x);
    floats[1] = sinf(x) + cosf(x * 1e7f);
    floats[2] = logf(y) + ldexpf(x, t % 9) + fminf(x, y) + nextafterf(x, y);
    floats[3] = __fadd_rd(x, y) + __fmul_ru(x, y) + __fdiv_rz(x, y) + __saturatef(x) + lrintf(x);
    doubles[0] = sqrt((double)y) / x + sin(x * 1e10) + cos((double)x);
    doubles[1] = exp((double)y) + fmod((double)x, (double)y) + trunc(x * 1.5) + __dadd_ru(x, 0.1);
}
