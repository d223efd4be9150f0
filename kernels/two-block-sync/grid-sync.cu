// A cooperative launch has a barrier across all its blocks.
#include <cooperative_groups.h>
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
    cooperative_groups::this_grid().sync();
    printf("outside %d: %g\n", t, a[t].re);
}
