// Calls, inlined and not, and values of types that are more than a number.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum class Turn : unsigned char { Left, Right = 200 };

struct Flags {
    unsigned is_edge : 1, count : 7;
    int slope : 5;
};

__device__ __forceinline__ int fetch(const int *cells, int at)
{
    int found = cells[at];
    return found + 1;
}

__device__ int twice(const int *cells, int at)
{
    int once = fetch(cells, at);
    return 2 * once;
}

__global__ void calls(int, int, int *out, int limit)
{
    __shared__ int cells[1024];
    Turn turn = (Turn)(threadIdx.x % 2 * 200);
    Flags flags = {1, 100, -3};
    __half2 halves = __floats2half2_rn(1.5f, threadIdx.x);
    __nv_bfloat162 brains = __floats2bfloat162_rn(2.5f, threadIdx.x);
    int a_name_of_some_length[2] = {1, 2};
    int *second = &a_name_of_some_length[1];
#ifdef PADDED
    cells[threadIdx.x * 33] = *second;
#else
    cells[threadIdx.x] = cells[threadIdx.x * 32 + 32] = *second;
#endif
    __syncthreads();
    int near = twice(cells, threadIdx.x);
    int far = twice(cells, threadIdx.x * 32 + 32);
    out[threadIdx.x] =
        near + far + (int)turn + flags.slope + limit + __low2float(halves) + __low2float(brains);
}
