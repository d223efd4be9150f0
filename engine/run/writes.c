#include "run/writes.h"

static void begin_launch(void *context, const ts_launch *launch)
{
    ((ts_write_filter *)context)->launch = launch;
}

static void take_event(void *context, const ts_event *event)
{
    const ts_write_filter *filter = context;
    const ts_launch *launch = filter->launch;
    if ((event->kind != TS_EVENT_STORE && event->kind != TS_EVENT_ATOMIC) ||
        event->region >= launch->region_count ||
        launch->regions[event->region].allocation != filter->allocation)
        return;
    TS_EACH_LANE (lane, event->mask) {
        filter->take(filter->context,
                     &(ts_buffer_write){launch->index, event->block,
                                        (uint64_t)ts_lane_offset(&event->offsets, lane),
                                        launch->module->sites[event->site].width});
    }
}

ts_sink ts_write_filter_sink(ts_write_filter *filter)
{
    return (ts_sink){.context = filter, .launch_begin = begin_launch, .event = take_event};
}

void ts_play_writes(ts_run_ref run, ts_write_filter filter)
{
    ts_sink sink = ts_write_filter_sink(&filter);
    ts_recording_play(run.recording, run.index, &sink);
}
