// What `tiles` and `why` share: a run that is recorded to be looked into.
#ifndef TILESTEP_CLI_TILES_RUN_H
#define TILESTEP_CLI_TILES_RUN_H

#include "cli/command.h"

// With a `cell`, a large run is recorded only where that is written. The caller closes the run's
// recording.
bool cli_record_run(const char *target, const ts_target_options *options, const char *cell,
                    ts_run *run, ts_error *error);
// Says what the user should know of the run, and returns whether it finished.
bool cli_tell_of_run(const ts_run *run);
void cli_add_run(ts_buffer *json, const ts_recorded_run *run);

#endif
