// The probe after a wait on an mbarrier. Its other steps are logged as accesses are.
#pragma once

#include "access.cuh"

// A thread's latest poll, if that failed. There is room for more threads than a GPU runs at once.
struct failed_poll {
    uint32_t key, when;
};
constexpr uint32_t poll_slots = 1 << 19, poll_clock_shift = 16;
static __device__ failed_poll failed_polls[poll_slots];

PROBE_INLINE failed_poll *own_poll()
{
    return &failed_polls[(block_number() * block_threads() + thread_number()) % poll_slots];
}

PROBE_INLINE bool is_polling()
{
    constexpr uint32_t lately = second / 4 >> poll_clock_shift;
    failed_poll poll = *own_poll();
    return poll.key && (uint32_t)(now() >> poll_clock_shift) - poll.when < lately;
}

PROBE_ENTRY void __tilestep_wait_a_little(uint32_t tries)
{
    if (fresh(control().stop))
        end_thread();
    __nanosleep(tries * 1000);
}

// Returns how many tries the wait has had if it should try again, and else 0. A thread that keeps
// failing is held for some milliseconds, or the events of its loop would fill the log.
PROBE_ENTRY uint32_t __tilestep_polled(uint32_t site, uint64_t address, uint32_t bits,
                                       uint32_t tries)
{
    constexpr uint32_t most_tries = 200, scatter = 0x9e3779b1;
    if (!is_traced())
        return 0;
    uint32_t key =
        ((control().launch_number * scatter + block_number()) * scatter + site) * scatter;
    key = (key + (uint32_t)address + bits) << 1 | 1;
    bool failed = bits & PROBE_WAIT_FAILED, is_repeat = failed && own_poll()->key == key;
    *own_poll() = {failed ? key : 0, (uint32_t)(now() >> poll_clock_shift)};
    uint32_t arrived = lanes_at(site), logged = __ballot_sync(arrived, !is_repeat);
    if (!is_repeat)
        __tilestep_log_access(logged, PROBE_RECORD_ACCESS, site, sizeof(uint64_t) | PROBE_VALUES,
                              address, bits, 0, 0, 0);
    __syncwarp(arrived);
    if (!is_repeat || tries == most_tries)
        return 0;
    __tilestep_wait_a_little(tries);
    return tries + 1;
}
