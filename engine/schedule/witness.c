// Tries ways of flipping a race's accesses, and keeps the one with the fewest switches.
#include "schedule/witness.h"

#include <stdlib.h>
#include <string.h>

#include "schedule/delay.h"
#include "schedule/harmless.h"
#include "schedule/head_start.h"
#include "schedule/racing_pairs.h"
#include "schedule/searched_witness.h"
#include "schedule/unpaired.h"

enum { FEWEST_SWITCHES = 1 };

static const double polishing_seconds = 1; // spent on a better witness, once there is one

typedef struct witness_search {
    ts_run_spec spec;
    ts_run_ref run;
    const ts_report *report;
    const ts_launch *launch;
    ts_witness *witness;
    ts_result *usual;
    ts_flip best; // it has no result until there is a witness
    ts_racing_pair best_pair;
    ts_flip twin; // the same schedule without the flip
    double deadline;
    ts_error *error;
    bool has_failed;
} witness_search;

bool ts_finding_is_race(const ts_finding *finding)
{
    return finding->kind == TS_FINDING_DATA_RACE || finding->kind == TS_FINDING_BENIGN_RACE;
}

static uint32_t count_switches(const ts_schedule *schedule)
{
    uint32_t switches = 0;
    for (size_t i = 1; i < schedule->count; i++) {
        const ts_turn *turn = &schedule->items[i], *before = turn - 1;
        switches += turn->launch == before->launch &&
                    (turn->block != before->block || turn->warp != before->warp ||
                     !(turn->mask & before->mask));
    }
    return switches;
}

static bool may_go_on(const witness_search *state)
{
    return !state->has_failed && !ts_run_is_cancelled(&state->spec) &&
           ts_seconds() < state->deadline;
}

// Returns whether the threads met, in a run that was not stopped from outside.
static bool try_order(witness_search *state, const ts_flip_request *request, ts_flip *flip)
{
    *flip = ts_try_flip(&state->spec, request, state->error);
    state->witness->tried++;
    state->has_failed |= !flip->result;
    return flip->result && flip->met && flip->result->status.ending != TS_END_CANCELLED &&
           flip->result->status.ending != TS_END_TIME_OUT;
}

static void try_request(witness_search *state, const ts_racing_pair *pair, ts_flip_request request)
{
    ts_witness *witness = state->witness;
    ts_flip flipped = {0}, unflipped = {0};
    ts_flip_request twin = request;
    request.sides[0] = twin.sides[1] = pair->later;
    request.sides[1] = twin.sides[0] = pair->earlier;
    if (may_go_on(state) && try_order(state, &request, &flipped) &&
        flipped.result->digest != state->usual->digest &&
        (!state->best.result || count_switches(&flipped.schedule) < witness->switches) &&
        try_order(state, &twin, &unflipped) && flipped.result->digest != unflipped.result->digest) {
        ts_flip beaten = state->best;
        witness->switches = count_switches(&flipped.schedule);
        state->best = flipped;
        state->best_pair = *pair;
        flipped = beaten;
        beaten = state->twin;
        state->twin = unflipped;
        unflipped = beaten;
    }
    ts_flip_free(&flipped);
    ts_flip_free(&unflipped);
}

// Following the run up to the race costs many switches, but some races are reached no other way.
static void try_pair(witness_search *state, const ts_racing_pair *pair, bool follows_run)
{
    ts_schedule past = {0};
    uint32_t launch = state->launch->index;
    if (follows_run)
        past = ts_schedule_of_run(state->run, TS_GRAIN_OBSERVABLE, launch, pair->earlier.step - 1);
    for (int others_first = 0; others_first < 2; others_first++)
        for (int one_lane = 0; one_lane < 2; one_lane++)
            if (!state->best.result || !others_first)
                try_request(state, pair,
                            (ts_flip_request){launch, .past = &past, one_lane, others_first});
    free(past.items);
}

// Bringing the threads together may let other races change the cells that are listed.
static void describe_own_effect(const witness_search *state, ts_buffer *text)
{
    ts_differences all =
        ts_result_differences(state->best.result, state->usual, TS_WITNESS_DIFFERENCES);
    ts_differences own = ts_result_differences(state->best.result, state->twin.result, 1);
    const ts_cell_difference *cell = own.cells.count ? own.cells.items : NULL;
    for (size_t i = 0; cell && i < all.cells.count; i++)
        if (!strcmp(all.cells.items[i].name, cell->name))
            cell = NULL;
    if (cell)
        ts_buffer_printf(text, "these two alone make %s %s rather than %s\n", cell->name,
                         cell->values[0], cell->values[1]);
    ts_differences_free(&all);
    ts_differences_free(&own);
}

static void describe(const witness_search *state, ts_buffer *text)
{
    const ts_witness *witness = state->witness;
    ts_buffer_printf(text, "Witness, with %u switch%s: ", witness->switches,
                     witness->switches == 1 ? "" : "es");
    ts_describe_racing_access(state->launch, &state->best_pair.later, text);
    ts_buffer_printf(text, " before ");
    ts_describe_racing_access(state->launch, &state->best_pair.earlier, text);
    ts_buffer_printf(text, ". Then:\n");
    ts_result_contrast(state->best.result, state->usual, TS_WITNESS_DIFFERENCES, text);
    describe_own_effect(state, text);
}

static void search(witness_search *state, const ts_finding *finding)
{
    ts_racing_pairs pairs = ts_racing_pairs_of(state->run, finding);
    for (int follows_run = 0; follows_run < 2 && !state->best.result; follows_run++) {
        for (size_t i = 0; i < pairs.count && may_go_on(state); i++) {
            bool had_one = state->best.result;
            if (!had_one || state->witness->switches > FEWEST_SWITCHES)
                try_pair(state, &pairs.items[i], follows_run);
            if (state->best.result && !had_one)
                state->deadline = ts_seconds() + polishing_seconds;
        }
    }
    free(pairs.items);
}

typedef struct replay {
    ts_witness *witness;
    ts_run run;
    ts_follower follower;
} replay;

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    replay *state = context;
    bool has_turn = ts_follow(&state->follower, launch, candidates, count, choice);
    if (has_turn) // the flip is the last two turns, and a turn's event comes next
        state->witness->step = state->run.steps + 1;
    return has_turn;
}

static bool record(const witness_search *state)
{
    replay playing = {state->witness,
                      .follower = {state->best.schedule.items, state->best.schedule.count}};
    ts_run_spec spec = state->spec;
    spec.order = TS_ORDER_WITNESS;
    spec.scheduler = (ts_sim_scheduler){&playing, TS_OBSERVABLE_STOPS, choose};
    spec.keeps_recording = spec.keeps_result = true;
    bool recorded = ts_make_run(&spec, &playing.run, state->error);
    ts_result_free(playing.run.result);
    state->witness->recording = playing.run.recording;
    return recorded;
}

static void describe_failure(ts_witness *witness)
{
    ts_buffer_printf(&witness->description,
                     "No witness: the result was the same in the %u orders tried, with either side "
                     "first or late. That does not prove the race harmless.\n",
                     witness->tried);
}

static bool find_head_start(witness_search *state, const ts_finding *finding)
{
    if (!ts_find_head_start(&state->spec, state->run, state->report, finding, state->usual,
                            &state->best, state->witness, state->error))
        return false;
    state->witness->switches = count_switches(&state->best.schedule);
    return !state->best.result || record(state);
}

// The simulator has no memory to take away from a copy that outlasts its block.
static bool find_for_lifetime(witness_search *state, const ts_finding *finding)
{
    ts_witness *witness = state->witness;
    if (!find_head_start(state, finding) ||
        (!witness->recording && finding->party_count == 2 &&
         !ts_find_delay(&state->spec, state->launch, finding, state->usual, witness, state->error)))
        return false;
    if (!witness->recording)
        ts_buffer_printf(&witness->description,
                         "No witness: the simulator keeps a block's shared memory for as long as "
                         "anything can use it. A GPU does not, so the race is not harmless.\n");
    return true;
}

// For a step of an mbarrier or a wgmma that is wrong whatever the others do.
static bool find_for_one_party(witness_search *state, const ts_finding *finding)
{
    ts_witness *witness = state->witness;
    if (!find_head_start(state, finding) ||
        (!witness->recording && !ts_find_seed(state->run, &state->spec, witness, state->error)))
        return false;
    if (!witness->recording)
        describe_failure(witness);
    return true;
}

// An order of threads is better than a delay, since a GPU can be made to keep to it.
static bool find(witness_search *state, const ts_finding *finding)
{
    ts_witness *witness = state->witness;
    ts_buffer *text = &witness->description;
    if (ts_is_lifetime_race(state->launch, finding))
        return find_for_lifetime(state, finding);
    if (finding->party_count < 2)
        return find_for_one_party(state, finding);
    if ((witness->is_harmless = ts_accesses_are_harmless(state->run, finding, text)))
        return true;
    if (!ts_find_delay(&state->spec, state->launch, finding, state->usual, witness, state->error))
        return false;
    if (witness->recording)
        state->deadline = ts_seconds() + polishing_seconds;
    if (!ts_needs_delay(state->launch, finding))
        search(state, finding);
    if (state->best.result) {
        ts_recording_close(witness->recording);
        witness->recording = NULL;
        ts_buffer_clear(text);
        describe(state, text);
        return !state->has_failed && record(state);
    }
    if (state->has_failed || (!witness->recording && !find_head_start(state, finding)))
        return false;
    if (witness->recording)
        return true;
    ts_search_for_witness(&state->spec, state->launch, finding, state->usual, &state->best,
                          witness);
    witness->switches = count_switches(&state->best.schedule);
    if (!state->best.result && !witness->is_harmless)
        describe_failure(witness);
    return !state->best.result || record(state);
}

static bool record_program(const witness_search *state, ts_run_spec spec)
{
    ts_witness *witness = state->witness;
    const ts_run_info *info = &ts_recording_run(witness->recording, 0)->info;
    ts_sim_order order;
    spec.order =
        ts_sim_order_named(info->order, &order) ? ts_sim_order_name(order) : TS_ORDER_WITNESS;
    spec.seed = info->seed;
    spec.schedule = state->best.result ? &state->best.schedule : NULL;
    ts_recording_close(witness->recording);
    spec.detail = TS_DETAIL_FULL;
    spec.keeps_recording = true;
    ts_run run;
    bool ran = ts_make_run(&spec, &run, state->error);
    witness->recording = run.recording;
    if (!ran)
        return false;
    ts_buffer output = {0}, usual = {0};
    ts_program_output((ts_run_ref){witness->recording, 0}, &output);
    ts_program_output(state->run, &usual);
    ts_contrast_output(&output, &usual, &witness->description);
    free(output.data);
    free(usual.data);
    return true;
}

static bool is_between_streams(const ts_recorded_run *run, const ts_finding *finding)
{
    return !finding->party_count ||
           (finding->party_count == 1 && ACCESS_KINDS >> finding->parties[0].kind & 1 &&
            !ts_is_lifetime_race(&run->launches[finding->launch]->launch, finding));
}

static bool find_slow_work(ts_run_ref run, const ts_finding *finding, ts_target *origin,
                           const volatile sig_atomic_t *cancel, ts_witness *witness,
                           ts_error *error)
{
    witness->launch = finding->launch == TS_NONE ? 0 : finding->launch;
    if (!origin || !ts_target_is_program(origin))
        return ts_fail(error, "a race between streams needs the program itself, not its recording");
    const ts_run_spec spec = ts_simulation_of(origin, cancel);
    const bool succeeded = ts_find_slow_work(run, finding, &spec, witness, error);
    if (!witness->recording)
        describe_failure(witness);
    return succeeded;
}

bool ts_witness_find(ts_run_ref run, const ts_report *report, const ts_finding *finding,
                     ts_target *origin, const volatile sig_atomic_t *cancel, ts_witness *witness,
                     ts_error *error)
{
    *witness = (ts_witness){.launch = finding->launch};
    const ts_recorded_run *found_in = ts_recording_run(run.recording, run.index);
    ts_ending ending = found_in->status.ending;
    if (!ts_finding_is_race(finding))
        return ts_fail(error, "only a race has a witness");
    if (ending != TS_END_FINISHED && ending != TS_END_DEADLOCK && ending != TS_END_ABORTED)
        return ts_fail(error, "the run has no result to compare with, since it ended as %s",
                       ts_ending_name(ending));
    if (is_between_streams(found_in, finding))
        return find_slow_work(run, finding, origin, cancel, witness, error);
    witness_search state = {.run = run,
                            .report = report,
                            .launch = &found_in->launches[finding->launch]->launch,
                            .witness = witness,
                            .deadline = ts_seconds() + TS_WITNESS_SECONDS,
                            .error = error};
    ts_target *launches = ts_target_of_run(run, error);
    if (!launches)
        return false;
    state.spec = ts_simulation_of(launches, cancel);
    state.spec.max_seconds = TS_WITNESS_SECONDS;
    state.usual = ts_result_of_run(run);
    bool succeeded = find(&state, finding);
    if (succeeded && witness->recording && origin && ts_target_is_program(origin))
        succeeded = record_program(&state, ts_simulation_of(origin, cancel));
    ts_flip_free(&state.best);
    ts_flip_free(&state.twin);
    ts_result_free(state.usual);
    ts_target_close(launches);
    return succeeded;
}

void ts_witness_free(ts_witness *witness)
{
    ts_recording_close(witness->recording);
    free(witness->description.data);
    *witness = (ts_witness){0};
}
