// Load buffering. A scheduler promises a load the value of a write that is still to come, and its
// thread goes on. Nothing that depends on the value reaches another thread until that write is
// made, so no value comes out of thin air. A launch that ends with a promise open is a fault.
#ifndef TILESTEP_SIM_WEAK_PROMISE_H
#define TILESTEP_SIM_WEAK_PROMISE_H

#include "sim/weak/model.h"

#define WEAK_OTHER_OVERTAKING                                                                      \
    "a store could overtake an earlier load in a way that is not simulated"

typedef struct weak_span {
    uint64_t address; // generic
    uint32_t size;
} weak_span;

typedef struct weak_promise {
    weak_access load; // or an atomic. It has only its block and thread until it is made.
    uint32_t site;
    uint64_t address, value;
    bool is_probe; // it is never kept, and tells the scheduler which values could be promised
    bool would_change, would_write; // as an atomic; one that adds 0 does only the second

    // What holds something that was worked out from the value:
    TS_VECTOR(uint32_t) rows; // among all the warp's
    TS_VECTOR(weak_span) spans;

    // Since then, its thread:
    bool has_read;
    bool has_overtaken; // with a write or a barrier that does not depend on it
    bool has_acquired;  // before that, at the load or at a fence
    ts_scope acquired_scope;
    bool is_past_fence, has_overtaken_fence; // that acquires after that, as only a probe can be
    // And those who are ordered after it, in its cell:
    bool is_read_after, is_written_after;
} weak_promise;

static inline bool weak_is_by(const weak_promise *promise, uint32_t block, uint32_t thread)
{
    return promise->load.moment.block == block && promise->load.moment.thread == thread;
}

// promises.c
// The promise that this access is to take its value from, or NULL.
weak_promise *ts_weak_claim_promise(const weak_access *access, uint8_t *value);
void ts_weak_pass_promises(const weak_access *access, bool writes);
void ts_weak_keep_promises(const weak_access *write, const uint8_t *value, uint32_t lag);
void ts_weak_break_promises(sim_machine *machine); // ends the launch, if any is open

// dependence.c: whether an open promise's value has gone into the cell of this one.
bool ts_weak_cell_is_dependent(const sim_machine *machine, const weak_promise *promise);

#endif
