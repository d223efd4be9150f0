// `tilestep dump`: a recording as JSON Lines.
#include <stdlib.h>

#include "cli/command.h"

static int run_dump(const cli_arguments *arguments, ts_error *error)
{
    ts_recording *recording = ts_recording_open(arguments->operands.items[0], error);
    if (!recording)
        return EXIT_TROUBLE;
    bool dumped = ts_recording_dump(recording, stdout, error);
    if (ts_recording_damage(recording))
        cli_say("%s", ts_recording_damage(recording));
    ts_recording_close(recording);
    return dumped ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const cli_command dump_command = {
    .name = "dump",
    .operands = "FILE",
    .summary = "a recording as JSON Lines",
    .details = "The first line describes the run. FILE may be - for standard input.",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_dump,
};
