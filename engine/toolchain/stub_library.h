// What takes the place of NVIDIA's shared libraries in a program that is already built.
#ifndef TILESTEP_TOOLCHAIN_STUB_LIBRARY_H
#define TILESTEP_TOOLCHAIN_STUB_LIBRARY_H

#include "toolchain/nvcc.h"

// The path of libcudart.so.N in that folder, or in nvcc's toolkit, for the caller to free; or NULL.
char *ts_shared_runtime_in(const char *folder);
char *ts_find_shared_runtime(void);

// The paths of cuBLAS and its kin, as far as they lie beside that runtime. The caller frees the
// list.
ts_argv ts_fronted_libraries(const char *runtime, ts_arena *arena);

// C source with a stub for each function of that runtime and of the driver, and perhaps of those.
void ts_stub_library_source(const char *runtime, bool has_libraries, ts_buffer *source);

// Builds the stand-in and a library of those stubs that goes by `name`, or finds them in the cache.
// With no name, it stands in front of the real libraries. The caller frees the path. In link.c.
char *ts_stub_library_build(const char *runtime, const char *name, ts_error *error);

#endif
