// What `check`, `explore` and `force` share: witnesses for a report, and saving the runs they make.
#ifndef TILESTEP_CLI_WITNESSES_H
#define TILESTEP_CLI_WITNESSES_H

#include "schedule/witness.h"

// One per finding of the recording's first run, zeroed for those that are accepted or no race.
ts_witness *cli_find_witnesses(ts_recording *recording, const ts_report *report, ts_target *origin,
                               bool one_is_enough);
bool cli_save_witnesses(const ts_witness *witnesses, size_t count, const char *path,
                        ts_error *error);
void cli_free_witnesses(ts_witness *witnesses, size_t count);

// Refuses, before any work, a name that is not a recording's and so may be the user's source. NULL
// passes.
bool cli_check_recording_name(const char *path, ts_error *error);
// Saves every run of each recording in one file.
bool cli_save_recordings(ts_recording *const *recordings, size_t count, const char *path,
                         ts_error *error);

#endif
