// A kernel's parameters as the slots that arguments fill.
#ifndef TILESTEP_JOB_PARAMETERS_H
#define TILESTEP_JOB_PARAMETERS_H

#include "job/job.h"

// A parameter, or a field of one that holds pointers: each of those needs a buffer of its own.
typedef struct ts_slot {
    const char *name; // "n", "matrix.data"
    const ts_type *type;
    uint32_t offset; // in the launch's parameter bytes
} ts_slot;

typedef TS_VECTOR(ts_slot) ts_slots;

// The caller frees `items`.
ts_slots ts_kernel_slots(const ts_module *module, uint32_t kernel, ts_arena *arena);
// PTX without debug information tells a pointer from a 64-bit integer only by the value given.
bool ts_slot_takes_buffer(const ts_slot *slot, const char *value);
const ts_type *ts_slot_element(const ts_slot *slot);

uint32_t ts_kernel_named(const ts_module *module, const char *name); // or TS_NONE

// The last "NAME=VALUE" of that name, or NULL.
const char *ts_find_argument(ts_texts arguments, const char *name);
const char *ts_argument_value(const char *argument);

// The user's __device__ or __constant__ variable of that name, or TS_NONE.
uint32_t ts_find_variable(const ts_module *module, const char *name, size_t length);

// Appends "  float *a" and so on, a line for each name.
void ts_list_slots(const ts_slots *slots, ts_buffer *text);
// Fails, listing the slots, unless the argument names one of them.
bool ts_check_slot_named(const ts_slots *slots, const char *argument, ts_error *error);
// Appends options, from " --grid" on, that complete `given` and would run the kernel.
void ts_suggest_options(const ts_module *module, uint32_t kernel, const ts_slots *slots,
                        const ts_launch_settings *given, ts_buffer *text);
// Appends a word so that a shell reads it back unchanged.
void ts_add_shell_word(ts_buffer *text, const char *word);

// Overrides whatever the settings give of grid, block, shared memory and cooperation.
void ts_apply_settings(const ts_launch_settings *settings, ts_launch_request *request);

#endif
