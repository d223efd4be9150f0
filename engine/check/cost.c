// What an access costs the memory system, and the notes on lines that waste it.
#include <inttypes.h>

#include "check/analysis.h"

typedef struct request {
    uint64_t addresses[TS_WARP_SIZE];
    uint32_t mask, width;
} request;

// The lanes that come first to each unit of memory.
static uint32_t first_to_units(const request *access, uint32_t lanes, unsigned unit_bits)
{
    enum { SLOT_BITS = 7, SLOTS = 1 << SLOT_BITS };
    uint8_t slots[SLOTS]; // lanes, hashed by unit
    memset(slots, TS_WARP_SIZE, sizeof slots);
    uint32_t firsts = 0;
    TS_EACH_LANE (lane, lanes) {
        uint64_t unit = access->addresses[lane] >> unit_bits;
        unsigned slot = unit * GOLDEN_RATIO >> (64 - SLOT_BITS);
        while (slots[slot] < TS_WARP_SIZE && access->addresses[slots[slot]] >> unit_bits != unit)
            slot = (slot + 1) % SLOTS;
        if (slots[slot] == TS_WARP_SIZE) {
            slots[slot] = (uint8_t)lane;
            firsts |= 1U << lane;
        }
    }
    return firsts;
}

static bool pairs_share_addresses(const request *access, uint32_t distance)
{
    TS_EACH_LANE (lane, access->mask)
        if ((access->mask >> (lane ^ distance) & 1) &&
            access->addresses[lane] != access->addresses[lane ^ distance])
            return false;
    return true;
}

// A pass moves 128 bytes, so wide accesses go by half or quarter warps; twice as many lanes fit
// when they read in pairs.
static uint32_t lanes_per_group(const request *access, ts_event_kind kind)
{
    if (access->width <= TS_BANK_BYTES)
        return TS_WARP_SIZE;
    uint32_t lanes = TS_BANKS * TS_BANK_BYTES / access->width;
    bool is_paired = pairs_share_addresses(access, 1) || pairs_share_addresses(access, 2);
    return kind == TS_EVENT_LOAD && is_paired ? 2 * lanes : lanes;
}

static void count_passes(const request *access, ts_event_kind kind, ts_cost *cost,
                         ts_lane_pass served[TS_WARP_SIZE])
{
    uint32_t group = lanes_per_group(access, kind);
    for (uint32_t first = 0; first < TS_WARP_SIZE; first += group) {
        uint64_t words[TS_BANKS][TS_WARP_SIZE]; // that each bank serves, in turn
        uint8_t counts[TS_BANKS] = {0};
        uint32_t passes = 0;
        TS_EACH_LANE (lane, access->mask & (uint32_t)((1ULL << group) - 1) << first) {
            uint64_t word = access->addresses[lane] / TS_BANK_BYTES;
            uint32_t bank = word % TS_BANKS, turn = 0;
            while (turn < counts[bank] && words[bank][turn] != word)
                turn++;
            words[bank][turn] = word;
            counts[bank] += turn == counts[bank];
            passes = TS_MAX(passes, turn + 1);
            served[lane] = (ts_lane_pass){(uint8_t)(cost->passes + turn), turn > 0};
        }
        cost->passes += passes;
        cost->conflicts += passes ? passes - 1 : 0;
    }
}

// The hardware reads a fragment eight lines at a time, one column of pieces after another.
static uint32_t serving_lane(const ts_launch *launch, const ts_event *event, uint32_t lane)
{
    uint32_t across = launch->module->sites[event->site].request.line_pieces;
    if (across < 2 || launch->regions[event->region].space != TS_SPACE_SHARED)
        return lane;
    return lane % across * (TS_WARP_SIZE / across) + lane / across;
}

static request request_of(const ts_launch *launch, const ts_event *event)
{
    const ts_site *site = &launch->module->sites[event->site];
    request access = {.width = TS_MAX(site->width, site->request.merged_width)};
    TS_EACH_LANE (lane, event->mask) {
        uint32_t serving = serving_lane(launch, event, lane);
        access.mask |= 1U << serving;
        access.addresses[serving] = launch->regions[event->region].address +
                                    (uint64_t)ts_lane_offset(&event->offsets, lane) -
                                    site->request.merged_offset;
    }
    return access;
}

void ts_event_passes(const ts_launch *launch, const ts_event *event,
                     ts_lane_pass passes[TS_WARP_SIZE])
{
    request access = request_of(launch, event);
    ts_lane_pass served[TS_WARP_SIZE];
    count_passes(&access, event->kind, &(ts_cost){0}, served);
    TS_EACH_LANE (lane, event->mask)
        passes[lane] = served[serving_lane(launch, event, lane)];
}

ts_cost ts_event_cost(const ts_launch *launch, const ts_event *event)
{
    if (!(ACCESS_KINDS >> event->kind & 1) || event->region >= launch->region_count ||
        launch->module->sites[event->site].request.is_free)
        return (ts_cost){0};
    const ts_region *region = &launch->regions[event->region];
    request access = request_of(launch, event);
    ts_cost cost = {.requests = 1, .lanes = lane_count(event->mask)};
    uint32_t distinct = first_to_units(&access, access.mask, 0);
    if (event->kind == TS_EVENT_ATOMIC) {
        cost.atomic_lanes = cost.lanes;
        cost.contended_lanes = cost.lanes - lane_count(distinct);
    }
    if (region->space == TS_SPACE_SHARED) {
        cost.shared_requests = 1;
        count_passes(&access, event->kind, &cost, (ts_lane_pass[TS_WARP_SIZE]){0});
    } else if (region->space == TS_SPACE_GLOBAL) {
        cost.global_requests = 1;
        cost.sectors =
            lane_count(first_to_units(&access, distinct, __builtin_ctz(TS_SECTOR_BYTES)));
        cost.ideal_sectors =
            ts_round_up((uint64_t)lane_count(distinct) * access.width, TS_SECTOR_BYTES) /
            TS_SECTOR_BYTES;
    }
    return cost;
}

// One sector too many is a matter of alignment, not of a scattered access.
bool ts_is_wasteful(const ts_cost *cost)
{
    return cost->conflicts ||
           (cost->sectors >= 2 * cost->ideal_sectors && cost->sectors > cost->ideal_sectors + 1);
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)check, (void)state;
    return ACCESS_KINDS;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    const ts_cost *cost = &seen->footprint->cost;
    accessor *who = seen->accessor;
    if (who->agent > TS_AGENT_COPY)
        return; // its lanes are ours: the hardware moves these bytes its own way
    add_cost(&who->cost, cost);
    if (!ts_is_wasteful(cost))
        return;
    waste *wasted = &who->wastes[seen->is_shared];
    if (wasted->requests++)
        return;
    wasted->example = ts_party_of(check, seen, first_lane(seen->event->mask));
    wasted->cost = *cost;
}

void ts_report_waste(launch_check *check, const waste *wasted, bool is_shared)
{
    finding_list *list = check->findings;
    const ts_party *party = &wasted->example;
    if (!wasted->requests || check->splits_warps ||
        !check->launch->module->sites[party->origin].location.line)
        return;
    ts_finding *finding =
        ts_count_finding(list, is_shared ? TS_FINDING_BANK_CONFLICT : TS_FINDING_UNCOALESCED,
                         TS_SEVERITY_NOTE, party->origin, TS_NONE, wasted->requests);
    if (!finding)
        return;
    ts_add_party(list, finding, *party, NULL);
    const ts_cost *cost = &wasted->cost;
    finding->message =
        ts_words(list, "a warp %s %s in %" PRIu64 " %s where %" PRIu64 " would do",
                 ts_access_verb(party->kind), check->launch->regions[party->region].name,
                 is_shared ? cost->passes : cost->sectors, is_shared ? "passes" : "sectors",
                 is_shared ? cost->passes - cost->conflicts : cost->ideal_sectors);
    if (is_shared) {
        finding->reason = "Lanes that want different words of one of the 32 banks take turns.";
        finding->remedy = "Let neighbouring lanes touch neighbouring words, or pad each row by "
                          "one element.";
    } else {
        finding->reason = "Global memory moves whole sectors of 32 bytes, used or not.";
        finding->remedy = "Let neighbouring lanes touch neighbouring addresses, through a shared "
                          "tile if need be.";
    }
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)state, (void)status;
    for (size_t i = 0; i < check->accessors.count && !check->has_summary; i++) {
        const accessor *who = check->accessors.items[i];
        ts_add_line_cost(check->findings, who->origin, who->call, &who->cost);
        ts_report_waste(check, &who->wastes[true], true);
        ts_report_waste(check, &who->wastes[false], false);
    }
}

const analysis ts_cost_analysis = {0, 0, begin, observe, NULL, end};
