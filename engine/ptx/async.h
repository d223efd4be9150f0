// Asynchronous copies, and what waits for them: groups, mbarriers, proxy fences and clusters.
#ifndef TILESTEP_PTX_ASYNC_H
#define TILESTEP_PTX_ASYNC_H

#include "ptx/module.h"

enum { TS_BULK_PIECE_BYTES = 16 };

// The operands of cp.async, a bulk or tensor copy or reduction, st.async or red.async.
typedef struct ts_async_copy {
    ts_agent agent;
    const ts_operand *destination, *source; // for st.async and red.async the source is a value
    ts_space destination_space, source_space;
    bool names_cluster; // the destination and the mbarrier are in .shared::cluster
    uint32_t piece_bytes;
    const ts_operand *size;        // of a bulk copy that has no tensor map
    const ts_operand *source_size; // cp.async's: bytes, or a predicate to read none; or NULL
    const ts_operand *tensor_map;  // these stand in the source or the destination; or NULL
    const ts_operand *coordinates;
    uint32_t rank;
    const ts_operand *mbarrier; // NULL if it belongs to a group
    const ts_operand *ranks;    // a multicast's mask, or NULL
    const char *reduction;      // "add", "min"...; or NULL
} ts_async_copy;

// False for any other instruction, and for the forms that are not supported, such as im2col.
bool ts_async_copy_parts(const ts_instruction *instruction, ts_async_copy *copy);

// As ts_describe_operation, for the instructions that the first accepts.
bool ts_is_async_instruction(const ts_instruction *instruction);
bool ts_describe_async(const ts_instruction *instruction, ts_site *site);

// The instruction's site with this role, or TS_NONE.
uint32_t ts_copy_site(const ts_module *module, const ts_instruction *instruction,
                      ts_copy_role role);

static inline bool ts_is_mbarrier_step(ts_sync sync)
{
    return sync >= TS_SYNC_INIT;
}

#endif
