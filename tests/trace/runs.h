// The launches of kernels.cu that several tests share.
#ifndef TILESTEP_TESTS_TRACE_RUNS_H
#define TILESTEP_TESTS_TRACE_RUNS_H

#include "recordings.h"

#define KERNELS "tests/trace/kernels.cu"
#define EVERYTHING                                                                                 \
    .launch = {.kernel = "everything",                                                             \
               .grid = {3, 1, 1},                                                                  \
               .block = {40, 1, 1},                                                                \
               .arguments = TEXTS("data=uninit:128", "vectors=zeros:40", "total=zeros:1")}
#define ROUNDS(count)                                                                              \
    .launch = {.kernel = "rounds",                                                                 \
               .grid = {3, 1, 1},                                                                  \
               .block = {64, 1, 1},                                                                \
               .arguments = TEXTS("data=iota:1000", "count=" #count)}
#define SEED(number) .has_seed = true, .seed = (number)

// The same numbers on every platform, unlike rand().
static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*state >> 33);
}

#endif
