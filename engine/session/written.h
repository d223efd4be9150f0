// Which bytes of an allocation have been written.
#ifndef TILESTEP_SESSION_WRITTEN_H
#define TILESTEP_SESSION_WRITTEN_H

#include "base/base.h"

typedef struct ts_written {
    uint64_t size;
    uint8_t *bits;    // one per byte, lowest first; NULL once all are set
    uint64_t settled; // so many bytes of `bits` are known to be full
} ts_written;

static inline bool ts_bit_at(const uint8_t *bits, uint64_t index)
{
    return bits[index / 8] >> (index % 8) & 1;
}

ts_written ts_nothing_written(uint64_t size);
void ts_mark_written(ts_written *written, uint64_t offset, uint64_t size);
// Gives `size` bytes at `offset` the marks in `bits`.
void ts_assign_written(ts_written *written, uint64_t offset, uint64_t size, const uint8_t *bits);
// The marks of `size` bytes at `offset`, for the caller to free; NULL if all bytes are written.
uint8_t *ts_copy_written(const ts_written *written, uint64_t offset, uint64_t size);
// Notices when the last byte has been written, and drops the bits then.
bool ts_is_all_written(ts_written *written);

#endif
