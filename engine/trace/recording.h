// Recordings (.tstep): writing one from a run, and reading one, even while it still grows.
#ifndef TILESTEP_TRACE_RECORDING_H
#define TILESTEP_TRACE_RECORDING_H

#include <stdio.h>

#include "event/event.h"

typedef struct ts_recording ts_recording;

// One run of a recording, which must outlive whatever is made from it.
typedef struct ts_run_ref {
    ts_recording *recording;
    uint32_t index;
} ts_run_ref;

typedef struct ts_recorded_launch {
    ts_launch launch;
    uint64_t event_count;
    ts_status status; // TS_END_CUT_OFF until its end has been read
} ts_recorded_launch;

// Runs and launches keep their addresses when the recording is refreshed; the arrays may move.
typedef struct ts_recorded_run {
    ts_run_info info;
    const ts_module *const *modules;
    const ts_recorded_launch *const *launches;
    const ts_host_event *host_events; // their texts end in a NUL
    uint32_t module_count, launch_count, host_event_count;
    ts_status status; // TS_END_CUT_OFF until its end has been read
} ts_recorded_run;

// A damaged or unfinished file opens as far as it is whole, if that includes a launch. The path
// "-" is standard input.
ts_recording *ts_recording_open(const char *path, ts_error *error);
// Takes over a seekable descriptor that a worker may still be writing, even an empty one.
ts_recording *ts_recording_follow(int descriptor);
// A second reader of the same file, for another thread, which may make this call itself. NULL if
// the process is out of descriptors.
ts_recording *ts_recording_twin(const ts_recording *recording);
bool ts_recording_refresh(ts_recording *recording); // true if more of it was read
void ts_recording_close(ts_recording *recording);   // does nothing with NULL

const char *ts_recording_damage(const ts_recording *recording); // why it stops early, or NULL
uint32_t ts_recording_run_count(const ts_recording *recording);
const ts_recorded_run *ts_recording_run(const ts_recording *recording, uint32_t run);
// All the pieces written under that name, joined. False if there are none.
bool ts_recording_attachment(ts_recording *recording, const char *name, ts_buffer *contents);

// Sends a run to a sink as the session did, in memory that does not grow with its length.
// Transfers with contents come in parts of at most 1 MiB. Every event has been checked against its
// program and launch; at the first one that fails, the launch and the run end as TS_END_CUT_OFF.
void ts_recording_play(ts_recording *recording, uint32_t run, const ts_sink *sink);

typedef struct ts_writer ts_writer;

// The descriptor need not be seekable, and stays the caller's.
ts_writer *ts_writer_open(int descriptor);
// Takes any number of runs, one after another. Only events are ever held back: until a segment is
// full, the launch ends or, on a GPU, a tick comes. The tick cancels the run once a write fails.
ts_sink ts_writer_sink(ts_writer *writer);
void ts_writer_copy_run(ts_writer *writer, ts_recording *recording, uint32_t run);
// Copies what a growing run has gained since `from`: 0 at first, then what the last call returned.
// No other run may be written in between.
uint64_t ts_writer_continue_run(ts_writer *writer, ts_recording *recording, uint32_t run,
                                uint64_t from);
// Writes a piece of a walk-through, a schedule or the like at once.
void ts_writer_attach(ts_writer *writer, const char *name, const void *bytes, size_t size);
// Says why the latest run in a recording stops short, if it does. It needs no writer, since the
// process that had one may have died anywhere.
void ts_write_death(int descriptor, const char *why);
// Both leave a whole file, and report the first failed write. After a checkpoint more may follow.
bool ts_writer_checkpoint(ts_writer *writer, ts_error *error);
bool ts_writer_close(ts_writer *writer, ts_error *error);

// Every run as JSON Lines.
bool ts_recording_dump(ts_recording *recording, FILE *output, ts_error *error);

#endif
