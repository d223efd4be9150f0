// `tilestep record`: runs a target and saves the recording.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"

static void report(const char *path, int descriptor, bool is_live)
{
    ts_recording *recording = ts_recording_follow(dup(descriptor));
    if (ts_recording_run_count(recording)) {
        const ts_recorded_run *run = ts_recording_run(recording, 0);
        uint64_t events = 0;
        for (uint32_t index = 0; index < run->launch_count; index++)
            events += run->launches[index]->event_count;
        cli_say("%s has %" PRIu64 " events from %s%s", path, events,
                is_live ? "" : "a recording made on ",
                run->info.backend == TS_BACKEND_GPU ? run->info.device : "the simulator");
        if (run->status.ending != TS_END_FINISHED)
            cli_say("the run did not finish (%s): %s", ts_ending_name(run->status.ending),
                    run->status.message);
    }
    ts_recording_close(recording);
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
    ts_replacement file;
    if (!ts_replacement_open(&file, path, error))
        return false;
    if (!record(target, file.descriptor, &run, error)) {
        ts_replacement_discard(&file);
        return false;
    }
    if (file.temporary)
        report(path, file.descriptor, run.origin.is_live);
    return ts_replacement_commit(&file, error);
}

static int run_record(const cli_arguments *arguments, ts_error *error)
{
    const char *path = cli_value(arguments, "output");
    if (!path) {
        ts_error_set(error, "record needs -o FILE, or -o - for standard output");
        return EXIT_TROUBLE;
    }
    ts_target_options options = arguments->target;
    options.shows_progress = true;
    options.command = "record -o run.tstep";
    ts_target *target = ts_target_open(arguments->operands.items[0], &options, error);
    bool saved = target && (!target->source || cli_spares_target(path, target, error));
    saved = saved && save(target, path, error);
    ts_target_close(target);
    return saved ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const cli_option options[] = {
    {"output", 'o', "FILE", "where to save it; - for standard output"},
    {0},
};

const cli_command record_command = {
    .name = "record",
    .operands = "TARGET -o FILE",
    .summary = "run TARGET and save the recording",
    .details = "A run that deadlocks, faults, times out or is ended by Ctrl-C is saved as far as\n"
               "it got.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_record,
};
