// Which of a whole program's kernels --kernel picks.
#ifndef TILESTEP_JOB_KERNEL_CHOICE_H
#define TILESTEP_JOB_KERNEL_CHOICE_H

#include "ptx/module.h"

// `choice` lists names and patterns with commas between: "scan,gemm_*,!gemm_naive". A template's
// name covers its instances, and ! leaves kernels out. NULL picks all.
bool ts_kernel_is_chosen(const char *choice, const ts_function *kernel);

#endif
