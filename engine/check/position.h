// Where a thread stands in the source, well enough to say that it went past a line.
#ifndef TILESTEP_CHECK_POSITION_H
#define TILESTEP_CHECK_POSITION_H

#include "check/analysis.h"

// A place in the source, with the kernel's line that leads to it. Zeroed it precedes all others.
typedef struct position {
    uint32_t function, line, kernel_line;
} position;

static inline position position_at(const launch_check *check, uint32_t origin, uint32_t call)
{
    const ts_site *sites = check->launch->module->sites;
    return (position){sites[origin].function, sites[origin].location.line,
                      sites[call ? call : origin].location.line};
}

static inline position position_of(const launch_check *check, const observation *seen,
                                   uint32_t lane)
{
    uint32_t origin = seen->event->origin, thread = seen->event->warp * TS_WARP_SIZE + lane;
    return position_at(check, origin, ts_call_to(check, seen->block, thread, origin));
}

static inline bool precedes(position a, position b)
{
    return a.function == b.function && a.kernel_line == b.kernel_line
               ? a.line < b.line
               : a.kernel_line < b.kernel_line;
}

#endif
