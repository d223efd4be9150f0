// Holds a racing thread at its access until the other one stands at its own, moving as few others
// as it can.
#include "schedule/flip.h"

#include <stdlib.h>

enum { MAX_STREAK = 1 << 12 }; // turns in a row for one warp, in case it waits in a counting loop

typedef struct flip_scheduler {
    const ts_flip_request *request;
    ts_flip *flip;
    ts_follower follower;
    uint32_t gone; // threads that have made their access, once they have met
    ts_turn last;
    uint32_t streak;
    ts_sim_choice held[2]; // the lanes held for each side; no mask if it is not there
} flip_scheduler;

static uint32_t lane_bit(const ts_racing_access *access)
{
    return 1U << access->thread % TS_WARP_SIZE;
}

static bool shares_warp(const ts_sim_candidate *candidate, const ts_racing_access *access)
{
    return candidate->block == access->block && candidate->warp == access->thread / TS_WARP_SIZE;
}

static bool stands_at_access(const ts_launch *launch, const ts_sim_candidate *candidate,
                             const ts_racing_access *access)
{
    return shares_warp(candidate, access) && candidate->mask & lane_bit(access) &&
           candidate->site == access->site && access->region < launch->region_count &&
           candidate->addresses[access->thread % TS_WARP_SIZE] ==
               launch->regions[access->region].address + (uint64_t)access->offset;
}

static void find_racing_threads(flip_scheduler *state, const ts_launch *launch,
                                const ts_sim_candidate *candidates, uint32_t count)
{
    const ts_racing_access *sides = state->request->sides;
    for (int which = 0; which < 2; which++) {
        state->held[which] = (ts_sim_choice){0};
        for (uint32_t i = 0; i < count; i++) {
            if (!stands_at_access(launch, &candidates[i], &sides[which]))
                continue;
            bool is_alone =
                state->request->holds_one_lane || shares_warp(&candidates[i], &sides[!which]);
            state->held[which] =
                (ts_sim_choice){i, is_alone ? lane_bit(&sides[which]) : candidates[i].mask};
        }
    }
}

// Lower is sooner: a racing thread on its way, then what it may wait for, then the rest.
static unsigned priority(const flip_scheduler *state, const ts_sim_candidate *candidate,
                         uint32_t lanes)
{
    enum { RACING, SAME_WARP, SAME_BLOCK, UNRELATED, OVERSTAYED };
    bool is_last = candidate->block == state->last.block && candidate->warp == state->last.warp &&
                   lanes & state->last.mask;
    unsigned rank = UNRELATED;
    for (int which = 0; which < 2; which++) {
        const ts_racing_access *access = &state->request->sides[which];
        if (state->held[which].mask || candidate->block != access->block)
            continue;
        unsigned own = !shares_warp(candidate, access) ? SAME_BLOCK
                       : lanes & lane_bit(access)      ? RACING
                                                       : SAME_WARP;
        rank = TS_MIN(rank, own);
    }
    if (is_last && state->streak >= MAX_STREAK)
        rank = OVERSTAYED;
    return 2 * rank + !is_last;
}

static bool choose_free(const flip_scheduler *state, const ts_sim_candidate *candidates,
                        uint32_t count, ts_sim_choice *choice)
{
    unsigned best = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lanes = candidates[i].mask;
        for (int which = 0; which < 2; which++)
            lanes &= state->held[which].candidate == i ? ~state->held[which].mask : ~0U;
        unsigned rank = lanes ? priority(state, &candidates[i], lanes) : UINT32_MAX;
        if (rank < best) {
            best = rank;
            *choice = (ts_sim_choice){i, lanes};
        }
    }
    return best != UINT32_MAX;
}

static bool steer(flip_scheduler *state, const ts_launch *launch,
                  const ts_sim_candidate *candidates, uint32_t count, ts_sim_choice *choice)
{
    if (state->gone == 2)
        return false;
    find_racing_threads(state, launch, candidates, count);
    bool both = state->held[0].mask && state->held[1].mask;
    if (!state->gone && (!both || state->request->others_first) &&
        choose_free(state, candidates, count, choice))
        return true;
    if (both || state->gone) {
        *choice = state->held[state->gone++];
        state->flip->met = state->gone == 2 && choice->mask;
    } else {
        // Nobody else can move, so this is not the time round at which the two meet.
        *choice = state->held[!state->held[0].mask];
    }
    return choice->mask;
}

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    flip_scheduler *state = context;
    if (!ts_follow(&state->follower, launch, candidates, count, choice) &&
        (launch->index != state->request->launch ||
         !steer(state, launch, candidates, count, choice)))
        return false;
    ts_turn turn = ts_turn_of(launch, candidates, *choice);
    bool goes_on = turn.block == state->last.block && turn.warp == state->last.warp &&
                   turn.mask & state->last.mask;
    state->streak = goes_on ? state->streak + 1 : 0;
    state->last = turn;
    TS_PUSH(state->flip->schedule, turn);
    return true;
}

ts_flip ts_try_flip(const ts_run_spec *spec, const ts_flip_request *request, ts_error *error)
{
    ts_flip flip = {0};
    flip_scheduler state = {.request = request, .flip = &flip};
    if (request->past)
        state.follower = (ts_follower){request->past->items, request->past->count};
    ts_run_spec flipped = *spec;
    flipped.scheduler = (ts_sim_scheduler){&state, TS_OBSERVABLE_STOPS, choose};
    flipped.detail = TS_DETAIL_OUTPUT;
    flip.result = ts_make_result(flipped, error);
    return flip;
}

void ts_flip_free(ts_flip *flip)
{
    ts_result_free(flip->result);
    free(flip->schedule.items);
    *flip = (ts_flip){0};
}

void ts_describe_racing_access(const ts_launch *launch, const ts_racing_access *access,
                               ts_buffer *text)
{
    const ts_site *site = &launch->module->sites[access->site];
    ts_buffer_printf(text, "block %u thread %u %s ", access->block, access->thread,
                     site->kind == TS_EVENT_LOAD    ? "reads"
                     : site->kind == TS_EVENT_STORE ? "writes"
                                                    : "updates");
    ts_region_cell_name(&launch->regions[access->region], access->offset, site->width, text);
    ts_buffer_printf(text, " (line %u)", launch->module->sites[access->origin].location.line);
}
