// What an analysis is, what it sees of a launch, and how it reports. checker.c lists them.
#ifndef TILESTEP_CHECK_ANALYSIS_H
#define TILESTEP_CHECK_ANALYSIS_H

#include <string.h>

#include "check/findings.h"
#include "check/footprint.h"

typedef enum strength { STRENGTH_PLAIN, STRENGTH_VOLATILE, STRENGTH_ATOMIC } strength;

// Requests with bank conflicts or scattered sectors, and the first of them.
typedef struct waste {
    uint64_t requests;
    ts_party example;
    ts_cost cost;
} waste;

typedef enum wait_result {
    WAIT_NONE,
    WAIT_PASSED,
    WAIT_FAILED,
    WAIT_ON_FRESH, // for the phase before the first
    WAIT_REPEATED, // for one that it had waited for
} wait_result;

typedef struct mbarrier_wait {
    uint32_t origin, call_site;
    uint32_t region, offset, parity;
    wait_result result;
} mbarrier_wait;

// A load, store or atomic instruction as reached from one place in the user's code.
typedef struct accessor {
    uint32_t site, origin, call; // as in ts_party
    ts_event_kind kind;
    uint32_t width, atomic_width; // the latter of what is indivisible
    strength strength;
    ts_scope scope;
    ts_agent agent;
    bool is_signalled; // of a copy whose end an mbarrier learns, not a group
    bool is_matrix;    // a warp's load or store of a fragment
    bool writes, is_compare_and_swap;
    bool adds_floats;
    bool is_tested;    // a volatile read whose value is compared
    bool is_read_only; // it may use the cache that no write reaches: __ldg, const __restrict__
    bool has_aim;
    uint32_t aim;          // the region that its kernel gave it a pointer into, or TS_NONE
    struct accessor *next; // of the same site

    // What the launch has shown of it so far:
    bool signals;       // it wrote a flag after a fence
    bool is_polled;     // and another thread looked out for that
    bool is_acquired;   // its thread went on from this volatile read to a fence
    bool is_rewritten;  // or to a store to the same cell
    bool counts;        // an atomic that changed a cell by arithmetic, unlike a lock's or a poll
    bool is_contested;  // threads read and then stored to one cell through it, with no lock
    bool is_guess;      // a thread went on from this read to a compare-and-swap of the same cell
    bool meets_itself;  // two threads wrote one cell through it, unordered
    bool stores_differ; // and not always the same value
    bool is_in_error;   // it has a part in a race that is an error
    bool updates;       // a thread came to this store from a read of the same cell
    struct {
        bool is_known;
        uint32_t block;
        int64_t offset;
    } lead;             // where thread 0 of the lowest block first went, in global memory
    mbarrier_wait wait; // the latest before its latest access
    ts_cost cost;       // of all its requests
    waste wastes[2];    // in global and in shared memory
} accessor;

// What the kernel's code can do at all.
typedef struct kernel_traits {
    bool has_chains; // fences, release, acquire or named barriers
    bool has_barriers, has_counted_barriers, has_warp_operations, has_atomics, has_compare_and_swap;
    bool has_async;    // copies, mbarriers, wgmma or clusters
    bool links_blocks; // fences, release or acquire that reach beyond a cluster
    bool has_wgmma, has_wmma;
    bool has_block_fence, has_wide_fence, has_strong_loads;
} kernel_traits;

typedef struct launch_check {
    const ts_launch *launch;
    bool splits_warps; // the schedule parts lanes that a GPU would run together
    bool has_summary;  // its costs come from that, and its events are of a few blocks
    finding_list *findings;
    struct written_memory *written; // outlasts the launch
    ts_table *aims;                 // likewise: see strays.c
    struct launch_order *order;
    footprint_cache *footprints;
    kernel_traits traits;
    uint32_t threads, warps; // per block
    uint32_t cluster_size;
    uint32_t live_blocks;
    uint32_t shared_chunks; // a block's shared regions laid end to end
    uint32_t *first_chunks; // where each region starts there; 0 if it is not shared
    TS_VECTOR(accessor *) accessors;
    struct stuck_threads *stuck;
} launch_check;

typedef struct block_check {
    uint32_t index, rank;
    struct block_check *leader; // of rank 0. A cluster's blocks begin and end together.
    uint32_t running;           // in the leader: blocks yet to end
    bool has_ended;
    struct block_order *order;
    struct block_async *async;
    uint32_t *calls; // per thread, the site of its latest call from the kernel; or NULL
    uint32_t live[]; // per warp: lanes that exist and have not exited
} block_check;

typedef struct observation {
    const ts_event *event;
    uint64_t step;
    block_check *block, *owner; // the latter of the shared memory that it touches
    // LOAD, STORE and ATOMIC:
    accessor *accessor;
    const footprint *footprint;
    int64_t chunk; // from which its pieces count: in the block's shared chunks, or in its region
    bool is_shared;
} observation;

typedef struct cell_key {
    uint32_t region, block; // the latter only for shared memory
    int64_t offset;
} cell_key;

static inline cell_key cell_key_of(const observation *seen, uint32_t lane)
{
    return (cell_key){seen->event->region, seen->is_shared ? seen->owner->index : 0,
                      ts_lane_offset(&seen->event->offsets, lane)};
}

// Beside the kinds of event: loads and stores in TS_REGION_LOCAL, which ACCESS_KINDS leaves out.
#define STACK_ACCESSES (1U << TS_EVENT_KIND_COUNT)

// `state` and `block_state` start zeroed, with the sizes given. Any function may be NULL.
typedef struct analysis {
    size_t state_size, block_state_size;
    // Returns the kinds of event to observe, a bit for each.
    uint32_t (*begin)(launch_check *check, void *state);
    void (*observe)(launch_check *check, void *state, void *block_state, const observation *seen);
    // `cut_short` is the launch's outcome if it ended before the block did, else NULL.
    void (*end_block)(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short);
    void (*end)(launch_check *check, void *state, const ts_status *status);
} analysis;

// An analysis that spans launches and sees the host. checker.c lists them. Only `open`,
// `begin_launch`, `observe` and `close` must be given.
typedef struct run_analysis {
    void *(*open)(finding_list *findings); // returns its state
    void (*transfer)(void *state, const ts_transfer *transfer);
    void (*host)(void *state, const ts_host_event *event);
    void (*work)(void *state, const ts_work *work);
    // Returns the kinds of event to observe in this launch, a bit for each.
    uint32_t (*begin_launch)(void *state, launch_check *check);
    void (*summary)(void *state, const launch_check *check, const ts_summary *summary);
    void (*observe)(void *state, launch_check *check, const observation *seen);
    // After `set_aside`, other launches may run until `begin_launch` is called for this one again.
    void (*set_aside)(void *state, launch_check *check);
    void (*end_launch)(void *state, launch_check *check, const ts_status *status);
    void (*end)(void *state, const ts_status *status);
    void (*close)(void *state);
} run_analysis;

extern const analysis ts_race_analysis, ts_order_analysis, ts_initialization_analysis,
    ts_barrier_analysis, ts_barrier_count_analysis, ts_warp_analysis, ts_fault_analysis,
    ts_deadlock_analysis, ts_async_analysis, ts_cost_analysis, ts_locals_analysis,
    ts_subscript_analysis, ts_lock_analysis, ts_fragment_analysis, ts_handed_pointer_analysis,
    ts_unknown_analysis, ts_recursion_analysis, ts_fence_flag_analysis, ts_group_copy_analysis,
    ts_stray_analysis, ts_accumulator_analysis;
extern const run_analysis ts_heap_analysis;

static inline bool site_does(const ts_site *site, const char *operation)
{
    return site->operation && !strcmp(site->operation, operation);
}

static inline bool acquires(const ts_site *site)
{
    return site->memory_order == TS_MEMORY_ACQUIRE || site->memory_order >= TS_MEMORY_ACQ_REL;
}

static inline bool releases(const ts_site *site)
{
    return site->memory_order >= TS_MEMORY_RELEASE;
}

// The shared memory that CUDA keeps for cooperative groups, which use it by rules of their own.
static inline bool is_reserved(const ts_region *region)
{
    return region->space == TS_SPACE_SHARED && !strcmp(region->name, "__reserved_shared");
}

#define BOUNDS_REMEDY                                                                              \
    "Check the index against the size, as in `if (i < n)`, and the size against the allocation."

static inline bool traces_all(const ts_launch *launch)
{
    return launch->detail != TS_DETAIL_OUTPUT && launch->traced_count >= ts_volume(launch->grid);
}

bool ts_is_wasteful(const ts_cost *cost);
void ts_report_waste(launch_check *check, const waste *wasted, bool is_shared);
void ts_take_summary(launch_check *check, const ts_summary *summary);

kernel_traits ts_kernel_traits(const ts_launch *launch);
accessor ts_describe_accessor(const ts_launch *launch, const ts_event *event);

// The site of the kernel's call that led a thread to `origin`; 0 if that is in the kernel itself.
uint32_t ts_call_to(const launch_check *check, const block_check *block, uint32_t thread,
                    uint32_t origin);
// The part that one lane of an event plays in a finding, less its place and label.
ts_party ts_party_of(const launch_check *check, const observation *seen, uint32_t lane);

#endif
