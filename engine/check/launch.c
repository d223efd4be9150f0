// Hands each event of a launch to the analyses that want it, with its block's state and footprint.
#include "check/launch.h"

#include <stdalign.h>
#include <stdlib.h>

#include "ptx/async.h"

// Each sees an event before the next one does. The order comes last, so that an access is judged
// by what its thread knew before it. The race detector may use up an event's footprint.
static const analysis *const analyses[] = {
    &ts_cost_analysis,     &ts_initialization_analysis, &ts_warp_analysis,
    &ts_race_analysis,     &ts_barrier_analysis,        &ts_barrier_count_analysis,
    &ts_locals_analysis,   &ts_subscript_analysis,      &ts_handed_pointer_analysis,
    &ts_unknown_analysis,  &ts_recursion_analysis,      &ts_fault_analysis,
    &ts_deadlock_analysis, &ts_fence_flag_analysis,     &ts_group_copy_analysis,
    &ts_lock_analysis,     &ts_fragment_analysis,       &ts_stray_analysis,
    &ts_async_analysis,    &ts_accumulator_analysis,    &ts_order_analysis,
};
enum { ANALYSES = TS_COUNT(analyses), ORDER = ANALYSES - 1, ASYNC = ORDER - 2 };

struct launch_runner {
    launch_check check;
    follower_list followers;
    uint64_t step;
    uint32_t observers[TS_EVENT_KIND_COUNT + 1]; // a bit for each analysis
    void *states[ANALYSES];
    size_t block_offsets[ANALYSES], block_size; // a block's states follow its block_check
    block_check **blocks;                       // the traced ones, while they run
    uint32_t block_count;
    accessor **site_accessors;
    ts_arena arena;
};

uint32_t ts_call_to(const launch_check *check, const block_check *block, uint32_t thread,
                    uint32_t origin)
{
    const ts_launch *launch = check->launch;
    if (!block || !block->calls || launch->module->sites[origin].function == launch->kernel)
        return 0;
    return block->calls[thread];
}

static void follow_call(const launch_check *check, block_check *block, const ts_event *event)
{
    if (check->launch->module->sites[event->site].function != check->launch->kernel)
        return;
    if (!block->calls)
        block->calls = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof *block->calls);
    TS_EACH_LANE (lane, event->mask)
        block->calls[event->warp * TS_WARP_SIZE + lane] = event->site;
}

ts_party ts_party_of(const launch_check *check, const observation *seen, uint32_t lane)
{
    const ts_event *event = seen->event;
    ts_party party = {
        seen->step,  event->kind,   event->block,     event->warp * TS_WARP_SIZE + lane,
        event->site, event->origin, .region = TS_NONE};
    party.call_site = ts_call_to(check, seen->block, party.thread, event->origin);
    bool is_at_mbarrier = event->kind == TS_EVENT_SYNC &&
                          ts_is_mbarrier_step(check->launch->module->sites[event->site].sync);
    if (is_at_mbarrier || (ACCESS_KINDS | KIND(BAD_ACCESS)) >> event->kind & 1) {
        party.region = event->region;
        party.offset = ts_lane_offset(&event->offsets, lane);
        party.size = check->launch->module->sites[event->site].width;
    }
    return party;
}

static void lay_out_shared(launch_runner *runner)
{
    launch_check *check = &runner->check;
    const ts_launch *launch = check->launch;
    check->first_chunks = ts_arena_alloc(&runner->arena, launch->region_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < launch->region_count; i++) {
        if (launch->regions[i].space != TS_SPACE_SHARED)
            continue;
        check->first_chunks[i] = check->shared_chunks;
        check->shared_chunks += (uint32_t)region_chunks(&launch->regions[i]);
    }
}

launch_runner *ts_runner_open(const launch_check *start, follower_list followers)
{
    const ts_launch *launch = start->launch;
    launch_runner *runner = ts_alloc(1, sizeof *runner);
    launch_check *check = &runner->check;
    *check = *start;
    check->threads = (uint32_t)TS_MIN(ts_volume(launch->block), TS_MAX_BLOCK_THREADS);
    check->warps = (check->threads + TS_WARP_SIZE - 1) / TS_WARP_SIZE;
    check->cluster_size = ts_cluster_size(launch);
    lay_out_shared(runner);
    if (launch->detail != TS_DETAIL_OUTPUT)
        runner->block_count = TS_MIN(launch->traced_count, TS_MAX_TRACED_BLOCKS);
    runner->blocks = ts_alloc(runner->block_count, sizeof *runner->blocks);
    runner->site_accessors = ts_alloc(launch->module->site_count, sizeof(accessor *));

    runner->block_size = sizeof(block_check) + check->warps * sizeof(uint32_t);
    for (unsigned i = 0; i < ANALYSES; i++) {
        runner->block_offsets[i] = ts_round_up(runner->block_size, alignof(max_align_t));
        runner->block_size = runner->block_offsets[i] + analyses[i]->block_state_size;
        runner->states[i] = ts_arena_alloc(&runner->arena, 1, analyses[i]->state_size);
        TS_EACH_LANE (kind, analyses[i]->begin(check, runner->states[i]))
            runner->observers[kind] |= 1U << i;
    }
    runner->followers = followers;
    ts_runner_resume(runner);
    return runner;
}

void ts_runner_resume(launch_runner *runner)
{
    for (size_t i = 0; i < runner->followers.count; i++) {
        follower *each = &runner->followers.items[i];
        each->kinds = each->analysis->begin_launch(each->state, &runner->check);
    }
}

void ts_runner_set_aside(launch_runner *runner)
{
    for (size_t i = 0; i < runner->followers.count; i++) {
        const follower *each = &runner->followers.items[i];
        if (each->analysis->set_aside)
            each->analysis->set_aside(each->state, &runner->check);
    }
}

static void *block_state(const launch_runner *runner, block_check *block, unsigned analysis_index)
{
    return (char *)block + runner->block_offsets[analysis_index];
}

static block_check *begin_block(launch_runner *runner, uint32_t index)
{
    launch_check *check = &runner->check;
    block_check *block = ts_alloc(1, runner->block_size);
    block->index = index;
    block->order = block_state(runner, block, ORDER);
    block->async = block_state(runner, block, ASYNC);
    for (uint32_t warp = 0; warp < check->warps; warp++) {
        uint32_t lanes = TS_MIN(check->threads - warp * TS_WARP_SIZE, TS_WARP_SIZE);
        block->live[warp] = (uint32_t)((1ULL << lanes) - 1);
    }
    check->live_blocks++;
    return block;
}

// NULL if the block is not traced.
static block_check **slot_of(const launch_runner *runner, uint32_t block)
{
    uint32_t index = block - runner->check.launch->first_traced;
    return index < runner->block_count ? &runner->blocks[index] : NULL;
}

static block_check **member_slot(const launch_runner *runner, uint32_t block, uint32_t rank)
{
    const launch_check *check = &runner->check;
    return slot_of(runner,
                   check->cluster_size > 1 ? ts_cluster_member(check->launch, block, rank) : block);
}

// It does nothing unless the whole cluster is traced.
static void begin_cluster(launch_runner *runner, uint32_t block)
{
    const launch_check *check = &runner->check;
    for (uint32_t rank = 0; rank < check->cluster_size; rank++)
        if (!member_slot(runner, block, rank))
            return;
    for (uint32_t rank = 0; rank < check->cluster_size; rank++) {
        block_check **slot = member_slot(runner, block, rank);
        *slot =
            begin_block(runner, check->launch->first_traced + (uint32_t)(slot - runner->blocks));
        (*slot)->rank = rank;
        (*slot)->leader = *member_slot(runner, block, 0);
        (*slot)->leader->running++;
    }
}

static void end_cluster(launch_runner *runner, uint32_t index, const ts_status *status)
{
    for (uint32_t rank = 0; rank < runner->check.cluster_size; rank++) {
        block_check **slot = member_slot(runner, index, rank), *block = *slot;
        for (unsigned i = 0; i < ANALYSES; i++)
            if (analyses[i]->end_block)
                analyses[i]->end_block(&runner->check, block_state(runner, block, i), block,
                                       block->has_ended ? NULL : status);
        runner->check.live_blocks--;
        free(block->calls);
        free(block);
        *slot = NULL;
    }
}

// NULL if the event is not of a block that is checked.
static block_check *block_of(launch_runner *runner, uint32_t index)
{
    block_check **slot = slot_of(runner, index);
    if (slot && !*slot)
        begin_cluster(runner, index);
    return slot ? *slot : NULL;
}

// An analysis that keeps the state of memory gets that of the block that owns it.
static block_check *block_for(const observation *seen, const analysis *which)
{
    bool follows_memory = which == &ts_race_analysis || which == &ts_initialization_analysis;
    return follows_memory ? seen->owner : seen->block;
}

static accessor *accessor_of(launch_runner *runner, const observation *seen)
{
    const ts_event *event = seen->event;
    uint32_t thread = event->warp * TS_WARP_SIZE + first_lane(event->mask);
    uint32_t call = ts_call_to(&runner->check, seen->block, thread, event->origin);
    accessor **link = &runner->site_accessors[event->site];
    while (*link && ((*link)->origin != event->origin || (*link)->call != call))
        link = &(*link)->next;
    if (!*link) {
        *link = ts_arena_alloc(&runner->arena, 1, sizeof **link);
        **link = ts_describe_accessor(runner->check.launch, event);
        (*link)->call = call;
        TS_PUSH(runner->check.accessors, *link);
    }
    return *link;
}

// False for an access that has no footprint: one to a thread's own stack.
static bool locate(launch_runner *runner, observation *seen)
{
    launch_check *check = &runner->check;
    const ts_event *event = seen->event;
    if (event->region >= check->launch->region_count || !event->mask)
        return false;
    seen->footprint = ts_footprint(check->footprints, check->launch, event, &seen->chunk);
    if (!seen->footprint)
        return false;
    seen->accessor = accessor_of(runner, seen);
    seen->is_shared = check->launch->regions[event->region].space == TS_SPACE_SHARED;
    seen->chunk += check->first_chunks[event->region];
    return true;
}

void ts_runner_summary(launch_runner *runner, const ts_summary *summary)
{
    ts_take_summary(&runner->check, summary);
    for (size_t i = 0; i < runner->followers.count; i++) {
        const follower *each = &runner->followers.items[i];
        if (each->analysis->summary)
            each->analysis->summary(each->state, &runner->check, summary);
    }
}

void ts_runner_event(launch_runner *runner, const ts_event *event)
{
    launch_check *check = &runner->check;
    observation seen = {.event = event, .step = ++runner->step};
    seen.block = block_of(runner, event->block);
    seen.owner = event->peer ? block_of(runner, ts_owning_block(event)) : seen.block;
    if (!seen.block || !seen.owner || seen.owner->leader != seen.block->leader) {
        if (event->kind == TS_EVENT_BAD_ACCESS || event->kind == TS_EVENT_ABORT)
            ts_fault_analysis.observe(check, NULL, NULL, &seen);
        return;
    }
    if (ACCESS_KINDS >> event->kind & 1 && !locate(runner, &seen)) {
        TS_EACH_LANE (i, runner->observers[TS_EVENT_KIND_COUNT])
            analyses[i]->observe(check, runner->states[i], block_state(runner, seen.block, i),
                                 &seen);
        return;
    }
    if (event->kind == TS_EVENT_EXIT)
        seen.block->live[event->warp] &= ~event->mask;
    if (event->kind == TS_EVENT_CALL)
        follow_call(check, seen.block, event);
    for (size_t i = 0; i < runner->followers.count; i++) {
        const follower *each = &runner->followers.items[i];
        if (each->kinds >> event->kind & 1)
            each->analysis->observe(each->state, check, &seen);
    }
    TS_EACH_LANE (i, runner->observers[event->kind])
        analyses[i]->observe(check, runner->states[i],
                             block_state(runner, block_for(&seen, analyses[i]), i), &seen);
    if (event->kind != TS_EVENT_BLOCK_END || seen.block->has_ended)
        return;
    seen.block->has_ended = true;
    if (!--seen.block->leader->running)
        end_cluster(runner, event->block, NULL);
}

uint64_t ts_runner_close(launch_runner *runner, const ts_status *status)
{
    for (uint32_t i = 0; i < runner->block_count; i++)
        if (runner->blocks[i])
            end_cluster(runner, runner->blocks[i]->index, status);
    for (unsigned i = 0; i < ANALYSES; i++)
        if (analyses[i]->end)
            analyses[i]->end(&runner->check, runner->states[i], status);
    for (size_t i = 0; i < runner->followers.count; i++) {
        const follower *each = &runner->followers.items[i];
        if (each->analysis->end_launch)
            each->analysis->end_launch(each->state, &runner->check, status);
    }
    uint64_t steps = runner->step;
    free(runner->check.accessors.items);
    free(runner->site_accessors);
    free(runner->blocks);
    ts_arena_free(&runner->arena);
    free(runner);
    return steps;
}
