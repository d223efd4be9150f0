// Warp operations. Lanes wait until all the live lanes of their mask stand at an operation of the
// same kind with the same mask, which need not be the same instruction.
#include "event/shuffle.h"
#include "sim/weak/weak.h"

// What the waiting lanes of a warp have brought.
typedef struct meeting {
    sim_row offered;
    uint32_t waiting;
    uint32_t members[TS_WARP_SIZE]; // less those that have exited
    const sim_op *ops[TS_WARP_SIZE];
} meeting;

static bool is_shuffle(const sim_op *op)
{
    return op->mode.variant >= SIM_SHUFFLE_INDEX && op->mode.variant <= SIM_SHUFFLE_BUTTERFLY;
}

// The lane that a shuffle reads, or -1 if that is outside the lane's segment.
static int source_lane(const sim_turn *turn, const sim_op *op, unsigned lane)
{
    const int last = TS_WARP_SIZE - 1, own = (int)lane;
    int operand = (int)(sim_row_at(turn, op->in[SIM_SOURCE_LANE])->lane[lane] & last);
    uint64_t segment = sim_row_at(turn, op->in[SIM_SEGMENT])->lane[lane];
    int fixed_bits = (int)(segment >> 8 & last);
    int limit = (own & fixed_bits) | ((int)(segment & last) & ~fixed_bits);
    if (op->mode.variant == SIM_SHUFFLE_UP)
        return own - operand >= limit ? own - operand : -1;
    int source = op->mode.variant == SIM_SHUFFLE_DOWN ? own + operand
                 : op->mode.variant == SIM_SHUFFLE_BUTTERFLY
                     ? own ^ operand
                     : (own & fixed_bits) | (operand & ~fixed_bits);
    return source <= limit ? source : -1;
}

static uint32_t lanes_offering(const meeting *met, uint32_t lanes, uint64_t value)
{
    uint32_t equal = 0;
    TS_EACH_LANE (lane, lanes)
        equal |= (uint32_t)(met->offered.lane[lane] == value) << lane;
    return equal;
}

static uint64_t reduce(const meeting *met, const sim_op *op, uint32_t lanes)
{
    sim_row total, next;
    total.lane[0] = met->offered.lane[sim_first_lane(lanes)];
    TS_EACH_LANE (lane, lanes & (lanes - 1)) {
        next.lane[0] = met->offered.lane[lane];
        op->compute(&op->mode, &total, &total, &next, &next, 1);
    }
    return total.lane[0];
}

// The result of an operation that gives all its lanes the same.
static uint64_t joint_result(const meeting *met, const sim_op *op, uint32_t lanes)
{
    if (op->mode.variant == SIM_REDUCE)
        return reduce(met, op, lanes);
    if (op->mode.variant == SIM_MATCH_ALL) {
        uint64_t first = met->offered.lane[sim_first_lane(lanes)];
        return lanes_offering(met, lanes, first) == lanes ? lanes : 0;
    }
    uint32_t trues = ts_sim_true_lanes(&met->offered) & lanes;
    switch (op->mode.variant) {
    case SIM_VOTE_ALL:
        return trues == lanes;
    case SIM_VOTE_ANY:
        return trues != 0;
    case SIM_VOTE_UNIFORM:
        return trues == lanes || trues == 0;
    default:
        return trues;
    }
}

// A shuffle from a lane that takes no part gives zero; PTX leaves it undefined.
static void hand_out(sim_turn *view, const sim_op *op, const meeting *met, uint32_t group)
{
    sim_row *values = sim_row_at(view, op->out[0]), *flags = sim_row_at(view, op->out[1]);
    if (is_shuffle(op)) {
        TS_EACH_LANE (lane, view->lanes) {
            int source = source_lane(view, op, lane);
            unsigned read = source < 0 ? lane : (unsigned)source;
            values->lane[lane] = met->waiting >> read & 1 ? met->offered.lane[read] : 0;
            flags->lane[lane] = source >= 0;
        }
    } else if (op->mode.variant == SIM_ELECT) {
        ts_sim_fill(values, sim_first_lane(group), view->lanes);
        TS_EACH_LANE (lane, view->lanes)
            flags->lane[lane] = lane == sim_first_lane(group);
    } else if (op->mode.variant == SIM_MATCH_ANY) {
        TS_EACH_LANE (lane, view->lanes)
            values->lane[lane] = lanes_offering(met, group, met->offered.lane[lane]);
    } else {
        uint64_t result = joint_result(met, op, group);
        ts_sim_fill(values, result, view->lanes);
        ts_sim_fill(flags, result != 0, view->lanes);
    }
}

static void gather(sim_turn *view, meeting *met)
{
    sim_warp *warp = view->warp;
    met->waiting = 0;
    for (sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->wait != SIM_AT_COLLECTIVE)
            continue;
        const sim_op *op = sim_next_op(warp, path);
        ts_sim_focus(view, path);
        const sim_row *members = sim_row_at(view, op->in[SIM_MEMBERS]);
        const sim_row *offered = sim_row_at(view, op->in[SIM_OFFERED]);
        met->waiting |= path->lanes;
        TS_EACH_LANE (lane, path->lanes) {
            met->members[lane] = (uint32_t)members->lane[lane] & warp->live;
            met->offered.lane[lane] = offered->lane[lane] & op->mode.mask;
            met->ops[lane] = op;
        }
    }
}

// The waiting lanes that would go with this one.
static uint32_t companions(const meeting *met, unsigned lane, bool leniently)
{
    uint32_t lanes = 0;
    TS_EACH_LANE (other, met->waiting)
        if (met->ops[other]->mode.variant == met->ops[lane]->mode.variant &&
            (leniently || met->members[other] == met->members[lane]))
            lanes |= 1U << other;
    return lanes;
}

static void let_go(sim_turn *view, const meeting *met, uint32_t lanes, uint32_t group)
{
    sim_warp *warp = view->warp;
    for (uint32_t i = warp->path_count; i-- > 0;) {
        if (!(warp->paths[i].lanes & lanes))
            continue;
        sim_path *path = ts_sim_split(warp, &warp->paths[i], warp->paths[i].lanes & lanes);
        const sim_op *op = sim_next_op(warp, path);
        ts_sim_focus(view, path);
        if (op->out_count)
            hand_out(view, op, met, group);
        path->wait = SIM_NOT_WAITING;
        path->pc++;
    }
}

bool ts_sim_review_collectives(sim_machine *machine, sim_warp *warp, bool leniently)
{
    sim_turn view = ts_sim_begin_turn(machine, warp);
    meeting met;
    gather(&view, &met);
    bool has_moved = false;
    for (uint32_t left = met.waiting; left;) {
        unsigned lane = sim_first_lane(left);
        uint32_t alike = companions(&met, lane, false);
        left &= ~alike;
        if (met.members[lane] & ~(leniently ? companions(&met, lane, true) : alike))
            continue;
        if (machine->weak && met.ops[lane]->mode.variant == SIM_WARP_SYNC)
            ts_weak_sync_warp(machine, warp, alike);
        let_go(&view, &met, alike, met.members[lane] ? met.members[lane] : alike);
        has_moved = true;
    }
    return has_moved;
}

static void report_arrival(sim_turn *turn, const sim_op *op)
{
    uint8_t members[TS_WARP_SIZE * sizeof(uint32_t)];
    ts_sim_pack(members, sim_row_at(turn, op->in[SIM_MEMBERS]), sizeof(uint32_t), sizeof(uint32_t));
    ts_event event = sim_event(turn, op, TS_EVENT_WARP);
    event.data = members;
    sim_row sources;
    TS_EACH_LANE (lane, turn->lanes) {
        int source = is_shuffle(op) ? source_lane(turn, op, lane) : -1;
        sources.lane[lane] = source < 0 ? lane : (unsigned)source;
    }
    if (is_shuffle(op))
        event.segment_mask = ts_segment_mask(
            (uint32_t)sim_row_at(turn, op->in[SIM_SEGMENT])->lane[sim_first_lane(turn->lanes)]);
    event.offsets = ts_sim_offsets(&sources, turn->lanes);
    sim_report(turn->machine, &event);
}

bool ts_do_collective(sim_turn *turn, const sim_op *op)
{
    if (sim_reports(turn, op))
        report_arrival(turn, op);
    turn->path->wait = SIM_AT_COLLECTIVE;
    turn->machine->epoch++;
    ts_sim_review_collectives(turn->machine, turn->warp, false);
    return false;
}

bool ts_do_active_mask(sim_turn *turn, const sim_op *op)
{
    ts_sim_fill(sim_row_at(turn, op->out[0]), turn->lanes, turn->lanes);
    turn->machine->epoch++;
    return true;
}
