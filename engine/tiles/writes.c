#include "tiles/writes.h"

#include <stdlib.h>

#include "trace/timeline_private.h"

void ts_each_write(ts_timeline *timeline, uint32_t region,
                   void (*visit)(void *context, const ts_write *write), void *context)
{
    const ts_module *module = ts_timeline_launch(timeline)->launch.module;
    ts_walk walk;
    if (!ts_timeline_walk(timeline, TS_TRACK_WRITES, 0, &walk))
        return;
    walk.writes = ts_region_bit(region);
    ts_held_event held = {0};
    while (ts_walk_next(&walk, &held)) {
        const ts_event *event = &held.event;
        TS_EACH_LANE (lane, event->region == region ? event->mask : 0)
            visit(context, &(ts_write){(uint64_t)ts_lane_offset(&event->offsets, lane),
                                       module->sites[event->site].width, (uint32_t)walk.step,
                                       event->block, (uint16_t)(event->warp * TS_WARP_SIZE + lane),
                                       event->kind == TS_EVENT_ATOMIC});
    }
    free(held.bulk.data);
}
