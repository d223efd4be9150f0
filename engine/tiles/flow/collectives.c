// Shuffles, votes and barriers that count. Their events come before the wait, so a lane leaves its
// share then and takes the result when it is next heard of.
#include "tiles/flow/follower.h"

void ts_flow_offer(flow_follower *self, const sim_op *op)
{
    flow_warp *warp = self->warp;
    const sim_row *offered = flow_row(self, op->in[SIM_OFFERED]);
    flow_set(self, &warp->offered_origins, flow_origin(self, op->in[SIM_OFFERED]), self->lanes);
    TS_EACH_LANE (lane, self->lanes) {
        warp->offered.lane[lane] = offered->lane[lane] & op->mode.mask;
        warp->members[lane] = (uint32_t)flow_row(self, op->in[SIM_MEMBERS])->lane[lane];
        warp->sources[lane] = (uint8_t)(ts_lane_offset(&self->event->offsets, lane) & 31);
    }
    warp->waiting |= self->lanes;
}

void ts_flow_elect(flow_follower *self, const sim_op *op)
{
    TS_EACH_LANE (lane, self->lanes) {
        uint32_t members = self->event->mask;
        if (self->event->data)
            memcpy(&members, self->event->data + lane * sizeof members, sizeof members);
        uint32_t leader = first_lane((members & self->warp->live) | 1U << lane);
        flow_row(self, op->out[0])->lane[lane] = leader;
        flow_row(self, op->out[1])->lane[lane] = leader == lane;
    }
    flow_set_origin(self, op->out[0], 0);
    flow_set_origin(self, op->out[1], 0);
}

static void shuffle(flow_follower *self, const sim_op *op)
{
    flow_warp *warp = self->warp;
    bool may_miss = op->mode.variant == SIM_SHUFFLE_UP || op->mode.variant == SIM_SHUFFLE_DOWN;
    TS_EACH_LANE (lane, self->lanes) {
        flow_row(self, op->out[0])->lane[lane] = warp->offered.lane[warp->sources[lane]];
        flow_row(self, op->out[1])->lane[lane] = !may_miss || warp->sources[lane] != lane;
    }
    flow_set_origin(self, op->out[0], ts_flow_gather(self, &warp->offered_origins, warp->sources));
}

static uint64_t tally(const flow_warp *warp, const sim_op *op, uint32_t group, unsigned own)
{
    const sim_row *offered = &warp->offered;
    uint32_t trues = ts_sim_true_lanes(offered) & group, same = 0;
    sim_row total = {{offered->lane[first_lane(group)]}};
    TS_EACH_LANE (lane, group) {
        same |= (uint32_t)(offered->lane[lane] == offered->lane[own]) << lane;
        const sim_row next = {{offered->lane[lane]}};
        if (op->mode.variant == SIM_REDUCE && lane != first_lane(group))
            op->compute(&op->mode, &total, &total, &next, &next, 1);
    }
    const uint64_t results[] = {
        [SIM_VOTE_ALL] = trues == group, [SIM_VOTE_UNIFORM] = trues == group || !trues,
        [SIM_VOTE_ANY] = trues != 0,     [SIM_VOTE_BALLOT] = trues,
        [SIM_MATCH_ANY] = same,          [SIM_MATCH_ALL] = same == group ? group : 0,
        [SIM_REDUCE] = total.lane[0],
    };
    return op->mode.variant < TS_COUNT(results) ? results[op->mode.variant] : 0;
}

// A vote or a match is a condition, which owes nothing to its operands.
static void count_together(flow_follower *self, const sim_op *op, uint32_t group)
{
    uint64_t result = 0;
    TS_EACH_LANE (lane, self->lanes) {
        if (lane == first_lane(self->lanes) || op->mode.variant == SIM_MATCH_ANY)
            result = tally(self->warp, op, group, lane);
        flow_row(self, op->out[0])->lane[lane] = result;
        flow_row(self, op->out[1])->lane[lane] = result != 0;
    }
    flow_ref origin = 0;
    if (op->mode.variant == SIM_REDUCE) {
        uint32_t own = self->lanes;
        self->lanes = group;
        origin = ts_flow_gather(self, &self->warp->offered_origins, NULL);
        self->lanes = own;
    }
    flow_node sum = {.kind = FLOW_REDUCTION, .in = {origin, group}, .bytes = flow_low_bytes(4)};
    flow_set_origin(self, op->out[0], origin ? ts_flow_add_node(self, sum) : 0);
}

void ts_flow_settle(flow_follower *self, flow_warp *warp, uint32_t lanes)
{
    while (lanes & warp->waiting) {
        unsigned lane = first_lane(lanes & warp->waiting);
        uint32_t group = (warp->members[lane] | 1U << lane) & warp->waiting;
        for (uint32_t left = group; left; left &= ~self->lanes) {
            const sim_op *op = ts_flow_focus(self, warp, left);
            if (op->out_count && op->mode.variant <= SIM_SHUFFLE_BUTTERFLY)
                shuffle(self, op);
            else if (op->out_count)
                count_together(self, op, group);
            if (op->out_count)
                flow_set_origin(self, op->out[1], 0);
            ts_flow_move_to(self, self->lanes, warp->places[first_lane(left)].pc + 1);
        }
        warp->waiting &= ~group;
    }
}

void ts_flow_arrive(flow_follower *self, const sim_op *op)
{
    uint32_t barrier = self->event->barrier % TS_MAX_BARRIERS;
    uint32_t trues = ts_sim_true_lanes(flow_row(self, op->in[SIM_PREDICATE]));
    self->trues[barrier] += lane_count(trues & self->lanes);
    self->votes[barrier] += lane_count(self->lanes);
    self->warp->at_barrier |= self->lanes;
    TS_EACH_LANE (lane, self->lanes)
        self->warp->barriers[lane] = (uint8_t)barrier;
}

void ts_flow_release(flow_follower *self, uint32_t barrier)
{
    barrier %= TS_MAX_BARRIERS;
    uint32_t trues = self->trues[barrier], votes = self->votes[barrier];
    self->trues[barrier] = self->votes[barrier] = 0;
    for (flow_warp *warp = self->warps; votes && warp < self->warps + self->warp_count; warp++) {
        uint32_t left = 0;
        TS_EACH_LANE (lane, warp->at_barrier)
            left |= (uint32_t)(warp->barriers[lane] == barrier) << lane;
        warp->at_barrier &= ~left;
        for (; left; left &= ~self->lanes) {
            const sim_op *op = ts_flow_focus(self, warp, left);
            uint32_t variant = op->mode.variant;
            uint32_t result = variant == SIM_BARRIER_AND  ? trues == votes
                              : variant == SIM_BARRIER_OR ? trues != 0
                                                          : trues;
            ts_sim_fill(flow_row(self, op->out[0]), result, self->lanes);
            flow_set_origin(self, op->out[0], 0);
            ts_flow_move_to(self, self->lanes, warp->places[first_lane(left)].pc + 1);
        }
    }
}
