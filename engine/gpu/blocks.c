// Follows each block's arrivals and exits, to report when its barriers open and when it ends.
#include <stdlib.h>
#include <string.h>

#include "gpu/decode.h"

typedef struct ts_block_progress {
    uint32_t exited;
    uint32_t arrived[TS_MAX_BARRIERS];
    bool is_counted[TS_MAX_BARRIERS];     // it waits for a stated number of threads
    uint32_t waiting[TS_MAX_BLOCK_WARPS]; // lanes whose latest event may block them
} block_progress;

static void pass_on(ts_decoder *decoder, ts_event *event)
{
    if (!decoder->is_over && !decoder->reporter->report(decoder->reporter->context, event))
        decoder->is_over = true;
}

static block_progress *progress_of(ts_decoder *decoder, uint32_t block)
{
    block_progress **progress = &decoder->blocks[block - decoder->launch->first_traced];
    if (!*progress)
        *progress = ts_alloc(1, sizeof **progress);
    return *progress;
}

void ts_report_readback(ts_decoder *decoder, ts_event *event)
{
    uint32_t index = event->block - decoder->launch->first_traced;
    block_progress *progress = progress_of(decoder, event->block);
    event->site = event->region = TS_NONE;
    event->warp = event->mask = 0;
    if (event->kind == TS_EVENT_BLOCK_END) {
        free(progress);
        decoder->blocks[index] = NULL;
    } else {
        progress->arrived[event->barrier] -=
            event->barrier_threads
                ? TS_MIN(event->barrier_threads, progress->arrived[event->barrier])
                : progress->arrived[event->barrier];
        if (!event->barrier_threads) {
            memset(progress->waiting, 0, sizeof progress->waiting);
            decoder->phases[index]++;
        }
    }
    pass_on(decoder, event);
}

// At full detail the device reports these itself, with the block's shared memory.
static void open_whole_barriers(ts_decoder *decoder, block_progress *progress, uint32_t block)
{
    uint32_t live = (uint32_t)ts_volume(decoder->launch->block) - progress->exited;
    if (decoder->launch->detail == TS_DETAIL_FULL)
        return;
    for (uint32_t barrier = 0; live && barrier < TS_MAX_BARRIERS; barrier++)
        if (progress->arrived[barrier] == live && !progress->is_counted[barrier])
            ts_report_readback(
                decoder, &(ts_event){.kind = TS_EVENT_RELEASE, .block = block, .barrier = barrier});
    if (!live)
        ts_report_readback(decoder, &(ts_event){.kind = TS_EVENT_BLOCK_END, .block = block});
}

static void arrive(ts_decoder *decoder, block_progress *progress, const ts_event *event)
{
    uint32_t *arrived = &progress->arrived[event->barrier];
    *arrived += (uint32_t)__builtin_popcount(event->mask);
    progress->is_counted[event->barrier] = event->barrier_threads;
    if (!event->barrier_threads)
        open_whole_barriers(decoder, progress, event->block);
    else if (*arrived >= TS_MIN(event->barrier_threads, ts_volume(decoder->launch->block)))
        ts_report_readback(decoder, &(ts_event){.kind = TS_EVENT_RELEASE,
                                                .block = event->block,
                                                .barrier = event->barrier,
                                                .barrier_threads = event->barrier_threads});
}

void ts_report(ts_decoder *decoder, ts_event *event)
{
    pass_on(decoder, event);
    if (!ts_block_is_traced(decoder->launch, event->block))
        return;
    block_progress *progress = progress_of(decoder, event->block);
    progress->waiting[event->warp] &= ~event->mask;
    if (event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_WARP)
        progress->waiting[event->warp] |= event->mask;
    if (event->kind == TS_EVENT_ARRIVE) {
        arrive(decoder, progress, event);
    } else if (event->kind == TS_EVENT_EXIT) {
        progress->exited += (uint32_t)__builtin_popcount(event->mask);
        open_whole_barriers(decoder, progress, event->block);
    }
}

uint32_t ts_find_waiting_block(const ts_decoder *decoder)
{
    const ts_launch *launch = decoder->launch;
    for (uint32_t i = 0; i < launch->traced_count; i++) {
        const block_progress *progress = decoder->blocks[i];
        uint32_t waiting = 0;
        for (uint32_t warp = 0; progress && warp < TS_MAX_BLOCK_WARPS; warp++)
            waiting += (uint32_t)__builtin_popcount(progress->waiting[warp]);
        if (waiting && waiting + progress->exited == ts_volume(launch->block))
            return launch->first_traced + i;
    }
    return TS_NONE;
}
