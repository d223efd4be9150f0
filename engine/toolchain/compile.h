// From source files to a module or a whole program, through nvcc and a cache keyed by content.
#ifndef TILESTEP_TOOLCHAIN_COMPILE_H
#define TILESTEP_TOOLCHAIN_COMPILE_H

#include "ptx/module.h"

typedef struct ts_compile_options {
    uint32_t arch;            // 80 for sm_80
    bool optimize;            // -lineinfo in place of -G
    const char *const *flags; // for nvcc, one argument each: "-DN=4", "-Iinclude"
    size_t flag_count;
    char arch_suffix;     // the a of sm_90a, or 0
    const char *instance; // a kernel template to instantiate, "scale<float, 4>"; may be NULL
    const char *const *arguments; // "NAME=VALUE": OpenCL's local memory has its sizes there
    size_t argument_count;
} ts_compile_options;

// A compiler error comes back as nvcc gave it.
ts_module *ts_compile(const char *path, const ts_compile_options *options, ts_error *error);

typedef enum ts_language { TS_NO_LANGUAGE, TS_CUDA, TS_CPP, TS_C, TS_PTX, TS_OPENCL } ts_language;
ts_language ts_language_of(const char *path); // by its name; a header counts as CUDA

// Whether a source file defines `main` in its own text. False if it cannot be read.
bool ts_source_has_main(const char *path);
// Likewise once it is preprocessed, which takes nvcc: `main` may come from a header or a macro.
bool ts_build_has_main(const char *path, const ts_compile_options *options);

// Builds a program from .cu, .cpp and .c files against the stand-in for the CUDA runtime, or finds
// it in the cache, and returns its path for the caller to free. The flags may include "-lNAME" and
// "-LFOLDER".
char *ts_executable_build(const char *const *paths, size_t path_count,
                          const ts_compile_options *options, ts_error *error);
// See native_ptx.h. The caller frees it; NULL if the source does not compile.
char *ts_compile_native_ptx(const char *source, const ts_compile_options *options);
bool ts_executable_is_too_deep_for_gpu(const char *executable); // see ptx/deep_frames.h
// Makes a module of PTX that was found in such a program, whose first file is `source`. With
// `wants_types`, an optimised build borrows them from a -G build. For a program that came built,
// `source` is its name, in the folder from which files are to be named.
ts_module *ts_executable_module(const char *source, const ts_compile_options *options,
                                const char *ptx, bool wants_types, ts_error *error);

// The name by which a recording knows a file of the program whose first file is `source`, for the
// caller to free. NULL for the toolkit's and the system's files.
char *ts_source_name(const char *source, const char *path);

// $TILESTEP_NVCC if that is set; else on the PATH, where ts_get_nvcc puts it, or in
// /usr/local/cuda/bin. The caller frees it; NULL if there is none.
char *ts_find_nvcc(void);
bool ts_nvcc_is_present(void);
// Installs NVIDIA's compiler packages into the data folder with pip, which takes a minute or so.
bool ts_get_nvcc(ts_error *error);
// The caller frees these. They may not exist yet.
char *ts_cache_folder(void);
char *ts_data_folder(void);

#endif
