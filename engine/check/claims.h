// The bytes of global memory that clusters have read and written, to tell whether any two share
// one.
#ifndef TILESTEP_CHECK_CLAIMS_H
#define TILESTEP_CHECK_CLAIMS_H

#include "check/analysis.h"

// Clusters may share a byte that all of them only read, or only update.
typedef enum claim_kind { CLAIM_READ, CLAIM_WRITE, CLAIM_UPDATE, CLAIM_KINDS } claim_kind;

// Of all the clusters that have ended, for one region. The bitmaps start at its first chunk.
typedef struct region_claims {
    uint64_t *bits[CLAIM_KINDS]; // NULL outside global memory
    _Atomic bool is_touched[CLAIM_KINDS];
    _Atomic uint32_t commuting_class; // of all its updates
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
bool ts_claim(cluster_claims *own, const observation *seen, claim_kind kind);
// Hands the cluster's claims over, from any thread. False if another's conflict with them.
bool ts_settle_claims(cluster_claims *own, region_claims *regions);
void ts_count_updates_as_writes(region_claims *claims, const ts_region *region);
void ts_cluster_claims_free(cluster_claims *own);

#endif
