// All the files that decide what one run of nvcc makes.
#ifndef TILESTEP_TOOLCHAIN_INPUTS_H
#define TILESTEP_TOOLCHAIN_INPUTS_H

#include <time.h>

#include "toolchain/nvcc.h"

// Appends a hash of the files that a make rule lists, as they are now, and of which other files
// could take a header's place. False if one cannot be read. `newest` gets their latest change.
bool ts_hash_inputs(const char *rule_path, const ts_argv *command, ts_buffer *hash,
                    struct timespec *newest);

static inline bool ts_is_later(struct timespec one, struct timespec other)
{
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

#endif
