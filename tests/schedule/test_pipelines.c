// Driving, exploring and witnesses on kernels with asynchronous copies.
#include <stdlib.h>

#include "recordings.h"
#include "schedule/explore.h"
#include "schedule/witness.h"

static ts_target *open_pipeline(const char *kernel)
{
    ts_error error = {0};
    ts_target_options options = {
        .on = TS_ON_SIM,
        .launch = {
            kernel, {1, 1, 1}, {64, 1, 1}, .arguments = TEXTS("in=iota:64", "out=zeros:32")}};
    ts_target *target = ts_target_open("tests/schedule/pipelines.cu", &options, &error);
    assert_succeeded(target && ts_target_prepare(target, NULL, &error), &error);
    return target;
}

static ts_run run_once(ts_target *target, const ts_sink *sink)
{
    ts_error error = {0};
    ts_run_spec spec = ts_simulation_of(target, NULL);
    spec.detail = TS_DETAIL_FULL;
    spec.keeps_recording = spec.keeps_result = true; // so that it counts the steps
    spec.sink = sink;
    ts_run run;
    assert_succeeded(ts_make_run(&spec, &run, &error), &error);
    ts_result_free(run.result);
    return run;
}

static void driving_repeats_a_pipeline_up_to_any_step(void **state)
{
    (void)state;
    const char *kernels[] = {"ring", "short_wait"};
    for (size_t i = 0; i < TS_COUNT(kernels); i++) {
        ts_target *target = open_pipeline(kernels[i]);
        ts_run run = run_once(target, NULL);
        assert_true(run.steps > 30);
        uint64_t moves = 0;
        for (uint64_t step = 0; step < run.steps; step += 3) {
            ts_error error = {0};
            ts_drive_report report;
            ts_drive drive = {0, step, {0, 0, 64, TS_ADVANCE_ACCESS}};
            assert_succeeded(
                ts_drive_run((ts_run_ref){run.recording, 0}, &drive, NULL, &report, &error),
                &error);
            assert_int_equal(report.strayed, 0);
            assert_true(report.step >= step);
            moves += report.has_moved;
        }
        assert_true(moves > run.steps / 4);
        ts_recording_close(run.recording);
        ts_target_close(target);
    }
}

static void only_a_faulty_pipeline_has_several_outcomes(void **state)
{
    (void)state;
    const char *kernels[] = {"ring", "early_release", "short_wait"};
    for (size_t i = 0; i < TS_COUNT(kernels); i++) {
        ts_target *target = open_pipeline(kernels[i]);
        ts_error error = {0};
        ts_exploration found;
        assert_succeeded(ts_explore(target, &(ts_explore_options){100, 1, 1}, &found, &error),
                         &error);
        assert_int_equal(found.outcomes.count > 1, i > 0);
        assert_contains(found.why_not, "asynchronous");
        ts_exploration_free(&found);
        ts_target_close(target);
    }
}

static void a_witness_delays_or_hurries_the_copy(void **state)
{
    (void)state;
    const char *cases[][3] = {
        {"short_wait", "the copy of line 66 is as slow as", "out[0] = 0, not 63"},
        {"early_release", "the read of line 43 waits until", "out[0] = 64, not 32"},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        ts_target *target = open_pipeline(cases[i][0]);
        ts_checker *checker = ts_checker_open();
        ts_sink sink = ts_checker_sink(checker);
        ts_run run = run_once(target, &sink);
        ts_error error = {0};
        ts_witness witness;
        assert_succeeded(ts_witness_find((ts_run_ref){run.recording, 0}, ts_checker_report(checker),
                                         ts_checker_report(checker)->findings, NULL, NULL, &witness,
                                         &error),
                         &error);
        assert_contains(witness.description.data, cases[i][1]);
        assert_contains(witness.description.data, cases[i][2]);
        assert_string_equal(ts_recording_run(witness.recording, 0)->info.order, "late");
        assert_true(witness.step > 0);
        ts_witness_free(&witness);
        ts_checker_close(checker);
        ts_recording_close(run.recording);
        ts_target_close(target);
    }
}

int main(void)
{
    require_nvcc();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(driving_repeats_a_pipeline_up_to_any_step),
        cmocka_unit_test(only_a_faulty_pipeline_has_several_outcomes),
        cmocka_unit_test(a_witness_delays_or_hurries_the_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
