#include "schedule/unpaired.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SEEDS = 200, POLL_MILLISECONDS = 20 };

// A host that polls for work which is held back would do so for ever.
typedef struct time_limit {
    const ts_run_spec *spec;
    volatile sig_atomic_t is_over;
} time_limit;

static void *keep_time(void *context)
{
    time_limit *limit = context;
    const double deadline = ts_seconds() + TS_WITNESS_SECONDS;
    while (!limit->is_over && !ts_run_is_cancelled(limit->spec) && ts_seconds() < deadline)
        poll(NULL, 0, POLL_MILLISECONDS);
    limit->is_over = true;
    return NULL;
}

// Line 0 holds nothing back. It leaves NULL if the run does not finish.
static bool run_slowly(const ts_run_spec *program, uint32_t line, ts_recording **recording,
                       ts_error *error)
{
    time_limit limit = {program};
    pthread_t keeper;
    if (pthread_create(&keeper, NULL, keep_time, &limit))
        return ts_fail(error, "cannot start a thread");
    ts_run_spec spec = *program;
    spec.order = line ? TS_ORDER_SLOW : NULL;
    spec.seed = line;
    spec.cancel = &limit.is_over;
    spec.detail = TS_DETAIL_FULL;
    spec.keeps_recording = true;
    ts_run run;
    bool ran = ts_make_run(&spec, &run, error);
    *recording = ran && !limit.is_over ? run.recording : NULL;
    if (ran && !*recording)
        ts_recording_close(run.recording);
    limit.is_over = true;
    pthread_join(keeper, NULL);
    return ran;
}

static bool print_the_same(ts_run_ref a, ts_run_ref b, ts_buffer *contrast)
{
    ts_buffer outputs[2] = {0};
    ts_program_output(a, &outputs[0]);
    ts_program_output(b, &outputs[1]);
    bool same = !strcmp(ts_buffer_text(&outputs[0]), ts_buffer_text(&outputs[1]));
    if (contrast && !same)
        ts_contrast_output(&outputs[0], &outputs[1], contrast);
    free(outputs[0].data);
    free(outputs[1].data);
    return same;
}

// Appends what differs, which may be nothing. Digests are no use, since launches may swap places.
static void contrast(ts_run_ref slow, ts_run_ref usual, bool is_output_steady, ts_buffer *text)
{
    ts_result *results[] = {ts_result_of_run(slow), ts_result_of_run(usual)};
    ts_result_contrast(results[0], results[1], TS_WITNESS_DIFFERENCES, text);
    if (is_output_steady)
        print_the_same(slow, usual, text);
    ts_result_free(results[0]);
    ts_result_free(results[1]);
}

static bool try_lines(ts_run_ref usual, bool is_output_steady, const ts_finding *finding,
                      const ts_run_spec *program, ts_witness *witness, ts_error *error)
{
    ts_buffer changes = {0};
    bool ran = true;
    for (uint32_t i = finding->location_count; ran && !witness->recording && i-- > 0;) {
        const uint32_t line = finding->locations[i].line;
        ts_recording *slow = NULL;
        ran = run_slowly(program, line, &slow, error);
        witness->tried++;
        if (slow)
            contrast((ts_run_ref){slow, 0}, usual, is_output_steady, &changes);
        if (!changes.size) {
            ts_recording_close(slow);
            continue;
        }
        witness->recording = slow;
        ts_buffer_printf(&witness->description,
                         "Witness: the work that line %u queues starts only when something waits "
                         "for it. Then:\n%s",
                         line, changes.data);
    }
    free(changes.data);
    return ran;
}

bool ts_find_slow_work(ts_run_ref run, const ts_finding *finding, const ts_run_spec *program,
                       ts_witness *witness, ts_error *error)
{
    ts_recording *again = NULL;
    bool ran = run_slowly(program, 0, &again, error);
    const ts_run_ref usual = {again, 0};
    if (again) // a program that prints its timings differs from itself
        ran = try_lines(usual, print_the_same(usual, run, NULL), finding, program, witness, error);
    ts_recording_close(again);
    return ran;
}

bool ts_find_seed(ts_run_ref run, const ts_run_spec *launches, ts_witness *witness, ts_error *error)
{
    const double deadline = ts_seconds() + TS_WITNESS_SECONDS;
    ts_result *usual = ts_result_of_run(run);
    ts_run_spec spec = *launches;
    spec.order = ts_sim_order_name(TS_SIM_RANDOM);
    spec.keeps_recording = spec.keeps_result = true;
    bool ran = true;
    for (spec.seed = 1; ran && !witness->recording && spec.seed <= MOST_SEEDS &&
                        !ts_run_is_cancelled(&spec) && ts_seconds() < deadline;
         spec.seed++) {
        ts_run made;
        witness->tried++;
        if (!(ran = ts_make_run(&spec, &made, error)))
            break;
        const ts_ending ending = made.result->status.ending;
        if (made.result->digest != usual->digest &&
            (ending == TS_END_FINISHED || ending == TS_END_DEADLOCK || ending == TS_END_ABORTED)) {
            witness->recording = made.recording;
            ts_buffer_printf(&witness->description,
                             "Witness, for the run's races together: the order of --seed %" PRIu64
                             ". Then:\n",
                             spec.seed);
            ts_result_contrast(made.result, usual, TS_WITNESS_DIFFERENCES, &witness->description);
        }
        ts_result_free(made.result);
        if (!witness->recording)
            ts_recording_close(made.recording);
    }
    ts_result_free(usual);
    return ran;
}
