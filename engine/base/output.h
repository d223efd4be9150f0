// The one way to write a file. It appears whole or not at all, and replaces only its own kind.
#ifndef TILESTEP_BASE_OUTPUT_H
#define TILESTEP_BASE_OUTPUT_H

#include "base/base.h"

#define TS_PAGE_START "<!DOCTYPE html>\n<!-- Exported by tilestep. -->\n"
#define TS_SARIF_START                                                                             \
    "{\"version\": \"2.1.0\", \"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\""
#define TS_JUNIT_START                                                                             \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tilestep\">\n"

typedef enum ts_output_kind {
    TS_OUTPUT_RECORDING,
    TS_OUTPUT_SVG,
    TS_OUTPUT_ASCIICAST,
    TS_OUTPUT_PAGE,
    TS_OUTPUT_SARIF,
    TS_OUTPUT_JUNIT,
    TS_OUTPUT_EXTENDED, // it starts with all that it replaces
    TS_OUTPUT_SCREEN,   // as text
    TS_OUTPUT_NEW,      // it replaces nothing
    TS_OUTPUT_CACHED,   // it replaces anything
} ts_output_kind;

typedef struct ts_output {
    int descriptor;
    const char *name; // as the caller gave it
    char *path;       // with links followed; NULL for a device or a pipe, which is just written to
    char *temporary;  // NULL where the system can make a file with no name
    bool replaces;    // a file that has something in it
} ts_output;

// Nothing is at `name`, or is changed there, until the commit. The name must last as long.
bool ts_output_open(ts_output *output, const char *name, ts_output_kind kind, ts_error *error);
// Both close it. The file keeps the permissions of the one that it replaces.
bool ts_output_commit(ts_output *output, ts_error *error);
void ts_output_discard(ts_output *output);
// Commits it under an unused name, such as run.unfinished.tstep for the `word` "unfinished".
// Returns that name for the caller to free, or NULL.
char *ts_output_commit_aside(ts_output *output, const char *word, ts_error *error);

// Finds out before long work whether its result could be written.
bool ts_output_is_possible(const char *name, ts_output_kind kind, ts_error *error);
bool ts_write_output(const char *name, ts_output_kind kind, const void *bytes, size_t size,
                     ts_error *error);

#endif
