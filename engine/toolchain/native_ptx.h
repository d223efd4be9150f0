// The optimised twin of a -G build's PTX. No assembler makes -G PTX fast, since its loops are not
// unrolled nor its calls inlined, so a launch that nobody traces runs from this.
#ifndef TILESTEP_TOOLCHAIN_NATIVE_PTX_H
#define TILESTEP_TOOLCHAIN_NATIVE_PTX_H

#include "base/base.h"

// Runs nvcc's `cicc` as `words` say, and returns its status. If that made -G PTX which a GPU of
// `arch` may run, the cache gets the twin.
int ts_run_cicc_with_twin(const char *path, char *const *words, uint32_t arch);

// The twin of PTX that was built so, for the caller to free; or NULL.
char *ts_cached_native_ptx(const char *debug_ptx);

#endif
