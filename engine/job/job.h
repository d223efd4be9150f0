// A job: buffers and a sequence of launches and copies, ready to run on any session.
#ifndef TILESTEP_JOB_JOB_H
#define TILESTEP_JOB_JOB_H

#include "job/range.h"
#include "session/session.h"
#include "trace/recording.h"

typedef struct ts_texts {
    const char *const *items;
    size_t count;
} ts_texts;

// A launch as people write it. What is left out is NULL, zero or empty.
typedef struct ts_launch_settings {
    const char *kernel;
    ts_dim3 grid, block;
    bool has_shared, cooperative;
    uint32_t shared;
    ts_texts arguments; // "a=iota:128x128", "n=128"; the last one of a name counts
} ts_launch_settings;

typedef enum ts_job_spec_step_kind {
    TS_SPEC_LAUNCH,
    TS_SPEC_COPY,
    TS_SPEC_SET
} ts_job_spec_step_kind;

typedef struct ts_job_spec_step {
    ts_job_spec_step_kind kind;
    ts_launch_settings launch; // LAUNCH: what differs from the spec's defaults
    const char *to, *from;     // COPY: two buffers. SET: a buffer and a value.
} ts_job_spec_step;

// A job before types are known. Parameters of one name share a buffer from launch to launch.
typedef struct ts_job_spec {
    ts_launch_settings defaults;
    const ts_job_spec_step *steps; // with none, the defaults are launched once
    uint32_t step_count;
    const char *folder; // in which @FILE is looked for; NULL for the current one
} ts_job_spec;

typedef struct ts_job_buffer {
    const char *name; // may be NULL
    uint64_t size;
    uint32_t columns;
    uint32_t module, symbol; // for a __device__ or __constant__ variable; else `symbol` is TS_NONE
    bool has_many_names;     // each launch names it after its parameter, and `name` is the first
} ts_job_buffer;

// Eight bytes at `at` that are to point `offset` bytes into a buffer.
typedef struct ts_job_pointer {
    uint64_t at, offset;
    uint32_t buffer;
} ts_job_pointer;

typedef enum ts_job_step_kind {
    TS_JOB_LOAD, // launch.module_index
    TS_JOB_ALLOCATE,
    TS_JOB_FREE,
    TS_JOB_WRITE,
    TS_JOB_COPY,
    TS_JOB_LAUNCH,
    TS_JOB_READ, // by the host, which makes what the buffer holds now part of the result
} ts_job_step_kind;

typedef struct ts_job_step {
    ts_job_step_kind kind;
    uint32_t buffer, from_buffer;
    uint64_t offset, size;
    uint8_t *bytes; // `size` of them: what is written, or a launch's parameters
    ts_job_pointer *pointers;
    size_t pointer_count;
    ts_launch_request launch; // less its parameters
} ts_job_step;

// Running a job does not change it, so many threads may share one. It borrows its modules.
typedef struct ts_job {
    TS_VECTOR(const ts_module *) modules;
    TS_VECTOR(ts_job_buffer) buffers;
    TS_VECTOR(ts_job_step) steps;
    ts_arena arena;
} ts_job;

// `changes` overrides every launch, and may be NULL. When arguments are missing, the error lists
// the kernel's parameters and a command line, starting with `command`, that would work.
ts_job *ts_job_from_spec(const ts_module *module, const ts_job_spec *spec,
                         const ts_launch_settings *changes, const char *command, ts_error *error);
// Needs no toolkit and opens no file but those in `changes`, where a kernel's name picks the
// launches to change. The recording must outlive the job.
ts_job *ts_job_from_recording(ts_recording *recording, uint32_t run,
                              const ts_launch_settings *changes, ts_error *error);
// Makes the launches run a kernel of `module`, which may be one of the job's own: `reference`'s
// kernel wherever its parameters fit, or else their namesakes, or else the module's only one.
bool ts_job_use_reference(ts_job *job, const ts_module *module, const ts_launch_settings *reference,
                          ts_error *error);
void ts_job_free(ts_job *job);
bool ts_job_calls_malloc(const ts_job *job);

// What one run traces, whatever the job's launches say.
typedef struct ts_focus {
    uint32_t launch; // or TS_NONE
    ts_range blocks;
    uint32_t count_elsewhere; // of the first blocks of every other launch; TS_NONE for all
    bool ends_run;            // later launches are not made
} ts_focus;

// Stops after the first launch that does not finish, which ts_session_close reports and is no
// failure. `focus` may be NULL.
bool ts_job_run(const ts_job *job, const ts_focus *focus, ts_session *session, ts_error *error);

// Whether a whole program's buffer is no argument of that launch, and so goes by its number.
bool ts_is_unnamed(const char *name, uint32_t allocation);

// "8", "8,8" or "8x8x2".
bool ts_dim3_parse(const char *text, ts_dim3 *size, ts_error *error);

#endif
