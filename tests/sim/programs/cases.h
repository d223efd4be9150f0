// What the programs of this folder share: generated inputs, and a line of output for each case.
// With an argument N, a program starts at case N and prints all the bytes, not their digest.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t random_state;
static int case_count, first_case;
static bool prints_bytes;

static void read_arguments(int argc, char **argv)
{
    prints_bytes = argc > 1;
    first_case = prints_bytes ? atoi(argv[1]) : 0;
}

static bool begin_case()
{
    random_state = ++case_count * 0x9e3779b97f4a7c15ULL;
    return case_count >= first_case;
}

static uint32_t random_word()
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(random_state >> 32);
}

static int random_below(int bound)
{
    return (int)(random_word() % bound);
}

// As floats of any size, many of them are zero, subnormal, infinite or not numbers.
static void fill_randomly(void *device, size_t size)
{
    uint32_t *words = (uint32_t *)malloc(size);
    for (size_t i = 0; i < size / 4; i++) {
        const uint32_t kept[] = {0x800f83ff, 0x80008000, 0xfff0fc00, 0xc0ffc3ff, 7, ~0u, ~0u, ~0u};
        words[i] = random_word();
        words[i] |= random_below(8) ? 0 : 0x7ff07c00;
        words[i] &= kept[random_below(8)];
    }
    cudaMemcpy(device, words, size, cudaMemcpyHostToDevice);
    free(words);
}

static void end_case(const char *name, const void *device, size_t size)
{
    uint32_t *words = (uint32_t *)malloc(size);
    cudaError_t error = cudaMemcpy(words, device, size, cudaMemcpyDeviceToHost);
    if (error || (error = cudaGetLastError())) {
        printf("%d %s: %s\n", case_count, name, cudaGetErrorName(error));
        exit(1);
    }
    printf("%d %s:", case_count, name);
    uint64_t digest = 0;
    for (size_t i = 0; i < size / 4; i++) {
        digest = ((digest ^ digest >> 32) + words[i]) * 0x9e3779b97f4a7c15ULL;
        if (prints_bytes)
            printf(" %08x", words[i]);
    }
    printf(" %08x\n", (uint32_t)(digest >> 32));
    free(words);
}

__device__ inline uint32_t shared(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

__device__ inline void init_barrier(uint64_t *barrier, uint32_t count)
{
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;"
                 "fence.mbarrier_init.release.cluster;" ::"r"(shared(barrier)),
                 "r"(count)
                 : "memory");
}

__device__ inline void arrive_expecting(uint64_t *barrier, uint32_t bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(barrier)),
                 "r"(bytes)
                 : "memory");
}

// Gives up after a while, so that a wrong count cannot hang a GPU.
__device__ inline uint32_t await(uint64_t *barrier, uint32_t parity)
{
    uint32_t done = 0;
    for (int i = 0; i < 2000 && !done; i++)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%1],"
                     "%2, 1000; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(shared(barrier)), "r"(parity)
                     : "memory");
    return done;
}

// By the whole block. The bytes are then ready for bulk copies too.
__device__ inline void copy_together(void *to, const void *from, int size)
{
    __syncthreads();
    for (int i = threadIdx.x; i < size / 16; i += blockDim.x)
        ((uint4 *)to)[i] = ((const uint4 *)from)[i];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
}
