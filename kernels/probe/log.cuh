// The probe's log: who is calling, waiting with a deadline, and writing records to the ring.
#pragma once

#include "protocol.h"

// Only functions named __tilestep_wait_* may wait for other threads: see engine/gpu/yields.c.
#define PROBE_ENTRY extern "C" __device__ __noinline__
#define PROBE_INLINE static __device__ __forceinline__

extern "C" {
__device__ __align__(128) probe_control __tilestep[PROBE_CONTROLS];
}

PROBE_INLINE probe_control &control()
{
    uint32_t bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return __tilestep[bytes % PROBE_CONTROLS];
}

constexpr uint64_t second = 1000000000;
constexpr uint64_t host_patience = 30 * second;

template <class T> PROBE_INLINE T fresh(const T &shared_with_others)
{
    return *(const volatile T *)&shared_with_others;
}

PROBE_INLINE probe_mailbox *mailbox()
{
    return (probe_mailbox *)control().mailbox;
}

PROBE_INLINE uint32_t block_number()
{
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

PROBE_INLINE uint32_t thread_number()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

PROBE_INLINE uint32_t block_threads()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

PROBE_INLINE bool is_traced()
{
    return block_number() - control().first_traced < control().traced_count;
}

PROBE_INLINE probe_block *this_block()
{
    return (probe_block *)control().blocks + (block_number() - control().first_traced);
}

PROBE_INLINE uint64_t now()
{
    uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

PROBE_INLINE void end_thread()
{
    asm volatile("exit;");
}

PROBE_INLINE void give_up(probe_failure failure, uint32_t site)
{
    if (atomicExch(&control().stop, 1) == 0) {
        volatile probe_mailbox *box = mailbox();
        box->failed_block = block_number();
        box->failed_thread = thread_number();
        box->failed_site = site;
        box->failure = failure;
    }
    end_thread();
}

// Every wait of the probe's naps through one of these, which ends the thread when the launch is
// stopped or when `progress` has stood still for too long.
struct deadline {
    uint64_t patience;
    probe_failure failure;
    uint32_t site;
    uint64_t last_progress, since;

    __device__ __forceinline__ void nap(uint32_t nanoseconds, uint64_t progress)
    {
        if (fresh(control().stop))
            end_thread();
        if (!since || progress != last_progress) {
            since = now();
            last_progress = progress;
        } else if ((int64_t)(now() - since) > (int64_t)patience) {
            give_up(failure, site);
        }
        __nanosleep(nanoseconds);
    }
};

// Lanes can fall into step inside a probe that they entered from different sites.
PROBE_INLINE uint32_t lanes_at(uint32_t site)
{
    return __match_any_sync(__activemask(), site);
}

// The lanes that reached a site together.
struct group {
    uint32_t mask, lane, rank, size, leader;

    __device__ __forceinline__ explicit group(uint32_t lanes)
        : mask(lanes), lane(thread_number() % 32), rank(__popc(lanes & ((1U << lane) - 1))),
          size(__popc(lanes)), leader(__ffs(lanes) - 1)
    {
    }

    template <class T> __device__ __forceinline__ T from_leader(T value) const
    {
        return __shfl_sync(mask, value, leader);
    }
};

constexpr uint64_t room_pause = 8000;

// In each pause one thread of all that wait asks the host for more room.
PROBE_INLINE uint64_t fetch_limit()
{
    uint64_t turn = now() / room_pause;
    if (fresh(control().latest_fetch) < turn &&
        atomicMax((unsigned long long *)&control().latest_fetch, turn) < turn)
        atomicMax((unsigned long long *)&control().limit, fresh(mailbox()->limit));
    return fresh(control().limit);
}

PROBE_ENTRY void __tilestep_wait_for_room(uint64_t end)
{
    deadline wait{host_patience, PROBE_HOST_SILENT};
    for (uint64_t limit; (limit = fetch_limit()) < end;)
        wait.nap(room_pause, limit);
}

// A nap would let the warp's other lanes run on past the point where it should come together, so
// while the host keeps up this stays awake.
PROBE_ENTRY void __tilestep_queue_for_room(uint64_t end)
{
    constexpr uint64_t patience = second / 10;
    uint64_t since = 0, last_limit = 0;
    for (uint64_t limit; (limit = fetch_limit()) < end; last_limit = limit) {
        uint64_t asked = now();
        since = limit == last_limit ? since : asked;
        if (asked - since > patience || fresh(control().stop))
            return __tilestep_wait_for_room(end);
        while (now() - asked < room_pause)
            continue;
    }
}

PROBE_INLINE void make_room(uint64_t end)
{
    if (fresh(control().stop))
        end_thread();
    if (fresh(control().limit) < end)
        __tilestep_queue_for_room(end);
}

// Takes the record's place in the order of the log, and first waits until half the ring is free. A
// lane that waited with a place in hand could be kept from filling it by others of its warp, which
// wait for the room behind it.
PROBE_INLINE uint64_t reserve(const group &lanes, uint32_t words)
{
    make_room(lanes.from_leader(fresh(control().head)) + PROBE_RING_SLOTS / 2);
    __syncwarp(lanes.mask);
    unsigned long long begin = 0;
    if (lanes.rank == 0)
        begin = atomicAdd((unsigned long long *)&control().head, words);
    return lanes.from_leader(begin);
}

PROBE_INLINE void put(uint64_t position, uint32_t word)
{
    volatile uint64_t *ring = (volatile uint64_t *)control().ring;
    ring[position % PROBE_RING_SLOTS] = ((position >> PROBE_RING_BITS) + 1) << 32 | word;
}

PROBE_INLINE uint32_t shape(probe_record_type type, uint32_t words, uint32_t split = 0)
{
    return type | thread_number() / 32 << PROBE_WARP_SHIFT | split << PROBE_SPLIT_SHIFT |
           words << PROBE_LENGTH_SHIFT;
}

PROBE_INLINE uint32_t pick(uint32_t index, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return index & 2 ? (index & 1 ? d : c) : (index & 1 ? b : a);
}

// Neighbouring lanes write neighbouring slots, which then cross the bus together.
PROBE_INLINE void put_four(const group &lanes, uint64_t position, uint32_t a, uint32_t b,
                           uint32_t c, uint32_t d)
{
#pragma unroll 1
    for (uint32_t i = lanes.rank; i < 4; i += lanes.size)
        put(position + i, pick(i, a, b, c, d));
}

// Up to 32 bytes of one lane.
struct lane_value {
    uint64_t part0, part1, part2, part3;
};

// Returns the position after the rows.
PROBE_INLINE uint64_t put_rows(const group &lanes, uint64_t position, uint32_t rows,
                               lane_value value)
{
#pragma unroll 1
    for (uint32_t row = 0; row < rows; row++, position += lanes.size) {
        put(position + lanes.rank, (uint32_t)(value.part0 >> row % 2 * 32));
        if (row % 2)
            value = {value.part1, value.part2, value.part3, 0};
    }
    return position;
}

// Returns the position of the payload.
PROBE_INLINE uint64_t begin_record(const group &lanes, probe_record_type type, uint32_t site,
                                   uint32_t payload_words)
{
    uint32_t words = PROBE_HEADER_WORDS + payload_words;
    uint64_t begin = reserve(lanes, words);
    make_room(begin + words);
    put_four(lanes, begin, shape(type, words), site, block_number(), lanes.mask);
    return begin + PROBE_HEADER_WORDS;
}
