// Findings are counted by their pair of lines, and reported by their cause.
#ifndef TILESTEP_CHECK_CAUSES_H
#define TILESTEP_CHECK_CAUSES_H

#include "check/findings.h"

// File names are interned, so that their pointers tell them apart.
typedef struct finding_key {
    uint32_t kind, severity;
    uint32_t lines[2], calls[2]; // the latter are the kernel's lines that led there, in a race
    const char *files[2];
} finding_key;

typedef struct finding_entry {
    finding_key key;
    ts_finding finding;
    size_t arrival;
    race_family family;
} finding_entry;

int ts_compare_places(const ts_place *a, const ts_place *b);
// Makes one finding of the entries that share a cause. They come in the report's order, and the
// first of each group gives the example.
void ts_group_by_cause(finding_list *list, finding_entry *const *entries, size_t count,
                       ts_report *report);

#endif
