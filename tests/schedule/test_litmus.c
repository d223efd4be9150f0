// The memory model against litmus tests: the verdicts of PTX's axioms, and what an H100 showed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recordings.h"
#include "schedule/explore.h"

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

static bool has_outcome(const ts_exploration *found, const char *digits)
{
    for (size_t i = 0; i < found->outcomes.count; i++) {
        int cells[4];
        char own[64];
        memcpy(cells, found->outcomes.items[i].result->buffers.items->bytes, sizeof cells);
        snprintf(own, sizeof own, "%d%d%d%d", cells[0], cells[1], cells[2], cells[3]);
        if (!strcmp(own, digits))
            return true;
    }
    return false;
}

static void assert_has_what_the_gpu_showed(const ts_exploration *found, const char *test)
{
    FILE *seen = fopen("tests/schedule/litmus.txt", "r");
    char name[64], digits[8];
    unsigned count = 0;
    assert_non_null(seen);
    while (fscanf(seen, "%63s %7s %*s", name, digits) == 2) {
        count += !strcmp(name, test);
        if (!strcmp(name, test) && !has_outcome(found, digits))
            fail_msg("%s lacks %s, which the GPU gave", test, digits);
    }
    fclose(seen);
    assert_true(count > 0);
}

static void outcomes_are_those_that_ptx_allows(void **state)
{
    (void)state;
    for (const struct litmus_test *test = tests; test < tests + TS_COUNT(tests); test++) {
        ts_error error = {0};
        ts_target_options options = {
            .on = TS_ON_SIM,
            .launch = {test->name, {2, 1, 1}, {1, 1, 1}, .arguments = TEXTS("cell=zeros:4")}};
        ts_target *target = ts_target_open("tests/schedule/litmus.cu", &options, &error);
        ts_exploration found;
        assert_succeeded(
            target && ts_explore(target, &(ts_explore_options){200, 1, 1}, &found, &error), &error);
        // What is allowed and not reached must be owned up to.
        bool is_out_of_reach = !strcmp(test->name, "load_buffering");
        if (has_outcome(&found, test->telling_outcome) != (test->is_allowed && !is_out_of_reach))
            fail_msg("%s is wrong about %s", test->name, test->telling_outcome);
        if (is_out_of_reach)
            assert_contains(found.why_not, "overtake an earlier load");
        else if (!found.exhaustive)
            fail_msg("%s: %s", test->name, found.why_not);
        assert_has_what_the_gpu_showed(&found, test->name);
        ts_exploration_free(&found);
        ts_target_close(target);
    }
}

int main(void)
{
    const struct CMUnitTest unit_tests[] = {cmocka_unit_test(outcomes_are_those_that_ptx_allows)};
    require_nvcc();
    return cmocka_run_group_tests(unit_tests, NULL, NULL);
}
