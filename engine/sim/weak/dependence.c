// Follows a promised value through registers, stacks and memory, op by op. Its own thread stops at
// a branch on it, and any other at a read of what was worked out from it.
#include "sim/computations.h"
#include "sim/weak/promise.h"

static bool is_access(const sim_op *op)
{
    return op->action == ts_do_load || op->action == ts_do_store || op->action == ts_do_atomic;
}

static weak_span span_of(const sim_turn *turn, const sim_op *op, unsigned lane)
{
    return (weak_span){sim_row_at(turn, op->in[SIM_ADDRESS])->lane[lane] + op->offset, op->width};
}

static bool is_private(weak_span span)
{
    return sim_space_of(span.address) > TS_SPACE_SHARED;
}

static bool has_span(const weak_promise *promise, weak_span span)
{
    for (size_t i = 0; i < promise->spans.count; i++) {
        const weak_span *own = &promise->spans.items[i];
        if (own->address < span.address + span.size && span.address < own->address + own->size)
            return true;
    }
    return false;
}

static bool reaches_block(const weak_promise *promise, uint32_t block, weak_span span)
{
    return !is_private(span) && has_span(promise, span) &&
           (sim_space_of(span.address) == TS_SPACE_GLOBAL || block == promise->load.moment.block);
}

bool ts_weak_cell_is_dependent(const sim_machine *machine, const weak_promise *promise)
{
    const weak_span cell = {promise->address, promise->load.size};
    for (size_t i = 0; i < machine->promises.count; i++)
        if (&machine->promises.items[i] != promise &&
            reaches_block(&machine->promises.items[i], promise->load.moment.block, cell))
            return true;
    return false;
}

// Its place in the promise's rows, or their count.
static size_t find_row(const weak_promise *promise, const sim_turn *turn, sim_ref ref)
{
    size_t at = SIM_BANK(ref) == SIM_FRAME || SIM_BANK(ref) == SIM_CALLEE ? 0 : promise->rows.count;
    while (at < promise->rows.count &&
           turn->warp->rows + promise->rows.items[at] != sim_row_at(turn, ref))
        at++;
    return at;
}

static void mark_row(weak_promise *promise, const sim_turn *turn, sim_ref ref, bool depends)
{
    const size_t at = find_row(promise, turn, ref);
    if (depends && at == promise->rows.count && SIM_BANK(ref) != SIM_CONSTANT)
        TS_PUSH(promise->rows, (uint32_t)(sim_row_at(turn, ref) - turn->warp->rows));
    else if (!depends && at < promise->rows.count)
        promise->rows.items[at] = promise->rows.items[--promise->rows.count];
}

// A cell that others can reach stays marked, since they may still find its older value.
static void mark_span(weak_promise *promise, weak_span span, bool depends)
{
    for (size_t i = promise->spans.count; i-- > 0;) {
        const weak_span *own = &promise->spans.items[i];
        if ((depends || is_private(span)) && span.address <= own->address &&
            own->address + own->size <= span.address + span.size)
            promise->spans.items[i] = promise->spans.items[--promise->spans.count];
    }
    if (depends)
        TS_PUSH(promise->spans, span);
}

static bool has_dependent_input(const weak_promise *promise, const sim_turn *turn, const sim_op *op)
{
    for (size_t i = 0; i < sim_input_count(op); i++)
        if (find_row(promise, turn, *sim_input((sim_op *)op, i)) < promise->rows.count)
            return true;
    return false;
}

static bool only_reports(const sim_op *op)
{
    return op->action == ts_do_report || op->action == ts_do_report_slot ||
           op->action == ts_do_watch || op->action == ts_do_printf;
}

// With a strong load, such a fence takes in what the promised write releases.
static bool completes_acquire(const weak_promise *promise, const sim_turn *turn, const sim_op *op)
{
    return promise->load.order != TS_MEMORY_PLAIN && op->stop == TS_SIM_STOP(TS_EVENT_FENCE) &&
           weak_acquires(turn->machine->module->sites[op->site].memory_order);
}

// Once something has overtaken the load, an acquire waits for it. A probe goes on, to find out
// whether that would matter.
static bool holds_own_thread(const weak_promise *promise, const sim_turn *turn, const sim_op *op)
{
    if (!promise->is_probe && promise->has_overtaken && completes_acquire(promise, turn, op))
        return true;
    return op->action && !is_access(op) && !only_reports(op) &&
           has_dependent_input(promise, turn, op);
}

// The thread's bit if it is one of the turn's lanes, or else 0.
static uint32_t own_lane(const weak_promise *promise, const sim_turn *turn)
{
    const weak_moment *moment = &promise->load.moment;
    return moment->block == turn->warp->block->index &&
                   moment->thread / TS_WARP_SIZE == turn->warp->index
               ? turn->lanes & 1U << moment->thread % TS_WARP_SIZE
               : 0;
}

uint32_t ts_weak_held_lanes(const sim_turn *turn, const sim_op *op)
{
    const bool reads = op->action == ts_do_load || op->action == ts_do_atomic;
    uint32_t held = 0;
    for (size_t i = 0; i < turn->machine->promises.count; i++) {
        const weak_promise *promise = &turn->machine->promises.items[i];
        const uint32_t own = own_lane(promise, turn);
        if (own && holds_own_thread(promise, turn, op))
            held |= own;
        TS_EACH_LANE (lane, reads ? turn->lanes & ~own : 0)
            if (reaches_block(promise, turn->warp->block->index, span_of(turn, op, lane)))
                held |= 1U << lane;
    }
    return held;
}

uint32_t ts_weak_dependent_lanes(const sim_turn *turn, const sim_op *op)
{
    uint32_t lanes = 0;
    for (size_t i = 0; i < turn->machine->promises.count; i++) {
        const weak_promise *promise = &turn->machine->promises.items[i];
        lanes |= has_dependent_input(promise, turn, op) ? own_lane(promise, turn) : 0;
    }
    return lanes;
}

static void spread(weak_promise *promise, const sim_turn *turn, const sim_op *op, unsigned lane)
{
    bool depends = !promise->load.cell || has_dependent_input(promise, turn, op);
    bool overtakes = op->action == ts_do_barrier || op->action == ts_do_collective;
    if (is_access(op) && promise->load.cell) {
        const weak_span span = span_of(turn, op, lane);
        depends |= op->action != ts_do_store && has_span(promise, span);
        if (op->action != ts_do_load)
            mark_span(promise, span, depends);
        promise->has_read |= op->action != ts_do_store && !is_private(span) && !depends;
        overtakes = op->action != ts_do_load && !is_private(span) && !depends;
        if (overtakes && has_span(promise, span))
            ts_weak_leave_out(turn->machine, WEAK_OTHER_OVERTAKING);
    }
    // The members of an argument or a result share a row, and so seem to depend on each other.
    if (depends && op->compute == ts_op_set_part)
        ts_weak_leave_out(turn->machine,
                          "a store could overtake a load whose value is passed in a struct");
    for (size_t i = 0; i < sim_output_count(op); i++)
        mark_row(promise, turn, *sim_output((sim_op *)op, i), depends);
    if (completes_acquire(promise, turn, op) && promise->has_overtaken) {
        promise->is_past_fence = true;
    } else if (completes_acquire(promise, turn, op)) {
        promise->has_acquired = true;
        promise->acquired_scope =
            TS_MAX(promise->acquired_scope, turn->machine->module->sites[op->site].scope);
    }
    promise->has_overtaken |= overtakes;
    promise->has_overtaken_fence |= overtakes && promise->is_past_fence;
}

// Whatever the others do, this thread would come here with nothing done ahead of its load.
static bool is_in_vain(const weak_promise *promise, const sim_turn *turn, const sim_op *op)
{
    return !promise->has_overtaken && !promise->has_read &&
           (op->action == ts_do_exit || holds_own_thread(promise, turn, op));
}

bool ts_weak_follow_promises(sim_turn *turn, const sim_op *op)
{
    sim_machine *machine = turn->machine;
    for (size_t i = 0; i < machine->promises.count; i++) {
        const weak_promise *promise = &machine->promises.items[i];
        if (!own_lane(promise, turn))
            continue;
        if (op->stop & (TS_SIM_STOP(TS_EVENT_WARP) | TS_SIM_STOP(TS_EVENT_ARRIVE)) &&
            has_dependent_input(promise, turn, op))
            ts_weak_leave_out(machine, "a store could overtake a load whose value a warp shares");
        if (is_in_vain(promise, turn, op)) {
            ts_weak_break_promises(machine);
            return false;
        }
    }
    const uint32_t held = ts_weak_held_lanes(turn, op);
    if (held) {
        ts_sim_split(turn->warp, turn->path, held)->asleep_in = machine->epoch;
        return false;
    }
    for (size_t i = 0; i < machine->promises.count; i++)
        TS_EACH_LANE (lane, own_lane(&machine->promises.items[i], turn))
            spread(&machine->promises.items[i], turn, op, lane);
    return true;
}
