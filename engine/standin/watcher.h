// A thread that takes the program's output and its crashes.
#ifndef TILESTEP_STANDIN_WATCHER_H
#define TILESTEP_STANDIN_WATCHER_H

#include "base/base.h"

void watcher_start(void);
void watcher_stop(void); // in a process of a command, gives back the streams
// Passes on output that is recorded: in a process of a command to its own stream, which others may
// read, and otherwise to the echo.
void watcher_echo(int descriptor, const char *bytes, size_t size);
void watcher_flush_streams(void); // not under the lock: it may wait for the watcher
void watcher_collect(void);       // under the lock: records the output so far
// Appends the last lines of standard error, or else of standard output, if there are any.
void watcher_quote_output(ts_buffer *text);

#endif
