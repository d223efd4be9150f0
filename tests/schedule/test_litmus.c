// The memory model against litmus tests: the verdicts of PTX's axioms, and what an H100 showed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recordings.h"
#include "schedule/explore.h"
#include "trace/scratch.h"

#define LOAD_BUFFERING "tests/schedule/load_buffering.cu"

// An outcome is the digits of x, y, a and b.
static const struct litmus_test {
    const char *name, *telling_outcome;
    bool is_allowed;
} tests[] = {
    {"message", "1110", true},
    {"message_writer_fence", "1110", true},
    {"message_reader_fence", "1110", true},
    {"message_block_fences", "1110", true},
    {"message_fences", "1110", false},
    {"message_release_acquire", "1110", false},
    {"message_release_sequence", "1110", false},
    {"message_read_only", "1110", true},
    {"store_buffering", "1100", true},
    {"store_buffering_light_fences", "1100", true},
    {"store_buffering_fences", "1100", false},
    {"load_buffering", "1111", true},
    {"load_buffering_dependent", "1111", false},
    {"read_twice", "1010", false},
    {"read_twice_plainly", "1010", true},
    {"two_writes", "1100", true},
    {"two_writes_fences", "1100", false},
    {"atomics", "1000", false},
    {"atomics_block_scope", "1000", true},
};

static const struct litmus_test overtakings[] = {
    {"independent", "1111", true},         {"one_side_depends", "1111", true},
    {"one_fence", "1111", true},           {"two_fences", "1111", false},
    {"fence_after_both", "1111", true},    {"failed_swap", "1111", true},
    {"acquires_no_release", "1111", true}, {"own_cell_between", "2111", true},
    {"same_cell", "1021", true},           {"through_an_atomic", "2021", true},
    {"read_between_stores", "1211", true}, {"depends_by_data", "1111", false},
    {"depends_by_stack", "1111", false},   {"depends_by_shared", "1111", false},
    {"depends_by_address", "1111", false}, {"depends_by_branch", "1111", false},
};

static const ts_outcome_group *outcome_with(const ts_exploration *found, const char *digits)
{
    for (size_t i = 0; i < found->outcomes.count; i++) {
        int cells[4];
        char own[64];
        memcpy(cells, found->outcomes.items[i].result->buffers.items->bytes, sizeof cells);
        snprintf(own, sizeof own, "%d%d%d%d", cells[0], cells[1], cells[2], cells[3]);
        if (!strcmp(own, digits))
            return &found->outcomes.items[i];
    }
    return NULL;
}

static void assert_has_what_the_gpu_showed(const ts_exploration *found, const char *test)
{
    FILE *seen = fopen("tests/schedule/litmus.txt", "r");
    char name[64], digits[8];
    unsigned count = 0;
    assert_non_null(seen);
    while (fscanf(seen, "%63s %7s %*s", name, digits) == 2) {
        count += !strcmp(name, test);
        if (!strcmp(name, test) && !outcome_with(found, digits))
            fail_msg("%s lacks %s, which the GPU gave", test, digits);
    }
    fclose(seen);
    assert_true(count > 0);
}

static ts_target *explore(const char *file, const char *kernel, ts_exploration *found)
{
    ts_error error = {0};
    ts_target_options options = {
        .on = TS_ON_SIM,
        .launch = {kernel, {2, 1, 1}, {1, 1, 1}, .arguments = TEXTS("cell=zeros:4")}};
    ts_target *target = ts_target_open(file, &options, &error);
    assert_succeeded(target && ts_explore(target, &(ts_explore_options){200, 1, 1}, found, &error),
                     &error);
    return target;
}

static void assert_has_verdict(const ts_exploration *found, const struct litmus_test *test)
{
    if ((outcome_with(found, test->telling_outcome) != NULL) != test->is_allowed)
        fail_msg("%s is wrong about %s", test->name, test->telling_outcome);
    if (!found->exhaustive)
        fail_msg("%s: %s", test->name, found->why_not);
}

static void outcomes_are_those_that_ptx_allows(void **state)
{
    (void)state;
    for (const struct litmus_test *test = tests; test < tests + TS_COUNT(tests); test++) {
        ts_exploration found;
        ts_target *target = explore("tests/schedule/litmus.cu", test->name, &found);
        assert_has_verdict(&found, test);
        assert_has_what_the_gpu_showed(&found, test->name);
        ts_exploration_free(&found);
        ts_target_close(target);
    }
}

static void only_an_independent_store_overtakes_a_load(void **state)
{
    (void)state;
    for (size_t i = 0; i < TS_COUNT(overtakings); i++) {
        ts_exploration found;
        ts_target *target = explore(LOAD_BUFFERING, overtakings[i].name, &found);
        assert_has_verdict(&found, &overtakings[i]);
        ts_exploration_free(&found);
        ts_target_close(target);
    }
}

static void what_is_not_simulated_is_owned_up_to(void **state)
{
    (void)state;
    const char *const reasons[][2] = {{"overtakes_update", "overtake an earlier atomic"},
                                      {"shares_a_struct", "passed in a struct"}};
    for (size_t i = 0; i < TS_COUNT(reasons); i++) {
        ts_exploration found;
        ts_target *target = explore(LOAD_BUFFERING, reasons[i][0], &found);
        assert_contains(found.why_not, reasons[i][1]);
        ts_exploration_free(&found);
        ts_target_close(target);
    }
}

// Driving repeats a recording up to a step, and cannot take over while a load waits for its write.
static void a_load_of_a_later_write_is_recorded_and_repeated(void **state)
{
    (void)state;
    ts_exploration found;
    ts_target *target = explore(LOAD_BUFFERING, "independent", &found);
    const ts_outcome_group *outcome = outcome_with(&found, "1111");
    ts_error error = {0};
    ts_scratch scratch;
    ts_run_ref run = {0};
    assert_succeeded(ts_scratch_begin(&scratch, &error) &&
                         ts_outcome_run(target, outcome, &scratch.sink, NULL, &error) &&
                         ts_scratch_latest(&scratch, &run, &error),
                     &error);
    ts_schedule recorded = ts_schedule_of_run(run, TS_GRAIN_OBSERVABLE, TS_NONE, 0);
    ts_run_spec again = ts_simulation_of(target, NULL);
    again.schedule = &recorded;
    ts_result *result = ts_make_result(again, &error);
    assert_int_equal(result->digest, outcome->digest);

    const uint64_t steps = ts_recording_run(run.recording, run.index)->launches[0]->event_count;
    uint64_t refused = 0;
    for (uint64_t step = 0; step < steps; step++) {
        const ts_drive drive = {0, step, {0, 0, 1, TS_ADVANCE_LINE}};
        if (!ts_drive_run(run, &drive, NULL, &(ts_drive_report){0}, &error)) {
            assert_contains(error.message, "still to come");
            refused++;
        }
        ts_error_clear(&error);
    }
    assert_in_range(refused, 1, steps - 2);
    ts_result_free(result);
    free(recorded.items);
    ts_scratch_end(&scratch);
    ts_recording_close(scratch.recording);
    ts_exploration_free(&found);
    ts_target_close(target);
}

int main(void)
{
    const struct CMUnitTest unit_tests[] = {
        cmocka_unit_test(outcomes_are_those_that_ptx_allows),
        cmocka_unit_test(only_an_independent_store_overtakes_a_load),
        cmocka_unit_test(what_is_not_simulated_is_owned_up_to),
        cmocka_unit_test(a_load_of_a_later_write_is_recorded_and_repeated),
    };
    require_nvcc();
    return cmocka_run_group_tests(unit_tests, NULL, NULL);
}
