#include "session/origins.h"

#include <stdlib.h>

typedef struct level {
    uint32_t origins[TS_WARP_SIZE];
} level;

typedef struct ts_warp_calls {
    uint32_t depths[TS_WARP_SIZE];
    TS_VECTOR(level) levels;
} warp_calls;

static uint32_t warp_count(const ts_launch *launch)
{
    return (uint32_t)(ts_round_up(ts_volume(launch->block), TS_WARP_SIZE) / TS_WARP_SIZE);
}

static warp_calls *calls_of(ts_origins *origins, const ts_event *event)
{
    const ts_launch *launch = origins->launch;
    if (!origins->blocks)
        origins->blocks = ts_alloc(launch->traced_count, sizeof *origins->blocks);
    warp_calls **block = &origins->blocks[event->block - launch->first_traced];
    if (!*block)
        *block = ts_alloc(warp_count(launch), sizeof **block);
    return *block + event->warp;
}

static void forget_block(ts_origins *origins, uint32_t index)
{
    if (!origins->blocks || !origins->blocks[index])
        return;
    for (uint32_t warp = 0; warp < warp_count(origins->launch); warp++)
        free(origins->blocks[index][warp].levels.items);
    free(origins->blocks[index]);
    origins->blocks[index] = NULL;
}

static uint32_t lane_origin(const warp_calls *calls, uint32_t lane, uint32_t site)
{
    uint32_t depth = calls->depths[lane];
    return depth ? calls->levels.items[depth - 1].origins[lane] : site;
}

static void follow_call(warp_calls *calls, const ts_event *event)
{
    TS_EACH_LANE (lane, event->mask) {
        uint32_t *depth = &calls->depths[lane];
        if (event->kind == TS_EVENT_RETURN) {
            *depth -= *depth > 0;
            continue;
        }
        if (*depth == calls->levels.count)
            TS_PUSH(calls->levels, (level){0});
        calls->levels.items[(*depth)++].origins[lane] = event->origin;
    }
}

uint32_t ts_origins_take(ts_origins *origins, ts_event *event)
{
    const ts_launch *launch = origins->launch;
    event->origin = event->site;
    if (event->kind == TS_EVENT_RELEASE || !ts_block_is_traced(launch, event->block))
        return 0;
    if (event->kind == TS_EVENT_BLOCK_END) {
        forget_block(origins, event->block - launch->first_traced);
        return 0;
    }
    uint32_t others = 0;
    if (!launch->module->sites[event->site].location.line && event->mask) {
        const warp_calls *calls = calls_of(origins, event);
        event->origin = lane_origin(calls, (uint32_t)__builtin_ctz(event->mask), event->site);
        TS_EACH_LANE (lane, event->mask)
            if (lane_origin(calls, lane, event->site) != event->origin)
                others |= 1U << lane;
        event->mask &= ~others;
    }
    if (event->kind == TS_EVENT_CALL || event->kind == TS_EVENT_RETURN)
        follow_call(calls_of(origins, event), event);
    return others;
}

void ts_origins_free(ts_origins *origins)
{
    for (uint32_t i = 0; origins->blocks && i < origins->launch->traced_count; i++)
        forget_block(origins, i);
    free(origins->blocks);
    origins->blocks = NULL;
}
