// The findings of a run, one for each kind and pair of lines, and the words they are made of.
#ifndef TILESTEP_CHECK_FINDINGS_H
#define TILESTEP_CHECK_FINDINGS_H

#include "base/table.h"
#include "check/check.h"

typedef struct finding_list {
    ts_table findings, costs, files;
    ts_arena arena;          // every string below lasts as long as this does
    const ts_launch *launch; // the one under way, or NULL
    const char *shortfall;   // why the check is incomplete, or NULL
    bool is_unfinished;      // it lacks more than blocks that were left out
    // An unknown instruction has run in this launch, so what seems unordered or unwritten may not
    // be.
    bool has_missed_effects;
} finding_list;

// Makes the check incomplete, so that it cannot pass. `why` is a sentence; `place.line` may be 0.
void ts_fall_short(finding_list *list, ts_place place, const char *why);
// Likewise, at a site's line in the launch under way.
void ts_fall_short_at(finding_list *list, uint32_t site, const char *why);

// A line of the program whose launch is under way.
ts_place ts_place_at(finding_list *list, ts_location location);
ts_place ts_host_place(finding_list *list, const char *file, uint32_t line);

// Adds `count` to the finding at two sites' lines; either may be TS_NONE. It returns the finding
// only if it is new, and the caller then describes it and adds its parties.
ts_finding *ts_count_finding(finding_list *list, ts_finding_kind kind, ts_severity severity,
                             uint32_t site, uint32_t other_site, uint64_t count);
ts_finding *ts_count_finding_at(finding_list *list, ts_finding_kind kind, ts_severity severity,
                                const ts_place places[2], uint64_t count);
// Races of different families have different causes, even at one line.
typedef enum race_family {
    FAMILY_NONE,
    FAMILY_SHARED, // within a block, in shared memory
    FAMILY_BLOCK,  // within a block, in global memory
    FAMILY_GRID,
    FAMILY_READ_ONLY,
    FAMILY_PROXY,
    FAMILY_EXIT,
} race_family;
// Like ts_count_finding, but the calls that led to the two lines count too.
ts_finding *ts_count_race(finding_list *list, ts_finding_kind kind, ts_severity severity,
                          race_family family, const ts_party parties[2], uint64_t count);
// `action` completes the label: "waits here". NULL tells of the party's access.
void ts_add_party(finding_list *list, ts_finding *finding, ts_party party, const char *action);
// Names one more line that has a part in the finding. A site of 0 is none.
void ts_add_location(finding_list *list, ts_finding *finding, uint32_t site);
void ts_add_line_cost(finding_list *list, uint32_t site, uint32_t call,
                      const ts_cost *cost); // `call` as in ts_party

const char *ts_words(finding_list *list, const char *format, ...) TS_PRINTF(2);
const char *ts_words_from(finding_list *list, const char *format, va_list arguments);
const char *ts_thread_words(finding_list *list, const ts_party *party); // "block 1 thread (3,7)"
const char *ts_cell_words(finding_list *list, const ts_party *party);   // "tile[3][7]"
const char *ts_lanes_words(finding_list *list, uint32_t mask);          // "lanes 0-3, 8"
const char *ts_access_verb(ts_event_kind kind);                         // "reads"
const char *ts_access_words(finding_list *list, const ts_party *party); // "reads tile[3][7]"

void ts_put_in_dialect(finding_list *list, ts_finding *finding);
void ts_findings_accept(finding_list *list, ts_finding_test *accepts, void *context);
// Fills in the report's findings and costs, which the list owns.
void ts_findings_report(finding_list *list, ts_report *report);
void ts_findings_free(finding_list *list);

static inline void add_cost(ts_cost *total, const ts_cost *cost)
{
    total->requests += cost->requests;
    total->lanes += cost->lanes;
    total->shared_requests += cost->shared_requests;
    total->passes += cost->passes;
    total->conflicts += cost->conflicts;
    total->global_requests += cost->global_requests;
    total->sectors += cost->sectors;
    total->ideal_sectors += cost->ideal_sectors;
    total->atomic_lanes += cost->atomic_lanes;
    total->contended_lanes += cost->contended_lanes;
}

#endif
