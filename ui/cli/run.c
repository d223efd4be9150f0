// tilestep run: a whole program with its own output and exit status, and no recording.
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"

static void become_program(const ts_target *target, ts_error *error)
{
    ts_executable_options options;
    char *executable = ts_target_executable(target, &options, error);
    if (!executable)
        return;
    options.detail = TS_DETAIL_OUTPUT;
    if (!target->options.max_seconds)
        options.max_seconds = 0; // as natively, there is no limit unless one is asked for
    options.progress = isatty(STDERR_FILENO) ? STDERR_FILENO : -1;
    ts_executable_exec(executable, &options, error);
    free(executable);
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    ts_target *target = ts_target_open(arguments->operands.items[0], &arguments->target, error);
    if (!target)
        return EXIT_TROUBLE;
    if (target->kind == TS_TARGET_PROGRAM)
        become_program(target, error);
    else
        ts_error_set(error,
                     "run takes a .cu file that has a main, and no --arg, --grid or --block");
    ts_target_close(target);
    return EXIT_TROUBLE;
}

const cli_command run_command = {
    .name = "run",
    .operands = "PROGRAM.cu [SOURCE...] [-- ARGS]",
    .summary = "run a whole program, with its own output and exit status",
    .details = "It runs on the GPU if there is one, and otherwise on the simulator. The status is "
               "125 if\ntilestep had to stop the program.",
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
