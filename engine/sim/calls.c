// Calls, returns and exits, and the growth of a warp's rows.
#include <stdlib.h>

#include "sim/async/async.h"

#define MAX_STATE_BYTES (4096 * TS_MIB)

sim_row *ts_sim_claim_rows(sim_machine *machine, uint64_t count, uint64_t replaced)
{
    machine->state_bytes += (count - replaced) * sizeof(sim_row);
    sim_row *rows = machine->state_bytes <= MAX_STATE_BYTES
                        ? aligned_alloc(alignof(sim_row), count * sizeof *rows)
                        : NULL;
    if (!rows && !machine->has_ended) {
        machine->has_ended = true;
        machine->ending = TS_END_FAULT;
        ts_buffer_printf(
            machine->message,
            "the threads' registers and stacks do not fit in memory (%llu MiB at most)",
            MAX_STATE_BYTES / TS_MIB);
    }
    return rows;
}

// Makes room for a frame, and for what it may pass to a callee.
static bool reserve_rows(sim_machine *machine, sim_warp *warp, uint64_t end_row)
{
    uint64_t needed = end_row + machine->code->callee_rows + 1;
    if (needed <= warp->row_capacity)
        return true;
    uint64_t capacity = TS_MAX(needed, warp->row_capacity * 3ULL / 2);
    sim_row *rows = ts_sim_claim_rows(machine, capacity, warp->row_capacity);
    if (!rows)
        return false;
    if (warp->rows)
        memcpy(rows, warp->rows, warp->row_capacity * sizeof *rows);
    memset(rows + warp->row_capacity, 0, (capacity - warp->row_capacity) * sizeof *rows);
    free(warp->rows);
    warp->rows = rows;
    warp->row_capacity = (uint32_t)capacity;
    return true;
}

// What an earlier block left is wiped, so that a thread's garbage does not depend on the order.
bool ts_sim_enter_kernel(sim_machine *machine, sim_warp *warp)
{
    uint32_t kernel = machine->launch->kernel;
    const sim_routine *routine = &warp->block->listing->routines[kernel];
    if (warp->rows)
        memset(warp->rows, 0, warp->row_capacity * sizeof *warp->rows);
    if (warp->stacks.words)
        memset(warp->stacks.words, 0, warp->stacks.capacity * sizeof *warp->stacks.words);
    warp->stack_top = (sim_row){0};
    if (machine->launch->stack_limit && !warp->open_frames)
        warp->open_frames = ts_alloc(machine->module->function_count, sizeof *warp->open_frames);
    warp->frames.count = 0;
    warp->free_frame = TS_NONE;
    TS_PUSH(warp->frames, (sim_frame){.parent = TS_NONE,
                                      .function = kernel,
                                      .end_row = routine->row_count,
                                      .lanes = warp->live,
                                      .origin = TS_NONE});
    warp->paths[0] = (sim_path){.lanes = warp->live, .pc = routine->first};
    warp->path_count = 1;
    return reserve_rows(machine, warp, routine->row_count);
}

// The frame that other lanes are in after this very call, or a new one.
static uint32_t join_frame(sim_warp *warp, const sim_frame *wanted)
{
    bool others_are_inside = warp->frames.items[wanted->parent].lanes != wanted->lanes;
    for (size_t i = 0; others_are_inside && i < warp->frames.count; i++) {
        sim_frame *frame = &warp->frames.items[i];
        if (frame->lanes && frame->parent == wanted->parent && frame->call == wanted->call &&
            frame->function == wanted->function) {
            frame->lanes |= wanted->lanes;
            return (uint32_t)i;
        }
    }
    if (warp->open_frames)
        warp->open_frames[wanted->function]++;
    uint32_t index = warp->free_frame;
    if (index == TS_NONE) {
        TS_PUSH(warp->frames, *wanted);
        return (uint32_t)warp->frames.count - 1;
    }
    warp->free_frame = warp->frames.items[index].parent;
    warp->frames.items[index] = *wanted;
    return index;
}

static void leave_frame(sim_warp *warp, sim_path *path)
{
    uint32_t index = path->frame;
    sim_frame *frame = &warp->frames.items[index];
    path->frame = frame->parent;
    path->pc = frame->call + 1;
    frame->lanes &= ~path->lanes;
    if (!frame->lanes) {
        if (warp->open_frames)
            warp->open_frames[frame->function]--;
        frame->parent = warp->free_frame;
        warp->free_frame = index;
    }
}

// A GPU makes room for all that does not recurse. A recursion needs at least its variables, and a
// return address for each call.
static bool overflows_stack(const sim_machine *machine, const sim_warp *warp,
                            const sim_frame *callee)
{
    if (!warp->open_frames || !warp->open_frames[callee->function])
        return false;
    const sim_frame *frames = warp->frames.items, *outermost = callee;
    for (uint32_t frame = callee->parent; frame; frame = frames[frame].parent)
        if (frames[frame].function == callee->function)
            outermost = &frames[frame];
    return callee->stack_height + (callee->depth - outermost->depth) * sizeof(uint64_t) >
           outermost->stack_height + machine->launch->stack_limit;
}

// The op's target is the site of the call. Lanes that call another function stay behind for now.
bool ts_do_call(sim_turn *turn, const sim_op *op)
{
    sim_machine *machine = turn->machine;
    sim_warp *warp = turn->warp;
    const sim_row *callees = sim_row_at(turn, op->in[0]);
    uint64_t address = callees->lane[sim_first_lane(turn->lanes)];
    uint64_t function = address - TS_FUNCTION_BASE;
    const sim_routine *routines = warp->block->listing->routines;
    if (function >= machine->module->function_count || routines[function].first == TS_NONE ||
        machine->module->functions[function].is_kernel)
        return ts_sim_fail(turn, TS_END_FAULT, "a call through a pointer to no function");
    const sim_frame *caller = &warp->frames.items[turn->path->frame];
    if (caller->depth == TS_MAX_CALL_DEPTH)
        return ts_sim_fail(turn, TS_END_FAULT, "stack overflow: calls are nested %d deep",
                           TS_MAX_CALL_DEPTH);

    uint32_t lanes = turn->lanes;
    if (SIM_BANK(op->in[0]) != SIM_CONSTANT)
        TS_EACH_LANE (lane, turn->lanes)
            lanes &= ~((uint32_t)(callees->lane[lane] != address) << lane);
    bool has_line = op->target != TS_NONE && machine->module->sites[op->target].location.line;
    sim_frame frame = {.parent = turn->path->frame,
                       .call = turn->path->pc,
                       .function = (uint32_t)function,
                       .depth = caller->depth + 1,
                       .first_row = caller->end_row,
                       .end_row = caller->end_row + routines[function].row_count,
                       .lanes = lanes,
                       .stack_height = (uint32_t)warp->stack_top.lane[sim_first_lane(lanes)],
                       .origin = has_line ? op->target : caller->origin};
    if (overflows_stack(machine, warp, &frame))
        return ts_sim_fail(
            turn, TS_END_FAULT,
            "stack overflow: the recursion of %s needs more than a thread's %u bytes, "
            "which cudaDeviceSetLimit(cudaLimitStackSize, ...) raises",
            machine->module->functions[function].source_name, machine->launch->stack_limit);
    if (!reserve_rows(machine, warp, frame.end_row))
        return false;
    sim_path *path = ts_sim_split(warp, turn->path, lanes);
    path->frame = join_frame(warp, &frame);
    path->pc = routines[function].first;
    turn->is_over = --turn->trips_left == 0; // recursion can run as long as a loop
    return false;
}

bool ts_do_return(sim_turn *turn, const sim_op *op)
{
    (void)op;
    leave_frame(turn->warp, turn->path);
    return false;
}

bool ts_do_exit(sim_turn *turn, const sim_op *op)
{
    (void)op;
    sim_warp *warp = turn->warp;
    sim_block *block = warp->block;
    while (turn->path->frame != 0)
        leave_frame(warp, turn->path);
    warp->live &= ~turn->lanes;
    warp->failed_polls.lanes &= ~turn->lanes;
    if (turn->machine->weak)
        ts_weak_exit(turn);
    ts_sim_leave_cluster(turn);
    warp->frames.items[0].lanes = warp->live;
    *turn->path = warp->paths[--warp->path_count];
    if (warp->live) {
        ts_sim_review_collectives(turn->machine, warp, false);
        ts_sim_review_warp_wide(warp, false);
    } else {
        block->live_warps &= ~(1U << warp->index);
        ts_sim_wake_warpgroup(warp);
    }
    if (block->live_warps)
        ts_sim_review_barriers(turn->machine, warp);
    else
        ts_sim_report_block(turn->machine, block, (ts_event){.kind = TS_EVENT_BLOCK_END});
    return false;
}
