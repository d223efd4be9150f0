// Known findings: those given to --accept, and those in a suppressions file.
#ifndef TILESTEP_CLI_SUPPRESSIONS_H
#define TILESTEP_CLI_SUPPRESSIONS_H

#include "check/check.h"

// It matches a finding that agrees with every part that it has.
typedef struct suppression {
    ts_finding_kind kind;             // TS_FINDING_KIND_COUNT for any
    const char *file, *kernel, *code; // may be NULL
    uint32_t line;                    // or 0
    ts_place origin;                  // in a suppressions file; no line for --accept
    uint64_t hidden;                  // occurrences, as in a finding's count
} suppression;

// Zeroed it is empty.
typedef struct suppressions {
    TS_VECTOR(suppression) known;
    ts_severity least_wanted;      // of the findings that get an entry among
    TS_VECTOR(suppression) wanted; // these, which would hide all the rest
    ts_arena arena;
} suppressions;

bool suppressions_add_option(suppressions *all, const char *given, ts_error *error);
bool suppressions_read(suppressions *all, const char *path, ts_error *error);
bool suppressions_accept(void *all, const ts_finding *finding); // a ts_finding_test, which counts
// Adds the wanted entries to the file, and keeps what it holds.
bool suppressions_write(const suppressions *all, const char *path, ts_error *error);
void suppressions_free(suppressions *all);

#endif
