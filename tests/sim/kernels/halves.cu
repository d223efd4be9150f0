// Half and bfloat16 arithmetic, singly and in pairs.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void halves(const unsigned *in, unsigned *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    float x = (int)(in[t] % 2001 - 1000) / 37.0f, y = (in[t + 128] % 999) / 91.0f;
    out += 8 * t;

    half a = x, b = y;
    out[0] = __half_as_ushort(__hfma(a, b, -a) + __habs(a) * b);
    half2 pair = __floats2half2_rn(x, y);
    pair = __hmax2(__hfma2(pair, __lowhigh2highlow(pair), pair), __hneg2(pair));
    out[1] = __half_as_ushort(pair.x) | __half_as_ushort(pair.y) << 16;
    out[2] = __half2int_rd(a) + (a < b) + __hbgt2(pair, __half2half2(b)) + __half2uint_rz(hrint(b));
    atomicAdd((half *)&out[3], a);

    nv_bfloat16 c = x, d = y;
    out[4] = __bfloat16_as_ushort(c * d - __hmin(c, d));
    nv_bfloat162 both = __floats2bfloat162_rn(x, y);
    both = __hfma2(both, both, __hneg2(both));
    out[5] = __float_as_uint(__low2float(both) + __high2float(both));
    out[6] =
        __half_as_ushort(__shfl_down_sync(~0U, a, 1)) + __half_as_ushort(__double2half(x / 3.0));
}
