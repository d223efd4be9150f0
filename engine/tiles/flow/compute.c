// Runs a computation, and works out what its result owes to memory.
#include "sim/computations.h"
#include "tiles/flow/follower.h"

enum { BYTE_BITS = 8, BASE_LANE = FLOW_OPERANDS * FLOW_VALUE_BYTES };

// A computation on bits. The operands after the first `data_operands` say which bits.
typedef struct shifter {
    sim_compute *compute;
    uint32_t data_operands;
} shifter;

static const shifter shifters[] = {
    {ts_op_and, 2},         {ts_op_or, 2},           {ts_op_xor, 2},
    {ts_op_not, 1},         {ts_op_truth_table, 3},  {ts_op_shift_left, 1},
    {ts_op_shift_right, 1}, {ts_op_funnel_left, 2},  {ts_op_funnel_right, 2},
    {ts_op_permute, 2},     {ts_op_insert_field, 2}, {ts_op_extract_field, 1},
    {ts_op_extend_from, 1}, {ts_op_extend, 1},       {ts_op_get_part, 1},
    {ts_op_set_part, 2},
};

static const shifter *shifter_of(const sim_op *op)
{
    for (size_t i = 0; i < TS_COUNT(shifters); i++)
        if (shifters[i].compute == op->compute)
            return &shifters[i];
    return NULL;
}

static uint32_t pair_modifiers(const ts_instruction *instruction)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        count += ts_has_suffix(instruction->modifiers[i], "x2");
    return count;
}

static uint32_t result_size(const sim_op *op, const ts_instruction *instruction)
{
    uint32_t size = op->mode.bits / BYTE_BITS;
    if (op->compute == ts_op_add_scaled)
        return FLOW_VALUE_BYTES;
    if (op->compute == ts_op_multiply_add_wide)
        return 2 * size;
    return strcmp(instruction->opcode, "cvt") ? size : ts_scalar_size(op->mode.result_type);
}

// Every byte of the result comes from every byte of the operands, but a pair's halves keep apart.
static flow_rule whole_rule(const sim_op *op, const ts_instruction *instruction, uint32_t size)
{
    uint32_t source_size = op->mode.bits / BYTE_BITS, pairs = pair_modifiers(instruction);
    bool packs = pairs == 1 && !strcmp(instruction->opcode, "cvt");
    flow_rule rule = {0};
    for (uint32_t byte = 0; byte < TS_MIN(size, FLOW_VALUE_BYTES); byte++) {
        bool is_upper = byte >= size / 2;
        uint8_t bytes = flow_low_bytes(source_size);
        if (pairs && !packs)
            bytes = (uint8_t)(flow_low_bytes(source_size / 2) << is_upper * source_size / 2);
        rule.from[0][byte] = packs && !is_upper ? 0 : bytes;
        rule.from[1][byte] = packs && is_upper ? 0 : bytes;
        rule.from[2][byte] = size > source_size ? flow_low_bytes(size) : bytes;
    }
    return rule;
}

static flow_habit habit_of(const sim_op *op, const ts_instruction *instruction)
{
    sim_compute *compute = op->compute;
    if (compute == ts_op_move || compute == ts_op_select)
        return compute == ts_op_move ? FLOW_MOVES : FLOW_SELECTS;
    if (compute == ts_op_compare || compute == ts_op_compare_f32 || compute == ts_op_compare_f64 ||
        compute == ts_op_float_compare || compute == ts_op_float_test ||
        compute == ts_op_is_in_space || compute == ts_op_is_zero || compute == ts_op_to_generic ||
        compute == ts_op_from_generic)
        return FLOW_DROPS;
    if (shifter_of(op))
        return FLOW_SHIFTS;
    bool rounds = op->mode.flags & SIM_INTEGRAL && op->mode.type == op->mode.result_type;
    bool limits = op->mode.flags & SIM_RELU ||
                  (op->mode.flags & SIM_SATURATE && op->mode.type == op->mode.result_type);
    return strcmp(instruction->opcode, "cvt") != 0 || rounds || limits ? FLOW_COMPUTES
                                                                       : FLOW_CONVERTS;
}

static void study(flow_follower *self, const sim_op *op, flow_op *known)
{
    const ts_instruction *instruction = &self->module->instructions[op->instruction];
    known->habit = habit_of(op, instruction);
    uint32_t size = result_size(op, instruction);
    flow_rule rule = whole_rule(op, instruction, size);
    known->rule = ts_flow_intern_rule(self->code, &rule);
    // These make a whole row, whatever type the instruction names.
    bool fills_row = op->compute == ts_op_set_part;
    known->bytes = flow_low_bytes(fills_row ? FLOW_VALUE_BYTES : size);
}

// Lane 8i + b has byte b of operand i flipped, and BASE_LANE none.
static void probe(const sim_op *op, const uint64_t base[FLOW_OPERANDS],
                  const uint8_t held[FLOW_OPERANDS], sim_row *result)
{
    sim_row in[FLOW_OPERANDS];
    for (uint32_t i = 0; i < FLOW_OPERANDS; i++) {
        ts_sim_fill(&in[i], base[i], SIM_ALL_LANES);
        TS_EACH_LANE (byte, held[i])
            in[i].lane[i * FLOW_VALUE_BYTES + byte] ^= (uint64_t)UINT8_MAX << byte * BYTE_BITS;
    }
    op->compute(&op->mode, result, &in[0], &in[1], &in[2], SIM_ALL_LANES);
}

// Finds the rule by flipping one byte at a time, among zeros and among ones. It is a copy if each
// byte arrives whole and alone.
static void find_rule(flow_code *code, const sim_op *op, const uint8_t held[FLOW_OPERANDS],
                      flow_op *known)
{
    sim_row zeros, ones;
    uint64_t base[FLOW_OPERANDS];
    probe(op, known->probed, held, &zeros);
    for (uint32_t i = 0; i < FLOW_OPERANDS; i++)
        base[i] = held[i] ? UINT64_MAX : known->probed[i];
    probe(op, base, held, &ones);

    flow_rule rule = {0};
    known->is_copy = true;
    TS_EACH_LANE (byte, known->bytes) {
        uint32_t shift = byte * BYTE_BITS, sources = 0;
        for (uint32_t lane = 0; lane < BASE_LANE; lane++) {
            uint8_t flipped = (uint8_t)((zeros.lane[lane] ^ zeros.lane[BASE_LANE]) >> shift);
            if (!flipped && !(uint8_t)((ones.lane[lane] ^ ones.lane[BASE_LANE]) >> shift))
                continue;
            rule.from[lane / FLOW_VALUE_BYTES][byte] |= 1 << lane % FLOW_VALUE_BYTES;
            known->is_copy &=
                !sources++ && flipped == UINT8_MAX && !(uint8_t)(zeros.lane[BASE_LANE] >> shift);
        }
    }
    known->rule = ts_flow_intern_rule(code, &rule);
}

static bool is_steered_by_memory(const sim_op *op, const flow_ref in[FLOW_OPERANDS])
{
    for (uint32_t i = shifter_of(op)->data_operands; i < FLOW_OPERANDS; i++)
        if (in[i])
            return true;
    return false;
}

static void follow_shift(flow_follower *self, const sim_op *op, flow_op *known,
                         const flow_ref in[FLOW_OPERANDS])
{
    if (is_steered_by_memory(op, in)) {
        const ts_instruction *instruction = &self->module->instructions[op->instruction];
        flow_rule rule = whole_rule(op, instruction, op->mode.bits / BYTE_BITS);
        uint32_t whole = ts_flow_intern_rule(self->code, &rule);
        flow_set_origin(self, op->out[0], ts_flow_add_ruled(self, FLOW_OPERATION, whole, in));
        return;
    }
    uint8_t held[sizeof(uint64_t)] = {0};
    for (uint32_t i = 0; i < FLOW_OPERANDS; i++)
        held[i] = flow_bytes_of(self, in[i]);
    for (uint32_t left = self->lanes, alike; left; left &= ~alike) {
        uint64_t key[TS_COUNT(known->probed)] = {0};
        memcpy(&key[FLOW_OPERANDS], held, sizeof held);
        alike = left;
        for (uint32_t i = 0; i < FLOW_OPERANDS; i++) {
            const sim_row *row = flow_row(self, op->in[i]);
            key[i] = in[i] ? 0 : row->lane[first_lane(left)];
            TS_EACH_LANE (lane, in[i] || SIM_BANK(op->in[i]) == SIM_CONSTANT ? 0 : left)
                alike &= ~((uint32_t)(row->lane[lane] != key[i]) << lane);
        }
        if (memcmp(key, known->probed, sizeof key) != 0) {
            memcpy(known->probed, key, sizeof key);
            find_rule(self->code, op, held, known);
        }
        flow_kind kind = known->is_copy ? FLOW_COPY : FLOW_OPERATION;
        flow_set(self, flow_origins_of(self, op->out[0]),
                 ts_flow_add_ruled(self, kind, known->rule, in), alike);
    }
}

static void follow_select(flow_follower *self, const sim_op *op, const flow_ref in[FLOW_OPERANDS])
{
    uint32_t firsts = ts_sim_true_lanes(flow_row(self, op->in[2])) & self->lanes;
    flow_origins *out = flow_origins_of(self, op->out[0]);
    flow_set_origin(self, op->out[0], in[firsts != self->lanes]);
    if (firsts && firsts != self->lanes)
        flow_set(self, out, in[0], firsts);
}

// The operands' rows still hold what they held.
static void follow(flow_follower *self, const sim_op *op, const flow_ref in[FLOW_OPERANDS],
                   const sim_row *result)
{
    flow_op *known = &self->code->ops[op - self->code->listing->ops.items];
    self->instruction = op->instruction;
    if (known->habit == FLOW_UNSTUDIED)
        study(self, op, known);
    if (known->habit == FLOW_DROPS || known->habit == FLOW_MOVES) {
        flow_set_origin(self, op->out[0], known->habit == FLOW_MOVES ? in[0] : 0);
    } else if (known->habit == FLOW_SELECTS) {
        follow_select(self, op, in);
    } else if (known->habit == FLOW_SHIFTS && !(in[0] | in[1] | in[2])) {
        flow_set_origin(self, op->out[0], 0);
    } else if (known->habit == FLOW_SHIFTS) {
        follow_shift(self, op, known, in);
    } else {
        flow_kind kind = known->habit == FLOW_CONVERTS ? FLOW_COPY : FLOW_OPERATION;
        flow_ref origin = ts_flow_add_ruled(self, kind, known->rule, in);
        flow_set_origin(self, op->out[0],
                        self->wants_taints ? ts_flow_note_taint(self, op, result, origin) : origin);
    }
}

void ts_flow_compute(flow_follower *self, const sim_op *op)
{
    const flow_ref in[] = {flow_origin(self, op->in[0]), flow_origin(self, op->in[1]),
                           flow_origin(self, op->in[2])};
    bool has_origin = (in[0] | in[1] | in[2]) || self->wants_taints;
    bool is_direct = !has_origin && self->lanes == self->warp->live;
    sim_row scratch, *out = flow_row(self, op->out[0]);
    op->compute(&op->mode, is_direct ? out : &scratch, flow_row(self, op->in[0]),
                flow_row(self, op->in[1]), flow_row(self, op->in[2]), self->lanes);
    if (has_origin)
        follow(self, op, in, &scratch);
    else
        flow_set_origin(self, op->out[0], 0);
    if (!is_direct)
        ts_sim_blend(out, &scratch, self->lanes);
}
