// What the back end has already judged: bad accesses, failed assertions, and launches that were
// refused or got stuck.
#include <inttypes.h>
#include <stdlib.h>

#include "check/initialization.h"
#include "event/region.h"

// The latest event of each warp that may have been its last before a deadlock.
typedef struct last_stand {
    uint64_t step;
    ts_event_kind kind;
    uint32_t site, origin, lanes;
} last_stand;

static void explain_out_of_bounds(launch_check *check, const ts_party *party, ts_finding *finding)
{
    finding_list *list = check->findings;
    const char *label = finding->parties[0].label;
    finding->remedy = "Check the index against the size, as in `if (i < n)`, and the size against "
                      "the allocation.";
    if (party->region >= check->launch->region_count) {
        bool is_local = party->region == TS_REGION_LOCAL;
        finding->message = ts_words(
            list, is_local ? "%s, out of its bounds" : "%s, which is in no allocation", label);
        const ts_variable *local =
            is_local ? ts_local_aimed_at(check->launch->module, party->site) : NULL;
        if (local)
            finding->reason = ts_words(list, "%s is %s.", local->name, local->type->name);
        if (!is_local)
            finding->remedy = "Check that the pointer is not null, freed, or one to host memory.";
        return;
    }
    const ts_region *region = &check->launch->regions[party->region];
    const ts_module *module = check->launch->module;
    bool is_inside = party->offset >= 0 && (uint64_t)party->offset + party->size <= region->size;
    finding->message = ts_words(list, "%s, %s", label,
                                is_inside ? "outside the variable or allocation it aims at"
                                : party->offset < 0 ? "before its start"
                                                    : "past its end");
    if (is_inside)
        return;
    finding->reason = ts_words(
        list, "%s is %s, %" PRIu64 " bytes; this is %u at offset %" PRId64 ".", region->name,
        region->type ? region->type->name : "memory", region->size, party->size, party->offset);
    if (region->space == TS_SPACE_SHARED &&
        (region->symbol == TS_NONE || !module->symbols[region->symbol].size))
        finding->remedy = "Dynamic shared memory has the size given third in <<<...>>>, in bytes. "
                          "Check that, and the index.";
}

// A back end blames a stray address on the nearest region, unless it knows what the code aimed at.
static bool report_use_after_free(launch_check *check, ts_party party, ts_finding *finding)
{
    const ts_launch *launch = check->launch;
    uint32_t base = launch->module->sites[party.site].base_symbol;
    uint64_t address = (uint64_t)party.offset;
    if (party.region < launch->region_count) {
        if (base != TS_NONE && ts_symbol_region(launch, base) == party.region)
            return false;
        address += launch->regions[party.region].address;
    } else if (party.region != TS_NONE) {
        return false;
    }
    const written_allocation *freed = ts_freed_allocation_at(check->written, address);
    if (!freed)
        return false;
    party.region = TS_NONE;
    party.offset = (int64_t)address;
    finding_list *list = check->findings;
    ts_add_party(list, finding, party, NULL);
    finding->message = ts_words(list, "%s, which has been freed", finding->parties[0].label);
    finding->reason = ts_words(list,
                               "It is at offset %" PRIu64 " of a buffer of %" PRIu64
                               " bytes that was freed before this launch.",
                               address - freed->address, freed->size);
    finding->remedy = "Free a buffer only after the last launch that uses it. A copy of an object "
                      "whose destructor calls cudaFree() frees it early.";
    return true;
}

static void report_bad_access(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    finding_list *list = check->findings;
    ts_finding_kind kind =
        event->fault == TS_FAULT_MISALIGNED ? TS_FINDING_MISALIGNED : TS_FINDING_OUT_OF_BOUNDS;
    ts_finding *finding = ts_count_finding(list, kind, TS_SEVERITY_ERROR, event->origin, TS_NONE,
                                           lane_count(event->mask));
    if (!finding)
        return;
    ts_party party = ts_party_of(check, seen, first_lane(event->mask));
    if (event->fault == TS_FAULT_OUT_OF_BOUNDS && report_use_after_free(check, party, finding))
        return;
    ts_add_party(list, finding, party, NULL);
    if (event->fault == TS_FAULT_OUT_OF_BOUNDS) {
        explain_out_of_bounds(check, &party, finding);
    } else if (event->fault == TS_FAULT_READ_ONLY) {
        finding->message = ts_words(list, "%s, which is read-only", finding->parties[0].label);
        finding->remedy = "Only the host can write constant memory. Use a __device__ variable.";
    } else {
        finding->message = ts_words(list, "%s as %u bytes, at an address that is no multiple of %u",
                                    finding->parties[0].label, party.size, party.size);
        finding->reason = "Every access must be aligned to its size, or the kernel is stopped.";
        finding->remedy = "Round the offset up before casting to a wider type, or access the "
                          "elements one by one.";
    }
}

static void report_abort(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_ASSERTION, TS_SEVERITY_ERROR,
                                           event->origin, TS_NONE, lane_count(event->mask));
    if (!finding)
        return;
    bool is_trap = site_does(&check->launch->module->sites[event->site], "trap");
    ts_add_party(list, finding, ts_party_of(check, seen, first_lane(event->mask)),
                 is_trap ? "traps" : "fails an assertion");
    finding->message = finding->parties[0].label;
    uint32_t size = event->data ? event->size : 0;
    while (size && event->data[size - 1] == '\n')
        size--;
    finding->reason = ts_arena_copy(&list->arena, event->data, size);
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    bool can_spin = check->traits.has_atomics || check->traits.has_strong_loads;
    return KIND(BAD_ACCESS) | KIND(ABORT) | KIND(ARRIVE) | KIND(WARP) |
           (can_spin ? KIND(ATOMIC) | KIND(LOAD) : 0);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state;
    const ts_event *event = seen->event;
    last_stand *stands = block_state;
    if (event->kind == TS_EVENT_BAD_ACCESS)
        report_bad_access(check, seen);
    else if (event->kind == TS_EVENT_ABORT)
        report_abort(check, seen);
    else
        stands[event->warp] =
            (last_stand){seen->step, event->kind, event->site, event->origin, event->mask};
}

// The first block that is stuck gives the example, with up to two lines at which its warps stand.
static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    if (!cut_short || cut_short->ending != TS_END_DEADLOCK)
        return;
    const last_stand *stands = block_state;
    ts_party *stuck = check->stuck;
    for (uint32_t warp = 0; warp < check->warps; warp++) {
        const last_stand *stand = &stands[warp];
        uint32_t lanes = stand->lanes & block->live[warp];
        if (!lanes || stuck[1].step || (stuck[0].step && stuck[0].origin == stand->origin))
            continue;
        stuck[stuck[0].step != 0] = (ts_party){
            stand->step, stand->kind,   block->index,     warp * TS_WARP_SIZE + first_lane(lanes),
            stand->site, stand->origin, .region = TS_NONE};
    }
}

static void report_deadlock(launch_check *check, const ts_status *status)
{
    finding_list *list = check->findings;
    const ts_party *stuck = check->stuck;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_DEADLOCK, TS_SEVERITY_ERROR,
                                           stuck[0].step ? stuck[0].origin : TS_NONE,
                                           stuck[1].step ? stuck[1].origin : TS_NONE, 1);
    if (!finding)
        return;
    for (unsigned i = 0; i < 2 && stuck[i].step; i++)
        ts_add_party(list, finding, stuck[i], "waits here for ever");
    finding->message = ts_words(list, "no thread of %s can move", finding->kernel);
    finding->reason = ts_words(list, "%s", status->message);
    finding->remedy = "Check that every thread that a barrier counts on reaches it, and that "
                      "whatever a loop waits for is written by a thread that can run.";
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)state;
    if (status->ending == TS_END_DEADLOCK)
        report_deadlock(check, status);
}

const analysis ts_fault_analysis = {
    0, sizeof(last_stand[TS_MAX_BLOCK_WARPS]), begin, observe, end_block, end,
};
