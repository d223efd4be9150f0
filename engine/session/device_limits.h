// What differs from one architecture to the next, from the CUDA programming guide's table.
#ifndef TILESTEP_SESSION_DEVICE_LIMITS_H
#define TILESTEP_SESSION_DEVICE_LIMITS_H

#include <stdint.h>

typedef struct ts_device_limits {
    uint32_t arch;             // 86 for sm_86
    uint32_t block_shared;     // bytes, once a kernel has opted in
    uint32_t processor_shared; // bytes; this and the next two are of one multiprocessor
    uint32_t processor_threads, processor_blocks;
} ts_device_limits;

// Those of the latest known architecture that is no later than `arch`.
const ts_device_limits *ts_device_limits_of(uint32_t arch);

#endif
