// The simulated address space. It is the same in every run, and far from any host pointer.
#ifndef TILESTEP_SIM_ADDRESSES_H
#define TILESTEP_SIM_ADDRESSES_H

#include "sim/lanes.h"

// Shared, local, parameter and constant addresses are 32-bit offsets into one window of the generic
// space, in which each has a quarter to itself.
#define SIM_WINDOW 0x100000000000ULL
#define SIM_SPACE_BYTES 0x20000000ULL
#define SIM_SHARED_BASE SIM_WINDOW
#define SIM_LOCAL_BASE (SIM_WINDOW + SIM_SPACE_BYTES)
#define SIM_PARAM_BASE (SIM_WINDOW + 2 * SIM_SPACE_BYTES)
#define SIM_CONST_BASE (SIM_WINDOW + 3 * SIM_SPACE_BYTES)

// As on an H100, a shared address has the rank of its block in the cluster above the offset.
enum { SIM_RANK_SHIFT = 24, SIM_MAX_CLUSTER_BLOCKS = 16 };
#define SIM_RANK_BITS (SIM_SPACE_BYTES - (1ULL << SIM_RANK_SHIFT))

#define SIM_GLOBAL_BASE 0x200000000000ULL
#define SIM_GLOBAL_END 0x500000000000ULL

SIM_INLINE ts_space sim_space_of(uint64_t address)
{
    static const ts_space quarters[] = {TS_SPACE_SHARED, TS_SPACE_LOCAL, TS_SPACE_PARAM,
                                        TS_SPACE_CONST};
    uint64_t quarter = (address - SIM_WINDOW) / SIM_SPACE_BYTES;
    return quarter < TS_COUNT(quarters) ? quarters[quarter] : TS_SPACE_GLOBAL;
}

// These take a shared address, generic or not.
SIM_INLINE uint32_t sim_rank_of(uint64_t address)
{
    return (uint32_t)((address & SIM_RANK_BITS) >> SIM_RANK_SHIFT);
}

SIM_INLINE uint64_t sim_in_rank(uint64_t address, uint64_t rank)
{
    return (address & ~SIM_RANK_BITS) | (rank << SIM_RANK_SHIFT & SIM_RANK_BITS);
}

// A generic address as the launch's regions have it.
SIM_INLINE uint64_t sim_without_rank(uint64_t address)
{
    return sim_space_of(address) == TS_SPACE_SHARED ? sim_in_rank(address, 0) : address;
}

// A generic address as its own space knows it.
SIM_INLINE uint64_t sim_own_address(uint64_t address)
{
    return sim_space_of(address) == TS_SPACE_GLOBAL ? address : address - SIM_WINDOW;
}

#endif
