// The bytes of global memory that clusters have read and written, to tell whether any two share
// one.
#ifndef TILESTEP_CHECK_CLAIMS_H
#define TILESTEP_CHECK_CLAIMS_H

#include "check/analysis.h"

// Of all the clusters that have ended, for one region. The bitmaps start at its first chunk.
typedef struct region_claims {
    uint64_t *bits[2]; // read, written; NULL outside global memory
    _Atomic bool is_touched[2];
    _Atomic bool has_plain_stores;
} region_claims;

// Of the running cluster. Zeroed it is empty.
typedef struct cluster_claims {
    struct claim *slots;
    TS_VECTOR(uint32_t) used;
    uint32_t slot_bits;
} cluster_claims;

region_claims *ts_claims_open(const ts_launch *launch); // one for each region
void ts_claims_close(const ts_launch *launch, region_claims *regions);

// Adds an access to global memory. False if the cluster keeps coming back, as one does that waits.
bool ts_claim(cluster_claims *own, const observation *seen);
// Hands the cluster's claims over, from any thread. False if another's conflict with them.
bool ts_settle_claims(cluster_claims *own, region_claims *regions);
void ts_cluster_claims_free(cluster_claims *own);

#endif
