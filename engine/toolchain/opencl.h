// Compiles OpenCL C to PTX, with clang and libclc.
#ifndef TILESTEP_TOOLCHAIN_OPENCL_H
#define TILESTEP_TOOLCHAIN_OPENCL_H

#include "toolchain/compile.h"

#define TS_OPENCL_ADVICE "install the packages clang and libclc-N, where N is clang's version"

char *ts_find_libclc(void); // its bitcode for PTX, for the caller to free; or NULL
ts_module *ts_compile_opencl(const char *path, const ts_compile_options *options, ts_error *error);

#endif
