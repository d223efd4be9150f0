// Shrinks a function's frame. PTX gives each value a register of its own, which would make frames
// too large for the cache, though most values die within a few instructions.
#include <stdlib.h>

#include "sim/actions.h"

typedef struct lifetime {
    uint32_t first, last; // the ops that mention it
    uint32_t row;         // TS_NONE until it has one
    bool is_mentioned, is_brief;
} lifetime;

typedef struct allocator {
    lifetime *lifetimes;
    TS_VECTOR(uint32_t) unused;
    TS_VECTOR(uint32_t) dying; // unused from the next op on
    uint32_t row_count;
} allocator;

// A value is brief if it is written first and no jump lands between that and its last use.
static void mention(lifetime *lifetimes, sim_ref ref, uint32_t op, uint32_t landing, bool written)
{
    if (SIM_BANK(ref) != SIM_FRAME)
        return;
    lifetime *life = &lifetimes[SIM_INDEX(ref)];
    if (!life->is_mentioned)
        *life = (lifetime){.first = op, .row = TS_NONE, .is_mentioned = true, .is_brief = written};
    life->last = op;
    life->is_brief &= landing <= life->first;
}

static void find_lifetimes(sim_op *ops, uint32_t first, uint32_t end, lifetime *lifetimes)
{
    bool *is_target = ts_alloc(end - first + 1, sizeof *is_target);
    for (uint32_t i = first; i < end; i++)
        if (sim_has_target(&ops[i]))
            is_target[ops[i].target - first] = true;
    for (uint32_t i = first, landing = first; i < end; i++) {
        if (is_target[i - first])
            landing = i;
        for (size_t k = 0; k < sim_input_count(&ops[i]); k++)
            mention(lifetimes, *sim_input(&ops[i], k), i, landing, false);
        for (size_t k = 0; k < sim_output_count(&ops[i]); k++)
            mention(lifetimes, *sim_output(&ops[i], k), i, landing, true);
    }
    free(is_target);
}

static void assign(allocator *rows, sim_ref *ref, uint32_t op)
{
    if (SIM_BANK(*ref) != SIM_FRAME)
        return;
    lifetime *life = &rows->lifetimes[SIM_INDEX(*ref)];
    if (life->row == TS_NONE)
        life->row = life->is_brief && rows->unused.count ? rows->unused.items[--rows->unused.count]
                                                         : rows->row_count++;
    *ref = SIM_REF(SIM_FRAME, life->row);
    if (life->is_brief && life->last == op) {
        life->is_brief = false;
        TS_PUSH(rows->dying, life->row);
    }
}

uint32_t ts_sim_share_rows(sim_op *ops, uint32_t first, uint32_t end, uint32_t fixed,
                           uint32_t count)
{
    allocator rows = {.lifetimes = ts_alloc(count, sizeof(lifetime)), .row_count = fixed};
    for (uint32_t i = 0; i < fixed; i++)
        rows.lifetimes[i] = (lifetime){.row = i, .is_mentioned = true};
    find_lifetimes(ops, first, end, rows.lifetimes);
    for (uint32_t i = first; i < end; i++) {
        for (size_t k = 0; k < sim_output_count(&ops[i]); k++)
            assign(&rows, sim_output(&ops[i], k), i);
        for (size_t k = 0; k < sim_input_count(&ops[i]); k++)
            assign(&rows, sim_input(&ops[i], k), i);
        while (rows.dying.count)
            TS_PUSH(rows.unused, rows.dying.items[--rows.dying.count]);
    }
    free(rows.lifetimes);
    free(rows.unused.items);
    free(rows.dying.items);
    return rows.row_count;
}
