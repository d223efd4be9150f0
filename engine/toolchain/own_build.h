// The user's own build, with the compilers' and the linker's arguments changed on their way.
#ifndef TILESTEP_TOOLCHAIN_OWN_BUILD_H
#define TILESTEP_TOOLCHAIN_OWN_BUILD_H

#include "toolchain/nvcc.h"

typedef struct ts_build_outcome {
    int status;                // the command's
    uint64_t compiled, linked; // files of CUDA source, and products that use the runtime
} ts_build_outcome;

// `command` ends with NULL. Of the options, `optimize` and the architecture count; with none, the
// build keeps its own.
bool ts_run_own_build(char *const *command, const ts_compile_options *options, bool hooks_host,
                      ts_build_outcome *outcome, ts_error *error);
// In a process of that build: becomes the tool at `path`. Only failure returns.
void ts_become_build_tool(const char *path, char *const *words, ts_error *error);

// Both take the words after the tool's name, add those to use, and return whether they differ.
// `arch` is "90a" or the like, or "".
bool ts_change_nvcc_words(char *const *words, bool optimize, const char *arch, ts_argv *changed,
                          ts_arena *arena);
bool ts_change_linker_words(char *const *words, ts_argv *changed, ts_arena *arena);
// Adds to the words of GCC's compiler proper, for a file that may use CUDA.
void ts_add_gcc_words(const char *path, char *const *words, ts_argv *more, ts_arena *arena);

#endif
