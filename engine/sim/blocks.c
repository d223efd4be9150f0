// Starts blocks in the launch's order, and reuses the memory of those that have ended.
#include <stdlib.h>

#include "sim/machine.h"

enum { RANDOM_START_WINDOW = 1024 };

// SplitMix64
uint64_t ts_sim_random_below(sim_machine *machine, uint64_t bound)
{
    uint64_t bits = machine->random += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return (uint64_t)((__uint128_t)(bits ^ bits >> 31) * bound >> 64);
}

static uint32_t next_block(sim_machine *machine)
{
    uint64_t started = machine->started_count++;
    if (machine->options->order == TS_SIM_GPU_LIKE)
        return (uint32_t)started;
    if (machine->options->order == TS_SIM_REVERSED)
        return (uint32_t)(machine->block_count - 1 - started);
    for (uint64_t next = started + machine->upcoming.count;
         next < machine->block_count && machine->upcoming.count < RANDOM_START_WINDOW; next++)
        TS_PUSH(machine->upcoming, (uint32_t)next);
    uint32_t *picked =
        machine->upcoming.items + ts_sim_random_below(machine, machine->upcoming.count);
    uint32_t index = *picked;
    *picked = machine->upcoming.items[--machine->upcoming.count];
    return index;
}

static sim_block *empty_block(sim_machine *machine)
{
    if (machine->spare.count) {
        sim_block *block = machine->spare.items[--machine->spare.count];
        memset(block->shared, 0, machine->launch->shared_size);
        TS_EACH_LANE (number, block->barriers_used)
            block->barriers[number] = (sim_barrier){0};
        block->barriers_used = 0;
        return block;
    }
    sim_block *block = ts_alloc(1, sizeof *block);
    block->shared = ts_alloc(machine->launch->shared_size, 1);
    // One more than needed, so that the warps can be aligned for vector instructions.
    block->warp_memory = ts_alloc(machine->warp_count + 1, sizeof *block->warps);
    size_t misalignment = (uintptr_t)block->warp_memory % alignof(sim_warp);
    block->warps = (sim_warp *)(block->warp_memory + alignof(sim_warp) - misalignment);
    return block;
}

bool ts_sim_start_block(sim_machine *machine)
{
    const ts_launch *launch = machine->launch;
    size_t resident = machine->resident.count + 1;
    if (machine->has_ended || machine->started_count == machine->block_count ||
        resident > SIM_MAX_RESIDENT_BLOCKS ||
        resident * machine->warp_count > SIM_MAX_RESIDENT_WARPS)
        return false;
    sim_block *block = empty_block(machine);
    TS_PUSH(machine->resident, block);
    machine->polls = 0;
    block->index = machine->first_block + next_block(machine);
    block->detail = ts_block_is_traced(launch, block->index) ? launch->detail : TS_DETAIL_OUTPUT;
    // Where lanes can be stopped anywhere, a shorter listing would change which of them meet.
    bool stops_anywhere = machine->is_directed || machine->options->order == TS_SIM_RANDOM;
    block->listing = ts_sim_listing(machine->code, stops_anywhere ? TS_DETAIL_FULL : block->detail);
    block->live_warps = (uint32_t)sim_low_bits(machine->warp_count);
    for (uint32_t i = 0; i < machine->warp_count; i++) {
        sim_warp *warp = &block->warps[i];
        warp->block = block;
        warp->index = i;
        warp->live = (uint32_t)sim_low_bits(ts_volume(launch->block) - (uint64_t)i * TS_WARP_SIZE);
        warp->is_stalled = warp->has_polled = false;
        warp->yielded = warp->excused = warp->trips = warp->patience_used = 0;
        if (!ts_sim_enter_kernel(machine, warp))
            return false;
    }
    machine->epoch++; // outdates the marks that the warps' last block left
    return true;
}

void ts_sim_retire_blocks(sim_machine *machine)
{
    size_t kept = 0;
    for (size_t i = 0; i < machine->resident.count; i++) {
        sim_block *block = machine->resident.items[i];
        if (block->live_warps) {
            machine->resident.items[kept++] = block;
        } else {
            TS_PUSH(machine->spare, block);
            ++*machine->blocks_done;
        }
    }
    machine->resident.count = kept;
}

void ts_sim_report_block(sim_machine *machine, const sim_block *block, ts_event event)
{
    if (block->detail == TS_DETAIL_OUTPUT)
        return;
    event.site = event.region = TS_NONE;
    event.block = block->index;
    if (block->detail == TS_DETAIL_FULL && !event.barrier_threads && machine->launch->shared_size) {
        event.data = block->shared;
        event.size = machine->launch->shared_size;
    }
    sim_report(machine, &event);
}

static void free_block(const sim_machine *machine, sim_block *block)
{
    for (sim_warp *warp = block->warps; warp < block->warps + machine->warp_count; warp++) {
        free(warp->frames.items);
        free(warp->rows);
        free(warp->stacks.words);
        free(warp->stacks.rows);
    }
    free(block->warp_memory);
    free(block->shared);
    free(block);
}

void ts_sim_free_blocks(sim_machine *machine)
{
    for (size_t i = 0; i < machine->resident.count; i++)
        free_block(machine, machine->resident.items[i]);
    for (size_t i = 0; i < machine->spare.count; i++)
        free_block(machine, machine->spare.items[i]);
    free(machine->resident.items);
    free(machine->spare.items);
    free(machine->upcoming.items);
}
