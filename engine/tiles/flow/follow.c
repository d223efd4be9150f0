// Moves each event's lanes up to its site, through branches and calls.
#include <stdlib.h>

#include "ptx/async.h"
#include "tiles/flow/follower.h"

typedef struct known_frame {
    uint32_t key[3]; // parent, call, function
    uint32_t index;
} known_frame;

static void reserve_rows(const flow_follower *self, flow_warp *warp, uint32_t end_row)
{
    size_t needed = (size_t)end_row + self->code->decoded->callee_rows + 1,
           had = warp->row_capacity;
    if (needed <= had)
        return;
    size_t capacity = TS_MAX(needed, had * 3 / 2);
    sim_row *rows = ts_sim_allocate_rows(capacity);
    if (!rows)
        abort(); // as ts_alloc does
    if (had)
        memcpy(rows, warp->rows, had * sizeof *rows);
    free(warp->rows);
    warp->rows = rows;
    warp->origins = ts_resize(warp->origins, capacity, sizeof *warp->origins);
    memset(warp->origins + had, 0, (capacity - had) * sizeof *warp->origins);
    warp->row_capacity = (uint32_t)capacity;
}

static void enter_frame(flow_follower *self, uint32_t index)
{
    const flow_frame *frame = &self->flow->frames.items[index];
    flow_warp *warp = self->warp;
    reserve_rows(self, warp, frame->end_row);
    self->frame = index;
    self->banks[SIM_FRAME] = warp->rows + frame->first_row;
    self->banks[SIM_CALLEE] = warp->rows + frame->end_row;
    self->origin_banks[SIM_FRAME] = warp->origins + frame->first_row;
    self->origin_banks[SIM_CALLEE] = warp->origins + frame->end_row;
}

SIM_VECTORISED static uint32_t lanes_at(const flow_place *places, flow_place place)
{
    uint64_t lanes = 0;
    SIM_ALL (lane)
        lanes |= -(uint64_t)((places[lane].pc == place.pc) & (places[lane].frame == place.frame)) &
                 ts_sim_lane_bits.lane[lane];
    return (uint32_t)lanes;
}

const sim_op *ts_flow_focus(flow_follower *self, flow_warp *warp, uint32_t lanes)
{
    flow_place place = warp->places[first_lane(lanes)];
    self->warp = warp;
    self->lanes = lanes & lanes_at(warp->places, place);
    enter_frame(self, place.frame);
    const sim_op *op = &self->code->listing->ops.items[place.pc];
    self->instruction = op->instruction;
    return op;
}

void ts_flow_move_to(flow_follower *self, uint32_t lanes, uint32_t pc)
{
    flow_place *places = self->warp->places, place = {pc, self->frame};
    if (lanes == SIM_ALL_LANES) {
        SIM_ALL (lane)
            places[lane] = place;
        return;
    }
    TS_EACH_LANE (lane, lanes)
        places[lane] = place;
}

// The others stay at `pc`, to be moved later.
static void go_on_with(flow_follower *self, uint32_t lanes, uint32_t pc)
{
    ts_flow_move_to(self, self->lanes & ~lanes, pc);
    self->lanes = lanes;
}

sim_turn ts_flow_turn(flow_follower *self)
{
    sim_warp *warp = &self->warp->simulated;
    warp->live = self->warp->live;
    sim_turn turn = {.machine = &self->machine, .warp = warp, .lanes = self->lanes};
    memcpy(turn.banks, self->banks, sizeof turn.banks);
    return turn;
}

void ts_flow_give_up_on(flow_follower *self, const sim_op *op)
{
    const flow_frame *frame = &self->flow->frames.items[self->frame];
    bool has_line = self->module->instructions[op->instruction].location.line;
    if (self->flow->unfollowed == TS_NONE)
        self->flow->unfollowed =
            has_line || frame->user_call == TS_NONE ? op->instruction : frame->user_call;
}

static uint32_t frame_of_call(flow_follower *self, uint32_t pc, uint32_t function)
{
    const uint32_t key[] = {self->frame, pc, function};
    known_frame *known = ts_table_entry(&self->frames, key, sizeof key, sizeof *known);
    if (known->index)
        return known->index;
    flow_frame frame = self->flow->frames.items[self->frame];
    uint32_t instruction = self->code->listing->ops.items[pc].instruction;
    if (self->module->instructions[instruction].location.line) {
        frame.user_call = instruction;
        frame.library = function;
    }
    if (self->module->functions[function].is_user)
        frame.library = TS_NONE;
    frame.parent = self->frame;
    frame.call = pc;
    frame.function = function;
    frame.depth++;
    frame.first_row = frame.end_row;
    frame.end_row += self->code->listing->routines[function].row_count;
    TS_PUSH(self->flow->frames, frame);
    return known->index = (uint32_t)self->flow->frames.count - 1;
}

// A GPU's function pointers are not the simulator's, but the event in hand is then the callee's.
static uint32_t call(flow_follower *self, const sim_op *op, uint32_t pc)
{
    uint64_t function = flow_row(self, op->in[0])->lane[first_lane(self->lanes)];
    function -= TS_FUNCTION_BASE;
    if (SIM_BANK(op->in[0]) != SIM_CONSTANT && self->event->kind == TS_EVENT_ENTER) {
        function = self->module->sites[self->event->site].function;
    } else if (SIM_BANK(op->in[0]) != SIM_CONSTANT) {
        go_on_with(self, 1U << first_lane(self->lanes), pc);
    }
    const sim_routine *routines = self->code->listing->routines;
    if (function >= self->module->function_count || routines[function].first == TS_NONE ||
        self->flow->frames.items[self->frame].depth == TS_MAX_CALL_DEPTH) {
        ts_flow_give_up_on(self, op);
        return pc + 1;
    }
    enter_frame(self, frame_of_call(self, pc, (uint32_t)function));
    return routines[function].first;
}

// The event outranks the computed predicate, which a GPU may have rounded otherwise.
static uint32_t branch(flow_follower *self, const sim_op *op, uint32_t pc)
{
    uint32_t taken =
        (ts_sim_true_lanes(flow_row(self, op->in[0])) ^ op->mode.variant) & self->lanes;
    if (taken && !ts_flow_leads_to(self->code, pc, true, self->event->site))
        return pc + 1;
    if (taken != self->lanes && !ts_flow_leads_to(self->code, pc, false, self->event->site))
        return op->target;
    if (taken)
        go_on_with(self, taken, pc + 1);
    return taken ? op->target : pc + 1;
}

static bool needs_no_memory(const sim_op *op)
{
    return op->action == ts_do_push_frame || op->action == ts_do_pop_frame ||
           op->action == ts_do_fill || op->action == ts_do_read_special ||
           op->action == ts_do_alloca || op->action == ts_do_save_stack ||
           op->action == ts_do_restore_stack;
}

// Whatever is neither a computation, nor a jump, nor at a site.
static void act_silently(flow_follower *self, const sim_op *op)
{
    if (needs_no_memory(op)) {
        sim_turn turn = ts_flow_turn(self);
        op->action(&turn, op);
    } else if (op->action == ts_do_active_mask) {
        ts_sim_fill(flow_row(self, op->out[0]), self->event->mask, self->lanes);
    } else if (op->action == ts_do_malloc) {
        ts_sim_fill(flow_row(self, op->out[0]), SIM_GLOBAL_BASE, self->lanes);
    } else if (op->action != ts_do_sleep && op->action != ts_do_free && op->site == TS_NONE &&
               !ts_is_async_instruction(&self->module->instructions[op->instruction])) {
        ts_flow_give_up_on(self, op);
    }
    flow_forget_outputs(self, op);
}

// Returns the next op, or TS_NONE if the lanes cannot pass this one without an event.
static uint32_t pass(flow_follower *self, const sim_op *op, uint32_t pc)
{
    if (op->action == ts_do_branch)
        return branch(self, op, pc);
    if (op->action == ts_do_jump)
        return op->target;
    if (flow_is_plain_access(op)) {
        const ts_event *event = self->event;
        uint32_t lanes = ts_flow_private_lanes(self, op);
        bool is_reported = op->site == event->site &&
                           (event->kind == TS_EVENT_BAD_ACCESS || event->region == TS_REGION_LOCAL);
        self->instruction = op->instruction;
        if (!lanes || is_reported)
            return TS_NONE;
        go_on_with(self, lanes, pc);
        ts_flow_access_privately(self, op);
        return pc + 1;
    }
    uint32_t site = self->code->ops[pc].site;
    if (site != TS_NONE && site != self->event->site && self->module->sites[site].sync) {
        ts_sim_fill(flow_row(self, op->out[0]), false, self->lanes); // a poll that went unreported
        return pc + 1;
    }
    if (site != TS_NONE || op->action == ts_do_exit)
        return TS_NONE;
    if (op->action == ts_do_call)
        return call(self, op, pc);
    if (op->action == ts_do_return) {
        flow_frame frame = self->flow->frames.items[self->frame];
        enter_frame(self, frame.parent);
        return frame.call + 1;
    }
    act_silently(self, op);
    return pc + 1;
}

// Puts lanes that have lost their way at the event's op, in the nearest frame of its function.
static void catch_up(flow_follower *self, const sim_op *stuck_at)
{
    ts_flow_give_up_on(self, stuck_at);
    uint32_t function = self->module->sites[self->event->site].function, frame = self->frame;
    const flow_frame *frames = self->flow->frames.items;
    while (frame && frames[frame].function != function)
        frame = frames[frame].parent;
    if (frames[frame].function != function) {
        enter_frame(self, frame);
        frame =
            frame_of_call(self, self->code->listing->routines[frames[0].function].first, function);
    }
    enter_frame(self, frame);
}

const sim_op *ts_flow_run_to_site(flow_follower *self, const sim_op *op)
{
    const sim_op *ops = self->code->listing->ops.items;
    const sim_op *goal = &ops[self->code->site_ops[self->event->site]];
    for (;;) {
        while (!op->action)
            ts_flow_compute(self, op++);
        uint32_t pc = (uint32_t)(op - ops), next = pass(self, op, pc);
        bool goes_back = next <= pc && op->action != ts_do_return;
        if (next == TS_NONE || (goes_back && !self->trips_left))
            break;
        self->trips_left -= goes_back;
        op = &ops[next];
    }
    if (op != goal)
        catch_up(self, op);
    return goal;
}
