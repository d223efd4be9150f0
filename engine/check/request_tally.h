// Counts a launch's requests by site and cost, as a summary lists them.
#ifndef TILESTEP_CHECK_REQUEST_TALLY_H
#define TILESTEP_CHECK_REQUEST_TALLY_H

#include "check/analysis.h"

// Zeroed it is empty.
typedef struct request_tally {
    ts_table kinds;
    struct request_kind **latest; // per site
} request_tally;

// The first of each kind becomes its example.
void ts_tally_request(request_tally *tally, const ts_launch *launch, const observation *seen);
// The example of the lower block stands.
void ts_merge_tallies(request_tally *into, const request_tally *from);
// Fills in a summary's requests, in the order of their examples.
void ts_list_requests(const request_tally *tally, ts_arena *arena, ts_summary *summary);
void ts_tally_free(request_tally *tally);

#endif
