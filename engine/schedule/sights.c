#include "schedule/sights.h"

#include <stdlib.h>
#include <string.h>

typedef struct survey {
    const ts_sight_request *request;
    ts_sightings *found;
    ts_follower follower;
    const char *left_out;
    volatile sig_atomic_t is_over;
} survey;

static void add_sighting(ts_sightings *found, const ts_sighting *next)
{
    ts_sighting *last = found->count ? &found->items[found->count - 1] : NULL;
    if (last && last->block == next->block && last->left_out == next->left_out &&
        !memcmp(&last->sight, &next->sight, sizeof next->sight))
        last->thread_count++;
    else
        TS_PUSH(*found, *next);
}

static void ask_threads(survey *state, const ts_launch *launch, const ts_sim_candidate *any)
{
    const ts_sight_request *request = state->request;
    const ts_region *region = &launch->regions[request->region];
    const bool has_thread = request->thread != TS_NONE;
    const bool has_block = has_thread || region->space == TS_SPACE_SHARED;
    const uint32_t threads = has_thread ? 1 : (uint32_t)ts_volume(launch->block);
    const uint64_t count = (has_block ? 1 : ts_volume(launch->grid)) * threads;
    for (uint32_t i = 0; i < TS_MIN(count, (uint64_t)TS_MAX_SIGHTED_THREADS); i++) {
        ts_sighting next = {has_block ? request->block : i / threads,
                            has_thread ? request->thread : i % threads, 1};
        const ts_sim_question question = {next.block, next.first_thread, request->site,
                                          region->address + request->offset, request->size};
        state->left_out = NULL;
        const bool can_look = ts_sim_look(any, &question, &next.sight);
        next.left_out = state->left_out;
        if (can_look)
            add_sighting(state->found, &next);
    }
}

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    survey *state = context;
    if (ts_follow(&state->follower, launch, candidates, count, choice))
        return true;
    if (launch->index == state->request->launch && state->request->region < launch->region_count) {
        ask_threads(state, launch, candidates);
        state->is_over = true;
    }
    return false;
}

bool ts_find_sightings(ts_run_ref from, const ts_sight_request *request, ts_sightings *found,
                       ts_error *error)
{
    *found = (ts_sightings){0};
    ts_target *launches = ts_target_of_run(from, error);
    if (!launches)
        return false;
    ts_schedule past = ts_schedule_of_run(from, TS_GRAIN_EVENTS, request->launch, request->step);
    survey state = {request, found, {past.items, past.count}};
    ts_run_spec spec = ts_simulation_of(launches, &state.is_over);
    spec.scheduler = (ts_sim_scheduler){&state, TS_EVERY_STOP, choose, &state.left_out};
    spec.detail = TS_DETAIL_OUTPUT;
    spec.max_seconds = request->max_seconds;
    ts_result *result = ts_make_result(spec, error);
    bool ran = result && (state.is_over || result->status.ending != TS_END_TIME_OUT ||
                          ts_fail(error, "the simulator took over %g s to get to this step",
                                  spec.max_seconds));
    ts_result_free(result);
    ts_target_close(launches);
    free(past.items);
    return ran;
}

void ts_describe_gap(const ts_module *module, const ts_sim_sight *sight, ts_buffer *text)
{
    static const char *const words[][2] = {
        [TS_SIM_READ_ONLY_PATH] = {"the read-only path need not see the write of line ", ""},
        [TS_SIM_NO_RELEASE] = {"no fence or barrier has followed the write of line ", ""},
        [TS_SIM_NARROW_RELEASE] = {"the fence of line ", " has too small a scope"},
        [TS_SIM_NO_FLAG_READ] = {"it has read no flag from after the fence of line ", ""},
        [TS_SIM_NO_ACQUIRE] = {"nothing acquires after line ", ""},
    };
    ts_buffer_printf(text, "%s%u%s", words[sight->gap][0],
                     module->sites[sight->gap_origin].location.line, words[sight->gap][1]);
}

const char *ts_gap_remedy(ts_sim_gap gap)
{
    static const char *const remedies[] = {
        [TS_SIM_READ_ONLY_PATH] = "Only a load that is not __ldg or const __restrict__ can be "
                                  "made to see it.",
        [TS_SIM_NO_RELEASE] = "A barrier would hand it over within a block. Between blocks the "
                              "writer needs a fence and then a flag.",
        [TS_SIM_NARROW_RELEASE] = "A fence for the whole GPU, __threadfence(), would reach it.",
        [TS_SIM_NO_FLAG_READ] = "It has to see a flag that the writer sets after that fence, and "
                                "then fence itself.",
        [TS_SIM_NO_ACQUIRE] = "A __threadfence() there, or reading the flag with acquire, would "
                              "leave only the newest.",
    };
    return remedies[gap];
}
