// Takes out work that -G code does at every trip: addresses of variables worked out anew, copies,
// indices scaled in three steps, and predicates negated only to be branched on. No event changes.
#include <stdlib.h>

#include "sim/decoder.h"

enum {
    MOVE_REACH = 64, // ops
    ROUNDS = 3,      // empty a branch, drop the jump out of it, then drop its test
};

typedef struct row_use {
    uint32_t writes, reads;
    sim_ref constant; // that stands for it, if `is_constant`
    bool is_constant;
} row_use;

typedef struct simplifier {
    sim_code *code;
    sim_op *ops; // of one function: those of the listing from `first` on
    uint32_t first, count;
    row_use *uses;
    bool *is_target;
} simplifier;

static row_use *use_of(const simplifier *work, sim_ref ref)
{
    return SIM_BANK(ref) == SIM_FRAME ? &work->uses[SIM_INDEX(ref)] : NULL;
}

static void count_uses(simplifier *work)
{
    for (sim_op *op = work->ops; op < work->ops + work->count; op++) {
        for (size_t i = 0; i < sim_input_count(op); i++)
            if (use_of(work, *sim_input(op, i)))
                use_of(work, *sim_input(op, i))->reads++;
        for (size_t i = 0; i < sim_output_count(op); i++)
            if (use_of(work, *sim_output(op, i)))
                use_of(work, *sim_output(op, i))->writes++;
        if (sim_has_target(op))
            work->is_target[op->target - work->first] = true;
    }
}

static void drop(sim_op *op)
{
    *op = (sim_op){0};
}

// Returns whether all its inputs are now constants.
static bool read_constants(const simplifier *work, sim_op *op)
{
    bool are_constant = true;
    for (size_t i = 0; i < sim_input_count(op); i++) {
        sim_ref *input = sim_input(op, i);
        const row_use *use = use_of(work, *input);
        if (use && use->is_constant)
            *input = use->constant;
        are_constant &= SIM_BANK(*input) == SIM_CONSTANT;
    }
    return are_constant;
}

// A row that only one op writes, from constants, is a constant too: each launch computes it once.
static void hoist(simplifier *work, sim_op *op)
{
    row_use *use = use_of(work, op->out[0]);
    if (!read_constants(work, op) || op->action || !use || use->writes != 1 ||
        work->code->constants.count >= SIM_MAX_CONSTANTS / 2)
        return;
    use->is_constant = true;
    use->constant = op->in[0];
    if (op->compute != ts_op_move) {
        use->constant = op->out[0] = SIM_REF(SIM_CONSTANT, work->code->constants.count);
        TS_PUSH(work->code->constants, (sim_constant){.symbol = TS_NONE});
        TS_PUSH(work->code->setup, *op);
    }
    drop(op);
}

// Returns whether the op leaves both rows as they were.
static bool read_instead(const simplifier *work, sim_op *op, sim_ref copy, sim_ref original)
{
    for (size_t i = 0; i < sim_output_count(op); i++)
        if (op->action && *sim_output(op, i) == original)
            return false; // an action may write before it has read
    for (size_t i = 0; i < sim_input_count(op); i++) {
        if (*sim_input(op, i) == copy) {
            *sim_input(op, i) = original;
            use_of(work, copy)->reads--;
            use_of(work, original)->reads++;
        }
    }
    return op->out[0] != original;
}

// The ops that follow a move, up to where a jump may land, can read its source.
static void bypass_move(const simplifier *work, const sim_op *move)
{
    const row_use *use = use_of(work, move->out[0]);
    if (move->action || move->compute != ts_op_move || !use || use->writes != 1 ||
        !use_of(work, move->in[0]))
        return;
    size_t next = (size_t)(move - work->ops) + 1, end = TS_MIN(work->count, next + MOVE_REACH);
    while (next < end && use->reads && !work->is_target[next] &&
           read_instead(work, &work->ops[next], move->out[0], move->in[0]))
        next++;
}

static void drop_if_idle(const simplifier *work, sim_op *op)
{
    const row_use *use = use_of(work, op->out[0]);
    bool leads_nowhere = sim_has_target(op) && op->target == work->first + (op - work->ops) + 1;
    if (!leads_nowhere && (op->action || !use || use->reads))
        return;
    for (size_t i = 0; i < TS_COUNT(op->in); i++)
        if (use_of(work, op->in[i]))
            use_of(work, op->in[i])->reads--;
    drop(op);
}

// Whether `op` computes an input of the op after it, and nothing else sees the result.
static bool feeds_next(const simplifier *work, const sim_op *op, sim_compute *compute, size_t input)
{
    const row_use *use = use_of(work, op->out[0]);
    return !op->action && op->compute == compute && use && use->reads == 1 && use->writes == 1 &&
           op[1].in[input] == op->out[0] && !work->is_target[op + 1 - work->ops];
}

static void fuse(const simplifier *work, sim_op *op)
{
    size_t following = work->count - (size_t)(op - work->ops) - 1;
    if (following >= 1 && op[1].action == ts_do_branch && feeds_next(work, op, ts_op_not, 0)) {
        op[1].in[0] = op->in[0];
        op[1].mode.variant ^= SIM_ALL_LANES;
        drop(op);
    } else if (following >= 2 && !op[2].action && op[2].compute == ts_op_add &&
               feeds_next(work, op, ts_op_extend, 0) &&
               feeds_next(work, op + 1, ts_op_shift_left, 1)) {
        op[2].compute = ts_op_add_scaled;
        op[2].mode = op->mode;
        op[2].in[2] = op[2].in[0];
        op[2].in[1] = op[1].in[1];
        op[2].in[0] = op->in[0];
        drop(op);
        drop(op + 1);
    }
}

static uint32_t close_gaps(const simplifier *work)
{
    uint32_t *moved = ts_alloc(work->count, sizeof *moved), kept = 0;
    for (uint32_t i = 0; i < work->count; i++) {
        moved[i] = work->first + kept;
        if (work->ops[i].action || work->ops[i].compute)
            work->ops[kept++] = work->ops[i];
    }
    memset(work->is_target, 0, work->count * sizeof *work->is_target);
    for (sim_op *op = work->ops; op < work->ops + kept; op++) {
        if (sim_has_target(op)) {
            op->target = moved[op->target - work->first];
            work->is_target[op->target - work->first] = true;
        }
    }
    free(moved);
    return kept;
}

void ts_sim_simplify(sim_decoder *decoder, uint32_t first, uint32_t fixed_rows)
{
    simplifier work = {.code = decoder->code,
                       .ops = decoder->listing->ops.items + first,
                       .first = first,
                       .count = (uint32_t)decoder->listing->ops.count - first,
                       .uses = ts_alloc(decoder->row_count, sizeof(row_use))};
    work.is_target = ts_alloc(work.count, sizeof *work.is_target);
    for (uint32_t i = 0; i < fixed_rows; i++)
        work.uses[i] = (row_use){.writes = 1, .reads = 1}; // by the caller
    count_uses(&work);
    for (sim_op *op = work.ops; op < work.ops + work.count; op++)
        hoist(&work, op);
    // Again, for reads that stand before the write in the text.
    for (sim_op *op = work.ops; op < work.ops + work.count; op++)
        read_constants(&work, op);
    work.count = close_gaps(&work);
    for (sim_op *op = work.ops; op < work.ops + work.count; op++)
        bypass_move(&work, op);
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t i = work.count; i-- > 0;)
            drop_if_idle(&work, &work.ops[i]);
        work.count = close_gaps(&work);
    }
    for (sim_op *op = work.ops; op < work.ops + work.count; op++)
        fuse(&work, op);
    decoder->listing->ops.count = first + close_gaps(&work);
    free(work.uses);
    free(work.is_target);
}
