// What the back end has already judged: bad accesses and failed assertions.
#include <inttypes.h>
#include <stdlib.h>

#include "check/initialization.h"
#include "event/region.h"

static void explain_out_of_bounds(launch_check *check, const ts_party *party, ts_finding *finding)
{
    finding_list *list = check->findings;
    const char *label = finding->parties[0].label;
    finding->remedy = BOUNDS_REMEDY;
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
    if (launch->module->dialect != TS_DIALECT_CUDA) // its buffers are only borrowed for a launch
        return false;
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

static void explain_misalignment(launch_check *check, const ts_party *party, ts_finding *finding)
{
    const ts_site *site = &check->launch->module->sites[party->site];
    const char *label = finding->parties[0].label;
    finding->message = ts_words(check->findings, "%s, at a misaligned address", label);
    finding->remedy = "Declare the array with __align__, and pad its rows by a multiple of that.";
    if (site->agent == TS_AGENT_BULK) {
        finding->reason = "A bulk copy needs addresses and a size that are multiples of 16 bytes, "
                          "and a tensor copy a tile in shared memory at a multiple of 128.";
    } else if (site->is_matrix) {
        finding->reason = "Each row of a fragment must start at a multiple of 16 bytes, and a wmma "
                          "fragment's first row at a multiple of the fragment's own row size.";
    } else {
        finding->message =
            ts_words(check->findings, "%s as %u bytes, at an address that is no multiple of %u",
                     label, party->size, party->size);
        finding->reason = "Every access must be aligned to its size, or the kernel is stopped.";
        finding->remedy = "Round the offset up before casting to a wider type, or access the "
                          "elements one by one.";
    }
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
        explain_misalignment(check, &party, finding);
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
    (void)check, (void)state;
    return KIND(BAD_ACCESS) | KIND(ABORT);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    if (seen->event->kind == TS_EVENT_BAD_ACCESS)
        report_bad_access(check, seen);
    else
        report_abort(check, seen);
}

const analysis ts_fault_analysis = {0, 0, begin, observe, NULL, NULL};
