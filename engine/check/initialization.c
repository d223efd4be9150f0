// Reads of shared and global bytes that nobody wrote.
#include "check/initialization.h"

#include <stdlib.h>

static void forget(written_allocation *allocation)
{
    free(allocation->chunks);
    allocation->chunks = NULL;
}

static byte_set *new_chunks(const written_allocation *allocation)
{
    return ts_alloc((allocation->skew + allocation->size) / CHUNK_BYTES + 1, sizeof(byte_set));
}

static void mark(written_allocation *allocation, uint64_t offset, uint64_t size, bool written)
{
    uint64_t end = allocation->skew + offset + size;
    for (uint64_t at = allocation->skew + offset; at < end;) {
        unsigned count = (unsigned)TS_MIN(CHUNK_BYTES - at % CHUNK_BYTES, end - at);
        byte_set *chunk = &allocation->chunks[at / CHUNK_BYTES];
        byte_set bytes = byte_range(at % CHUNK_BYTES, count);
        *chunk = written ? *chunk | bytes : *chunk & ~bytes;
        at += count;
    }
}

static void apply_write(written_allocation *allocation, const ts_transfer *transfer)
{
    if (!transfer->written) {
        if (transfer->size == allocation->size)
            forget(allocation);
        else if (allocation->chunks)
            mark(allocation, transfer->offset, transfer->size, true);
        return;
    }
    if (!allocation->chunks) {
        allocation->chunks = new_chunks(allocation);
        mark(allocation, 0, allocation->size, true);
    }
    for (uint64_t at = 0; at < transfer->size;) {
        uint8_t bits = transfer->written[at / 8];
        bool is_uniform = at % 8 == 0 && (bits == 0 || bits == UINT8_MAX);
        uint64_t count = is_uniform ? TS_MIN(8, transfer->size - at) : 1;
        mark(allocation, transfer->offset + at, count, bits >> at % 8 & 1);
        at += count;
    }
}

// A traced launch has shown its writes. Any other counts as writing all, unless its readback knows.
void ts_written_transfer(written_memory *memory, const ts_transfer *transfer)
{
    if (transfer->kind == TS_TRANSFER_ALLOCATE) {
        written_allocation fresh = {transfer->address, transfer->size,
                                    .skew = transfer->address % CHUNK_BYTES};
        if (transfer->size <= TS_MAX_ALLOCATION_BYTES)
            fresh.chunks = new_chunks(&fresh);
        TS_PUSH(memory->allocations, fresh);
    }
    if (transfer->allocation >= memory->allocations.count)
        return;
    written_allocation *allocation = &memory->allocations.items[transfer->allocation];
    allocation->is_freed |= transfer->kind == TS_TRANSFER_FREE;
    if (transfer->kind == TS_TRANSFER_FREE)
        forget(allocation);
    else if ((transfer->kind == TS_TRANSFER_WRITE ||
              (transfer->kind == TS_TRANSFER_READBACK && memory->trusts_readbacks &&
               !allocation->is_heap)) &&
             transfer->offset <= allocation->size &&
             transfer->size <= allocation->size - transfer->offset)
        apply_write(allocation, transfer);
}

void ts_written_adopt(written_memory *memory, const ts_region *region, const uint8_t *bits)
{
    while (memory->allocations.count <= region->allocation)
        TS_PUSH(memory->allocations, (written_allocation){0});
    written_allocation *allocation = &memory->allocations.items[region->allocation];
    *allocation = (written_allocation){region->address, region->size, .skew = region_skew(region)};
    allocation->chunks = new_chunks(allocation);
    if (allocation->skew)
        apply_write(allocation, &(ts_transfer){.size = region->size, .written = bits});
    else
        memcpy(allocation->chunks, bits, (region->size + 7) / 8);
}

const written_allocation *ts_freed_allocation_at(const written_memory *memory, uint64_t address)
{
    for (size_t i = memory->allocations.count; i--;) {
        const written_allocation *allocation = &memory->allocations.items[i];
        if (address - allocation->address < allocation->size)
            return allocation->is_freed ? allocation : NULL;
    }
    return NULL;
}

void ts_written_free(written_memory *memory)
{
    for (size_t i = 0; i < memory->allocations.count; i++)
        forget(&memory->allocations.items[i]);
    free(memory->allocations.items);
    free(memory->copy_findings.items);
}

// A line has one finding, which starts as a note if the host may never use the bytes.
void ts_report_unwritten_copy(written_memory *memory, finding_list *list,
                              const ts_host_event *event)
{
    if (list->is_unfinished) // a kernel that did not run, or ran unseen, would have written them
        return;
    ts_place place = ts_host_place(list, event->file, event->line);
    ts_finding *finding = NULL;
    for (size_t i = 0; i < memory->copy_findings.count; i++) {
        const ts_place *known = memory->copy_findings.items[i]->locations;
        if (known->line == place.line && (!place.line || known->file == place.file))
            finding = memory->copy_findings.items[i];
    }
    bool is_error = event->kind == TS_HOST_UNWRITTEN_COPY;
    if (finding && (finding->severity == TS_SEVERITY_ERROR || !is_error)) {
        finding->count += is_error == (finding->severity == TS_SEVERITY_ERROR);
        return;
    }
    if (!finding) {
        finding = ts_count_finding_at(list, TS_FINDING_UNINITIALIZED_READ, TS_SEVERITY_NOTE,
                                      (ts_place[]){place, place}, 1);
        if (!finding)
            return;
        TS_PUSH(memory->copy_findings, finding);
    }
    finding->severity = is_error ? TS_SEVERITY_ERROR : TS_SEVERITY_NOTE;
    finding->message = ts_arena_copy(&list->arena, event->text, event->size);
    finding->reason = is_error ? "Allocating device memory does not clear it."
                               : "That is harmless only if the host leaves those bytes alone.";
    finding->remedy = "Check that the grid covers every element, rounding the number of blocks up, "
                      "and that the kernel writes this buffer; or clear it with cudaMemset.";
}

static bool holds_structs(const ts_type *type)
{
    return type && ts_innermost_element(type)->kind == TS_TYPE_STRUCT;
}

// Raw storage, such as dynamic shared memory, has the type of the pointers through which it is
// seen.
static bool is_padding_at(const launch_check *check, const observation *seen, uint64_t offset)
{
    const ts_module *module = check->launch->module;
    const ts_type *type = check->launch->regions[seen->event->region].type;
    if (holds_structs(type))
        return ts_is_padding(type, offset);
    const ts_function *function = &module->functions[module->sites[seen->event->origin].function];
    if (type && type->kind == TS_TYPE_ARRAY && type->element->size > 1 &&
        check->launch->regions[seen->event->region].space != TS_SPACE_SHARED)
        return false;
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_type *pointer = module->variables[function->first_variable + i].type;
        const ts_type *target = pointer->kind == TS_TYPE_POINTER ? pointer->element : NULL;
        if (target && holds_structs(target) && target->size &&
            ts_is_padding(target, offset % target->size))
            return true;
    }
    return false;
}

static bool is_by_library(const ts_module *module, uint32_t site)
{
    return module->instructions[module->sites[site].instruction].author == TS_BY_LIBRARY;
}

static void report(launch_check *check, ts_party party, uint64_t count)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_UNINITIALIZED_READ, TS_SEVERITY_ERROR,
                                           party.origin, TS_NONE, count);
    if (!finding)
        return;
    const ts_region *region = &check->launch->regions[party.region];
    ts_add_party(list, finding, party,
                 region->role == TS_ROLE_HEAP ? "reads part of a block from malloc" : NULL);
    finding->message = ts_words(list, "%s, which nobody has written", finding->parties[0].label);
    if (region->role == TS_ROLE_HEAP) {
        finding->reason = "malloc and new do not clear what they give.";
        finding->remedy = "Write the block before reading it, with memset for example.";
    } else if (region->space == TS_SPACE_SHARED &&
               is_by_library(check->launch->module, party.site)) {
        finding->reason = "The library code that this line calls expects other threads to have "
                          "written there, and none did.";
        finding->remedy = "Check that the block has the size and the shape that the library was "
                          "told, and that all its threads make the call.";
    } else if (region->space == TS_SPACE_SHARED) {
        finding->reason = "Shared memory starts with whatever an earlier block left there.";
        finding->remedy = "Write every cell that is read, the ones past the end of the data too, "
                          "and put a barrier between the write and the read.";
    } else {
        finding->reason = "Allocating device memory does not clear it.";
        finding->remedy = "Fill it first, with cudaMemcpy, cudaMemset or a kernel, and check that "
                          "the size given is in bytes.";
    }
}

// The lanes that read an unwritten byte. Padding is marked as written, to be judged only once.
static uint32_t judge_lanes(launch_check *check, const observation *seen, const piece *part,
                            byte_set *written)
{
    const ts_event *event = seen->event;
    uint32_t lanes = 0;
    TS_EACH_LANE (lane, part->lanes) {
        unsigned first = lane_byte(part->pattern, lane);
        unsigned width = TS_MIN(seen->accessor->width, CHUNK_BYTES - first);
        for (unsigned i = 0; i < width && !(lanes >> lane & 1); i++) {
            if (*written >> (first + i) & 1)
                continue;
            if (is_padding_at(check, seen, (uint64_t)ts_lane_offset(&event->offsets, lane) + i))
                *written |= byte_range(first + i, 1);
            else
                lanes |= 1U << lane;
        }
    }
    return lanes;
}

// An asynchronous reduction is reported as a store.
static bool reads(const launch_check *check, const observation *seen)
{
    return seen->event->kind != TS_EVENT_STORE ||
           check->launch->module->sites[seen->event->site].operation;
}

// An exchange often serves as a store.
static bool is_excused(const launch_check *check, const observation *seen)
{
    const ts_site *sites = check->launch->module->sites, *site = &sites[seen->event->site];
    if (!sites[seen->event->origin].location.line ||
        is_reserved(&check->launch->regions[seen->event->region]))
        return true;
    return site->kind == TS_EVENT_ATOMIC && site_does(site, "exch");
}

static written_allocation *allocation_of(const launch_check *check, const ts_region *region)
{
    bool is_tracked = region->allocation < check->written->allocations.count &&
                      region->space == TS_SPACE_GLOBAL && region->role != TS_ROLE_WORKSPACE;
    return is_tracked ? &check->written->allocations.items[region->allocation] : NULL;
}

static byte_set *written_chunks(launch_check *check, byte_set **shared, const observation *seen)
{
    if (seen->is_shared) {
        if (!*shared)
            *shared = ts_alloc(check->shared_chunks, sizeof **shared);
        return *shared;
    }
    const ts_region *region = &check->launch->regions[seen->event->region];
    const written_allocation *allocation = allocation_of(check, region);
    bool matches =
        allocation && allocation->size >= region->size && allocation->skew == region_skew(region);
    return matches ? allocation->chunks : NULL;
}

static void forget_launch_regions(launch_check *check)
{
    for (uint32_t i = 0; i < check->launch->region_count; i++) {
        written_allocation *allocation = allocation_of(check, &check->launch->regions[i]);
        if (allocation)
            forget(allocation);
    }
}

// Libraries read past the written part of shared memory on purpose, and drop what they find. It is
// a fault only where one of their loads never finds anything else.
typedef struct library_load {
    bool has_found_data;
    uint64_t count;
    ts_party example;
} library_load;

typedef struct initialization {
    library_load **library_loads; // per site
    ts_arena arena;
} initialization;

static library_load *library_load_at(const launch_check *check, initialization *state,
                                     const observation *seen)
{
    const ts_module *module = check->launch->module;
    const ts_site *site = &module->sites[seen->event->site];
    if (!seen->is_shared || site->kind != TS_EVENT_LOAD ||
        !is_by_library(module, seen->event->site) || site->agent != TS_AGENT_THREAD ||
        site->is_matrix)
        return NULL;
    if (!state->library_loads)
        state->library_loads = ts_alloc(module->site_count, sizeof *state->library_loads);
    library_load **load = &state->library_loads[seen->event->site];
    if (!*load)
        *load = ts_arena_alloc(&state->arena, 1, sizeof **load);
    return *load;
}

// Outside its blocks the heap counts as written: an access there is a fault of another kind.
static void observe_malloc(const launch_check *check, const ts_event *event)
{
    if (event->region >= check->launch->region_count || !event->data)
        return;
    written_allocation *heap = allocation_of(check, &check->launch->regions[event->region]);
    if (!heap || heap->size > TS_MAX_ALLOCATION_BYTES)
        return;
    if (!heap->chunks || !heap->is_heap) {
        forget(heap);
        heap->chunks = new_chunks(heap);
        heap->is_heap = true;
        mark(heap, 0, heap->size, true);
    }
    TS_EACH_LANE (lane, event->mask) {
        uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, lane), size;
        memcpy(&size, event->data + lane * sizeof size, sizeof size);
        if (offset <= heap->size && size <= heap->size - offset)
            mark(heap, offset, size, false);
    }
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    // A block that is not traced may hand anything over.
    if (!traces_all(check->launch) && check->traits.has_chains)
        forget_launch_regions(check);
    return ACCESS_KINDS | KIND(MALLOC);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    if (seen->event->kind == TS_EVENT_MALLOC) {
        observe_malloc(check, seen->event);
        return;
    }
    byte_set *chunks = written_chunks(check, block_state, seen);
    if (!chunks)
        return;
    const footprint *print = seen->footprint;
    uint32_t unwritten = 0;
    for (const piece *part = print->pieces; part < print->pieces + print->piece_count; part++) {
        byte_set *written = &chunks[seen->chunk + part->chunk];
        if (!(part->bytes & ~*written))
            continue;
        if (reads(check, seen) && !is_excused(check, seen))
            unwritten |= judge_lanes(check, seen, part, written);
        if (seen->accessor->writes)
            *written |= part->bytes;
    }
    library_load *load = library_load_at(check, state, seen);
    if (load) {
        load->has_found_data |= unwritten != seen->event->mask;
        if (unwritten && !load->count)
            load->example = ts_party_of(check, seen, first_lane(unwritten));
        load->count += lane_count(unwritten);
    } else if (unwritten) {
        report(check, ts_party_of(check, seen, first_lane(unwritten)), lane_count(unwritten));
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)check, (void)block, (void)cut_short;
    free(*(byte_set **)block_state);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    initialization *own = state;
    for (uint32_t i = 0; own->library_loads && i < check->launch->module->site_count; i++) {
        const library_load *load = own->library_loads[i];
        if (load && load->count && !load->has_found_data)
            report(check, load->example, load->count);
    }
    free(own->library_loads);
    ts_arena_free(&own->arena);
    check->written->trusts_readbacks =
        !traces_all(check->launch) && !check->has_summary && !check->findings->has_missed_effects;
    if ((!traces_all(check->launch) && status->ending != TS_END_REFUSED) ||
        check->findings->has_missed_effects)
        forget_launch_regions(check);
}

const analysis ts_initialization_analysis = {
    sizeof(initialization), sizeof(byte_set *), begin, observe, end_block, end,
};
