// The interpreter's loop, branches, and the events that need no more than an op's own rows.
#include "sim/async/async.h"

enum { TRIPS_PER_TURN = 256, WORK_PER_TURN = 32, WORK_PER_POLL = 1 << 15 };

void ts_sim_add_work(sim_machine *machine, uint64_t work)
{
    machine->work += work;
    if (machine->work < WORK_PER_POLL || machine->has_ended)
        return;
    machine->work = 0;
    if (!machine->reporter->keep_going(machine->reporter->context)) {
        machine->has_ended = true;
        machine->ending = TS_END_CANCELLED;
    }
}

sim_turn ts_sim_begin_turn(sim_machine *machine, sim_warp *warp)
{
    return (sim_turn){.machine = machine,
                      .warp = warp,
                      .banks = {[SIM_CONSTANT] = machine->constant_rows[warp->block->rank]},
                      .trips_left = TRIPS_PER_TURN};
}

void ts_sim_focus(sim_turn *turn, sim_path *path)
{
    const sim_frame *frame = &turn->warp->frames.items[path->frame];
    turn->path = path;
    turn->lanes = path->lanes;
    turn->banks[SIM_FRAME] = turn->warp->rows + frame->first_row;
    turn->banks[SIM_CALLEE] = turn->warp->rows + frame->end_row;
}

uint32_t ts_sim_origin(const sim_machine *machine, const sim_warp *warp, const sim_path *path)
{
    const sim_op *op = sim_next_op(warp, path);
    uint32_t call = warp->frames.items[path->frame].origin;
    bool has_line = machine->module->instructions[op->instruction].location.line;
    return has_line || call == TS_NONE ? op->site : call;
}

// The path's own instruction if that is the user's, or else the user's call that led to it.
static uint32_t user_instruction(const sim_machine *machine, const sim_warp *warp,
                                 const sim_path *path)
{
    const sim_op *ops = warp->block->listing->ops.items;
    uint32_t pc = path->pc;
    for (uint32_t frame = path->frame;; frame = warp->frames.items[frame].parent) {
        if (machine->module->instructions[ops[pc].instruction].location.line)
            return ops[pc].instruction;
        if (!frame)
            return ops[path->pc].instruction;
        pc = warp->frames.items[frame].call;
    }
}

void ts_sim_describe_path(const sim_machine *machine, const sim_warp *warp, const sim_path *path)
{
    ts_buffer_printf(machine->message, "thread %u of block %u at ",
                     warp->index * TS_WARP_SIZE + sim_first_lane(path->lanes), warp->block->index);
    ts_sim_describe_place(machine->module, user_instruction(machine, warp, path), machine->message);
}

// The op's details are the reason.
bool ts_do_refuse(sim_turn *turn, const sim_op *op)
{
    sim_machine *machine = turn->machine;
    if (machine->has_ended)
        return false;
    machine->has_ended = true;
    machine->ending = TS_END_FAULT;
    ts_sim_describe_place(machine->module, user_instruction(machine, turn->warp, turn->path),
                          machine->message);
    ts_buffer_printf(machine->message, ": the simulator cannot run `%s`: %s",
                     machine->module->instructions[op->instruction].name,
                     (const char *)op->extension->details);
    return false;
}

bool ts_sim_fail(sim_turn *turn, ts_ending ending, const char *format, ...)
{
    sim_machine *machine = turn->machine;
    if (machine->has_ended)
        return false;
    machine->has_ended = true;
    machine->ending = ending;
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(machine->message, format, arguments);
    va_end(arguments);
    ts_buffer_printf(machine->message, " (");
    ts_sim_describe_path(machine, turn->warp, turn->path);
    ts_buffer_printf(machine->message, ")");
    return false;
}

bool ts_sim_stands_at_stop(const sim_turn *turn, const sim_op *op, uint32_t stops)
{
    if (!(op->stop & stops))
        return false;
    if (!(op->stop & TS_SIM_STOP_AT_ACCESSES))
        return true;
    const sim_row *addresses = sim_row_at(turn, op->in[SIM_ADDRESS]);
    for (uint32_t left = turn->lanes; left;) {
        uint64_t address = addresses->lane[sim_first_lane(left)];
        ts_space space = sim_space_of(address + op->offset);
        if (space != TS_SPACE_LOCAL && space != TS_SPACE_PARAM)
            return true;
        left &= ~ts_sim_lanes_holding(addresses, address);
    }
    return false;
}

// The nearest op ahead at which other lanes stand ready, or TS_NONE.
static uint32_t meeting_point(const sim_turn *turn)
{
    const sim_warp *warp = turn->warp;
    uint32_t nearest = TS_NONE;
    for (const sim_path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (other->frame == turn->path->frame && other->pc > turn->path->pc &&
            sim_is_ready(turn->machine, other))
            nearest = TS_MIN(nearest, other->pc);
    return nearest;
}

static bool is_held_back(sim_turn *turn, const sim_op *op)
{
    if (!turn->warp->may_pass_late_access && !turn->machine->module->sites[op->site].agent)
        turn->path->wait = SIM_AT_LATE_ACCESS;
    else if (!(op->stop & turn->stops))
        turn->warp->may_pass_late_access = false;
    return turn->path->wait;
}

// Returns false where the turn ends before the op.
static bool pass_site(sim_turn *turn, const sim_op *op)
{
    if (op->instruction + 1 == turn->late_instruction && is_held_back(turn, op))
        return false;
    if (op->stop == TS_SIM_STOP(TS_EVENT_WARP) && turn->late_instruction)
        return true;
    uint32_t later_stops = turn->watched & ~(op->stop & turn->repeatable);
    if (!(op->stop & turn->stops) && turn->stops == later_stops)
        return true;
    if (!ts_sim_stands_at_stop(turn, op, turn->watched))
        return true;
    turn->stopped_at = op->stop & turn->stops;
    turn->is_over = turn->stopped_at;
    turn->stops = later_stops;
    return !turn->is_over;
}

void ts_sim_run_path(sim_turn *turn, sim_path *path)
{
    ts_sim_focus(turn, path);
    ts_sim_add_work(turn->machine, WORK_PER_TURN);
    const sim_op *ops = turn->warp->block->listing->ops.items;
    const uint32_t lanes = path->lanes;
    uint32_t meeting = meeting_point(turn);
    const bool is_whole_warp = lanes == turn->warp->live;
    uint32_t pc = path->pc;
    if (turn->warp->late_multiplies) {
        if (ts_sim_waits_for_registers(turn, &ops[pc]))
            return;
        meeting = pc + 1;
    }
    if (turn->machine->promises.count) {
        if (!ts_weak_follow_promises(turn, &ops[pc]))
            return;
        meeting = pc + 1;
    }
    while (pc < meeting) {
        const sim_op *op = &ops[pc];
        if (!op->action) {
            sim_row scratch, *out = sim_row_at(turn, op->out[0]);
            op->compute(&op->mode, is_whole_warp ? out : &scratch, sim_row_at(turn, op->in[0]),
                        sim_row_at(turn, op->in[1]), sim_row_at(turn, op->in[2]), lanes);
            if (!is_whole_warp)
                ts_sim_blend(out, &scratch, lanes);
            pc++;
            continue;
        }
        path->pc = pc;
        if ((op->stop & turn->watched && !pass_site(turn, op)) || !op->action(turn, op))
            return;
        pc = path->pc + 1;
    }
    path->pc = pc;
}

// Leaves the path one op short of the target if it can go on, since the loop then steps forward.
bool ts_do_jump(sim_turn *turn, const sim_op *op)
{
    sim_path *path = turn->path;
    uint32_t from = path->pc;
    path->pc = op->target;
    if (op->target <= from) {
        ts_sim_add_work(turn->machine, from - op->target + 1);
        if (!ts_sim_go_round(turn))
            return false;
    }
    if (turn->warp->late_multiplies || turn->machine->promises.count) // it goes op by op
        return false;
    path->pc--;
    return true;
}

// The variant is SIM_ALL_LANES where a false predicate takes the branch.
bool ts_do_branch(sim_turn *turn, const sim_op *op)
{
    uint32_t truths = ts_sim_true_lanes(sim_row_at(turn, op->in[0]));
    uint32_t taken = (truths ^ op->mode.variant) & turn->lanes;
    if (!taken)
        return true;
    if (taken == turn->lanes)
        return ts_do_jump(turn, op);
    ts_sim_split(turn->warp, turn->path, turn->lanes & ~taken)->pc++;
    turn->lanes = taken;
    if (ts_do_jump(turn, op))
        turn->path->pc++;
    return false;
}

bool ts_do_report(sim_turn *turn, const sim_op *op)
{
    if (turn->machine->weak && op->stop & (KIND(FENCE) | KIND(SYNC)))
        ts_weak_fence(turn, &turn->machine->module->sites[op->site]);
    if (!sim_reports(turn, op))
        return true;
    ts_event event = sim_event(turn, op, (ts_event_kind)__builtin_ctz(op->stop));
    alignas(sim_row) uint8_t data[2 * sizeof(sim_row)];
    if (event.kind == TS_EVENT_VARIABLE) {
        const uint32_t low_bytes = TS_MIN(op->width, sizeof(uint64_t));
        ts_sim_pack(data, sim_row_at(turn, op->in[0]), low_bytes, op->width);
        if (op->width > low_bytes)
            ts_sim_pack(data + low_bytes, sim_row_at(turn, op->in[1]), op->width - low_bytes,
                        op->width);
        event.data = data;
    } else if (op->in[0]) {
        event.offsets = ts_sim_offsets(sim_row_at(turn, op->in[0]), turn->lanes);
    }
    return sim_report(turn->machine, &event);
}
