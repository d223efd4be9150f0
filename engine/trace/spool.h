// A pipe cannot be read out of order, so a recording that comes through one goes to a file first.
#ifndef TILESTEP_TRACE_SPOOL_H
#define TILESTEP_TRACE_SPOOL_H

#include <signal.h>

#include "base/base.h"

// Returns a nameless copy of the stream, or -1. It stops early at what is no recording, is damaged
// or is too large; reading the copy then says which. Given `goes_on`, it does not wait for a slow
// stream beyond its first launch, and ts_spool_rest takes what follows.
int ts_spool_recording(int stream, bool *goes_on, ts_error *error);
bool ts_spool_rest(int stream, int copy, const volatile sig_atomic_t *cancel, ts_error *error);

#endif
