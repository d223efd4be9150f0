// What an executable or a shared library says of its use of CUDA.
#ifndef TILESTEP_TOOLCHAIN_ELF_FILE_H
#define TILESTEP_TOOLCHAIN_ELF_FILE_H

#include "base/base.h"

typedef struct ts_elf_facts {
    bool has_kernels;
    uint32_t runtime_version; // the N of the libcudart.so.N that it needs, or 0
} ts_elf_facts;

ts_elf_facts ts_elf_facts_of(const char *path); // zeros for any other file
// Appends the name of each function that a library exports, and a newline.
void ts_elf_exports(const char *path, ts_buffer *names);

#endif
