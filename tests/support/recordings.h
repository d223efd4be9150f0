// Recordings for tests: made on the simulator, or from bytes.
#ifndef TILESTEP_RECORDINGS_H
#define TILESTEP_RECORDINGS_H

#include "run/run.h"
#include "testing.h"

#define TEXTS(...)                                                                                 \
    {                                                                                              \
        (const char *const[]){__VA_ARGS__}, TS_COUNT(((const char *const[]){__VA_ARGS__}))         \
    }

void run_into(ts_target *target, const ts_sink *sink);
// Runs a TARGET on the simulator. Any failure fails the test.
void simulate_into(const char *name, ts_target_options options, const ts_sink *sink);
ts_recording *simulate(const char *name, ts_target_options options);
ts_buffer simulate_to_bytes(const char *name, ts_target_options options);

int scratch_file(void);              // nameless, and open for reading and writing
ts_buffer take_file(int descriptor); // its contents; it closes the descriptor
// As ts_recording_open does for a file that holds them.
ts_recording *open_bytes(const void *bytes, size_t size, ts_error *error);

#endif
