// The stage and the printing are separate launches.
#include <cstdio>

struct cplx {
    float re, im;
};

__global__ void butterfly(cplx *a)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (t < 4) {
        cplx lo = a[t], hi = a[t + 4];
        a[t] = {lo.re + hi.re, lo.im + hi.im};
        a[t + 4] = {lo.re - hi.re, lo.im - hi.im};
        printf("inside %d: %g\n", t, a[t].re);
    }
}

__global__ void show(const cplx *a)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    printf("outside %d: %g\n", t, a[t].re);
}
