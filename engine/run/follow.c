// Schedules from recordings, and a scheduler that repeats one.
#include "run/follow.h"

#include <stdlib.h>

enum { REMEMBERED_WARPS = 4096 };

typedef struct extraction {
    const ts_module *module;
    size_t *open_copies; // per warp: 1 plus its latest turn, while that is a copy's
    ts_schedule schedule;
    ts_grain grain;
    uint32_t launch, last_launch;
    uint64_t step, last_step;
} extraction;

static void begin_launch(void *context, const ts_launch *launch)
{
    extraction *taking = context;
    taking->module = launch->module;
    taking->launch = launch->index;
    taking->step = 0;
}

static bool is_turn(const ts_event *event, const ts_site *site, ts_grain grain)
{
    if (event->region == TS_REGION_LOCAL || (site->is_matrix && site->part))
        return false;
    if (site->copy_role)
        return grain != TS_GRAIN_FORCED;
    return grain == TS_GRAIN_EVENTS || ts_is_observable(event->kind) ||
           (grain == TS_GRAIN_OBSERVABLE && event->kind == TS_EVENT_BAD_ACCESS &&
            ts_is_observable(site->kind));
}

// All the events of one copy are one turn, at its first site.
static void take_event(void *context, const ts_event *event)
{
    extraction *taking = context;
    taking->step++;
    bool is_wanted = taking->launch < taking->last_launch ||
                     (taking->launch == taking->last_launch && taking->step <= taking->last_step);
    if (!is_wanted || event->site == TS_NONE)
        return;
    const ts_site *site = &taking->module->sites[event->site];
    size_t *open =
        &taking->open_copies[(event->block * TS_MAX_BLOCK_WARPS + event->warp) % REMEMBERED_WARPS];
    ts_turn *latest = *open ? &taking->schedule.items[*open - 1] : NULL;
    ts_turn turn = {taking->launch, event->site - (site->copy_role ? site->part : 0),
                    event->block,   event->warp,
                    event->mask,    event->lag};
    if (event->lag == TS_LAG_PROMISED && event->data && event->mask)
        memcpy(&turn.value, event->data + (size_t)first_lane(event->mask) * site->width,
               TS_MIN(site->width, sizeof turn.value));
    if (latest && latest->site == turn.site && latest->block == turn.block) {
        latest->mask |= turn.mask;
        return;
    }
    *open = 0;
    if (!is_turn(event, site, taking->grain))
        return;
    TS_PUSH(taking->schedule, turn);
    *open = site->copy_role ? taking->schedule.count : 0;
}

ts_schedule ts_schedule_of_run(ts_run_ref run, ts_grain grain, uint32_t launch, uint64_t step)
{
    extraction taking = {.grain = grain, .last_launch = launch, .last_step = step};
    taking.open_copies = ts_alloc(REMEMBERED_WARPS, sizeof *taking.open_copies);
    ts_recording_play(
        run.recording, run.index,
        &(ts_sink){.context = &taking, .launch_begin = begin_launch, .event = take_event});
    free(taking.open_copies);
    return taking.schedule;
}

bool ts_whole_schedule(ts_run_ref run, ts_schedule *schedule, ts_error *error)
{
    const ts_recorded_run *record = ts_recording_run(run.recording, run.index);
    for (uint32_t i = 0; i < record->launch_count; i++) {
        const ts_launch *launch = &record->launches[i]->launch;
        ts_ending ending = record->launches[i]->status.ending;
        if (ending != TS_END_FINISHED && ending != TS_END_ABORTED)
            return ts_fail(error, "the schedule stops short, since launch %u ended as %s", i + 1,
                           ts_ending_name(ending));
        if (launch->traced_count < ts_volume(launch->grid))
            return ts_fail(error,
                           "the schedule leaves out blocks of launch %u; trace them with "
                           "--blocks all",
                           i + 1);
    }
    *schedule = ts_schedule_of_run(run, TS_GRAIN_FORCED, TS_NONE, 0);
    return true;
}

// Lanes on their way to an observable turn may pass other stops, which changes nobody's values.
static bool try_turn(ts_follower *follower, const ts_launch *launch,
                     const ts_sim_candidate *candidates, uint32_t count, ts_sim_choice *choice)
{
    const ts_turn *turn = &follower->turns[follower->next];
    bool is_observable = turn->site < launch->module->site_count &&
                         ts_is_observable(launch->module->sites[turn->site].kind);
    bool is_astray = false;
    for (uint32_t i = 0; i < count; i++) {
        const ts_sim_candidate *candidate = &candidates[i];
        *choice = (ts_sim_choice){i, candidate->mask & turn->mask & ~follower->lanes_done};
        if (candidate->block != turn->block || candidate->warp != turn->warp || !choice->mask)
            continue;
        if (candidate->site == turn->site) {
            follower->lanes_done |= choice->mask;
            choice->lag = turn->lag;
            choice->value = turn->value;
            return true;
        }
        if (is_observable && !ts_is_observable(ts_candidate_site(launch, candidate)->kind))
            return true;
        is_astray = true;
    }
    follower->strayed += is_astray && is_observable;
    return false;
}

bool ts_follow(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
               uint32_t count, ts_sim_choice *choice)
{
    ts_follower *follower = context;
    for (; follower->next < follower->count; follower->next++, follower->lanes_done = 0) {
        const ts_turn *turn = &follower->turns[follower->next];
        if (turn->launch > launch->index)
            break;
        if (turn->launch == launch->index && follower->lanes_done != turn->mask &&
            try_turn(follower, launch, candidates, count, choice))
            return true;
    }
    return false;
}
