// Turns bitmaps of the bytes that a launch touched into a summary's extents.
#ifndef TILESTEP_EVENT_TOUCHED_H
#define TILESTEP_EVENT_TOUCHED_H

#include "event/event.h"

typedef struct ts_touched_bytes {
    uint32_t region;
    bool writes, is_atomic;
    const uint64_t *bits; // one for each byte
    uint32_t first_bit;   // that of the region's first
} ts_touched_bytes;

typedef TS_VECTOR(ts_touched) ts_touched_list;

// The summary must have its requests. False if stores are too scattered to list; such loads count
// as covering all the rest of the buffer.
bool ts_list_touched(const ts_launch *launch, const ts_summary *summary,
                     const ts_touched_bytes *bytes, ts_touched_list *list);
void ts_keep_touched(ts_touched_list *list, ts_arena *arena, ts_summary *summary); // and frees it

#endif
