// Lets the user's process decide when each block of a worker's launch goes on.
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "schedule/force.h"

// A block's state: one of these, or the phase before which it waits plus WAITING.
enum { RUNNING, RELEASED, WAITING };

// In memory that the worker shares.
struct ts_hold {
    ts_target *target;
    atomic_bool is_over;
    atomic_uint blocks[TS_MAX_HELD_BLOCKS];
};

ts_hold *ts_hold_open(void)
{
    void *hold =
        mmap(NULL, sizeof(ts_hold), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (hold == MAP_FAILED)
        abort(); // as for any other memory
    return hold;
}

void ts_hold_close(ts_hold *hold)
{
    if (hold)
        munmap(hold, sizeof *hold);
}

static bool may_begin_phase(void *context, uint32_t block, uint32_t phase)
{
    ts_hold *hold = context;
    if (hold->is_over || block >= TS_MAX_HELD_BLOCKS)
        return true;
    unsigned state = RUNNING;
    if (atomic_compare_exchange_strong(&hold->blocks[block], &state, WAITING + phase) ||
        state != RELEASED)
        return false;
    hold->blocks[block] = RUNNING;
    return true;
}

static bool work(void *context, int descriptor, const volatile sig_atomic_t *cancel, ts_run *run,
                 ts_error *error)
{
    ts_hold *hold = context;
    ts_run_spec spec = ts_run_spec_of(hold->target, cancel);
    spec.on = TS_ON_GPU;
    spec.order = TS_ORDER_HELD;
    spec.seed = 0;
    spec.gpu = (ts_gpu_options){.may_begin_phase = may_begin_phase, .context = hold};
    spec.detail = TS_DETAIL_FULL;
    spec.max_seconds = 0;
    spec.descriptor = descriptor;
    return ts_target_prepare(hold->target, cancel, error) && ts_make_run(&spec, run, error);
}

ts_worker *ts_hold_start(ts_hold *hold, ts_target *target, ts_recording **recording,
                         ts_error *error)
{
    hold->target = target;
    return ts_worker_start_task(work, hold, recording, error);
}

uint32_t ts_hold_waiting(const ts_hold *hold, uint32_t block)
{
    unsigned state = block < TS_MAX_HELD_BLOCKS && !hold->is_over ? hold->blocks[block] : RUNNING;
    return state >= WAITING ? state - WAITING : TS_NONE;
}

bool ts_hold_release(ts_hold *hold, uint32_t block)
{
    if (ts_hold_waiting(hold, block) == TS_NONE)
        return false;
    hold->blocks[block] = RELEASED;
    return true;
}

void ts_hold_release_all(ts_hold *hold)
{
    hold->is_over = true;
}
