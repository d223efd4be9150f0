// Asynchronous work and what waits for it: groups (groups.c), mbarriers (mbarriers.c) and the
// blocks of a cluster (clusters.c). They add to the clocks of order.h.
#ifndef TILESTEP_CHECK_ASYNC_H
#define TILESTEP_CHECK_ASYNC_H

#include "check/order.h"
#include "event/mbarrier.h"

typedef struct commit {
    uint64_t bound; // the group's work is up to this step; for wgmma, up to this many of them
    uint32_t lanes;
} commit;

// One agent's groups, of one warp.
typedef struct group_queue {
    TS_VECTOR(commit) commits; // that no wait has covered
    uint32_t lanes;            // that have ever committed
    uint64_t wait_step;        // of the latest wait
    uint32_t wait_origin, groups_left;
} group_queue;

typedef struct warp_async {
    group_queue queues[TS_AGENT_WGMMA + 1];
    TS_VECTOR(uint64_t) wgmma_ends; // the last step of each wgmma
    size_t wgmmas_done;
    ts_party last_wgmma;
    size_t used_too_soon; // how many it had issued when it last used a result before the wait
    bool has_wgmma_fence;
    uint64_t copies_awaited;                  // when it last told an mbarrier of its cp.asyncs
    uint32_t cluster_arrived, cluster_parity; // lanes: yet to wait, and at an odd arrival
    uint32_t started_ranks;                   // blocks of the cluster that it has visited
    mbarrier_wait wait;                       // its latest
} warp_async;

// What the arrivals at an mbarrier hand on to a wait of block scope, and to a wider one.
typedef struct arrivals {
    vector_clock *near, *far;
} arrivals;

enum { KEPT_PHASES = 4 };

#define PARITY_REMEDY                                                                              \
    "Wait for an mbarrier's use number n, from 0, with parity n & 1. In a ring of stages that "    \
    "is (k / STAGES) & 1 for tile k."

typedef struct passed_wait {
    uint64_t step;
    uint32_t lanes, site, origin, call_site;
} passed_wait;

typedef struct mbarrier {
    uint64_t key[2]; // region and offset
    ts_mbarrier counts;
    uint32_t column;                     // in clocks: how many phases are known to be complete
    arrivals open, past[KEPT_PHASES];    // each holds the earlier phases too
    uint32_t waited[TS_MAX_BLOCK_WARPS]; // 1 plus the phases that a warp has waited for; or 0
    uint32_t waiting_lanes[TS_MAX_BLOCK_WARPS]; // that have waited for the last of those
    // A step of 0 is none.
    passed_wait passed[TS_MAX_BLOCK_WARPS]; // each warp's latest
    ts_party init, early_use, expectation, signal;
    ts_party late_wait;    // a poll that failed because the phase after its own was complete too
    thread_access closing; // the arrival that completed the latest phase
    uint32_t arrived[];    // for each warp of the cluster, the lanes that have ever arrived
} mbarrier;

typedef struct block_async {
    warp_async *warps; // NULL until one is asked for
    ts_table mbarriers, visits;
    struct visit *last_visit;
    ts_party last_exit;
    vector_clock *cluster_arrivals[2]; // in a cluster's leader: even and odd rounds
} block_async;

// The end of a copy that an mbarrier tracks.
typedef struct copy_signal {
    uint64_t step;
    uint32_t lanes, column, phase;
    uint32_t region, offset;
} copy_signal;

warp_async *ts_warp_async(const launch_check *check, const block_check *block, uint32_t warp);
void ts_group_step(launch_check *check, const observation *seen, const ts_site *site);
void ts_wgmma_step(launch_check *check, const observation *seen, const ts_site *site);
void ts_report_wgmmas(launch_check *check, const block_check *block);
// Whether a group holds what a thread's agent did at `step`, which no wait has covered.
bool ts_is_committed(const group_queue *queue, uint32_t lane, uint64_t step);

void ts_mbarrier_event(launch_check *check, const observation *seen, const ts_site *site);
const mbarrier *ts_find_mbarrier(const block_check *block, uint32_t region, int64_t offset);
// The signal that ends the copy to which a lane's access belongs, or NULL if it has yet to come.
const copy_signal *ts_signal_of(const launch_check *check, const warp_access *access,
                                uint32_t lane);
void ts_end_mbarriers(launch_check *check, block_check *block);
void ts_signals_free(ts_table *signals);

// mbarrier_faults.c: each looks at one lane's step before it takes effect.
void ts_check_initialization(launch_check *check, mbarrier *barrier, const observation *seen,
                             uint32_t lane);
void ts_check_reuse(launch_check *check, mbarrier *barrier, const observation *seen, uint32_t lane);
void ts_check_counts(launch_check *check, mbarrier *barrier, const observation *seen, uint32_t lane,
                     uint32_t known_phases);
void ts_report_byte_count(launch_check *check, const mbarrier *barrier);
void ts_report_late_wait(launch_check *check, const mbarrier *barrier);
void ts_report_early_use(launch_check *check, const mbarrier *barrier);
const char *ts_mbarrier_name(const launch_check *check, uint32_t region, int64_t offset);

void ts_cluster_barrier_step(launch_check *check, const observation *seen, const ts_site *site);
void ts_cluster_exit(launch_check *check, const observation *seen);
// Notes a use of shared memory that its block could outrun, by starting late or exiting early.
void ts_note_visit(launch_check *check, const observation *seen);
void ts_report_visits(launch_check *check, block_check *block);

static inline bool uses_async_proxy(const accessor *who)
{
    return who->agent == TS_AGENT_BULK || who->agent == TS_AGENT_WGMMA;
}

#endif
