// Turns the addresses in the probe's records into regions and offsets.
#include "gpu/payload.h"
#include "ptx/matrix.h"

uint64_t ts_shared_window(const ts_launch *launch)
{
    bool has_shared = launch->region_count && launch->regions[0].space == TS_SPACE_SHARED;
    return has_shared ? launch->regions[0].address >> PROBE_RANK_SHIFT << PROBE_RANK_SHIFT : 0;
}

// The region that the probe held the access to, or TS_NONE if it went by the address.
static uint32_t base_region(ts_decoder *decoder, const ts_site *site)
{
    if (site->base_size || site->base_symbol == TS_NONE)
        return site->base_size ? TS_REGION_LOCAL : TS_NONE;
    uint32_t *known = &decoder->symbol_regions[site->base_symbol];
    if (*known == TS_REGION_UNASKED)
        *known = ts_symbol_region(decoder->launch, site->base_symbol);
    return *known;
}

static uint64_t region_address(const ts_launch *launch, uint32_t region)
{
    return region < launch->region_count ? launch->regions[region].address : 0;
}

static bool holds(const ts_launch *launch, uint32_t region, uint64_t address, uint32_t width)
{
    if (region >= launch->region_count)
        return false;
    uint64_t offset = address - launch->regions[region].address;
    return offset < launch->regions[region].size && width <= launch->regions[region].size - offset;
}

// An access that the probe let through and that lies in no region is on the stack.
static uint32_t lane_region(const ts_launch *launch, ts_event_kind kind, uint32_t likely,
                            uint64_t address)
{
    if (holds(launch, likely, address, 1))
        return likely;
    if (kind == TS_EVENT_BAD_ACCESS)
        return ts_nearest_region(launch, address);
    uint32_t region = ts_region_at(launch, address);
    return region == TS_NONE && kind != TS_EVENT_FREE ? TS_REGION_LOCAL : region;
}

// Takes the rank out of an address in the cluster's shared memory, and returns the event's `peer`.
static uint32_t take_peer(const ts_decoder *decoder, uint32_t block, uint64_t *address)
{
    uint64_t rank = (*address - decoder->shared_window) >> PROBE_RANK_SHIFT;
    if (!decoder->shared_window || rank >= ts_cluster_size(decoder->launch))
        return 0;
    *address -= rank << PROBE_RANK_SHIFT;
    uint32_t owner = ts_cluster_member(decoder->launch, block, (uint32_t)rank);
    return owner == block ? 0 : owner + 1;
}

// Reports the lanes by region, by block and, if they were skipped, by cause.
static void report_by_region(ts_decoder *decoder, const ts_site *site, uint32_t base,
                             const ts_event *whole)
{
    const ts_launch *launch = decoder->launch;
    bool has_clusters = ts_volume(launch->cluster) > 1;
    for (uint32_t left = whole->mask; left;) {
        ts_event part = *whole;
        int64_t list[TS_WARP_SIZE];
        part.mask = 0;
        TS_EACH_LANE (lane, left) {
            uint64_t address = (uint64_t)ts_lane_offset(&whole->offsets, lane);
            uint32_t peer = has_clusters ? take_peer(decoder, whole->block, &address) : 0;
            uint32_t region =
                base != TS_NONE ? base : lane_region(launch, whole->kind, part.region, address);
            ts_fault fault = whole->fault;
            if (whole->kind == TS_EVENT_BAD_ACCESS && fault != TS_FAULT_MISALIGNED &&
                holds(launch, region, address, site->width))
                fault = TS_FAULT_READ_ONLY;
            if (part.mask && (region != part.region || fault != part.fault || peer != part.peer))
                continue;
            part.region = region;
            part.fault = fault;
            part.peer = peer;
            part.mask |= 1U << lane;
            list[lane] = (int64_t)(address - region_address(launch, region));
        }
        left &= ~part.mask;
        part.offsets = ts_compact_offsets(list, part.mask);
        ts_report(decoder, &part);
    }
}

void ts_decode_access(ts_decoder *decoder, enum probe_record_type type, uint32_t split,
                      payload words, ts_event event)
{
    const ts_site *site = &decoder->launch->module->sites[event.site];
    lane_bytes data, after;
    int64_t addresses[TS_WARP_SIZE];
    uint64_t low = take_word(&words), high = take_word(&words);
    event.kind = type == PROBE_RECORD_ACCESS ? site->kind : TS_EVENT_BAD_ACCESS;
    event.fault = type == PROBE_RECORD_MISALIGNED ? TS_FAULT_MISALIGNED : TS_FAULT_OUT_OF_BOUNDS;
    event.offsets.base = (int64_t)(high << 32 | low);
    event.offsets.inner = (int32_t)take_word(&words);
    event.offsets.outer = (int32_t)take_word(&words);
    event.offsets.split = TS_MIN(split, PROBE_ONE_RUN);
    if (split == PROBE_LISTED) {
        take_rows(&words, event.mask, sizeof *addresses, addresses);
        event.offsets.list = addresses;
    }
    if (words.next < words.end) {
        take_rows(&words, event.mask, site->width, data);
        event.data = data;
    }
    if (event.kind == TS_EVENT_ATOMIC) {
        take_rows(&words, event.mask, site->width, after);
        event.after = after;
    }
    uint32_t base = base_region(decoder, site);
    if (base == TS_NONE || split == PROBE_LISTED || event.kind == TS_EVENT_BAD_ACCESS ||
        ts_volume(decoder->launch->cluster) > 1) {
        report_by_region(decoder, site, base, &event);
        return;
    }
    event.region = base;
    event.offsets.base -= (int64_t)region_address(decoder->launch, base);
    ts_report(decoder, &event);
}

// Up to 32 of the chunks that wgmma reads.
static void report_chunks(ts_decoder *decoder, const uint32_t *chunks, uint32_t count,
                          ts_event event)
{
    const ts_launch *launch = decoder->launch;
    const ts_site *site = &launch->module->sites[event.site];
    uint64_t window = decoder->shared_window +
                      ((uint64_t)ts_cluster_rank(launch, event.block) << PROBE_RANK_SHIFT);
    int64_t addresses[TS_WARP_SIZE];
    uint32_t good = 0, bad = 0, region = TS_NONE;
    for (uint32_t lane = 0; lane < count; lane++) {
        uint64_t address = decoder->shared_window + chunks[lane];
        region = lane_region(launch, TS_EVENT_LOAD, region, address);
        *(holds(launch, region, address, site->width) ? &good : &bad) |= 1U << lane;
        addresses[lane] = (int64_t)(window + chunks[lane]);
    }
    event.offsets.list = addresses;
    event.mask = good;
    report_by_region(decoder, site, TS_NONE, &event);
    event.kind = TS_EVENT_BAD_ACCESS;
    event.mask = bad;
    report_by_region(decoder, site, TS_NONE, &event);
}

void ts_decode_descriptor(ts_decoder *decoder, payload words, ts_event event)
{
    const ts_module *module = decoder->launch->module;
    const ts_site *site = &module->sites[event.site];
    uint64_t descriptors[TS_WARP_SIZE];
    take_rows(&words, event.mask, sizeof *descriptors, descriptors);
    ts_matrix_instruction matrix;
    ts_matrix_decode(&module->instructions[site->instruction], &matrix);
    uint32_t chunks[TS_MAX_CHUNKS];
    uint32_t count =
        ts_descriptor_chunks(&matrix, site->address == matrix.a.descriptor ? &matrix.a : &matrix.b,
                             descriptors[first_lane(event.mask)], event.warp, chunks);
    for (uint32_t first = 0; first < count; first += TS_WARP_SIZE)
        report_chunks(decoder, chunks + first, TS_MIN(count - first, TS_WARP_SIZE), event);
}
