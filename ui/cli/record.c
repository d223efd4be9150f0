// `tilestep record`: runs a target and saves the recording.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "cli/outputs.h"
#include "run/descendants.h"

static uint64_t event_count(const ts_recording *made)
{
    uint64_t events = 0;
    for (uint32_t each = 0; each < ts_recording_run_count(made); each++) {
        const ts_recorded_run *run = ts_recording_run(made, each);
        for (uint32_t index = 0; index < run->launch_count; index++)
            events += run->launches[index]->event_count;
    }
    return events;
}

static void report_untraced(const ts_recorded_run *run)
{
    uint64_t blocks = 0, kept = 0;
    for (uint32_t index = 0; index < run->launch_count; index++) {
        const ts_launch *launch = &run->launches[index]->launch;
        blocks += ts_volume(launch->grid);
        kept += launch->detail == TS_DETAIL_OUTPUT ? 0 : launch->traced_count;
    }
    if (kept < blocks)
        cli_say("it holds only %" PRIu64 " of the %" PRIu64
                " blocks; --blocks (N, N-M or all) and --launch choose which",
                kept, blocks);
}

// A deadlock or an exhausted budget is what the kernel came to, and worth a recording's place.
static bool was_cut_short(ts_ending ending)
{
    return ending != TS_END_FINISHED && ending != TS_END_DEADLOCK && ending != TS_END_BUDGET &&
           ending != TS_END_TIME_OUT;
}

static bool has_refused_launch(const ts_recorded_run *run)
{
    for (uint32_t i = 0; i < run->host_event_count; i++)
        if (run->host_events[i].kind == TS_HOST_BAD_LAUNCH)
            return true;
    return false;
}

// A crash may replace a crash, or recording a kernel that aborts would work only once. So it is
// with a program whose launch is refused, or that makes none.
static bool is_lesser_than(const char *path, const ts_recorded_run *run)
{
    ts_ending ending = run->status.ending;
    ts_error unused = {0};
    ts_recording *file = ts_recording_open(path, &unused);
    const ts_recorded_run *earlier = file ? ts_recording_run(file, 0) : NULL;
    bool ended_alike = earlier && ending != TS_END_CANCELLED && earlier->status.ending == ending;
    bool is_lesser = (was_cut_short(ending) && !ended_alike) ||
                     (earlier && ((earlier->launch_count && !run->launch_count) ||
                                  (has_refused_launch(run) && !has_refused_launch(earlier))));
    ts_recording_close(file);
    ts_error_clear(&unused);
    return is_lesser;
}

// Of a command's runs, the first that did not finish speaks for all.
static const ts_recorded_run *telling_run(const ts_recording *made)
{
    uint32_t runs = ts_recording_run_count(made);
    for (uint32_t index = 0; index < runs; index++)
        if (ts_recording_run(made, index)->status.ending != TS_END_FINISHED)
            return ts_recording_run(made, index);
    return runs ? ts_recording_run(made, 0) : NULL;
}

static bool keep(ts_output *output, const ts_recording *made, bool is_live, ts_error *error)
{
    const ts_recorded_run *run = telling_run(made);
    const char *path = output->name;
    ts_ending ending = run ? run->status.ending : TS_END_CANCELLED;
    if (run && ending != TS_END_FINISHED)
        cli_say("the run did not finish (%s): %s", ts_ending_name(ending), run->status.message);
    if (run && has_refused_launch(run))
        cli_say("a launch was refused; `tilestep check` says why");
    bool is_lesser = run && output->replaces && is_lesser_than(path, run);
    if (!run || (!event_count(made) && (is_lesser || ending == TS_END_CANCELLED))) {
        ts_error_set(error, "nothing was recorded, so %s %s", path,
                     output->replaces ? "is as it was" : "was not written");
        ts_output_discard(output);
        return false;
    }
    if (!cli_keep_recording(output, is_lesser, error))
        return false;
    cli_say("%s has %" PRIu64 " events from %s%s", path, event_count(made),
            is_live ? "" : "a recording made on ",
            run->info.backend == TS_BACKEND_GPU ? run->info.device : "the simulator");
    for (uint32_t each = 0; each < ts_recording_run_count(made); each++)
        report_untraced(ts_recording_run(made, each));
    return true;
}

static bool record(ts_target *target, int descriptor, ts_run *run, ts_error *error)
{
    ts_run_spec spec = ts_run_spec_of(target, cli_catch_interrupt());
    spec.descriptor = descriptor;
    bool recorded = ts_make_run(&spec, run, error);
    if (recorded && *run->origin.notice)
        cli_say("%s", run->origin.notice);
    return recorded;
}

static bool save(ts_target *target, const char *path, ts_error *error)
{
    ts_run run;
    if (!strcmp(path, "-"))
        return isatty(STDOUT_FILENO)
                   ? ts_fail(error, "a recording is not text; send it to a pipe or a file")
                   : record(target, STDOUT_FILENO, &run, error);
    ts_output output;
    if (!ts_output_open(&output, path, TS_OUTPUT_RECORDING, error))
        return false;
    if (!record(target, output.descriptor, &run, error)) {
        ts_output_discard(&output);
        return false;
    }
    if (!output.path)
        return ts_output_commit(&output, error);
    ts_recording *made = ts_recording_follow(dup(output.descriptor));
    bool kept = keep(&output, made, run.origin.is_live, error);
    ts_recording_close(made);
    return kept;
}

static bool save_process(const char *path, ts_recording *recording, ts_error *error)
{
    ts_output output;
    if (!ts_output_open(&output, path, TS_OUTPUT_RECORDING, error))
        return false;
    ts_writer *writer = ts_writer_open(output.descriptor);
    ts_writer_copy_run(writer, recording, 0);
    if (ts_writer_close(writer, error))
        return keep(&output, recording, true, error);
    ts_output_discard(&output);
    return false;
}

static bool save_apart(ts_target *target, const char *pattern, ts_error *error)
{
    ts_run_spec spec = ts_run_spec_of(target, cli_catch_interrupt());
    spec.process_names = pattern;
    spec.save_process = save_process;
    spec.descriptor = ts_unlinked_file(error); // which gets no run
    bool saved = spec.descriptor >= 0 && ts_make_run(&spec, &(ts_run){0}, error);
    if (spec.descriptor >= 0)
        close(spec.descriptor);
    return saved;
}

static bool save_as(const cli_arguments *arguments, ts_target *target, const char *pattern,
                    ts_error *error)
{
    if (ts_target_is_command(target) && ts_names_process(pattern))
        return save_apart(target, pattern, error);
    char *path = ts_expand_process_name(pattern, error);
    bool saved = path && cli_check_output(arguments, path, TS_OUTPUT_RECORDING, error) &&
                 save(target, path, error);
    free(path);
    return saved;
}

static int run_record(const cli_arguments *arguments, ts_error *error)
{
    const char *path = cli_value(arguments, "output");
    if (!path) {
        ts_error_set(error, "record needs -o FILE, or -o - for standard output");
        return EXIT_TROUBLE;
    }
    if (!ts_names_process(path) && !cli_check_output(arguments, path, TS_OUTPUT_RECORDING, error))
        return EXIT_TROUBLE;
    ts_target_options options = arguments->target;
    options.shows_progress = true;
    options.command = "record -o run.tstep";
    ts_target *target = ts_target_open(arguments->operands.items[0], &options, error);
    bool saved = target && save_as(arguments, target, path, error);
    ts_target_close(target);
    return saved ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const cli_option options[] = {
    {"output", 'o', "FILE", "where to save it, or -; %p is the process's id, %q{NAME} a variable"},
    {0},
};

const cli_command record_command = {
    .name = "record",
    .operands = "TARGET -o FILE",
    .summary = "run TARGET and save the recording",
    .details =
        "A run that deadlocks, faults, times out or is ended by Ctrl-C is saved as far as\n"
        "it got. One that crashes or is interrupted never replaces a good recording: it goes\n"
        "to NAME.unfinished.tstep, and the exit status is 2.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_record,
};
