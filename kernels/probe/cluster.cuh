// Distributed shared memory. The host's tables hold the addresses that a block of rank 0 sees.
#pragma once

#include "log.cuh"

PROBE_INLINE bool has_clusters()
{
    return control().cluster_size > 1;
}

PROBE_INLINE uint32_t own_rank()
{
    if (!has_clusters())
        return 0;
    uint32_t x = control().cluster_x, y = control().cluster_y, z = control().cluster_z;
    return blockIdx.x % x + x * (blockIdx.y % y + y * (blockIdx.z % z));
}

// Not below the cluster's size if the address is not in its shared memory.
PROBE_INLINE uint64_t rank_at(uint64_t address)
{
    return (address - control().shared_window) >> PROBE_RANK_SHIFT;
}

// The same place in another block's shared memory. Any other address stays as it is.
PROBE_INLINE uint64_t in_rank(uint64_t address, uint32_t rank)
{
    if (!has_clusters() || rank_at(address) >= control().cluster_size)
        return address;
    return address + ((rank - rank_at(address)) << PROBE_RANK_SHIFT);
}

PROBE_INLINE uint32_t blocks_after_rank_0(uint32_t rank)
{
    uint32_t x = control().cluster_x, y = control().cluster_y;
    return rank % x + gridDim.x * (rank / x % y + gridDim.y * (rank / x / y));
}

static __device__ __noinline__ bool __tilestep_has_exited(uint32_t rank)
{
    uint32_t index = block_number() - blocks_after_rank_0(own_rank()) + blocks_after_rank_0(rank) -
                     control().first_traced;
    return index < control().traced_count &&
           fresh(((const probe_block *)control().blocks)[index].exited) == block_threads();
}

PROBE_INLINE bool owner_has_exited(uint64_t address)
{
    return has_clusters() && rank_at(address) < control().cluster_size && is_traced() &&
           !__isShared((void *)address) && __tilestep_has_exited((uint32_t)rank_at(address));
}

// For the accesses that were let through just before the block said that it had exited.
PROBE_INLINE void outlast_late_accesses()
{
    constexpr uint64_t grace = second / 5000;
    for (uint64_t since = now(); now() - since < grace;)
        __nanosleep(grace / 8);
}
