// Can a store overtake its thread's earlier load? Each kernel has two blocks, the cells x and y,
// and the values a and b that the blocks read. No GPU has run these.

#define X cell[0]
#define Y cell[1]
#define A cell[2]
#define B cell[3]
#define EITHER(name, first, second)                                                                \
    __global__ void name(int *cell)                                                                \
    {                                                                                              \
        if (blockIdx.x == 0) {                                                                     \
            first;                                                                                 \
        } else {                                                                                   \
            second;                                                                                \
        }                                                                                          \
    }

__device__ int through_stack(int value)
{
    int copies[2] = {value, value};
    return copies[threadIdx.x];
}

__device__ int through_shared(int value)
{
    __shared__ int copy;
    copy = value;
    return copy;
}

__device__ int acquired(int *place)
{
    int value;
    asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(place) : "memory");
    return value;
}

struct pair {
    int first, second;
};

__device__ int second_of(pair both)
{
    return both.second;
}

__device__ int beside_one(int value)
{
    return second_of({value, 1});
}

// clang-format off
#define FENCE __threadfence()
#define ECHO if ((B = Y)) X = 1

EITHER(independent, A = X; Y = 1, B = Y; X = 1)
EITHER(one_side_depends, A = through_stack(X); Y = 1, ECHO)
EITHER(one_fence, A = X; FENCE; Y = 1, ECHO)
EITHER(two_fences, A = X; FENCE; Y = 1, B = Y; FENCE; X = 1)
EITHER(fence_after_both, A = atomicAdd(&X, 0); Y = 1; FENCE, B = Y; FENCE; atomicExch(&X, 1))
EITHER(failed_swap, A = atomicCAS(&X, 0, 2); Y = 1, B = Y; FENCE; atomicCAS(&X, 0, 1))
EITHER(acquires_no_release, A = acquired(&X); Y = 1, ECHO)
EITHER(own_cell_between, A = X; X = 2; Y = 1, ECHO)
EITHER(same_cell, A = X; X = 1, B = X; X = 2)
EITHER(through_an_atomic, A = X; atomicAdd(&X, 1), B = atomicAdd(&X, 1))
EITHER(read_between_stores, A = X; Y = 1; Y = A + 1, if ((B = Y) == 1) X = 1)
EITHER(depends_by_data, Y = (A = X) >= 0, ECHO)
EITHER(depends_by_stack, Y = through_stack(A = X) >= 0, ECHO)
EITHER(depends_by_shared, Y = through_shared(A = X) >= 0, ECHO)
EITHER(depends_by_address, cell[1 + (A = X) / 2] = 1, ECHO)
EITHER(depends_by_branch, if ((A = X) < 2) Y = 1, ECHO)
EITHER(overtakes_update, A = atomicAdd(&X, 1); Y = 1, B = Y; FENCE; atomicAdd(&X, 1))
EITHER(shares_a_struct, Y = beside_one(A = X), ECHO)
EITHER(hands_back, A = X; atomicExch(&Y, 1), while (!atomicAdd(&Y, 0)); X = 1)
