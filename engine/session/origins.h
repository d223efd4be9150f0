// Follows calls, so that an event inside a library is placed at the user's line that led there.
#ifndef TILESTEP_SESSION_ORIGINS_H
#define TILESTEP_SESSION_ORIGINS_H

#include "event/event.h"

typedef struct ts_origins {
    const ts_launch *launch;
    struct ts_warp_calls **blocks; // per traced block, from its first call to its end
} ts_origins;

// Sets the event's origin, and narrows its mask to the lanes that share it. Returns the others.
uint32_t ts_origins_take(ts_origins *origins, ts_event *event);
void ts_origins_free(ts_origins *origins);

#endif
