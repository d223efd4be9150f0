// Takes PTX out of the containers in which nvcc puts device code.
#ifndef TILESTEP_TOOLCHAIN_FAT_BINARY_H
#define TILESTEP_TOOLCHAIN_FAT_BINARY_H

#include "base/base.h"

// The PTX for the newest architecture up to `arch`, or else for the oldest, for the caller to free.
// NULL if there is none that can be read. The binary must be one that the program itself holds.
char *ts_fat_binary_ptx(const void *binary, uint32_t arch);

// Joins the PTX of files that were compiled with -rdc into one module's. The caller frees it.
char *ts_link_ptx(const char *const *units, size_t count);

#endif
