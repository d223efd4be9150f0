// Loads and stores, and the events of all accesses.
#include "sim/access.h"

#include "sim/weak/weak.h"

sim_access ts_sim_access_of(const sim_turn *turn, const sim_op *op)
{
    sim_ref stack_base = op->in[SIM_STACK_BASE];
    return (sim_access){.addresses = sim_row_at(turn, op->in[SIM_ADDRESS]),
                        .offset = op->offset,
                        .stack_base = stack_base ? sim_row_at(turn, stack_base) : NULL,
                        .base_offset = op->base_offset,
                        .base_size = op->base_size,
                        .site = op->site,
                        .width = op->width,
                        .alignment = op->piece_bytes ? op->piece_bytes : op->width,
                        .space = op->space,
                        .writes = op->action != ts_do_load};
}

bool ts_sim_report_lanes(sim_turn *turn, uint32_t site, ts_event_kind kind,
                         const sim_landing *landing, const uint8_t *data, const uint8_t *after)
{
    ts_event event = sim_event_at(turn, site, kind);
    event.mask = landing->lanes;
    event.region = landing->region;
    event.peer = landing->peer;
    event.lag = landing->lag;
    event.offsets = ts_sim_offsets(&landing->offsets, landing->lanes);
    event.data = data;
    event.after = after;
    if (kind == TS_EVENT_BAD_ACCESS)
        event.fault = landing->fault;
    return sim_report(turn->machine, &event);
}

bool ts_sim_report_bad_lanes(sim_turn *turn, const sim_access *access, const sim_landing *landing)
{
    if (access->site == TS_NONE)
        return ts_sim_fail(turn, TS_END_FAULT, "a bad access to a parameter or a stack frame");
    return ts_sim_report_lanes(turn, access->site, TS_EVENT_BAD_ACCESS, landing, NULL, NULL);
}

bool ts_sim_read_zeros(sim_turn *turn, const sim_access *access, const sim_landing *landing,
                       uint8_t *found)
{
    TS_EACH_LANE (lane, landing->lanes)
        memset(found + (size_t)lane * access->width, 0, access->width);
    return ts_sim_report_bad_lanes(turn, access, landing);
}

static bool reports_as(const sim_turn *turn, uint32_t site, ts_event_kind kind)
{
    return sim_reports_at(turn, site) && turn->machine->module->sites[site].kind == kind;
}

SIM_INLINE void copy_lanes(const sim_landing *landing, uint8_t *packed, size_t width, bool writes)
{
    uint8_t *bytes = landing->bytes;
    if (landing->lanes == SIM_ALL_LANES && !writes) {
#pragma GCC unroll 32
        for (size_t lane = 0; lane < TS_WARP_SIZE; lane++)
            memcpy(packed + lane * width, bytes + landing->offsets.lane[lane], width);
        return;
    }
    TS_EACH_LANE (lane, landing->lanes) {
        uint8_t *cell = sim_cell(landing, lane), *own = packed + lane * width;
        memcpy(writes ? cell : own, writes ? own : cell, width);
    }
}

// Where lanes write the same cell, the highest wins.
SIM_INLINE void transfer(const sim_landing *landing, uint8_t *packed, size_t width, bool writes)
{
    if (landing->region == TS_REGION_LOCAL)
        TS_EACH_LANE (lane, landing->lanes)
            ts_sim_stack_transfer((const sim_stacks *)landing->bytes, lane,
                                  landing->offsets.lane[lane] - SIM_LOCAL_BASE,
                                  packed + lane * width, width, writes);
    else if (width == sizeof(uint32_t))
        copy_lanes(landing, packed, sizeof(uint32_t), writes);
    else if (width == sizeof(uint64_t))
        copy_lanes(landing, packed, sizeof(uint64_t), writes);
    else if (width == 2 * sizeof(uint64_t))
        copy_lanes(landing, packed, 2 * sizeof(uint64_t), writes);
    else if (width == 1)
        copy_lanes(landing, packed, 1, writes);
    else
        copy_lanes(landing, packed, width, writes);
}

// Cooperative groups use the shared memory that CUDA keeps for them by rules of their own.
bool ts_sim_is_under_model(const sim_turn *turn, uint32_t site, const sim_landing *landing)
{
    const sim_machine *machine = turn->machine;
    if (!machine->weak || !is_in_region(landing) || site == TS_NONE ||
        machine->module->sites[site].agent)
        return false;
    const ts_region *region = &machine->launch->regions[landing->region];
    return region->space == TS_SPACE_GLOBAL ||
           (region->space == TS_SPACE_SHARED && strcmp(region->name, "__reserved_shared") != 0);
}

// An event has one lag, so each run of lanes with the same is reported by itself. `lags` is NULL
// outside the memory model.
bool ts_sim_report_by_lag(sim_turn *turn, uint32_t site, ts_event_kind kind,
                          const sim_landing *landing, const uint8_t *lags, const uint8_t *data,
                          const uint8_t *after)
{
    if (!lags)
        return ts_sim_report_lanes(turn, site, kind, landing, data, after);
    sim_landing run = *landing;
    for (uint32_t left = landing->lanes; left;) {
        run.lag = lags[sim_first_lane(left)];
        for (run.lanes = 0; left && lags[sim_first_lane(left)] == run.lag; left &= left - 1)
            run.lanes |= left & -left;
        if (!ts_sim_report_lanes(turn, site, kind, &run, data, after))
            return false;
    }
    return true;
}

void ts_sim_deliver(sim_turn *turn, const sim_op *op, const lane_bytes *found)
{
    for (size_t i = 0; i < op->out_count; i++)
        ts_sim_unpack(&op->mode, sim_row_at(turn, op->out[i]), found->at + i * op->mode.bits / 8,
                      op->width, turn->lanes);
}

static bool report_watched(sim_turn *turn, const sim_access *access, ts_event_kind kind,
                           const sim_landing *landing, const uint8_t *bytes)
{
    if (landing->region != TS_REGION_LOCAL || !(landing->lanes & access->watched_lanes))
        return true;
    sim_landing watched = *landing;
    watched.lanes &= access->watched_lanes;
    return ts_sim_report_lanes(turn, access->site, kind, &watched, bytes, NULL);
}

bool ts_sim_read(sim_turn *turn, const sim_access *access, uint32_t lanes, uint8_t *bytes)
{
    const uint32_t site = access->site;
    sim_landing landing;
    for (uint32_t left = lanes; left; left &= ~landing.lanes) {
        ts_sim_locate(turn, access, left, &landing);
        if (!landing.bytes) {
            if (!ts_sim_read_zeros(turn, access, &landing, bytes))
                return false;
            continue;
        }
        uint8_t lags[TS_WARP_SIZE];
        const bool is_weak = ts_sim_is_under_model(turn, site, &landing);
        TS_EACH_LANE (lane, is_weak ? landing.lanes : 0)
            lags[lane] = (uint8_t)ts_weak_load(turn, site, &landing, lane,
                                               bytes + (size_t)lane * access->width);
        if (!is_weak)
            transfer(&landing, bytes, access->width, false);
        if (!report_watched(turn, access, TS_EVENT_LOAD, &landing, NULL))
            return false;
        if (!is_in_region(&landing) || site == TS_NONE)
            continue;
        bool is_plain = turn->machine->module->sites[site].memory_order == TS_MEMORY_PLAIN;
        turn->warp->has_polled |= !is_plain || turn->machine->is_directed;
        turn->warp->failed_polls.reads_flags |= !is_plain;
        turn->machine->waiting.flag_reads +=
            !is_plain && turn->machine->region_bytes[landing.region];
        bool has_values = !is_plain || turn->warp->block->detail == TS_DETAIL_FULL;
        if (reports_as(turn, site, TS_EVENT_LOAD) &&
            !ts_sim_report_by_lag(turn, site, TS_EVENT_LOAD, &landing, is_weak ? lags : NULL,
                                  has_values ? bytes : NULL, NULL))
            return false;
    }
    return true;
}

static bool has_stored_values(const sim_turn *turn, uint32_t site)
{
    return turn->warp->block->detail == TS_DETAIL_FULL ||
           turn->machine->module->sites[site].agent == TS_AGENT_THREAD;
}

static void write_directly(sim_turn *turn, const sim_landing *landing, const uint8_t *bytes,
                           size_t width)
{
    transfer(landing, (uint8_t *)bytes, width, true);
    TS_EACH_LANE (lane, turn->machine->weak && is_in_region(landing) ? landing->lanes : 0)
        ts_weak_forget(turn->machine, sim_cell(landing, lane), width);
}

bool ts_sim_write(sim_turn *turn, const sim_access *access, uint32_t lanes, const uint8_t *bytes)
{
    sim_landing landing;
    for (uint32_t left = lanes; left; left &= ~landing.lanes) {
        ts_sim_locate(turn, access, left, &landing);
        if (!landing.bytes) {
            if (!ts_sim_report_bad_lanes(turn, access, &landing))
                return false;
            continue;
        }
        uint8_t lags[TS_WARP_SIZE];
        const bool is_weak = ts_sim_is_under_model(turn, access->site, &landing);
        TS_EACH_LANE (lane, is_weak ? landing.lanes : 0)
            lags[lane] = (uint8_t)ts_weak_store(turn, access->site, &landing, lane,
                                                bytes + (size_t)lane * access->width);
        if (!is_weak && !access->is_deferred)
            write_directly(turn, &landing, bytes, access->width);
        turn->machine->epoch += is_in_region(&landing);
        if (!report_watched(turn, access, TS_EVENT_STORE, &landing, bytes))
            return false;
        if (reports_as(turn, access->site, TS_EVENT_STORE) &&
            (is_in_region(&landing) || turn->warp->block->detail == TS_DETAIL_FULL) &&
            !ts_sim_report_by_lag(turn, access->site, TS_EVENT_STORE, &landing,
                                  is_weak ? lags : NULL,
                                  has_stored_values(turn, access->site) ? bytes : NULL, NULL))
            return false;
    }
    return true;
}

bool ts_do_load(sim_turn *turn, const sim_op *op)
{
    uint32_t watched = op->stack_watch ? ts_sim_watched_lanes(turn, op) : 0;
    if (!watched && op->may_be_on_stack && ts_sim_load_stack_row(turn, op))
        return true;
    sim_access access = ts_sim_access_of(turn, op);
    access.watched_lanes = watched;
    lane_bytes found;
    if (!ts_sim_read(turn, &access, turn->lanes, found.at))
        return false;
    ts_sim_deliver(turn, op, &found);
    return true;
}

bool ts_do_store(sim_turn *turn, const sim_op *op)
{
    bool reports_stack = op->site != TS_NONE && turn->warp->block->detail == TS_DETAIL_FULL;
    uint32_t watched = op->stack_watch && !reports_stack ? ts_sim_watched_lanes(turn, op) : 0;
    if (!reports_stack && !watched && op->may_be_on_stack && ts_sim_store_stack_row(turn, op))
        return true;
    sim_access access = ts_sim_access_of(turn, op);
    access.watched_lanes = watched;
    lane_bytes values;
    size_t element_size = op->mode.bits / 8;
    for (size_t i = 0; i < op->element_count; i++)
        ts_sim_pack(values.at + i * element_size, sim_row_at(turn, op->in[SIM_VALUES + i]),
                    element_size, op->width);
    return ts_sim_write(turn, &access, turn->lanes, values.at);
}

void ts_sim_transfer(const sim_landing *landing, uint8_t *packed, size_t width, bool writes)
{
    transfer(landing, packed, width, writes);
}
