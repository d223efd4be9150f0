// Making threads wait: for a lock, for their turn in a forced schedule, or for the user.
#pragma once

#include "log.cuh"

constexpr uint64_t turn_patience = second;

// Tickets are fair, so threads that spin on a flag cannot starve the one that would set it.
PROBE_ENTRY void __tilestep_wait_for_lock(probe_lock *lock)
{
    deadline wait{2 * host_patience, PROBE_LOCK_STUCK};
    uint32_t ticket = atomicAdd(&lock->next_ticket, 1);
    for (uint32_t serving; (serving = fresh(lock->serving)) != ticket;)
        wait.nap(min(ticket - serving - 1, 500U) * 400, serving);
}

PROBE_INLINE void unlock(probe_lock *lock)
{
    atomicAdd(&lock->serving, 1);
}

PROBE_ENTRY void __tilestep_wait_for_turn(uint32_t site)
{
    probe_thread *thread =
        (probe_thread *)control().threads + block_number() * block_threads() + thread_number();
    const probe_turn *turn = (const probe_turn *)control().turns + thread->next_turn;
    if (thread->next_turn++ == thread->end_turn || turn->site != site)
        give_up(PROBE_LEFT_SCHEDULE, site);
    deadline wait{turn_patience, PROBE_TURN_NEVER_CAME, site};
    for (uint32_t done; (done = fresh(control().turns_done)) < turn->after;)
        wait.nap(min(turn->after - done, 1000U) * 8, done);
    __threadfence();
}

PROBE_INLINE void take_turn(uint32_t site)
{
    if (control().turns)
        __tilestep_wait_for_turn(site);
}

PROBE_INLINE void end_turn()
{
    if (control().turns) {
        __threadfence();
        atomicAdd(&control().turns_done, 1);
    }
}

PROBE_ENTRY void __tilestep_wait_for_user(uint32_t phase)
{
    const uint32_t *allowed = (const uint32_t *)control().phases_allowed;
    deadline wait{host_patience, PROBE_HOST_SILENT};
    while (fresh(allowed[block_number()]) <= phase)
        wait.nap(200000, fresh(mailbox()->heartbeat));
}
