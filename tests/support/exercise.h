// Puts a program or a recording through all that a user could ask of it, for tests and fuzzers
// that feed the readers bad input. A broken promise of the headers aborts.
#ifndef TILESTEP_EXERCISE_H
#define TILESTEP_EXERCISE_H

#include "trace/recording.h"

void exercise_module(const ts_module *module);
void exercise_recording(ts_recording *recording);

// A recording with no checksums and nothing packed, in which a changed byte reaches the readers:
// chunks as a type, a 16-bit size and a payload, whose frames hold plain bytes. Programs are left
// out: `packed_module`, the payload of a program chunk, stands in for each.
void loosen_recording(const ts_buffer *file, ts_buffer *loose, ts_buffer *packed_module);
void tighten_recording(const void *loose, size_t size, const ts_buffer *packed_module,
                       ts_buffer *file);

#endif
