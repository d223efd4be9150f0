// The steps of building a whole program.
#ifndef TILESTEP_TOOLCHAIN_BUILD_H
#define TILESTEP_TOOLCHAIN_BUILD_H

#include "toolchain/nvcc.h"

static inline uint32_t ts_program_arch(const ts_compile_options *options)
{
    return options->arch ? options->arch : 80;
}

// Links `objects` with the stand-in runtime and with the libraries among the options' flags.
// The path that it returns is in the cache, and its text is in `arena`.
const char *ts_link_program(const ts_argv *objects, const ts_compile_options *options,
                            ts_arena *arena, ts_error *error);

#endif
