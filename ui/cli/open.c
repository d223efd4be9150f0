// `tilestep`, `tilestep TARGET` and `tilestep replay`: the ways into the explorer.
#include "cli/open.h"

#include <stdlib.h>

#include "base/paths.h"
#include "cli/expectations.h"
#include "cli/outputs.h"

static int explore_target(const cli_arguments *arguments, explorer_options options, ts_error *error)
{
    ts_target_options given = arguments->target;
    given.follows_input = true;
    ts_target *target = ts_target_open(arguments->operands.items[0], &given, error);
    if (!target)
        return EXIT_TROUBLE;
    options.target = target;
    bool ran =
        options.replay && !ts_target_is_recording(target)
            ? ts_fail(error, "%s is no recording; 'tilestep record' makes one", target->title)
            : explorer_run(&options, error);
    ts_target_close(target);
    return ran ? EXIT_SUCCESS : EXIT_TROUBLE;
}

explorer_options cli_view_options(const cli_arguments *arguments)
{
    return (explorer_options){.on = arguments->target.on,
                              .record = cli_value(arguments, "record"),
                              .theme = cli_value(arguments, "theme"),
                              .present = cli_value(arguments, "present") != NULL,
                              .show_keys = cli_value(arguments, "show-keys") != NULL};
}

static int run_open(const cli_arguments *arguments, ts_error *error)
{
    explorer_options options = cli_view_options(arguments);
    if (!cli_check_recording_option(arguments, "record", error))
        return EXIT_TROUBLE;
    bool has_target = arguments->operands.count && !ts_is_folder(arguments->operands.items[0]);
    options.hold = cli_value(arguments, "hold") != NULL;
    if (options.hold && (!has_target || options.on == TS_ON_SIM)) {
        ts_error_set(error, "--hold needs a TARGET and a GPU; on the simulator, d drives a run");
        return EXIT_TROUBLE;
    }
    if (has_target)
        return explore_target(arguments, options, error);
    options.gallery = arguments->operands.count ? arguments->operands.items[0] : NULL;
    return explorer_run(&options, error) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int run_replay(const cli_arguments *arguments, ts_error *error)
{
    explorer_options options = cli_view_options(arguments);
    options.replay = true;
    return explore_target(arguments, options, error);
}

static const cli_option open_options[] = {
    {"record", 0, "FILE", "save a walk-through of what you do"},
    {"hold", 0, NULL, "the kernel waits on the GPU at each phase, until you release it"},
    CLI_EXPECT_OPTIONS,
    CLI_VIEW_OPTIONS,
    {0},
};

const cli_command open_command = {
    .name = "",
    .operands = "[TARGET]",
    .summary = "the gallery; or run TARGET and explore it",
    .details =
        "TARGET is a scenario (race-flag, race-flag:counter), a scenario's .yaml file, a\n"
        ".cu file with or without main, a .cl, .ptx or .py file, an executable or a command (see\n"
        "'tilestep build'), or a .tstep recording (- for standard input). A folder of\n"
        "scenarios opens as a gallery.\n\n"
        "    tilestep race-flag\n"
        "    tilestep program.cu -- ARGUMENTS\n"
        "    tilestep add.cu --block 32 --arg a=iota:32 --arg b=zeros:32 --arg n=32",
    .options = open_options,
    .runs_target = true,
    .max_operands = 1,
    .run = run_open,
};

const cli_command replay_command = {
    .name = "replay",
    .operands = "FILE",
    .summary = "open a recording and play its walk-through",
    .details = "It needs no GPU and no toolkit. FILE may be - for standard input.",
    .options = (const cli_option[]){CLI_VIEW_OPTIONS, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_replay,
};
