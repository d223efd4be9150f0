// Litmus tests: two threads in two blocks, the cells x and y, and the values a and b that they
// read. As a program it runs each many times beside heavy traffic, and prints the outcomes that it
// saw:
//
//     nvcc -arch=native tests/schedule/litmus.cu && ./a.out > tests/schedule/litmus.txt
#include <stdio.h>

// clang-format off
#define LOAD(kind, to, cell) asm volatile("ld" kind ".s32 %0, [%1];" : "=r"(to) : "l"(cell) : "memory")
#define STORE(kind, cell, value) asm volatile("st" kind ".s32 [%0], " #value ";" ::"l"(cell) : "memory")
#define FENCE(kind) asm volatile("fence" kind ";" ::: "memory")
#define RELAXED ".relaxed.gpu"
#define EITHER(first, second) if (side == 0) { first; } else { second; }

// The reader has had the data in its cache.
#define MESSAGE(write_flag, read_flag)                                                             \
    EITHER(STORE("", x, 1); write_flag, LOAD("", old, x); read_flag; LOAD("", b, x))
#define RAISE STORE(RELAXED, y, 1)
#define LOOK LOAD(RELAXED, a, y)
#define BUFFERED_STORES(fence)                                                                     \
    EITHER(STORE(RELAXED, x, 1); fence; LOOK, RAISE; fence; LOAD(RELAXED, b, x))
#define TWO_WRITES(fence)                                                                          \
    EITHER(STORE(RELAXED, x, 1); fence; STORE(RELAXED, y, 2), RAISE; fence; STORE(RELAXED, x, 2))

#define TESTS(X)                                                                                   \
    X(message, MESSAGE(RAISE, LOOK))                                                               \
    X(message_writer_fence, MESSAGE(FENCE(".sc.gpu"); RAISE, LOOK))                                \
    X(message_reader_fence, MESSAGE(RAISE, LOOK; FENCE(".sc.gpu")))                                \
    X(message_block_fences, MESSAGE(FENCE(".sc.cta"); RAISE, LOOK; FENCE(".sc.cta")))              \
    X(message_fences, MESSAGE(FENCE(".acq_rel.gpu"); RAISE, LOOK; FENCE(".acq_rel.gpu")))          \
    X(message_release_acquire, MESSAGE(STORE(".release.gpu", y, 1), LOAD(".acquire.gpu", a, y)))   \
    X(message_release_sequence,                                                                    \
      MESSAGE(STORE(".release.gpu", y, 2); RAISE, LOAD(".acquire.gpu", a, y)))                     \
    X(message_read_only, EITHER(STORE("", x, 1); STORE(".release.gpu", y, 1),                      \
                                LOAD(".acquire.gpu", a, y); b = __ldg(x)))                         \
    X(store_buffering, BUFFERED_STORES())                                                          \
    X(store_buffering_light_fences, BUFFERED_STORES(FENCE(".acq_rel.gpu")))                        \
    X(store_buffering_fences, BUFFERED_STORES(FENCE(".sc.gpu")))                                   \
    X(load_buffering, EITHER(LOOK; STORE(RELAXED, x, 1), LOAD(RELAXED, b, x); RAISE))              \
    X(load_buffering_dependent, EITHER(LOOK; if (a) STORE(RELAXED, x, 1),                          \
                                       LOAD(RELAXED, b, x); *(volatile int *)y = b))               \
    X(read_twice, EITHER(STORE(RELAXED, x, 1), LOAD(RELAXED, a, x); LOAD(RELAXED, b, x)))          \
    X(read_twice_plainly,                                                                          \
      EITHER(STORE("", x, 1), LOAD("", old, x); LOAD(RELAXED, a, x); LOAD("", b, x)))              \
    X(two_writes, TWO_WRITES())                                                                    \
    X(two_writes_fences, TWO_WRITES(FENCE(".sc.gpu")))                                             \
    X(atomics, EITHER(a = atomicAdd(x, 1), b = atomicAdd(x, 1)))                                   \
    X(atomics_block_scope, EITHER(a = atomicAdd_block(x, 1), b = atomicAdd_block(x, 1)))

// Each kernel takes x, y, a and b.
#define DEFINE(name, body)                                                                         \
    struct name##_test {                                                                           \
        static __device__ void run(int side, int *x, int *y, int *found)                           \
        {                                                                                          \
            int a = -1, b = -1, old = 0;                                                           \
            body                                                                                   \
            if (a >= 0) found[0] = a + old / 2;                                                    \
            if (b >= 0) found[1] = b;                                                              \
        }                                                                                          \
    };                                                                                             \
    __global__ void name(int *cell)                                                                \
    {                                                                                              \
        name##_test::run(blockIdx.x, cell, cell + 1, cell + 2);                                    \
    }
// clang-format on
TESTS(DEFINE)

enum { PAIRS = 48, THREADS = 256, NOISY_BLOCKS = 32, CASES = PAIRS * THREADS, SPACING = 32 };
enum { ROUNDS = 200, NOISE_CELLS = 1 << 22, MOST_POLLS = 2000, VALUES = 3 };

struct instance {
    int x[SPACING], y[SPACING], found[SPACING], arrived[SPACING];
};

__device__ unsigned scrambled(unsigned number)
{
    return (number ^ number >> 15) * 2654435761u >> 8;
}

// The two sides meet, unless one is long in coming, and then wait for a while of their own.
template <class test> __global__ void stressed(instance *all, volatile int *noise, int round)
{
    unsigned random = scrambled(round * 65537 + blockIdx.x * THREADS + threadIdx.x);
    if (blockIdx.x >= 2 * PAIRS) {
        for (int i = 0; i < 64; i++, random = scrambled(random + i))
            noise[random % (round % 2 ? NOISE_CELLS : 1024)] += i;
        return;
    }
    instance *own = all + blockIdx.x / 2 * THREADS + threadIdx.x;
    atomicAdd(own->arrived, 1);
    for (int i = 0; i < MOST_POLLS && atomicAdd(own->arrived, 0) < 2; i++)
        continue;
    for (int i = scrambled(__shfl_sync(~0u, random, 0)) % 4; i > 0; i--)
        noise[scrambled(random + i) % NOISE_CELLS];
    test::run(blockIdx.x % 2, own->x, own->y, own->found);
}

__global__ void count_outcomes(const instance *all, unsigned *counts)
{
    const instance *own = all + blockIdx.x * THREADS + threadIdx.x;
    atomicAdd(
        &counts[((*own->x * VALUES + *own->y) * VALUES + own->found[0]) * VALUES + own->found[1]],
        1);
}

template <class test> void print_outcomes(const char *name, instance *all, int *noise)
{
    unsigned *counts;
    cudaMallocManaged(&counts, VALUES * VALUES * VALUES * VALUES * sizeof *counts);
    cudaMemset(counts, 0, VALUES * VALUES * VALUES * VALUES * sizeof *counts);
    for (int round = 0; round < ROUNDS; round++) {
        cudaMemset(all, 0, CASES * sizeof *all);
        stressed<test><<<2 * PAIRS + NOISY_BLOCKS, THREADS>>>(all, noise, round);
        count_outcomes<<<PAIRS, THREADS>>>(all, counts);
    }
    cudaDeviceSynchronize();
    for (int i = 0; i < VALUES * VALUES * VALUES * VALUES; i++)
        if (counts[i])
            printf("%s %d%d%d%d %u\n", name, i / (VALUES * VALUES * VALUES),
                   i / (VALUES * VALUES) % VALUES, i / VALUES % VALUES, i % VALUES, counts[i]);
    cudaFree(counts);
}

int main()
{
    instance *all;
    int *noise;
    cudaMalloc(&all, CASES * sizeof *all);
    cudaMalloc(&noise, NOISE_CELLS * sizeof *noise);
#define PRINT(name, body) print_outcomes<name##_test>(#name, all, noise);
    TESTS(PRINT)
    return cudaGetLastError();
}
