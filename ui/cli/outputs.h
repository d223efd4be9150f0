// What commands check before they write a file, and how they keep a recording.
#ifndef TILESTEP_CLI_OUTPUTS_H
#define TILESTEP_CLI_OUTPUTS_H

#include "base/output.h"
#include "cli/command.h"

// Fails if `path` could not be written, or is one of the command's inputs. NULL and "-" pass.
bool cli_check_output(const cli_arguments *arguments, const char *path, ts_output_kind kind,
                      ts_error *error);
// Likewise for an option whose file must be named as a recording.
bool cli_check_recording_option(const cli_arguments *arguments, const char *option,
                                ts_error *error);

// Commits the output. A run that was cut short does not take an earlier recording's place: it is
// saved beside it, and the call fails saying so.
bool cli_keep_recording(ts_output *output, bool was_cut_short, ts_error *error);
bool cli_save_recordings(ts_recording *const *recordings, size_t count, const char *path,
                         ts_error *error);

#endif
