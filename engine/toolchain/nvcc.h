// Running nvcc behind a cache, and making a program of the PTX that it writes.
#ifndef TILESTEP_TOOLCHAIN_NVCC_H
#define TILESTEP_TOOLCHAIN_NVCC_H

#include "toolchain/compile.h"

// Compiles `source` with the options' flags and then `mode`, a NULL-terminated list such as
// {"-ptx", "-G"}. Returns the path of the output in the cache, which the caller frees. The entry is
// reused while the compiler, the flags, the source and every header are the same.
char *ts_nvcc_cached(const char *source, const ts_compile_options *options, const char *const *mode,
                     const char *suffix, ts_error *error);

// Adds to a cache key all that decides what nvcc does, other than its arguments and their files.
void ts_nvcc_identity(const char *nvcc, ts_buffer *key);

// Embeds the user's files that the PTX names, and leaves no absolute path in it. `source` is what
// was compiled, and `debug_ptx` may be NULL.
ts_module *ts_module_from_ptx(const char *source, const char *ptx, const char *debug_ptx,
                              ts_error *error);

#endif
