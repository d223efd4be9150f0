// Starts blocks in the launch's order, and reuses the memory of those that have ended.
#include <stdlib.h>

#include "sim/async/async.h"

enum { RANDOM_START_WINDOW = 1024 };

// SplitMix64
uint64_t ts_sim_draw(uint64_t *generator, uint64_t bound)
{
    uint64_t bits = *generator += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return (uint64_t)((__uint128_t)(bits ^ bits >> 31) * bound >> 64);
}

static bool is_first_traced_member(const ts_launch *launch, uint32_t block)
{
    uint32_t rank = ts_cluster_rank(launch, block);
    return !rank || ts_cluster_member(launch, block, rank - 1) < launch->first_traced;
}

void ts_sim_choose_clusters(sim_machine *machine)
{
    const ts_launch *launch = machine->launch;
    if (!machine->options->skips_untraced || !launch->traced_count ||
        launch->traced_count == ts_volume(launch->grid))
        return;
    for (uint32_t i = 0; i < launch->traced_count; i++)
        if (is_first_traced_member(launch, launch->first_traced + i))
            TS_PUSH(machine->chosen_clusters,
                    ts_cluster_member(launch, launch->first_traced + i, 0));
    machine->cluster_count = machine->chosen_clusters.count;
}

static uint32_t first_block_of(const sim_machine *machine, uint32_t cluster)
{
    if (machine->chosen_clusters.count)
        return machine->chosen_clusters.items[cluster];
    if (machine->cluster_size == 1)
        return cluster;
    const ts_dim3 grid = machine->launch->grid, size = machine->launch->cluster;
    const uint32_t across = grid.x / size.x, down = grid.y / size.y;
    return cluster % across * size.x + grid.x * (cluster / across % down * size.y +
                                                 grid.y * (cluster / across / down * size.z));
}

static uint32_t next_cluster(sim_machine *machine)
{
    uint64_t started = machine->started_count++;
    if (machine->options->order == TS_SIM_REVERSED)
        return (uint32_t)(machine->cluster_count - 1 - started);
    if (machine->options->order != TS_SIM_RANDOM)
        return (uint32_t)started;
    for (uint64_t next = started + machine->upcoming.count;
         next < machine->cluster_count && machine->upcoming.count < RANDOM_START_WINDOW; next++)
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

static bool start_block(sim_machine *machine, sim_block *block)
{
    const ts_launch *launch = machine->launch;
    block->detail = ts_block_is_traced(launch, block->index) ? launch->detail : TS_DETAIL_OUTPUT;
    // Where lanes can be stopped anywhere, a shorter listing would change which of them meet.
    bool stops_anywhere =
        machine->weak || machine->is_directed || machine->options->order == TS_SIM_RANDOM;
    block->listing = ts_sim_listing(machine->code, stops_anywhere ? TS_DETAIL_FULL : block->detail);
    if (machine->weak)
        ts_weak_begin_block(machine, block);
    block->live_warps = (uint32_t)sim_low_bits(machine->warp_count);
    for (uint32_t i = 0; i < machine->warp_count; i++) {
        sim_warp *warp = &block->warps[i];
        warp->block = block;
        warp->index = i;
        warp->live = (uint32_t)sim_low_bits(ts_volume(launch->block) - (uint64_t)i * TS_WARP_SIZE);
        warp->is_stalled = warp->may_pass_late_access = warp->has_polled = false;
        warp->yielded = warp->excused = warp->trips = warp->patience_used = 0;
        warp->stale_lanes[false] = warp->stale_lanes[true] = warp->starved_lanes = 0;
        warp->failed_polls.lanes = warp->failed_polls.timed_out = 0;
        warp->cluster_arrived = warp->cluster_passed = warp->wgmma_groups = 0;
        if (!ts_sim_enter_kernel(machine, warp))
            return false;
    }
    return true;
}

bool ts_sim_start_cluster(sim_machine *machine)
{
    const ts_launch *launch = machine->launch;
    size_t resident = machine->resident.count + machine->cluster_size;
    if (machine->has_ended || machine->started_count == machine->cluster_count ||
        (machine->undo_log && machine->resident.count) || resident > SIM_MAX_RESIDENT_BLOCKS ||
        resident * machine->warp_count > SIM_MAX_RESIDENT_WARPS)
        return false;
    machine->polls = machine->waiting.flag_reads = 0;
    machine->epoch++; // outdates the marks that the warps' last block left
    const uint32_t first = first_block_of(machine, next_cluster(machine));
    sim_cluster *cluster = NULL;
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        sim_block *block = empty_block(machine);
        TS_PUSH(machine->resident, block);
        cluster = block->cluster = rank ? cluster : &block->own_cluster;
        cluster->blocks[rank] = block;
        cluster->live_threads = (rank + 1) * (uint32_t)ts_volume(launch->block);
        cluster->arrived_threads = 0;
        block->rank = rank;
        block->index = rank ? ts_cluster_member(launch, first, rank) : first;
        if (!start_block(machine, block))
            return false;
    }
    return true;
}

void ts_sim_retire_blocks(sim_machine *machine)
{
    size_t kept = 0;
    for (size_t i = 0; i < machine->resident.count; i++) {
        sim_block *block = machine->resident.items[i];
        if (block->cluster->live_threads) {
            machine->resident.items[kept++] = block;
        } else {
            for (uint32_t warp = 0; warp < machine->warp_count; warp++)
                ts_sim_finish_late_work(machine, &block->warps[warp]);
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
        ts_sim_free_late_work(warp);
        free(warp->open_frames);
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
    free(machine->chosen_clusters.items);
}
