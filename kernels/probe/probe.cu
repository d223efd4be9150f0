// The probe: the functions that an instrumented kernel calls. It is linked to the kernel.
// It uses no shared memory, and few enough registers for a block of 1,024 threads.
#include "copies.cuh"
#include "event/shuffle.h"
#include "heap.cuh"
#include "mbarrier.cuh"
#include "text.cuh"

// A line, call, return, fence, variable or frame: the site and up to 8 bytes per lane.
PROBE_ENTRY void __tilestep_note(uint32_t site, uint32_t rows, uint64_t value)
{
    if (!is_traced())
        return;
    group lanes(lanes_at(site));
    put_rows(lanes, begin_record(lanes, PROBE_RECORD_SITE, site, rows * lanes.size), rows, {value});
    __syncwarp(lanes.mask);
}

// Every loop calls this, so a silent thread that is not stuck gets to say so.
PROBE_ENTRY void __tilestep_end_if_stopped()
{
    if (!fresh(*(const uint64_t *)&control().stop))
        return;
    if (fresh(control().stop))
        end_thread();
    if (!is_polling()) {
        *(volatile uint32_t *)&control().is_asked = 0;
        *(volatile uint32_t *)&mailbox()->is_running = 1;
    }
}

PROBE_ENTRY void __tilestep_end_unless_chosen()
{
    if (block_number() - control().first_skipped < control().skipped_count ||
        (control().chosen && !((const uint8_t *)control().chosen)[block_number()]))
        end_thread();
}

// `selector` and `bounds` are shfl's operands b and c.
PROBE_ENTRY void __tilestep_warp(uint32_t site, uint32_t members, uint32_t shuffle,
                                 uint32_t selector, uint32_t bounds)
{
    int lane = thread_number() % 32, distance = selector & 31, segment = bounds >> 8 & 31;
    int last = (lane & segment) | (bounds & 31 & ~segment), source = lane;
    if (shuffle == PROBE_INDEX)
        source = (lane & segment) | (distance & ~segment);
    else if (shuffle == PROBE_UP)
        source = lane - distance;
    else if (shuffle == PROBE_DOWN)
        source = lane + distance;
    else if (shuffle == PROBE_BUTTERFLY)
        source = lane ^ distance;
    bool in_range = shuffle == PROBE_UP ? source >= last : source <= last;
    __tilestep_note(site, 2,
                    (uint64_t)(ts_segment_mask(bounds) << 5 | (in_range ? source : lane)) << 32 |
                        members);
}

PROBE_ENTRY void __tilestep_arrive(uint32_t site, uint32_t barrier, uint32_t threads)
{
    if (is_traced() && !threads)
        *(volatile uint32_t *)&this_block()->has_copier = 0;
    __tilestep_note(site, 1, threads << 4 | (barrier & 15));
}

PROBE_INLINE uint32_t shared_word(const probe_range &range, uint32_t offset)
{
    const uint8_t *bytes = (const uint8_t *)range.address + offset;
    if (range.address % 4 == 0 && offset + 4 <= range.size)
        return fresh(*(const uint32_t *)bytes);
    uint32_t word = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < 4 && offset + i < range.size; i++)
        word |= (uint32_t)fresh(bytes[i]) << i * 8;
    return word;
}

PROBE_INLINE void read_back(const group &lanes, probe_record_type type, uint32_t barrier)
{
    const probe_range *ranges = (const probe_range *)control().shared_ranges;
    uint32_t words = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < control().shared_range_count; i++)
        words += (ranges[i].size + 3) / 4;
    uint64_t position = begin_record(lanes, type, barrier, words);
#pragma unroll 1
    for (uint32_t i = 0; i < control().shared_range_count; i++) {
        probe_range range = ranges[i];
        range.address = in_rank(range.address, own_rank());
        uint32_t range_words = (range.size + 3) / 4;
#pragma unroll 1
        for (uint32_t word = lanes.rank; word < range_words; word += lanes.size)
            put(position + word, shared_word(range, word * 4));
        position += range_words;
    }
}

// Runs between a barrier and its repetition, while nothing writes shared memory. Thread 0 may have
// exited, so whichever lanes get here first do the copying.
PROBE_ENTRY void __tilestep_phase(uint32_t barrier)
{
    if (!is_traced())
        return;
    group lanes(lanes_at(barrier));
    probe_block *block = this_block();
    if (lanes.from_leader(lanes.rank == 0 && atomicExch(&block->has_copier, 1) == 0)) {
        read_back(lanes, PROBE_RECORD_PHASE, barrier & 15);
        if (lanes.rank == 0 && control().phases_allowed)
            __tilestep_wait_for_user(atomicAdd(&block->phase, 1) + 1);
    }
    __syncwarp(lanes.mask);
}

// The last lanes out do the final readback.
PROBE_ENTRY void __tilestep_exit(uint32_t site, uint32_t reads_back)
{
    __tilestep_note(site, 0, 0);
    if (!is_traced() || !(reads_back || has_clusters()))
        return;
    group lanes(lanes_at(site));
    __threadfence_block();
    __syncwarp(lanes.mask);
    if (!lanes.from_leader(lanes.rank == 0 &&
                           atomicAdd(&this_block()->exited, lanes.size) + lanes.size ==
                               block_threads()))
        return;
    __threadfence_block();
    if (reads_back)
        read_back(lanes, PROBE_RECORD_BLOCK_END, 0);
    if (has_clusters())
        outlast_late_accesses();
}
