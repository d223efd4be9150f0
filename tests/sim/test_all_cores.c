// A check on all cores has the findings, the costs and the memory of one that runs block by block.
#include <stdlib.h>

#include "check/check.h"
#include "recordings.h"
#include "run/run.h"

typedef struct checked_run {
    ts_checker *checker;
    const ts_report *report;
    ts_result *result;
} checked_run;

static checked_run check(ts_target *target, ts_filter_choice filter)
{
    ts_error error = {0};
    checked_run run = {ts_checker_open()};
    ts_sink sink = ts_checker_sink(run.checker);
    ts_run_spec spec = ts_simulation_of(target, NULL);
    spec.detail = TS_DETAIL_CHECK;
    spec.filter = filter;
    spec.sink = &sink;
    run.result = ts_make_result(spec, &error);
    assert_succeeded(run.result, &error);
    run.report = ts_checker_report(run.checker);
    return run;
}

static void assert_same_reports(const ts_report *a, const ts_report *b)
{
    assert_true(a->complete && b->complete);
    assert_int_equal(a->finding_count, b->finding_count);
    for (size_t i = 0; i < a->finding_count; i++) {
        assert_string_equal(a->findings[i].message, b->findings[i].message);
        assert_int_equal(a->findings[i].count, b->findings[i].count);
    }
    assert_int_equal(a->cost_count, b->cost_count);
    for (size_t i = 0; i < a->cost_count; i++)
        assert_memory_equal(&a->costs[i].cost, &b->costs[i].cost, sizeof(ts_cost));
}

static void parts_give_what_one_core_gives(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        bool runs_in_parts;
    } cases[] = {
        {"apart", true},
        {"race_in_one_block", true},
        {"histogram", true},
        {"overruns", true},
        {"race_of_far_blocks"},
        {"histogram_and_reader"},
        {"tickets"},
        {"float_sum"},
        {"waits_for_next_block"},
        {"prints"},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        ts_error error = {0};
        ts_target_options options = {
            .launch = {
                cases[i].kernel, {64, 1, 1}, {64, 1, 1}, .arguments = TEXTS("cell=iota:4096")}};
        ts_target *target = ts_target_open("tests/sim/parts.cu", &options, &error);
        assert_succeeded(target && ts_target_prepare(target, NULL, &error), &error);
        print_message("%s\n", cases[i].kernel);
        checked_run runs[] = {check(target, TS_FILTER_NEVER), check(target, TS_FILTER_ALWAYS)};
        assert_same_reports(runs[0].report, runs[1].report);
        assert_int_equal(runs[0].result->digest, runs[1].result->digest);
        assert_int_equal(runs[0].result->print_order, runs[1].result->print_order);
        assert_int_equal(runs[1].report->event_count < runs[0].report->event_count,
                         cases[i].runs_in_parts);
        for (size_t k = 0; k < TS_COUNT(runs); k++) {
            ts_result_free(runs[k].result);
            ts_checker_close(runs[k].checker);
        }
        ts_target_close(target);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(parts_give_what_one_core_gives)};
    require_nvcc();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
