// Running nvcc behind a cache, and making a module of the PTX that it writes.
#ifndef TILESTEP_TOOLCHAIN_NVCC_H
#define TILESTEP_TOOLCHAIN_NVCC_H

#include "toolchain/compile.h"

typedef TS_VECTOR(const char *) ts_argv;
#define TS_ADD_WORDS(command, ...) ts_add_words(command, (const char *[]){__VA_ARGS__, NULL})
void ts_add_words(ts_argv *command, const char *const *words); // up to a NULL

// Compiles `source` with the options' flags and then `mode`, a NULL-terminated list such as
// {"-ptx", "-G"}. Returns the path of the output in the cache, which the caller frees. The entry is
// reused while the compiler, the flags, the source and every header are the same.
char *ts_nvcc_cached(const char *source, const ts_compile_options *options, const char *const *mode,
                     const char *suffix, ts_error *error);
bool ts_nvcc_has_cached(const char *source, const ts_compile_options *options,
                        const char *const *mode, const char *suffix);

// Appends the source as the host's compiler would see it. False if it has errors.
bool ts_nvcc_preprocess(const char *source, const ts_compile_options *options, ts_buffer *text);

// Adds to a cache key all that decides what nvcc does, other than its arguments and their files.
void ts_nvcc_identity(const char *nvcc, ts_buffer *key);
extern const char *const ts_nvcc_settings[]; // the variables among that, up to a NULL
// Adds a remedy to nvcc's own words, where they leave it unclear.
void ts_explain_nvcc_failure(ts_error *error);

// Whether the file came with the CUDA toolkit or the system, wherever those are installed.
bool ts_is_library_file(const char *path);

// Embeds the user's files that the PTX names, and leaves no absolute path in it. `source` is what
// was compiled, and `debug_ptx` may be NULL.
ts_module *ts_module_from_ptx(const char *source, const char *ptx, const char *debug_ptx,
                              ts_error *error);
// Likewise where some of the files are on no disk, as NVRTC's.
ts_module *ts_module_from_texts(const char *source, const char *ptx, const char *debug_ptx,
                                const ts_source *texts, size_t text_count, ts_error *error);

#endif
