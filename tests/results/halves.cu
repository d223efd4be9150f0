// Halves as CUTLASS and PyTorch keep them: bits in a struct.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct half_t {
    unsigned short storage;
};
struct BFloat16 {
    unsigned short x;
};

__global__ void counts(half_t *halves, BFloat16 *coarse)
{
    half_t own;
    own.storage = __half_as_ushort(threadIdx.x + 0.5f);
    halves[threadIdx.x] = own;
    coarse[threadIdx.x].x = __bfloat16_as_ushort(threadIdx.x + 0.5f);
}
