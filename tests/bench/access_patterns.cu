// One launch for each line of standard input: a width in bytes, then the element that each of 32
// lanes touches, or -1. A launch makes one load and one store in shared and in global memory.
#include <cstdio>

constexpr int BYTES = 32768;

struct Pattern {
    int elements[32];
};

// Inline PTX, so that the compiler neither splits, merges nor drops an access.
#define ROUND_TRIP(space, type, operands, address)                                                 \
    asm volatile("{ .reg .b32 a, b, c, d; ld.volatile." space type " " operands ", [%0];"          \
                 "st.volatile." space type " [%0], " operands "; }" ::"l"(address)                 \
                 : "memory")

#define KERNEL(width, type, operands)                                                              \
    __global__ void touch##width(Pattern pattern, char *global)                                    \
    {                                                                                              \
        __shared__ __align__(128) char shared[BYTES];                                              \
        int element = pattern.elements[threadIdx.x];                                               \
        if (element < 0)                                                                           \
            return;                                                                                \
        ROUND_TRIP("shared", type, operands, __cvta_generic_to_shared(shared + element * width));  \
        ROUND_TRIP("global", type, operands, global + element * width);                            \
    }

KERNEL(1, ".u8", "a")
KERNEL(4, ".b32", "a")
KERNEL(8, ".v2.b32", "{a, b}")
KERNEL(16, ".v4.b32", "{a, b, c, d}")

int main()
{
    char *global;
    cudaMalloc(&global, BYTES);
    for (int width; scanf("%d", &width) == 1;) {
        Pattern pattern;
        for (int &element : pattern.elements)
            if (scanf("%d", &element) != 1)
                return 1;
        auto kernel = width == 1 ? touch1 : width == 4 ? touch4 : width == 8 ? touch8 : touch16;
        kernel<<<1, 32>>>(pattern, global);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
