// Goes through a block's events, and does at each site what its event says.
#include <stdlib.h>

#include "tiles/flow/follower.h"
#include "trace/timeline_private.h"

// Loops that report nothing are a library's, and short. One that goes on is led by a value that
// the follower got wrong, such as a clock's.
enum { FIRST_TRIPS = 1 << 22, TRIPS_PER_EVENT = 1 << 10 };

// A stack byte keeps a node's number beside three bits of its own.
static const size_t most_nodes = UINT32_MAX / FLOW_VALUE_BYTES / 4;

// Returns whether the lanes go on, as opposed to waiting at the op.
static bool act_at_site(flow_follower *self, const sim_op *op)
{
    const ts_event *event = self->event;
    const ts_site *site = &self->module->sites[event->site];
    self->instruction = op->instruction;
    if (site->is_matrix) {
        self->warp->at_matrix |= self->lanes;
        return false;
    }
    if (site->sync) {
        TS_EACH_LANE (lane, self->lanes)
            flow_row(self, op->out[0])->lane[lane] =
                !event->data || !(event->data[lane * site->width] & TS_WAIT_FAILED);
        flow_forget_outputs(self, op);
    } else if (site->agent == TS_AGENT_STORE) {
        ts_flow_store_async(self, op);
    } else if (flow_is_plain_access(op)) {
        ts_flow_access(self, op);
    } else if (site->kind == TS_EVENT_WARP && !strcmp(site->operation, "elect")) {
        ts_flow_elect(self, op);
    } else if (op->action == ts_do_collective) {
        ts_flow_offer(self, op);
        return false;
    } else if (op->action == ts_do_barrier && op->out_count) {
        ts_flow_arrive(self, op);
        return false;
    } else if (self->event->kind == TS_EVENT_VARIABLE) {
        ts_flow_note_variable(self, op);
    } else if (op->action == ts_do_report_slot) {
        ts_flow_note_assignment(self, flow_origin(self, op->in[SIM_VALUES]));
    } else if (op->action != ts_do_report) {
        flow_forget_outputs(self, op);
    }
    return true;
}

static void follow_event(flow_follower *self, const ts_event *event)
{
    flow_warp *warp = &self->warps[event->warp];
    self->node_step = warp->last_step;
    if (warp->at_matrix & event->mask)
        ts_flow_settle_matrix(self, warp);
    self->trips_left += TRIPS_PER_EVENT;
    ts_flow_settle(self, warp, event->mask);
    // What is done on the way to a line belongs to the line before.
    self->node_step = event->kind == TS_EVENT_LINE ? warp->last_step : self->step;
    warp->at_barrier &= ~event->mask;
    for (uint32_t left = event->mask & warp->live; left; left &= ~self->lanes) {
        const sim_op *op = ts_flow_run_to_site(self, ts_flow_focus(self, warp, left));
        uint32_t pc = (uint32_t)(op - self->code->listing->ops.items);
        bool goes_on = act_at_site(self, op) && pc + 1 < self->code->listing->ops.count;
        ts_flow_move_to(self, self->lanes, pc + goes_on);
    }
    warp->last_step = self->step;
    if (event->kind == TS_EVENT_LINE)
        warp->statement = self->step;
    if (event->kind == TS_EVENT_EXIT || event->kind == TS_EVENT_ABORT)
        warp->live &= ~event->mask;
}

static void begin(flow_follower *self)
{
    flow_graph *flow = self->flow;
    const ts_launch *launch = flow->launch;
    const sim_routine *kernel = &self->code->listing->routines[launch->kernel];
    TS_PUSH(flow->nodes, (flow_node){0});
    TS_PUSH(flow->frames, (flow_frame){.function = launch->kernel,
                                       .end_row = kernel->row_count,
                                       .user_call = TS_NONE,
                                       .library = TS_NONE});
    uint64_t threads = ts_volume(launch->block);
    self->warp_count = (uint32_t)((threads + TS_WARP_SIZE - 1) / TS_WARP_SIZE);
    self->warps = aligned_alloc(alignof(flow_warp), self->warp_count * sizeof(flow_warp));
    for (uint32_t i = 0; i < self->warp_count; i++) {
        self->warp = &self->warps[i];
        *self->warp = (flow_warp){.simulated = {.block = &self->block, .index = i},
                                  .index = i,
                                  .live = (uint32_t)sim_low_bits(threads - i * TS_WARP_SIZE)};
        ts_flow_move_to(self, SIM_ALL_LANES, kernel->first);
    }
    ts_flow_set_constants(self->code, ts_cluster_rank(launch, flow->block));
    self->banks[SIM_CONSTANT] = self->code->decoded->constant_rows;
    // A machine that has ended reports nothing, and cannot fail.
    self->machine = (sim_machine){
        .launch = launch, .module = self->module, .code = self->code->decoded, .has_ended = true};
    self->block.index = flow->block;
}

static void end(flow_follower *self)
{
    for (flow_warp *warp = self->warps; warp < self->warps + self->warp_count; warp++) {
        free(warp->rows);
        free(warp->origins);
        free(warp->simulated.stacks.words);
        free(warp->simulated.stacks.rows);
        free(warp->stack_origins);
        free(warp->pieces[0].items);
        free(warp->pieces[1].items);
    }
    free(self->warps);
    free(self->piece_bytes[0].data);
    free(self->piece_bytes[1].data);
    ts_table_free(&self->frames);
    ts_arena_free(&self->arena);
}

// A tensor copy lasts until its warp is heard of in any other way.
static void count_issues(flow_follower *self, const ts_site *site)
{
    bool is_tensor = site->agent == TS_AGENT_BULK && site->copy_role && !site->sync &&
                     ts_has_modifier(&self->module->instructions[site->instruction], "tensor");
    uint32_t *current = &self->warp->tensor_copy;
    if (is_tensor && *current != site->instruction + 1)
        self->warp->issue = ++self->issues;
    *current = is_tensor ? site->instruction + 1 : 0;
}

static void take_event(flow_follower *self, const ts_event *event)
{
    self->event = event;
    if (event->kind == TS_EVENT_RELEASE) {
        TS_PUSH(self->flow->releases, self->step);
        ts_flow_release(self, event->barrier);
    }
    if (!ts_kind_has_lanes(event->kind))
        return;
    const ts_site *site = &self->module->sites[event->site];
    self->warp = &self->warps[event->warp];
    self->node_step = self->step;
    count_issues(self, site);
    bool is_waypoint = ts_flow_is_waypoint(site);
    if (self->flow->nodes.count > most_nodes ||
        (is_waypoint && self->code->site_ops[event->site] == TS_NONE)) {
        if (self->flow->unfollowed == TS_NONE)
            self->flow->unfollowed = self->module->sites[event->origin].instruction;
    } else if (is_waypoint) {
        follow_event(self, event);
    } else if (site->is_matrix) {
        ts_flow_matrix_access(self);
    } else if (site->copy_role && !site->sync) {
        ts_flow_copy(self);
    }
}

static void note_access(flow_follower *self, const ts_event *event)
{
    if (event->kind == TS_EVENT_RELEASE)
        TS_PUSH(self->flow->releases, self->step);
    if (!(ACCESS_KINDS >> event->kind & 1) || event->region == TS_REGION_LOCAL)
        return;
    self->event = event;
    self->lanes = event->mask;
    ts_flow_add_access(self, self->module->sites[event->site].width);
}

static flow_follower follower_of(ts_timeline *timeline, uint32_t block)
{
    flow_graph *flow = ts_alloc(1, sizeof *flow);
    const ts_launch *launch = &ts_timeline_launch(timeline)->launch;
    *flow = (flow_graph){.launch = launch, .block = block, .unfollowed = TS_NONE};
    flow->pointers =
        ts_arena_alloc(&flow->arena, launch->module->variable_count, sizeof(flow_pointer));
    return (flow_follower){
        .flow = flow, .module = launch->module, .timeline = timeline, .trips_left = FIRST_TRIPS};
}

static void take_events(flow_follower *self,
                        void (*take)(flow_follower *self, const ts_event *event))
{
    ts_walk walk;
    ts_held_event held = {0};
    if (self->flow->block >= TS_TRACK_MARKS ||
        !ts_timeline_walk(self->timeline, self->flow->block, 0, &walk))
        return;
    // A watched instruction is done when its warp is next heard of.
    const flow_watch *watch = self->watch;
    while ((!watch || self->warps[watch->warp].last_step <= watch->last_step) &&
           ts_walk_next(&walk, &held)) {
        self->step = (uint32_t)walk.step;
        if (held.event.block == self->flow->block) // else it is a peer's visit
            take(self, &held.event);
    }
    self->event = NULL;
    free(held.bulk.data);
}

static flow_graph *follow(flow_code *code, ts_timeline *timeline, uint32_t block, bool wants_taints,
                          flow_watch *watch)
{
    flow_follower self = follower_of(timeline, block);
    self.watch = watch;
    self.flow->code = self.code = code;
    self.wants_taints = wants_taints;
    begin(&self);
    take_events(&self, take_event);
    end(&self);
    return self.flow;
}

flow_graph *ts_flow_of_accesses(ts_timeline *timeline, uint32_t block)
{
    flow_warp idle = {0};
    flow_follower self = follower_of(timeline, block);
    self.warp = &idle;
    take_events(&self, note_access);
    return self.flow;
}

flow_graph *ts_flow_follow(flow_code *code, ts_timeline *timeline, uint32_t block,
                           bool wants_taints)
{
    return follow(code, timeline, block, wants_taints, NULL);
}

void ts_flow_watch(flow_code *code, ts_timeline *timeline, flow_watch *watch)
{
    ts_flow_free(follow(code, timeline, watch->block, false, watch));
}
