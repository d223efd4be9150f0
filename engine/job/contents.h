// The VALUE of `--arg NAME=VALUE` as bytes.
#ifndef TILESTEP_JOB_CONTENTS_H
#define TILESTEP_JOB_CONTENTS_H

#include "job/job.h"

typedef struct ts_contents {
    uint8_t *bytes; // NULL if they stay unwritten
    uint64_t size;
    uint32_t columns;
    const ts_type *element; // the request's, unless the value names another
} ts_contents;

typedef struct ts_contents_request {
    const char *name; // seeds `random`, so that two buffers differ and every run has the same
    const char *value;
    const ts_type *element;
    const char *folder; // for @FILE; may be NULL
} ts_contents_request;

// A buffer: "zeros:N", "1,2,3", "@FILE" and the rest.
bool ts_contents_make(const ts_contents_request *request, ts_arena *arena, ts_contents *contents,
                      ts_error *error);
// Whether the value can only be meant for a buffer.
bool ts_is_buffer_value(const char *value);
// A number, or a list with a number for each leaf of a struct or a vector.
bool ts_parse_leaves(const ts_type *type, const char *value, uint8_t *bytes, ts_error *error);

// For a value that starts with @.
bool ts_data_file_read(const ts_contents_request *request, ts_arena *arena, ts_contents *contents,
                       ts_error *error);
// Appends the .npy file of that name in an archive. With `takes_only_one`, a lone one may have any.
bool ts_npz_extract(const ts_buffer *file, const char *name, bool takes_only_one, ts_buffer *array,
                    ts_error *error);
#define TS_NPY_MAGIC "\x93NUMPY"
// Converts a NumPy file's numbers to the leaves of `element`.
bool ts_npy_read(const ts_buffer *file, const ts_type *element, ts_arena *arena,
                 ts_contents *contents, ts_error *error);
// Allocates room for that many leaves, which must make whole elements.
bool ts_contents_reserve(const ts_type *element, uint64_t leaves, ts_arena *arena,
                         ts_contents *contents, ts_error *error);
// The leaf at `index` in an array of `element`.
ts_leaf ts_contents_leaf(const ts_type *element, uint64_t index);

#endif
