// Checks the bounds and alignment of a whole warp's addresses at once.
#include "sim/locate.h"

// The bytes that an access aims at.
typedef struct target {
    uint32_t region;
    ts_space space;
    uint64_t address;   // of the region
    uint64_t low, high; // the offsets that the access must stay between
    uint8_t *bytes;
    uint32_t peer;
} target;

// The block whose shared memory an address names, or NULL. Only an access that may reach another
// block takes rank 0 for more than "this block".
static const sim_block *owner_of(const sim_turn *turn, uint32_t site, uint64_t address)
{
    const sim_block *own = turn->warp->block;
    const uint32_t rank = sim_rank_of(address);
    if (rank == own->rank)
        return own;
    const ts_site *at = site == TS_NONE ? NULL : &turn->machine->module->sites[site];
    if (at && !at->names_cluster && at->space != TS_SPACE_GENERIC)
        return rank ? NULL : own;
    return rank < turn->machine->cluster_size ? own->cluster->blocks[rank] : NULL;
}

SIM_INLINE target region_target(const sim_turn *turn, uint32_t index, uint32_t site,
                                uint64_t address)
{
    const ts_region *region = &turn->machine->launch->regions[index];
    target to = {index, region->space, region->address, 0, region->size};
    if (region->space != TS_SPACE_SHARED) {
        to.bytes = turn->machine->region_bytes[index];
        to.high = to.bytes ? to.high : 0;
        return to;
    }
    const sim_block *own = turn->warp->block;
    const sim_block *owner = turn->machine->cluster_size > 1 ? owner_of(turn, site, address) : NULL;
    to.address = sim_in_rank(to.address, owner ? sim_rank_of(address) : own->rank);
    to.bytes = (owner ? owner : own)->shared + region->shared_offset;
    to.peer = owner && owner != own ? owner->index + 1 : 0;
    return to;
}

static target target_at(const sim_turn *turn, uint32_t site, uint64_t address)
{
    const ts_launch *launch = turn->machine->launch;
    ts_space space = sim_space_of(address);
    if (space == TS_SPACE_LOCAL)
        return (target){TS_REGION_LOCAL, space, SIM_LOCAL_BASE,
                        .bytes = (uint8_t *)&turn->warp->stacks};
    if (space == TS_SPACE_PARAM)
        return (target){TS_NONE,
                        space,
                        SIM_PARAM_BASE,
                        0,
                        launch->module->functions[launch->kernel].parameter_bytes,
                        (uint8_t *)launch->parameters};
    uint64_t usual = turn->machine->cluster_size > 1 ? sim_without_rank(address) : address;
    uint32_t region = ts_region_at(launch, usual);
    if (region == TS_NONE)
        region = ts_nearest_region(launch, usual);
    return region == TS_NONE ? (target){.region = TS_NONE}
                             : region_target(turn, region, site, address);
}

// The site's base variable if it has one, or else whatever is at the address.
static target aim(const sim_turn *turn, const sim_access *access, uint64_t address)
{
    if (access->stack_base)
        return target_at(turn, access->site, SIM_LOCAL_BASE);
    if (access->site == TS_NONE)
        return target_at(turn, access->site, address);
    const sim_machine *machine = turn->machine;
    const ts_site *site = &machine->module->sites[access->site];
    uint32_t *remembered = &machine->site_regions[access->site];
    if (site->base_symbol != TS_NONE) {
        if (*remembered == TS_NONE)
            *remembered = ts_symbol_region(machine->launch, site->base_symbol);
        if (*remembered == TS_NONE)
            return target_at(turn, access->site, address);
        target base = region_target(turn, *remembered, access->site, address);
        if (site->base_size) {
            base.low = site->base_offset;
            base.high = TS_MIN(base.high, (uint64_t)site->base_offset + site->base_size);
        }
        return base;
    }
    if (*remembered != TS_NONE) {
        target last = region_target(turn, *remembered, access->site, address);
        if (address - last.address < last.high)
            return last;
    }
    target found = target_at(turn, access->site, address);
    if (found.region < TS_REGION_LOCAL)
        *remembered = found.region;
    return found;
}

// Returns the lanes whose `width` bytes are aligned and lie between the target's bounds.
SIM_VECTORISED static uint32_t fit_region(sim_row *offsets, const sim_access *access,
                                          const target *to)
{
    const sim_row *addresses = access->addresses;
    const uint64_t added = access->offset, width = access->width, slack = access->alignment - 1;
    const uint64_t start = to->address, low = to->low;
    const uint64_t places = to->high >= low + width ? to->high - low - width + 1 : 0;
    uint64_t fitting = 0;
    SIM_ALL (lane) {
        uint64_t address = addresses->lane[lane] + added, offset = address - start;
        offsets->lane[lane] = offset;
        uint64_t fits = (uint64_t)(offset - low < places) & ((address & slack) == 0);
        fitting |= -fits & ts_sim_lane_bits.lane[lane];
    }
    return (uint32_t)fitting;
}

// Each lane has a stack of its own height, in which a base variable has its own place.
SIM_VECTORISED static uint32_t fit_stack(sim_row *offsets, const sim_access *access,
                                         const sim_row *tops)
{
    static const sim_row zeros;
    const sim_row *addresses = access->addresses;
    const sim_row *bases = access->stack_base ? access->stack_base : &zeros;
    const uint64_t added = access->offset, width = access->width, slack = access->alignment - 1;
    const uint64_t base_offset = access->base_offset;
    const uint64_t base_size = access->stack_base ? access->base_size : UINT64_MAX;
    uint64_t fitting = 0;
    SIM_ALL (lane) {
        uint64_t address = addresses->lane[lane] + added, height = address - SIM_LOCAL_BASE;
        uint64_t into_base = address - SIM_WINDOW - bases->lane[lane] - base_offset;
        offsets->lane[lane] = address;
        uint64_t fits = (uint64_t)(height < tops->lane[lane]) &
                        (height + width <= tops->lane[lane]) & (into_base < base_size) &
                        (into_base + width <= base_size) & ((address & slack) == 0);
        fitting |= -fits & ts_sim_lane_bits.lane[lane];
    }
    return (uint32_t)fitting;
}

static bool is_read_only(const sim_access *access, const target *to)
{
    return access->writes && (to->space == TS_SPACE_CONST || to->space == TS_SPACE_PARAM);
}

static uint32_t fit(const sim_turn *turn, const sim_access *access, const target *to,
                    sim_row *offsets)
{
    uint32_t lanes = to->space == TS_SPACE_LOCAL
                         ? fit_stack(offsets, access, &turn->warp->stack_top)
                         : fit_region(offsets, access, to);
    // ld.param also reaches the copy of a function's parameter on the stack.
    bool is_right_space = access->space == TS_SPACE_GENERIC || access->space == to->space ||
                          access->space == TS_SPACE_PARAM;
    return is_right_space ? lanes : 0;
}

static void gather_bad_lanes(const sim_turn *turn, const sim_access *access, uint32_t lanes,
                             sim_landing *landing)
{
    landing->lanes = 0;
    TS_EACH_LANE (lane, lanes) {
        uint64_t address = access->addresses->lane[lane] + access->offset;
        target to = aim(turn, access, address);
        sim_row offsets;
        bool is_inside = fit(turn, access, &to, &offsets) >> lane & 1;
        if (is_inside && !is_read_only(access, &to))
            continue;
        ts_fault fault = address % access->alignment ? TS_FAULT_MISALIGNED
                         : is_inside                 ? TS_FAULT_READ_ONLY
                                                     : TS_FAULT_OUT_OF_BOUNDS;
        if (landing->lanes &&
            (fault != landing->fault || to.region != landing->region || to.peer != landing->peer))
            continue;
        landing->fault = fault;
        landing->lanes |= 1U << lane;
        landing->offsets.lane[lane] = to.region == TS_NONE ? address : offsets.lane[lane];
    }
}

void ts_sim_locate(const sim_turn *turn, const sim_access *access, uint32_t lanes,
                   sim_landing *landing)
{
    unsigned first = sim_first_lane(lanes);
    target to = aim(turn, access, access->addresses->lane[first] + access->offset);
    landing->lanes = lanes & fit(turn, access, &to, &landing->offsets);
    landing->region = to.region;
    landing->peer = to.peer;
    landing->lag = 0;
    landing->bytes = to.bytes;
    if (!(landing->lanes >> first & 1) || is_read_only(access, &to)) {
        landing->bytes = NULL;
        gather_bad_lanes(turn, access, lanes, landing);
    } else if (access->writes && turn->machine->undo_log && to.space == TS_SPACE_GLOBAL) {
        TS_EACH_LANE (lane, landing->lanes)
            ts_sim_log_write(turn->machine->undo_log, to.region, landing->offsets.lane[lane],
                             access->width);
    }
}

sim_place ts_sim_place(const sim_turn *turn, const sim_access *access, uint64_t address)
{
    target to = aim(turn, access, address);
    if (to.region >= TS_REGION_LOCAL)
        return (sim_place){.offset = address, .region = TS_NONE};
    sim_place place = {NULL, address - to.address, to.region, to.peer};
    bool is_inside =
        place.offset >= to.low && place.offset < to.high && access->width <= to.high - place.offset;
    if (address & (access->alignment - 1))
        place.fault = TS_FAULT_MISALIGNED;
    else if (is_inside && to.space == access->space)
        place.bytes = to.bytes + place.offset;
    if (place.bytes && access->writes && turn->machine->undo_log)
        ts_sim_log_write(turn->machine->undo_log, to.region, place.offset, access->width);
    return place;
}

ts_event ts_sim_event_in(const sim_turn *turn, uint32_t site, const sim_place *place)
{
    ts_event_kind kind = turn->machine->module->sites[site].kind;
    ts_event event = sim_event_at(turn, site, place->bytes ? kind : TS_EVENT_BAD_ACCESS);
    event.mask = 1U << sim_first_lane(turn->lanes);
    event.region = place->region;
    event.peer = place->peer;
    event.fault = place->fault;
    event.offsets = (ts_offsets){.base = (int64_t)place->offset};
    return event;
}

const uint8_t *ts_sim_peek(const sim_turn *turn, unsigned lane, uint64_t address, uint64_t *size)
{
    (void)lane;
    target to = target_at(turn, TS_NONE, address);
    uint64_t offset = address - to.address;
    if (offset >= to.high)
        return NULL;
    *size = to.high - offset;
    return to.bytes + offset;
}

size_t ts_sim_fetch(const sim_turn *turn, unsigned lane, uint64_t address, void *bytes, size_t size)
{
    uint64_t height = address - SIM_LOCAL_BASE, top = turn->warp->stack_top.lane[lane], there = 0;
    if (height < top) {
        size = TS_MIN(size, top - height);
        ts_sim_stack_transfer(&turn->warp->stacks, lane, height, bytes, size, false);
        return size;
    }
    const uint8_t *found = ts_sim_peek(turn, lane, address, &there);
    if (found)
        memcpy(bytes, found, TS_MIN(size, there));
    return TS_MIN(size, there);
}
