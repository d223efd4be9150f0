// Follows each block's arrivals and exits, to report when its barriers open and when it ends.
#include <stdlib.h>
#include <string.h>

#include "gpu/decode.h"

typedef struct ts_block_progress {
    uint32_t exited;
    uint32_t arrived[TS_MAX_BARRIERS];
    uint32_t exited_lanes[TS_MAX_BLOCK_WARPS];
    uint32_t gathered[TS_MAX_BARRIERS][TS_MAX_BLOCK_WARPS]; // lanes ahead of the rest of their warp
    uint32_t expected[TS_MAX_BARRIERS];                     // threads, where a number is stated
    uint32_t waiting[TS_MAX_BLOCK_WARPS]; // lanes whose latest event may block them
    uint32_t polling[TS_MAX_BLOCK_WARPS]; // lanes that have done nothing since a failed poll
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
        if (progress->arrived[barrier] == live && !progress->expected[barrier])
            ts_report_readback(
                decoder, &(ts_event){.kind = TS_EVENT_RELEASE, .block = block, .barrier = barrier});
    if (!live)
        ts_report_readback(decoder, &(ts_event){.kind = TS_EVENT_BLOCK_END, .block = block});
}

// A barrier with a count takes a warp as 32 threads, once all its live lanes have arrived.
static void count_warp(ts_decoder *decoder, block_progress *progress, const ts_event *arrival)
{
    uint32_t *gathered = &progress->gathered[arrival->barrier][arrival->warp];
    uint64_t beyond = ts_volume(decoder->launch->block) - arrival->warp * (uint64_t)TS_WARP_SIZE;
    uint32_t live = ~progress->exited_lanes[arrival->warp] &
                    (beyond < TS_WARP_SIZE ? (1U << beyond) - 1 : UINT32_MAX);
    if (!*gathered || live & ~*gathered)
        return;
    *gathered = 0;
    progress->arrived[arrival->barrier] += TS_WARP_SIZE;
    if (progress->arrived[arrival->barrier] >= arrival->barrier_threads)
        ts_report_readback(decoder, &(ts_event){.kind = TS_EVENT_RELEASE,
                                                .block = arrival->block,
                                                .barrier = arrival->barrier,
                                                .barrier_threads = arrival->barrier_threads});
}

static void arrive(ts_decoder *decoder, block_progress *progress, const ts_event *event)
{
    progress->expected[event->barrier] = event->barrier_threads;
    if (event->barrier_threads) {
        progress->gathered[event->barrier][event->warp] |= event->mask;
        count_warp(decoder, progress, event);
    } else {
        progress->arrived[event->barrier] += lane_count(event->mask);
        open_whole_barriers(decoder, progress, event->block);
    }
}

static void leave(ts_decoder *decoder, block_progress *progress, ts_event event)
{
    progress->exited += lane_count(event.mask);
    progress->exited_lanes[event.warp] |= event.mask;
    for (event.barrier = 0; event.barrier < TS_MAX_BARRIERS; event.barrier++) {
        event.barrier_threads = progress->expected[event.barrier];
        count_warp(decoder, progress, &event);
    }
    open_whole_barriers(decoder, progress, event.block);
}

static uint32_t failed_polls(const ts_site *site, const ts_event *event)
{
    uint32_t lanes = 0;
    if (event->kind == TS_EVENT_SYNC && site->sync == TS_SYNC_WAIT && event->data)
        TS_EACH_LANE (lane, event->mask)
            lanes |= (uint32_t)((event->data[lane * site->width] & TS_WAIT_FAILED) != 0) << lane;
    return lanes;
}

static void follow_waits(ts_decoder *decoder, block_progress *progress, const ts_event *event)
{
    const uint32_t bookkeeping =
        KIND(ENTER) | KIND(LINE) | KIND(CALL) | KIND(RETURN) | KIND(VARIABLE) | KIND(WATCH);
    const ts_site *site = &decoder->launch->module->sites[event->site];
    uint32_t *waiting = &progress->waiting[event->warp], *polling = &progress->polling[event->warp];
    if (bookkeeping >> event->kind & 1 || event->region == TS_REGION_LOCAL) {
        decoder->progress += (event->mask & ~*polling) != 0;
        return;
    }
    uint32_t failed = failed_polls(site, event);
    decoder->progress += (event->mask & ~(failed & *polling)) != 0;
    *polling = (*polling & ~event->mask) | failed;
    bool may_block = event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_WARP ||
                     site->sync == TS_SYNC_CLUSTER_ARRIVE;
    *waiting = (*waiting & ~event->mask) | (may_block ? event->mask : failed);
}

static bool is_deed(const ts_site *site, const ts_event *event)
{
    if (event->kind == TS_EVENT_ATOMIC && event->data)
        TS_EACH_LANE (lane, event->mask) {
            size_t at = (size_t)lane * site->width;
            if (memcmp(event->data + at, event->after + at, site->width) != 0)
                return true;
        }
    if (event->kind == TS_EVENT_LOAD && site->memory_order != TS_MEMORY_PLAIN)
        return false;
    return event->region != TS_REGION_LOCAL &&
           (KIND(LOAD) | KIND(STORE) | KIND(EXIT) | KIND(PRINT)) >> event->kind & 1;
}

void ts_report(ts_decoder *decoder, ts_event *event)
{
    pass_on(decoder, event);
    decoder->deeds += is_deed(&decoder->launch->module->sites[event->site], event);
    if (!ts_block_is_traced(decoder->launch, event->block)) {
        decoder->progress++;
        return;
    }
    block_progress *progress = progress_of(decoder, event->block);
    follow_waits(decoder, progress, event);
    if (event->kind == TS_EVENT_ARRIVE)
        arrive(decoder, progress, event);
    else if (event->kind == TS_EVENT_EXIT)
        leave(decoder, progress, *event);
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
