// Takes over a run at a step, and moves the threads that the user chose.
#include <stdlib.h>

#include "ptx/async.h"
#include "schedule/schedule.h"

enum { MAX_MOVE_EVENTS = 1 << 18 }; // ends the move of a thread that waits in a counting loop

typedef struct driver {
    const ts_drive *drive;
    ts_run run;
    ts_follower follower;
    uint32_t moving[TS_MAX_BLOCK_WARPS];  // lanes that have not finished their advance
    uint32_t arrived[TS_MAX_BLOCK_WARPS]; // those that have
    uint32_t loaded[TS_MAX_BLOCK_WARPS];  // those that have made a load
    uint32_t events;
    ts_drive_report *report;
} driver;

static bool ends_advance(ts_advance_unit unit, const ts_site *site)
{
    if (unit == TS_ADVANCE_ACCESS)
        return ts_is_observable(site->kind) || site->is_matrix || ts_is_mbarrier_step(site->sync);
    if (unit == TS_ADVANCE_LINE)
        return site->kind == TS_EVENT_LINE;
    return site->kind == TS_EVENT_ARRIVE || site->sync == TS_SYNC_WAIT ||
           site->sync == TS_SYNC_CLUSTER_ARRIVE;
}

// After an access a thread still takes what it read into its variable, so that this can be seen.
static uint32_t movable_lanes(const driver *driving, const ts_sim_candidate *candidate,
                              ts_event_kind kind)
{
    const ts_advance *advance = &driving->drive->advance;
    bool is_sequel = advance->unit == TS_ADVANCE_ACCESS &&
                     (kind == TS_EVENT_VARIABLE || kind == TS_EVENT_RETURN);
    uint32_t lanes =
        driving->moving[candidate->warp] | (is_sequel ? driving->arrived[candidate->warp] : 0);
    return candidate->block == advance->block ? candidate->mask & lanes : 0;
}

// Within a warp the lanes that are furthest behind go first, so that they meet the others again.
static bool choose_advance(driver *driving, const ts_launch *launch,
                           const ts_sim_candidate *candidates, uint32_t count,
                           ts_sim_choice *choice)
{
    const ts_sim_candidate *best = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const ts_sim_candidate *candidate = &candidates[i];
        uint32_t lanes =
            movable_lanes(driving, candidate, ts_candidate_site(launch, candidate)->kind);
        if (lanes &&
            (!best || (candidate->warp == best->warp && candidate->origin < best->origin))) {
            best = candidate;
            *choice = (ts_sim_choice){i, lanes};
        }
    }
    if (!best || driving->events++ == MAX_MOVE_EVENTS)
        return false;
    if (ts_candidate_site(launch, best)->kind == TS_EVENT_LOAD) {
        choice->lag = choice->mask & ~driving->loaded[best->warp] ? driving->drive->advance.lag : 0;
        driving->loaded[best->warp] |= choice->mask;
    }
    if (ends_advance(driving->drive->advance.unit, ts_candidate_site(launch, best))) {
        driving->moving[best->warp] &= ~choice->mask;
        driving->arrived[best->warp] |= choice->mask;
    }
    return true;
}

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    driver *driving = context;
    if (ts_follow(&driving->follower, launch, candidates, count, choice))
        return true;
    if (launch->index != driving->drive->launch)
        return false;
    if (choose_advance(driving, launch, candidates, count, choice))
        return true;
    driving->report->step = driving->run.steps;
    return false;
}

bool ts_drive_run(ts_run_ref from, const ts_drive *drive, const ts_sink *sink,
                  ts_drive_report *report, ts_error *error)
{
    ts_target *launches = ts_target_of_run(from, error);
    if (!launches)
        return false;
    ts_schedule past = ts_schedule_of_run(from, TS_GRAIN_EVENTS, drive->launch, drive->step);
    driver driving = {.drive = drive, .follower = {past.items, past.count}, .report = report};
    for (uint32_t thread = drive->advance.first_thread;
         thread < TS_MAX_BLOCK_THREADS &&
         thread - drive->advance.first_thread < drive->advance.thread_count;
         thread++)
        driving.moving[thread / TS_WARP_SIZE] |= 1U << thread % TS_WARP_SIZE;
    *report = (ts_drive_report){.step = UINT64_MAX};
    ts_run_spec spec = ts_simulation_of(launches, NULL);
    spec.order = TS_ORDER_DRIVEN;
    spec.scheduler = (ts_sim_scheduler){&driving, TS_EVERY_STOP, choose};
    spec.sink = sink;
    if (drive->max_seconds > 0)
        spec.max_seconds = drive->max_seconds;
    spec.keeps_result = true;
    bool ran = ts_make_run(&spec, &driving.run, error);
    ts_result *result = driving.run.result;
    report->has_moved = driving.events > 0;
    report->strayed = driving.follower.strayed;
    if (ran && result->status.ending == TS_END_TIME_OUT && !report->has_moved)
        ran =
            ts_fail(error, "the simulator took over %g s to get to this step; try a smaller launch",
                    spec.max_seconds);
    if (ran && result->status.ending == TS_END_FAULT &&
        !strcmp(result->status.message, TS_SIM_BROKEN_PROMISE))
        ran = ts_fail(error, "a load here has read a write that is still to come; take over before "
                             "the load or after the write");
    ts_result_free(result);
    ts_target_close(launches);
    free(past.items);
    return ran;
}
