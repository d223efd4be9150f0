// A pipe cannot be read out of order, so a recording that comes through one goes to a file first.
#ifndef TILESTEP_TRACE_SPOOL_H
#define TILESTEP_TRACE_SPOOL_H

#include "base/base.h"

// Returns a nameless copy of the stream, or -1. It stops early at what is no recording, is damaged
// or is too large; reading the copy then says which.
int ts_spool_recording(int stream, ts_error *error);

#endif
