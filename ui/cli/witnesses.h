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

#endif
