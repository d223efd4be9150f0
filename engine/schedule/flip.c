// Holds a racer at its access until the other one stands at its own, moving as few others as it
// can.
#include "schedule/flip.h"

#include <stdlib.h>

enum { PATIENCE = 1 << 12 }; // turns in a row for one warp, in case it waits in a counting loop

typedef struct flipper {
    const ts_flip_plan *plan;
    ts_flip *flip;
    ts_follower follower;
    uint32_t gone; // racers that have made their access, once they have met
    ts_turn last;
    uint32_t streak;
    ts_sim_choice poised[2]; // the lanes held for each racer; no mask if it is not there
} flipper;

static uint32_t lane_bit(const ts_racer *racer)
{
    return 1U << racer->thread % TS_WARP_SIZE;
}

static bool shares_warp(const ts_sim_candidate *candidate, const ts_racer *racer)
{
    return candidate->block == racer->block && candidate->warp == racer->thread / TS_WARP_SIZE;
}

static bool is_poised(const ts_launch *launch, const ts_sim_candidate *candidate,
                      const ts_racer *racer)
{
    return shares_warp(candidate, racer) && candidate->mask & lane_bit(racer) &&
           candidate->site == racer->site && racer->region < launch->region_count &&
           candidate->addresses[racer->thread % TS_WARP_SIZE] ==
               launch->regions[racer->region].address + (uint64_t)racer->offset;
}

static void find_racers(flipper *state, const ts_launch *launch, const ts_sim_candidate *candidates,
                        uint32_t count)
{
    const ts_racer *racers = state->plan->racers;
    for (int which = 0; which < 2; which++) {
        state->poised[which] = (ts_sim_choice){0};
        for (uint32_t i = 0; i < count; i++) {
            if (!is_poised(launch, &candidates[i], &racers[which]))
                continue;
            bool is_alone =
                state->plan->holds_one_lane || shares_warp(&candidates[i], &racers[!which]);
            state->poised[which] =
                (ts_sim_choice){i, is_alone ? lane_bit(&racers[which]) : candidates[i].mask};
        }
    }
}

// Lower is sooner: a racer on its way, then what it may wait for, then the rest.
static unsigned urgency(const flipper *state, const ts_sim_candidate *candidate, uint32_t lanes)
{
    enum { RACER, SAME_WARP, SAME_BLOCK, UNRELATED, OVERSTAYED };
    bool is_last = candidate->block == state->last.block && candidate->warp == state->last.warp &&
                   lanes & state->last.mask;
    unsigned rank = UNRELATED;
    for (int which = 0; which < 2; which++) {
        const ts_racer *racer = &state->plan->racers[which];
        if (state->poised[which].mask || candidate->block != racer->block)
            continue;
        unsigned own = !shares_warp(candidate, racer) ? SAME_BLOCK
                       : lanes & lane_bit(racer)      ? RACER
                                                      : SAME_WARP;
        rank = TS_MIN(rank, own);
    }
    if (is_last && state->streak >= PATIENCE)
        rank = OVERSTAYED;
    return 2 * rank + !is_last;
}

static bool choose_free(const flipper *state, const ts_sim_candidate *candidates, uint32_t count,
                        ts_sim_choice *choice)
{
    unsigned best = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lanes = candidates[i].mask;
        for (int which = 0; which < 2; which++)
            lanes &= state->poised[which].candidate == i ? ~state->poised[which].mask : ~0U;
        unsigned rank = lanes ? urgency(state, &candidates[i], lanes) : UINT32_MAX;
        if (rank < best) {
            best = rank;
            *choice = (ts_sim_choice){i, lanes};
        }
    }
    return best != UINT32_MAX;
}

static bool steer(flipper *state, const ts_launch *launch, const ts_sim_candidate *candidates,
                  uint32_t count, ts_sim_choice *choice)
{
    if (state->gone == 2)
        return false;
    find_racers(state, launch, candidates, count);
    bool both = state->poised[0].mask && state->poised[1].mask;
    if (!state->gone && (!both || state->plan->others_first) &&
        choose_free(state, candidates, count, choice))
        return true;
    if (both || state->gone) {
        *choice = state->poised[state->gone++];
        state->flip->met = state->gone == 2 && choice->mask;
    } else {
        // Nobody else can move, so this is not the time round at which the two meet.
        *choice = state->poised[!state->poised[0].mask];
    }
    return choice->mask;
}

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    flipper *state = context;
    if (!ts_follow(&state->follower, launch, candidates, count, choice) &&
        (launch->index != state->plan->launch || !steer(state, launch, candidates, count, choice)))
        return false;
    ts_turn turn = ts_turn_of(launch, candidates, *choice);
    bool goes_on = turn.block == state->last.block && turn.warp == state->last.warp &&
                   turn.mask & state->last.mask;
    state->streak = goes_on ? state->streak + 1 : 0;
    state->last = turn;
    TS_PUSH(state->flip->schedule, turn);
    return true;
}

ts_flip ts_try_flip(const ts_run_spec *spec, const ts_flip_plan *plan, ts_error *error)
{
    ts_flip flip = {0};
    flipper state = {.plan = plan, .flip = &flip};
    if (plan->past)
        state.follower = (ts_follower){plan->past->items, plan->past->count};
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
