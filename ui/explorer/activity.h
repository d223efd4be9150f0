// Who has touched which memory in the current phase of the blocks on screen.
#ifndef EXPLORER_ACTIVITY_H
#define EXPLORER_ACTIVITY_H

#include "explorer/state.h"

// Ways in which a cell was touched, as bits.
enum {
    TOUCH_READ = 1 << 0,
    TOUCH_WRITE = 1 << 1,
    TOUCH_ATOMIC = 1 << 2,
    TOUCH_SKIPPED = 1 << 3,
    TOUCH_KINDS = 4,
    TOUCH_EARLIER = (1 << TOUCH_KINDS) - 1,  // the same bits, shifted up, mean by the latest line
    TOUCH_SELECTED = 1 << (2 * TOUCH_KINDS), // by the selected thread
};
typedef uint16_t touches;

// A letter, a capital if it has only just happened, or no mark.
mark touch_mark(touches how);

// For each of `count` cells like `first`, `stride` bytes apart.
void cell_touches(explorer *app, memory_cell first, uint64_t stride, size_t count, touches *how);
// For each lane of a warp, how it touched the cell.
void lane_touches(explorer *app, memory_cell cell, uint32_t block, uint32_t warp,
                  touches how[TS_WARP_SIZE]);
// The byte of a range that was touched last, by the current thread if it has touched any.
// Returns how many accesses ago that was, or TS_NONE.
uint32_t latest_touch(explorer *app, memory_cell range, uint64_t *offset);

// The lowest and the highest offsets at which accesses aimed at a region were skipped.
typedef struct skipped_span {
    uint32_t region, width; // the width is 0 if there were none
    int64_t low, high;
} skipped_span;
skipped_span skipped_accesses(explorer *app, uint32_t region);

bool activity_is_partial(explorer *app); // the phase is too long to look back over whole
void activity_forget(explorer *app);

static inline bool event_has_thread(const ts_event *event, uint32_t thread)
{
    return event->warp == thread / TS_WARP_SIZE && (event->mask >> thread % TS_WARP_SIZE & 1);
}

static inline bool event_is_access(const ts_event *event)
{
    return event->kind == TS_EVENT_LOAD || event->kind == TS_EVENT_STORE ||
           event->kind == TS_EVENT_ATOMIC || event->kind == TS_EVENT_BAD_ACCESS;
}

#endif
