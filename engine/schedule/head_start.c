#include "schedule/head_start.h"

#include <stdlib.h>

enum { MAX_STREAK = 1 << 12 }; // turns in a row for one warp, in case it waits in a counting loop

typedef struct head_start {
    uint32_t block, warp;
    bool is_behind;
    bool is_by_thread; // each goes on alone until it has to wait, so that no update is lost
} head_start;

typedef struct trial {
    const ts_finding *finding;
    head_start start;
    ts_flip *flip;
    ts_turn last;
    uint32_t streak;
    // For a race with a block's lifetime:
    const ts_launch *launch; // NULL outside the finding's
    uint8_t *stages;         // per block
    uint32_t absent_owner;   // that the finding's access has met, or TS_NONE
} trial;

enum { BLOCK_NEW, BLOCK_RUNNING, BLOCK_ENDED };

static bool is_exit_race(const ts_finding *finding)
{
    return finding->party_count == 2 &&
           (finding->parties[0].kind == TS_EVENT_EXIT || finding->parties[1].kind == TS_EVENT_EXIT);
}

static const ts_party *visitor_of(const ts_finding *finding)
{
    return &finding->parties[finding->parties[0].kind == TS_EVENT_EXIT];
}

bool ts_is_lifetime_race(const ts_launch *launch, const ts_finding *finding)
{
    const ts_party *party = finding->parties;
    return is_exit_race(finding) || (finding->party_count == 1 && ACCESS_KINDS >> party->kind & 1 &&
                                     party->region < launch->region_count &&
                                     launch->regions[party->region].space == TS_SPACE_SHARED);
}

// Lower is sooner. A warp keeps its turn, which saves switches.
static unsigned priority(const trial *state, const ts_sim_candidate *candidate)
{
    enum { AHEAD, LEVEL, BEHIND, OVERSTAYED };
    const head_start *start = &state->start;
    const bool is_last = candidate->block == state->last.block &&
                         candidate->warp == state->last.warp &&
                         (!start->is_by_thread || candidate->mask & state->last.mask);
    const bool is_chosen = candidate->block == start->block && candidate->warp == start->warp;
    const unsigned rank = is_last && state->streak >= MAX_STREAK ? OVERSTAYED
                          : !is_chosen                           ? LEVEL
                          : start->is_behind                     ? BEHIND
                                                                 : AHEAD;
    return 2 * rank + !is_last;
}

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    trial *state = context;
    if (launch->index != state->finding->launch || state->absent_owner != TS_NONE)
        return false;
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++) {
        const unsigned own = priority(state, &candidates[i]),
                       rival = priority(state, &candidates[best]);
        // Within a warp the lanes that are furthest behind go first, so that they meet again.
        if (own < rival ||
            (own == rival && candidates[i].block == candidates[best].block &&
             candidates[i].warp == candidates[best].warp &&
             (candidates[i].origin < candidates[best].origin) != (state->streak >= MAX_STREAK)))
            best = i;
    }
    *choice = (ts_sim_choice){best, candidates[best].mask};
    if (state->start.is_by_thread) {
        const uint32_t again = choice->mask & state->last.mask;
        choice->mask = 1U << first_lane(again ? again : choice->mask);
    }
    const ts_turn turn = ts_turn_of(launch, candidates, *choice);
    const bool goes_on = turn.block == state->last.block && turn.warp == state->last.warp &&
                         turn.mask & state->last.mask;
    state->streak = goes_on ? state->streak + 1 : 0;
    state->last = turn;
    TS_PUSH(state->flip->schedule, turn);
    return true;
}

static void begin_launch(void *context, const ts_launch *launch)
{
    trial *state = context;
    state->launch = launch->index == state->finding->launch ? launch : NULL;
    if (state->launch)
        state->stages = ts_alloc(ts_volume(launch->grid), sizeof *state->stages);
}

static void watch_lifetimes(void *context, const ts_event *event)
{
    trial *state = context;
    const ts_party *visitor = visitor_of(state->finding);
    if (!state->launch || state->absent_owner != TS_NONE)
        return;
    if (event->kind == TS_EVENT_BLOCK_END)
        state->stages[event->block] = BLOCK_ENDED;
    if (!(ACCESS_KINDS >> event->kind & 1))
        return;
    state->stages[event->block] = TS_MAX(state->stages[event->block], (uint8_t)BLOCK_RUNNING);
    if (event->peer && event->site == visitor->site && event->block == visitor->block &&
        state->stages[ts_owning_block(event)] ==
            (is_exit_race(state->finding) ? BLOCK_ENDED : BLOCK_NEW))
        state->absent_owner = ts_owning_block(event);
}

// Returns whether the run came to an end of its own.
static bool run_trial(const ts_run_spec *spec, trial *state, const ts_sink *sink, ts_error *error)
{
    ts_run_spec steered = *spec;
    steered.scheduler = (ts_sim_scheduler){state, TS_OBSERVABLE_STOPS, choose};
    steered.detail = TS_DETAIL_CHECK;
    steered.sink = sink;
    const ts_result *result = state->flip->result = ts_make_result(steered, error);
    return result && result->status.ending != TS_END_CANCELLED &&
           result->status.ending != TS_END_TIME_OUT;
}

// The simulator keeps a cluster's memory until all its blocks have ended, so the result is the
// same. The order itself is the witness.
static void find_absent_owner(const ts_run_spec *spec, const ts_launch *launch,
                              const ts_finding *finding, ts_flip *found, ts_witness *witness,
                              ts_error *error)
{
    const ts_party *visitor = visitor_of(finding);
    const bool has_exited = is_exit_race(finding);
    trial state = {finding,
                   {visitor->block, visitor->thread / TS_WARP_SIZE, has_exited},
                   found,
                   .absent_owner = TS_NONE};
    const ts_sink sink = {
        .context = &state, .launch_begin = begin_launch, .event = watch_lifetimes};
    witness->tried++;
    if (!run_trial(spec, &state, &sink, error) || state.absent_owner == TS_NONE) {
        ts_flip_free(found);
    } else {
        ts_buffer *text = &witness->description;
        ts_buffer_printf(text, "Witness: ");
        ts_describe_racing_access(launch,
                                  &(ts_racing_access){0, visitor->block, visitor->thread,
                                                      visitor->site, visitor->origin,
                                                      visitor->region, visitor->offset},
                                  text);
        ts_buffer_printf(text,
                         " %s block %u has %s. Then:\nthat memory %s, and CUDA leaves the result "
                         "undefined; the simulator goes on as if it were there\n",
                         has_exited ? "after" : "before", state.absent_owner,
                         has_exited ? "exited" : "made its first access",
                         has_exited ? "is gone" : "need not exist yet");
    }
    free(state.stages);
}

static bool is_fault(const ts_finding *finding)
{
    return finding->severity > TS_SEVERITY_NOTE && !finding->accepted;
}

static size_t count_faults(const ts_report *report, ts_finding_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < report->finding_count; i++)
        count += report->findings[i].kind == kind && is_fault(&report->findings[i]);
    return count;
}

// One of a kind that the usual order does not have, or NULL.
static const ts_finding *new_fault(const ts_report *report, const ts_report *usual)
{
    for (const ts_finding *own = report->findings; own < report->findings + report->finding_count;
         own++)
        if (is_fault(own) && !ts_finding_is_race(own) && !count_faults(usual, own->kind))
            return own;
    return NULL;
}

static void describe_head_start(const head_start *start, bool is_alone, ts_buffer *text)
{
    ts_buffer_printf(text, "Witness%s: warp %u of block %u %s as it can%s. Then:\n",
                     is_alone ? "" : ", for the run's races together", start->warp, start->block,
                     start->is_behind ? "stays as far behind" : "runs as far ahead",
                     start->is_by_thread ? ", and threads run one at a time" : "");
}

// Another race may be what changes the result, so where there are several it takes a new fault.
// A wait for the wrong phase is the exception: it is what lets the others happen.
static void try_head_start(const ts_run_spec *spec, trial *state, const ts_report *usual_report,
                           const ts_result *usual, ts_buffer *text, ts_error *error)
{
    ts_checker *checker = ts_checker_open();
    const ts_sink sink = ts_checker_sink(checker);
    const bool is_alone =
        count_faults(usual_report, TS_FINDING_DATA_RACE) == is_fault(state->finding);
    const bool has_ended = run_trial(spec, state, &sink, error);
    const ts_finding *fault =
        has_ended ? new_fault(ts_checker_report(checker), usual_report) : NULL;
    const bool differs = has_ended && state->flip->result->digest != usual->digest &&
                         (is_alone || state->finding->parties[0].kind == TS_EVENT_SYNC);
    if (fault || differs)
        describe_head_start(&state->start, is_alone, text);
    if (fault && fault->location_count)
        ts_buffer_printf(text, "line %u: %s [%s]\n", fault->locations->line, fault->message,
                         ts_finding_kind_name(fault->kind));
    else if (fault)
        ts_buffer_printf(text, "%s [%s]\n", fault->message, ts_finding_kind_name(fault->kind));
    if (differs)
        ts_result_contrast(state->flip->result, usual, TS_WITNESS_DIFFERENCES, text);
    if (!fault && !differs)
        ts_flip_free(state->flip);
    ts_checker_close(checker);
}

bool ts_find_head_start(const ts_run_spec *spec, ts_run_ref run, const ts_report *report,
                        const ts_finding *finding, const ts_result *usual, ts_flip *found,
                        ts_witness *witness, ts_error *error)
{
    const ts_launch *launch =
        &ts_recording_run(run.recording, run.index)->launches[finding->launch]->launch;
    if (ts_is_lifetime_race(launch, finding)) {
        find_absent_owner(spec, launch, finding, found, witness, error);
        return !error->message;
    }
    for (uint32_t i = 0; i < 4 * finding->party_count && !found->result && !error->message &&
                         !ts_run_is_cancelled(spec);
         i++) {
        const ts_party *party = &finding->parties[i / 2 % finding->party_count];
        trial state = {
            finding,
            {party->block, party->thread / TS_WARP_SIZE, i % 2, i >= 2 * finding->party_count},
            found,
            .absent_owner = TS_NONE};
        witness->tried++;
        try_head_start(spec, &state, report, usual, &witness->description, error);
    }
    return !error->message;
}
