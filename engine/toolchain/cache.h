// The folder that keeps what the compiler makes, and drops what has gone unused the longest.
#ifndef TILESTEP_TOOLCHAIN_CACHE_H
#define TILESTEP_TOOLCHAIN_CACHE_H

#include "base/base.h"

// Whether the cache has that file, which then counts as just used.
bool ts_cache_use(const char *path);
// Brings the folder under its limit: 1 GiB, or $TILESTEP_CACHE_MIB. Call it after adding to it.
void ts_cache_trim(void);
// Appends 32 hexadecimal digits that stand for the bytes.
void ts_add_hash(ts_buffer *text, const void *bytes, size_t size);

#endif
