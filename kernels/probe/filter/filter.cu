// The filter: the functions that a kernel calls when it is checked on the device. It sends no
// events. It counts costs, and says which blocks it could not clear.
#include "event/shuffle.h"
#include "memory.cuh"

// A block borrows the state of one that has ended, from its own processor's if it can.
PROBE_ENTRY void __tilestep_wait_for_state()
{
    const filter_control &control = __tilestep_filter;
    uint32_t count = control.processors * control.states_per_processor;
    uint32_t index = processor() % control.processors * control.states_per_processor;
    uint32_t *taken = (uint32_t *)control.states_taken;
    filter_block *state = nullptr;
    for (uint32_t tries = 0; tries < count && !state; tries++, index = (index + 1) % count) {
        if (!fresh(taken[index]) && !atomicExch(&taken[index], 1)) {
            __threadfence();
            state = (filter_block *)(control.states + index * control.state_size);
            state->barrier_trail = state->exited = 0;
            state->index = index;
        }
    }
    own_state[0] = state;
}

// The kernel's first steps are these two, with a barrier after each.
PROBE_ENTRY void __tilestep_filter_begin_block()
{
    if (fresh(control().stop))
        own_state[0] = nullptr;
    else if (thread_number() == 0)
        __tilestep_wait_for_state();
}

PROBE_ENTRY void __tilestep_filter_begin_thread(uint32_t site)
{
    if (!own_state[0])
        __tilestep_filter_give_up();
    row_of(FILTER_ROW_CLOCK) = row_of(FILTER_ROW_WARP_TRAIL) = row_of(FILTER_ROW_BARRIER_TRAIL) = 0;
    row_of<thread_caller>(FILTER_ROW_CALLER) = {site, 0};
}

PROBE_ENTRY void __tilestep_end_if_stopped()
{
    if (fresh(control().stop))
        end_thread();
}

// Returns what __tilestep_filter_return puts back.
PROBE_ENTRY uint64_t __tilestep_filter_call(uint32_t site, uint32_t flags)
{
    uint64_t before = row_of(FILTER_ROW_CALLER);
    uint64_t path = ((before >> 32) + site + 1) * golden_ratio >> 32;
    row_of(FILTER_ROW_CALLER) = path << 32 | (flags & FILTER_HAS_LINE ? site : (uint32_t)before);
    return before;
}

PROBE_ENTRY void __tilestep_filter_return(uint64_t caller)
{
    row_of(FILTER_ROW_CALLER) = caller;
}

// A trail is a hash of the places at which a thread has met others. A warp's has their number on
// top, and a mark once the thread has exited.
constexpr uint32_t trail_count_shift = 44;
constexpr uint64_t has_exited = 1;

PROBE_INLINE uint64_t extended(uint64_t trail, uint32_t site)
{
    uint64_t place = (uint64_t)row_of<thread_caller>(FILTER_ROW_CALLER).path << 32 | site;
    uint64_t mixed = (trail ^ trail >> 29 ^ (place + 1) * golden_ratio) * golden_ratio;
    return (((trail >> trail_count_shift) + 1) << trail_count_shift |
            mixed >> (64 - trail_count_shift)) &
           ~has_exited;
}

PROBE_INLINE uint32_t lanes_of_warp()
{
    return ~0U >> (32 - min(block_threads() - thread_number() / 32 * 32, 32U));
}

// Lanes that wait at different places would hang the GPU, so they first look for each other.
PROBE_ENTRY void __tilestep_wait_for_warp(uint64_t trail, uint64_t before)
{
    constexpr uint64_t patience = 10 * second;
    uint64_t since = now();
    for (uint32_t left = lanes_of_warp(); left;) {
        uint32_t thread = thread_number() / 32 * 32 + __ffs(left) - 1;
        uint64_t theirs = fresh(row_of(FILTER_ROW_WARP_TRAIL, thread));
        if (theirs == trail || theirs & has_exited)
            left &= left - 1;
        else if (theirs != before || fresh(control().stop) || now() - since > patience)
            __tilestep_filter_give_up();
        else
            __nanosleep(200);
    }
}

// Before a barrier, a __syncwarp or another collective. `segment` is a shuffle's mask for that.
PROBE_ENTRY void __tilestep_filter_meet(uint32_t site, uint32_t flags, uint32_t meeting,
                                        uint32_t members, uint32_t segment)
{
    uint32_t lanes = lanes_of_warp(), width = 32 - ts_segment_mask(segment);
    if (lanes & ~members)
        __tilestep_filter_give_up();
    if ((meeting == FILTER_AT_COLLECTIVE && ~lanes) || __popc(width) != 1)
        __tilestep_filter_own_doubt(site, flags);
    uint64_t before = row_of(FILTER_ROW_WARP_TRAIL), trail = extended(before, site);
    *(volatile uint64_t *)&row_of(FILTER_ROW_WARP_TRAIL) = trail;
    thread_clock &clock = row_of<thread_clock>(FILTER_ROW_CLOCK);
    clock.warp_epoch += meeting == FILTER_AT_SYNCWARP;
    if (meeting == FILTER_AT_BARRIER) {
        clock.epoch++;
        row_of(FILTER_ROW_BARRIER_TRAIL) = extended(row_of(FILTER_ROW_BARRIER_TRAIL), site);
        return;
    }
    int agree;
    uint32_t together = __activemask();
    __match_all_sync(together, trail, &agree);
    if (together != lanes || !agree)
        __tilestep_wait_for_warp(trail, before);
}

// All threads of a block must have passed the same barriers, and all lanes the same collectives.
PROBE_ENTRY void __tilestep_filter_exit(uint32_t site, uint32_t flags)
{
    filter_block *state = own_state[0];
    uint64_t trail = row_of(FILTER_ROW_BARRIER_TRAIL) | has_exited;
    uint64_t warp_trail = row_of(FILTER_ROW_WARP_TRAIL) | has_exited;
    *(volatile uint64_t *)&row_of(FILTER_ROW_WARP_TRAIL) = warp_trail;
    __threadfence_block();
    group lanes(__activemask());
    int agree;
    __match_all_sync(lanes.mask, warp_trail, &agree);
    bool differs = !agree;
#pragma unroll 1
    for (uint32_t left = lanes_of_warp() & ~lanes.mask; left; left &= left - 1) {
        uint32_t thread = thread_number() / 32 * 32 + __ffs(left) - 1;
        uint64_t theirs = fresh(row_of(FILTER_ROW_WARP_TRAIL, thread));
        differs |= theirs & has_exited && theirs != warp_trail;
    }
    if (lanes.rank == 0) {
        uint64_t first = atomicCAS((unsigned long long *)&state->barrier_trail, 0, trail);
        differs |= first && first != trail;
    }
    if (differs)
        __tilestep_filter_own_doubt(site, flags);
    __syncwarp(lanes.mask);
    if (lanes.rank == 0 && atomicAdd(&state->exited, lanes.size) + lanes.size == block_threads()) {
        __threadfence();
        atomicExch((uint32_t *)__tilestep_filter.states_taken + state->index, 0);
    }
}

PROBE_INLINE uint32_t with_width(uint32_t flags, uint32_t width)
{
    return flags % (1U << FILTER_WIDTH_SHIFT) | width << FILTER_WIDTH_SHIFT;
}

// cp.async, whose EDGE site follows its READ. Returns whether to issue it.
PROBE_ENTRY uint32_t __tilestep_filter_copy(uint32_t read_site, uint32_t write_site, uint32_t flags,
                                            uint64_t from, uint32_t from_base, uint64_t to,
                                            uint32_t to_base, uint32_t size)
{
    uint32_t arrived = __activemask(), width = flags >> FILTER_WIDTH_SHIFT;
    uint32_t read = flags | TS_TOUCH_READ | TS_TOUCH_ANY_TIME;
    bool is_whole = size >= width || (size && from % width), is_good = true;
    if (is_whole)
        is_good = __tilestep_filter_access(read_site, read, from, from_base, 0);
#pragma unroll 1
    for (uint32_t at = 0; !is_whole && at < size && is_good; at++)
        is_good =
            __tilestep_filter_access(read_site + 1, with_width(read, 1), from + at, from_base, 0);
    __syncwarp(arrived);
    uint32_t write = flags | TS_TOUCH_EXCLUSIVE | TS_TOUCH_OVERWRITES | TS_TOUCH_TAKES_OFF;
    // The probe gives a bad source's destination zeros, which is left to it.
    if (!is_good)
        __tilestep_filter_give_up();
    return __tilestep_filter_access(write_site, write, to, to_base, 0);
}

PROBE_ENTRY void __tilestep_filter_commit()
{
    row_of<thread_clock>(FILTER_ROW_CLOCK).group++;
}

PROBE_ENTRY void __tilestep_filter_land(uint32_t site, uint32_t flags, uint32_t groups_left)
{
    uint32_t arrived = __activemask();
    thread_clock &clock = row_of<thread_clock>(FILTER_ROW_CLOCK);
    flags |= TS_TOUCH_EXCLUSIVE | TS_TOUCH_OVERWRITES | TS_TOUCH_LANDS | TS_TOUCH_IN_SHARED;
#pragma unroll 1
    for (; clock.first_copy != clock.next_copy; clock.first_copy++) {
        pending_copy copy = pending(clock.first_copy);
        if ((uint16_t)(clock.group - copy.group) <= groups_left)
            break;
        touch_cells({(uint64_t *)own_state[0] + copy.first_cell, copy.cell_count}, site, flags);
    }
    __syncwarp(arrived);
}

// With the arguments of the probe's __tilestep_matrix, to which a bad piece is left.
PROBE_ENTRY void __tilestep_filter_matrix(uint32_t site, uint32_t flags, uint64_t address,
                                          uint32_t base, uint32_t shape, uint32_t pieces,
                                          uint32_t line_bytes, int32_t stride_bytes,
                                          uint32_t address_alignment, uint32_t stride_alignment)
{
    uint32_t arrived = __activemask(), lane = thread_number() % 32;
    if (line_bytes) {
        bool is_off = address % address_alignment || stride_bytes % stride_alignment;
        uint32_t byte = lane * (flags >> FILTER_WIDTH_SHIFT);
        flags |= is_off ? FILTER_IS_MISALIGNED : 0;
        address += (int64_t)(byte / line_bytes) * stride_bytes + byte % line_bytes;
    }
    if (lane < pieces && !__tilestep_filter_access(site, flags, address, base, shape))
        __tilestep_filter_give_up();
    __syncwarp(arrived);
}
