// Chooses where a target runs, and runs it there.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "target/state.h"
#include "tilestep/sim.h"

ts_session_options ts_target_session_options(const ts_target *target)
{
    const ts_target_options *options = &target->options;
    ts_session_options session = {
        .title = target->title,
        .detail = options->detail,
        .max_events = options->detail == TS_DETAIL_FULL ? TS_DEFAULT_MAX_EVENTS : 0,
        .max_seconds = TS_DEFAULT_MAX_SECONDS,
    };
    if (options->max_events)
        session.max_events = options->max_events == UINT64_MAX ? 0 : options->max_events;
    if (options->max_seconds > 0)
        session.max_seconds = isinf(options->max_seconds) ? 0 : options->max_seconds;
    if (target->kind == TS_TARGET_SCENARIO) {
        session.scenario = target->scenario->text;
        session.variant = target->variant->name;
    } else if (target->kind == TS_TARGET_RECORDING) {
        const ts_run_info *info = &ts_recording_run(target->state->recording, options->run)->info;
        session.scenario = info->scenario;
        session.variant = info->variant;
    }
    return session;
}

const char *ts_target_order(const ts_target_options *options)
{
    return !options->order && options->has_seed ? ts_sim_order_name(TS_SIM_RANDOM) : options->order;
}

ts_backend *ts_target_simulator(const ts_target *target)
{
    ts_sim_options simulator = {.seed = target->options.seed};
    const char *order = ts_target_order(&target->options);
    if (order)
        ts_sim_order_named(order, &simulator.order);
    return ts_sim_open(&simulator);
}

// The narration is today's, whatever it was when the kernel was recorded.
static void play_scenario(const ts_target *target, const ts_sink *sink)
{
    ts_run_info info = ts_recording_run(target->state->recording, 0)->info;
    info.title = target->title;
    info.scenario = target->scenario->text;
    info.variant = target->variant->name;
    ts_sink rest = *sink;
    rest.run_begin = NULL;
    if (sink->run_begin)
        sink->run_begin(sink->context, &info);
    ts_recording_play(target->state->recording, 0, &rest);
}

static bool run_on(ts_backend *backend, ts_target *target, const ts_sink *sink,
                   const volatile sig_atomic_t *cancel, ts_error *error)
{
    const ts_job *job = ts_target_job(target, backend->arch, error);
    bool ran = false;
    if (job) {
        ts_session_options options = ts_target_session_options(target);
        options.cancel = cancel;
        ts_session *session = ts_session_open(backend, &options, sink);
        ran = ts_job_run(job, session, NULL, error);
        ts_session_close(session);
    }
    backend->close(backend);
    return ran;
}

// A recording may be a stranger's, so it reaches the GPU only when the user says so.
static bool may_try_gpu(const ts_target *target)
{
    const ts_target_options *options = &target->options;
    if (options->on != TS_MACHINE_ANY)
        return options->on == TS_MACHINE_GPU;
    return !ts_target_order(options) && target->kind != TS_TARGET_RECORDING &&
           (target->kind != TS_TARGET_SCENARIO || ts_nvcc_is_present());
}

static bool run_kernels(ts_target *target, const ts_sink *sink, const volatile sig_atomic_t *cancel,
                        ts_provenance *provenance, ts_error *error)
{
    ts_error no_gpu = {0}, no_recording = {0};
    ts_backend *backend = may_try_gpu(target) ? ts_gpu_open(&no_gpu) : NULL;
    bool ran = true;
    if (!backend && target->options.on == TS_MACHINE_GPU) {
        ran = ts_fail(error, "cannot run on a GPU: %s", no_gpu.message);
    } else if (!backend && !ts_asks_for_new_run(&target->options) &&
               ts_target_has_current_recording(target, &no_recording)) {
        play_scenario(target, sink);
    } else {
        provenance->is_live = true;
        if (no_recording.message && target->scenario && target->state->recording)
            snprintf(provenance->notice, sizeof provenance->notice, "on the simulator: %s",
                     no_recording.message);
        else if (no_gpu.message)
            snprintf(provenance->notice, sizeof provenance->notice, "on the simulator: %s",
                     no_gpu.message);
        ran = run_on(backend ? backend : ts_target_simulator(target), target, sink, cancel, error);
    }
    ts_error_clear(&no_gpu);
    ts_error_clear(&no_recording);
    return ran;
}

static bool run_whole_program(ts_target *target, const ts_sink *sink,
                              const volatile sig_atomic_t *cancel, ts_error *error)
{
    int descriptor = ts_unlinked_file(error);
    if (descriptor < 0)
        return false;
    bool ran = ts_record_whole_program(target, descriptor, cancel, error);
    ts_recording *recording = ts_recording_follow(descriptor);
    if (ran && !ts_recording_run_count(recording))
        ran = ts_fail(error, "%s ended before it recorded anything", target->title);
    if (ran)
        ts_recording_play(recording, 0, sink);
    ts_recording_close(recording);
    return ran;
}

bool ts_target_run(ts_target *target, const ts_sink *sink, const volatile sig_atomic_t *cancel,
                   ts_provenance *provenance, ts_error *error)
{
    ts_provenance unwanted;
    provenance = provenance ? provenance : &unwanted;
    *provenance = (ts_provenance){.is_live = target->kind == TS_TARGET_PROGRAM};
    if (target->kind == TS_TARGET_PROGRAM)
        return run_whole_program(target, sink, cancel, error);
    if (target->kind != TS_TARGET_RECORDING || ts_asks_for_new_run(&target->options))
        return run_kernels(target, sink, cancel, provenance, error);
    ts_recording_play(target->state->recording, target->options.run, sink);
    return true;
}

bool ts_target_record(ts_target *target, int descriptor, const volatile sig_atomic_t *cancel,
                      ts_provenance *provenance, ts_error *error)
{
    if (target->kind == TS_TARGET_PROGRAM) {
        if (provenance)
            *provenance = (ts_provenance){.is_live = true};
        return ts_record_whole_program(target, descriptor, cancel, error);
    }
    ts_writer *writer = ts_writer_open(descriptor);
    ts_sink sink = ts_writer_sink(writer);
    ts_error ignored = {0};
    bool ran = ts_target_run(target, &sink, cancel, provenance, error);
    bool written = ts_writer_close(writer, ran ? error : &ignored);
    ts_error_clear(&ignored);
    return ran && written;
}
