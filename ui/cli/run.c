// tilestep run: a whole program with its own output and exit status, and no recording.
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"

static void become_program(ts_target *target, ts_error *error)
{
    ts_run_spec spec = ts_run_spec_of(target, NULL);
    spec.replaces_process = true;
    spec.detail = TS_DETAIL_OUTPUT;
    if (!target->options.max_seconds)
        spec.max_seconds = 0; // as natively, there is no limit unless one is asked for
    spec.progress = isatty(STDERR_FILENO) ? STDERR_FILENO : -1;
    ts_make_run(&spec, &(ts_run){0}, error);
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    ts_target *target = ts_target_open(arguments->operands.items[0], &arguments->target, error);
    if (!target)
        return EXIT_TROUBLE;
    if (ts_target_is_program(target))
        become_program(target, error);
    else
        ts_error_set(error, "run takes an executable or a .cu file that has a main, and no --arg, "
                            "--grid or --block");
    ts_target_close(target);
    return EXIT_TROUBLE;
}

const cli_command run_command = {
    .name = "run",
    .operands = "PROGRAM [SOURCE...] [-- ARGS]",
    .summary = "run a whole program, with its own output and exit status",
    .details = "It runs on the GPU if there is one, and otherwise on the simulator. The status is "
               "125 if\ntilestep had to stop the program.",
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
