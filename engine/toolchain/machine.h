// Which GPU this machine has, found out in a way that leaves the process free to fork.
#ifndef TILESTEP_TOOLCHAIN_MACHINE_H
#define TILESTEP_TOOLCHAIN_MACHINE_H

#include "base/base.h"

typedef struct ts_machine {
    uint32_t arch;   // 90 for an H100; 0 with no GPU
    uint32_t driver; // 12080 if it serves CUDA 12.8; 0 with no driver
} ts_machine;

ts_machine ts_this_machine(void);

#endif
