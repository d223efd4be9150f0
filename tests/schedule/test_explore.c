// Exploring: against brute force on tiny kernels, and against what each lesson states.
#include <stdlib.h>
#include <string.h>

#include "recordings.h"
#include "schedule/enumerate.h"
#include "schedule/explore.h"
#include "trace/scratch.h"

static ts_target *open_target(const char *name, ts_target_options options)
{
    ts_error error = {0};
    ts_target *target = ts_target_open(name, &options, &error);
    assert_succeeded(target, &error);
    return target;
}

static ts_target *open_tiny(const char *kernel, uint32_t blocks, uint32_t threads)
{
    return open_target("tests/schedule/tiny.cu",
                       (ts_target_options){.launch = {kernel,
                                                      {blocks, 1, 1},
                                                      {threads, 1, 1},
                                                      .arguments = TEXTS("cell=zeros:4")}});
}

static ts_exploration explore(ts_target *target, uint64_t runs, uint32_t threads)
{
    ts_error error = {0};
    ts_exploration found;
    assert_succeeded(ts_explore(target, &(ts_explore_options){runs, 1, threads}, &found, &error),
                     &error);
    return found;
}

// Every interleaving of single threads' accesses, at every lag, counted like an odometer, with no
// reduction.
typedef struct odometer {
    struct {
        uint32_t pick, choices;
    } wheels[256];
    size_t count, depth;
} odometer;

static bool pick_by_odometer(void *context, const ts_launch *launch,
                             const ts_sim_candidate *candidates, uint32_t count,
                             ts_sim_choice *choice)
{
    odometer *state = context;
    (void)launch;
    assert_true(state->depth < TS_COUNT(state->wheels));
    if (state->depth == state->count)
        state->wheels[state->count++].pick = 0;
    uint32_t choices = 0;
    for (uint32_t i = 0; i < count; i++)
        TS_EACH_LANE (lane, candidates[i].mask)
            TS_EACH_LANE (lag, ts_sim_lags(&candidates[i], lane))
                if (choices++ == state->wheels[state->depth].pick)
                    *choice = (ts_sim_choice){i, 1U << lane, lag};
    state->wheels[state->depth++].choices = choices;
    return true;
}

static bool turn_odometer(odometer *state)
{
    while (state->count &&
           ++state->wheels[state->count - 1].pick == state->wheels[state->count - 1].choices)
        state->count--;
    state->depth = 0;
    return state->count;
}

static bool reads_later_write(const ts_schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++)
        if (schedule->items[i].lag == TS_LAG_PROMISED)
            return true;
    return false;
}

// Returns the number of interleavings. No interleaving gives what takes load buffering.
static uint64_t assert_brute_force_agrees(ts_target *target, const ts_exploration *found)
{
    bool *seen = ts_alloc(found->outcomes.count, sizeof *seen);
    uint64_t interleavings = 0;
    odometer state = {0};
    ts_run_spec spec = ts_simulation_of(target, NULL);
    spec.scheduler = (ts_sim_scheduler){&state, TS_ENUMERATED_STOPS, pick_by_odometer};
    spec.detail = TS_DETAIL_OUTPUT;
    do {
        ts_error error = {0};
        ts_result *result = ts_make_result(spec, &error);
        size_t index = 0;
        while (index < found->outcomes.count &&
               found->outcomes.items[index].digest != result->digest)
            index++;
        assert_true(index < found->outcomes.count);
        seen[index] = true;
        interleavings++;
        ts_result_free(result);
    } while (turn_odometer(&state));
    for (size_t i = 0; i < found->outcomes.count; i++)
        assert_true(seen[i] != reads_later_write(&found->outcomes.items[i].schedule));
    free(seen);
    return interleavings;
}

// With one seeded run, the outcomes are the systematic search's. The counts are worked out from the
// kernels; 0 leaves it to the brute force.
static void outcomes_equal_those_of_brute_force(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        uint32_t blocks, threads, outcomes;
        const char *left_out;
    } cases[] = {
        {"lost_update", 1, 3, 3},
        {"lost_update", 3, 1, 3},
        {"store_then_load", 1, 2, 4},
        {"tickets", 3, 1, 6},
        {"last_writer", 1, 3, 9},
        {"after_barrier", 1, 2},
        {"after_barrier", 2, 1},
        {"racy_branch", 3, 1},
        {"overlapping_widths", 1, 3, 0, "accesses to parts of one word race"},
        {"shuffled", 1, 2, 0, "a store could overtake a load whose value a warp shares"},
        {"flag_and_spin", 2, 1, 2},
        {"prints_what_it_sees", 3, 1, 81},
        {"own_cells", 2, 2, 1},
        {"commuting", 3, 1},
        {"try_lock", 2, 1},
        {"fenced_exchange", 2, 1, 3},
        {"plain_spin", 2, 1, 2},
        {"missed_pulse", 2, 1, 2},
        {"counts_polls", 2, 1, 5},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        ts_target *target = open_tiny(cases[i].kernel, cases[i].blocks, cases[i].threads);
        ts_exploration found = explore(target, 1, 1);
        uint64_t interleavings = assert_brute_force_agrees(target, &found);
        print_message("%s: %zu outcomes, %llu of %llu interleavings\n", cases[i].kernel,
                      found.outcomes.count, (unsigned long long)found.schedules,
                      (unsigned long long)interleavings);
        bool has_more = false;
        for (size_t k = 0; k < found.outcomes.count; k++)
            has_more |= reads_later_write(&found.outcomes.items[k].schedule);
        assert_true(found.schedules <= interleavings || has_more);
        assert_string_equal(found.why_not, cases[i].left_out ? cases[i].left_out : "");
        if (cases[i].outcomes)
            assert_int_equal(found.outcomes.count, cases[i].outcomes);
        ts_exploration_free(&found);
        ts_target_close(target);
    }
}

static void every_outcome_can_be_run_again(void **state)
{
    (void)state;
    ts_target *target = open_target("two-block-sync", (ts_target_options){0});
    ts_exploration found = explore(target, 30, 0);
    ts_error error = {0};
    ts_scratch scratch;
    size_t seeded = 0;
    assert_succeeded(ts_scratch_begin(&scratch, &error), &error);
    assert_int_equal(found.outcomes.count, 16); // each of four threads reads old or new
    assert_int_equal(found.schedules, 16);
    for (size_t i = 0; i < found.outcomes.count; i++) {
        ts_run_ref run = {0};
        assert_succeeded(
            ts_outcome_run(target, &found.outcomes.items[i], &scratch.sink, NULL, &error) &&
                ts_scratch_latest(&scratch, &run, &error),
            &error);
        ts_result *result = ts_result_of_run(run);
        assert_int_equal(result->digest, found.outcomes.items[i].digest);
        seeded += found.outcomes.items[i].has_seed;
        ts_result_free(result);
    }
    assert_in_range(seeded, 2, 15);
    ts_scratch_end(&scratch);
    ts_recording_close(scratch.recording);
    ts_exploration_free(&found);
    ts_target_close(target);
}

static void the_number_of_threads_changes_nothing(void **state)
{
    (void)state;
    ts_target *target = open_target("histogram:racy", (ts_target_options){0});
    ts_exploration alone = explore(target, 200, 1), together = explore(target, 200, 5);
    assert_false(alone.exhaustive);
    assert_int_equal(together.runs, 200);
    assert_int_equal(alone.outcomes.count, together.outcomes.count);
    for (size_t i = 0; i < alone.outcomes.count; i++) {
        assert_int_equal(alone.outcomes.items[i].seed, together.outcomes.items[i].seed);
        assert_int_equal(alone.outcomes.items[i].count, together.outcomes.items[i].count);
    }
    ts_exploration_free(&alone);
    ts_exploration_free(&together);
    ts_target_close(target);
}

static bool has_stated_outcomes(const char *path, const ts_variant *variant)
{
    ts_target *target = open_target(path, (ts_target_options){.variant = variant->name});
    ts_exploration found = explore(target, 20, 0);
    bool agrees = (found.outcomes.count > 1) == (variant->outcomes == TS_OUTCOMES_SEVERAL);
    print_message("%s: %zu%s%s\n", target->title, found.outcomes.count,
                  found.exhaustive ? ", exhaustive" : "", agrees ? "" : ", NOT AS STATED");
    ts_exploration_free(&found);
    ts_target_close(target);
    return agrees;
}

static void lessons_have_the_outcomes_that_they_state(void **state)
{
    (void)state;
    ts_gallery gallery = {0};
    ts_error error = {0};
    bool all_agree = true;
    assert_succeeded(ts_gallery_read(&gallery, NULL, &error), &error);
    assert_true(gallery.count > 0);
    for (const ts_gallery_entry *entry = gallery.items; entry < gallery.items + gallery.count;
         entry++)
        for (uint32_t i = 0; i < entry->scenario->variant_count; i++)
            if (entry->scenario->variants[i].outcomes != TS_OUTCOMES_UNSTATED)
                all_agree &= has_stated_outcomes(entry->path, &entry->scenario->variants[i]);
    ts_gallery_free(&gallery);
    assert_true(all_agree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_equal_those_of_brute_force),
        cmocka_unit_test(every_outcome_can_be_run_again),
        cmocka_unit_test(the_number_of_threads_changes_nothing),
        cmocka_unit_test(lessons_have_the_outcomes_that_they_state),
    };
    require_nvcc();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
