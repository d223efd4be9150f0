#include "schedule/idle_threads.h"

#include <stdlib.h>

#include "schedule/happens_before.h"

enum { LONGEST_TRIP = 8 }; // in accesses

typedef struct visit {
    uint32_t site;
    uint64_t address;
    uint64_t state; // 0 at the first visit, since most are the only one
} visit;

// A thread's latest stops since it last did anything that others could notice.
typedef struct thread_trail {
    visit visits[LONGEST_TRIP];
    uint32_t count;
} thread_trail;

void ts_idle_begin(ts_idle_threads *idle, const ts_launch *launch)
{
    ts_idle_free(idle);
    idle->launch = launch;
    idle->trails = ts_alloc(ts_numbered_threads(launch), sizeof *idle->trails);
}

static thread_trail *trail_of(const ts_idle_threads *idle, uint32_t block, uint32_t warp,
                              unsigned lane)
{
    return &idle->trails[ts_first_thread(idle->launch, block, warp) + lane];
}

static bool has_effect(const ts_launch *launch, const ts_event *event, size_t lane)
{
    if (event->kind != TS_EVENT_ATOMIC)
        return event->kind == TS_EVENT_STORE
                   ? event->region != TS_REGION_LOCAL
                   : event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_WARP ||
                         event->kind == TS_EVENT_PRINT;
    const size_t width = launch->module->sites[event->site].width;
    return !event->data || !event->after ||
           memcmp(event->data + lane * width, event->after + lane * width, width) != 0 ||
           event->lag; // `after` then tells of a newer write
}

void ts_idle_observe(ts_idle_threads *idle, const ts_event *event)
{
    TS_EACH_LANE (lane, event->site == TS_NONE ? 0 : event->mask)
        if (has_effect(idle->launch, event, lane))
            trail_of(idle, event->block, event->warp, lane)->count = 0;
}

// This visit, with its state if it is not the first.
static visit visit_of(const thread_trail *trail, const ts_sim_candidate *candidate, unsigned lane)
{
    visit now = {candidate->site, candidate->addresses[lane]};
    for (uint32_t i = 0; !now.state && i < TS_MIN(trail->count, (uint32_t)LONGEST_TRIP); i++)
        if (trail->visits[i].site == now.site && trail->visits[i].address == now.address)
            now.state = ts_sim_state_digest(candidate, lane);
    return now;
}

void ts_idle_note_move(ts_idle_threads *idle, const ts_sim_candidate *candidate, unsigned lane)
{
    thread_trail *trail = trail_of(idle, candidate->block, candidate->warp, lane);
    const visit now = visit_of(trail, candidate, lane);
    trail->visits[trail->count++ % LONGEST_TRIP] = now;
}

bool ts_is_idle(const ts_idle_threads *idle, const ts_sim_candidate *candidate, unsigned lane)
{
    const thread_trail *trail = trail_of(idle, candidate->block, candidate->warp, lane);
    const visit now = visit_of(trail, candidate, lane);
    for (uint32_t i = 0; now.state && i < TS_MIN(trail->count, (uint32_t)LONGEST_TRIP); i++)
        if (trail->visits[i].state == now.state)
            return true;
    return false;
}

void ts_idle_free(ts_idle_threads *idle)
{
    free(idle->trails);
    idle->trails = NULL;
}
