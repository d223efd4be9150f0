// The simulator: a back end that interprets PTX. The usual orders are sequentially consistent;
// the random ones and a caller's scheduler have the PTX memory model.
#ifndef TILESTEP_SIM_SIM_H
#define TILESTEP_SIM_SIM_H

#include "event/backend.h"

#define TS_SIM_ARCH 90 // the simulator is held to an H100

typedef enum ts_sim_order {
    TS_SIM_GPU_LIKE, // resident warps take turns, and diverged lanes reconverge
    TS_SIM_REVERSED, // one block after another, the last first
    TS_SIM_RANDOM,   // by the seed, down to single lanes
    TS_SIM_LATE,     // as the first, but asynchronous work waits until no thread can move
    TS_SIM_STALE,    // as the first, but loads find the oldest value that the memory model allows
} ts_sim_order;

const char *ts_sim_order_name(ts_sim_order order); // "gpu-like", "reversed", "random"...
bool ts_sim_order_named(const char *name, ts_sim_order *order);

// Lanes of one warp that stand just before the same site, by the same calls, and are free to move.
typedef struct ts_sim_candidate {
    uint32_t block, warp, mask;
    uint32_t site;
    uint32_t origin; // as in ts_event
    // LOAD, STORE, ATOMIC: the generic address of each lane in `mask`. Shared addresses are
    // those of rank 0, as in regions. A tensor copy and a wgmma have none.
    uint64_t addresses[TS_WARP_SIZE];
    // The low bytes of what a STORE stores, or of an ATOMIC's first operand. Valid in `choose`.
    const uint64_t *values;
    uint32_t dependent; // lanes whose access depends on a value that is only promised so far
    struct sim_machine *machine;
} ts_sim_candidate;

typedef struct ts_sim_choice {
    uint32_t candidate; // an index
    uint32_t mask;      // some of its lanes
    uint32_t lag;       // as in ts_event: each lane gets the greatest that it may have, up to this
    // With TS_LAG_PROMISED, the first lane's scalar load or atomic finds `value`, which another
    // thread has yet to write. A probe has no value: it asks what could be promised.
    bool is_probe;
    uint64_t value;
} ts_sim_choice;

// The message of a launch that is no execution at all, since no write kept a promise.
#define TS_SIM_BROKEN_PROMISE "a load was to read a later write, which this order does not make"

// The lags that one lane of a candidate may have, a bit each.
uint32_t ts_sim_lags(const ts_sim_candidate *candidate, unsigned lane);

// Whether `values` is all of an access's value.
static inline bool ts_sim_is_scalar(const ts_site *site)
{
    return !site->is_matrix && !site->agent && site->width == ts_scalar_size(site->scalar) &&
           site->width <= sizeof(uint64_t);
}

// Whether a lane's cell holds that value just now.
bool ts_sim_holds_value(const ts_sim_candidate *candidate, unsigned lane);

// Of a lane's place, registers and stack.
uint64_t ts_sim_state_digest(const ts_sim_candidate *candidate, unsigned lane);

// The model's time for the next access, and whether something orders a lane after an access.
uint32_t ts_sim_next_time(const ts_sim_candidate *any);
bool ts_sim_is_ordered_after(const ts_sim_candidate *candidate, unsigned lane, uint32_t block,
                             uint32_t thread, uint32_t time);

// What a thread would find at an address: with the access at `site`, or else with a plain load.
typedef struct ts_sim_question {
    uint32_t block, thread;
    uint32_t site; // or TS_NONE
    uint64_t address;
    uint32_t size; // of the plain load
} ts_sim_question;

typedef struct ts_sim_version {
    uint32_t lag;
    uint32_t block, thread, origin; // of its write; the block is TS_NONE if the launch found it so
    uint8_t value[TS_MAX_ACCESS_BYTES];
} ts_sim_version;

// Why the newest write need not have reached a thread.
typedef enum ts_sim_gap {
    TS_SIM_READ_ONLY_PATH,
    TS_SIM_NO_RELEASE,     // after that write
    TS_SIM_NARROW_RELEASE, // its scope leaves the thread out
    TS_SIM_NO_FLAG_READ,   // that was written after that release
    TS_SIM_NO_ACQUIRE,     // after the thread's read of such a flag
} ts_sim_gap;

typedef struct ts_sim_sight {
    ts_sim_version versions[TS_MAX_LAG + 1]; // the newest first
    uint32_t count;
    ts_sim_gap gap;      // if there are several
    uint32_t gap_origin; // of the write, release or read that the gap names
} ts_sim_sight;

// For a scheduler while it chooses. False if the thread's block has ended, or the address is bad.
bool ts_sim_look(const ts_sim_candidate *any, const ts_sim_question *question, ts_sim_sight *sight);

#define TS_SIM_STOP(kind) (1U << (kind))
#define TS_SIM_STOP_AT_ACCESSES                                                                    \
    (TS_SIM_STOP(TS_EVENT_LOAD) | TS_SIM_STOP(TS_EVENT_STORE) | TS_SIM_STOP(TS_EVENT_ATOMIC))

// Lets a caller decide the order. Every thread runs by itself until it stands before a site of one
// of the kinds in `stops`, waits for other threads or exits. Then `choose` picks lanes, which pass
// their site and run on likewise. An access to a thread's own stack is never a stop. Lanes that go
// round a loop to no effect are no candidates until memory changes, so spinning ends. The stops do
// not depend on the launch's detail, and the same choices always give the same run.
typedef struct ts_sim_scheduler {
    void *context;
    uint32_t stops; // TS_SIM_STOP of any kinds that sites have
    // There is at least one candidate; they are sorted by block, warp and lowest lane. Returning
    // false leaves the rest of this launch to the options' order.
    bool (*choose)(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice);
    // Is set to a reason if the model allows more than the lags that were offered. May be NULL.
    const char **left_out;
    // Hears each value that the load of a probe could be promised. May be NULL.
    void (*foresee)(void *context, uint32_t block, uint32_t thread, uint32_t site, uint64_t value);
} ts_sim_scheduler;

// Zeroed, these are the defaults.
typedef struct ts_sim_options {
    ts_sim_order order;
    // For TS_SIM_RANDOM. For TS_SIM_LATE it is 0, or 1 plus the only instruction that is late,
    // which may also be an access of the threads' own. For TS_SIM_STALE it is 0, or a
    // ts_sim_stale_seed.
    uint64_t seed;
    ts_sim_scheduler scheduler; // used if it has a `choose`
    // In a launch that traces some blocks, the others do not run. Their results are missing.
    bool skips_untraced;
    bool is_forceable; // a random order has no stale values, which no GPU can be made to read
} ts_sim_options;

// Only the accesses of one origin lag, whatever their kind; and only one thread's, unless `thread`,
// which counts through the launch, is TS_NONE.
static inline uint64_t ts_sim_stale_seed(uint32_t origin, uint32_t thread)
{
    return (uint64_t)(uint32_t)(thread + 1) << 32 | (origin + 1);
}

// `options` may be NULL. Simulators share nothing, so each thread may run its own on one program.
ts_backend *ts_sim_open(const ts_sim_options *options);

#endif
