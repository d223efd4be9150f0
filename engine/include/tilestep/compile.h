// From a .cu or .ptx file to a program, through nvcc and a cache keyed by content.
#ifndef TILESTEP_COMPILE_H
#define TILESTEP_COMPILE_H

#include "tilestep/program.h"

typedef struct ts_compile_options {
    uint32_t arch;            // 80 for sm_80
    bool optimize;            // -lineinfo in place of -G
    const char *const *flags; // for nvcc, one argument each: "-DN=4", "-Iinclude"
    size_t flag_count;
} ts_compile_options;

// A compiler error comes back as nvcc gave it.
ts_program *ts_compile(const char *path, const ts_compile_options *options, ts_error *error);

// $TILESTEP_NVCC if that is set; else on the PATH, where ts_get_nvcc puts it, or in
// /usr/local/cuda/bin. The caller frees it; NULL if there is none.
char *ts_find_nvcc(void);
// Installs NVIDIA's compiler packages into the data folder with pip, which takes a minute or so.
bool ts_get_nvcc(ts_error *error);
// The caller frees these. They may not exist yet.
char *ts_cache_folder(void);
char *ts_data_folder(void);

#endif
