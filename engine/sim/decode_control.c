// Decodes branches, calls, barriers and warp operations.
#include "sim/decoder.h"

// The functions that the driver supplies. They are ops that take a row per argument.
typedef struct service {
    const char *name;
    sim_action *action;
    uint32_t result_count, argument_count;
    ts_event_kind reports;
} service;

static const service services[] = {
    {"vprintf", ts_do_printf, 1, 2, TS_EVENT_PRINT},
    {"__assertfail", ts_do_assert, 0, 5, TS_EVENT_ABORT},
    {"malloc", ts_do_malloc, 1, 1, TS_EVENT_MALLOC},
    {"free", ts_do_free, 0, 1, TS_EVENT_FREE},
};

uint32_t ts_sim_label(sim_decoder *decoder, const ts_operand *operand)
{
    if (operand->kind != TS_OPERAND_LABEL)
        ts_sim_refuse(decoder, "its target is not a label");
    else if (operand->index < decoder->function->first || operand->index >= decoder->function->end)
        ts_sim_refuse(decoder, "it leads out of its function");
    return operand->index;
}

void ts_decode_branch(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 1, 1))
        return;
    uint32_t target = ts_sim_label(decoder, decoder->operands);
    uint32_t next = (uint32_t)(decoder->instruction - decoder->module->instructions) + 1;
    if (target != next || next == decoder->function->end)
        ts_sim_emit(decoder, (sim_op){.action = ts_do_jump, .target = target});
}

// An index past the table, which PTX leaves undefined, takes the last label.
void ts_decode_branch_table(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 2, 2))
        return;
    const ts_operand *table = &decoder->operands[1];
    if (table->kind != TS_OPERAND_LIST || table->count == 0) {
        ts_sim_refuse(decoder, "it has no table of labels");
        return;
    }
    sim_op test = {.compute = ts_op_compare, .mode = ts_sim_mode(TS_U32)};
    test.mode.variant = SIM_EQUAL;
    test.in[0] = ts_sim_source(decoder, decoder->operands);
    for (uint32_t i = 0; i < table->count; i++) {
        sim_op op = {.action = ts_do_jump, .target = ts_sim_label(decoder, &table->items[i])};
        if (i + 1 < table->count) {
            test.in[1] = ts_sim_number(decoder, i);
            op.action = ts_do_branch;
            op.in[0] = ts_sim_emit_value(decoder, test);
        }
        ts_sim_emit(decoder, op);
    }
}

static sim_ref passed_rows(sim_decoder *decoder, const ts_operand *operand, bool written)
{
    if (operand->kind == TS_OPERAND_SYMBOL)
        return ts_sim_parameter_rows(decoder, operand->index);
    return written ? ts_sim_destination(decoder, operand) : ts_sim_source(decoder, operand);
}

static void call_service(sim_decoder *decoder, const ts_call *call, const char *name)
{
    for (const service *known = services; known < services + TS_COUNT(services); known++) {
        if (strcmp(known->name, name) != 0 || known->result_count < call->result_count ||
            known->argument_count != call->argument_count)
            continue;
        sim_op op = {.action = known->action};
        for (uint32_t i = 0; i < call->argument_count; i++)
            op.in[i] = passed_rows(decoder, &call->arguments[i], false);
        op.out[0] = call->result_count ? passed_rows(decoder, call->results, true)
                                       : ts_sim_new_rows(decoder, 1);
        ts_sim_emit_at_site(decoder, op, known->reports);
        return;
    }
    ts_sim_refuse(decoder, "the function %s is not defined in this program", name);
}

// Copies operands to or from the callee's frame, from row `at` on. Returns the row after them.
static uint32_t pass(sim_decoder *decoder, const ts_operand *operands, uint32_t count, uint32_t at,
                     bool are_results)
{
    for (uint32_t i = 0; i < count && !decoder->refusal; i++) {
        sim_ref rows = passed_rows(decoder, &operands[i], are_results);
        for (uint32_t k = 0; k < ts_sim_rows_taken(decoder, &operands[i]); k++, at++) {
            sim_ref own = sim_row_after(rows, k), theirs = SIM_REF(SIM_CALLEE, at);
            ts_sim_emit_move(decoder, are_results ? own : theirs, are_results ? theirs : own);
        }
    }
    decoder->code->callee_rows = TS_MAX(decoder->code->callee_rows, at);
    return at;
}

void ts_decode_call(sim_decoder *decoder)
{
    ts_call call;
    if (!ts_call_parts(decoder->instruction, &call)) {
        ts_sim_refuse(decoder, "it names no function");
        return;
    }
    if (call.callee->kind == TS_OPERAND_FUNCTION &&
        !decoder->module->functions[call.callee->index].is_defined) {
        call_service(decoder, &call, decoder->module->functions[call.callee->index].name);
        return;
    }
    uint64_t result_rows = 0;
    for (uint32_t i = 0; i < call.result_count; i++)
        result_rows += ts_sim_rows_taken(decoder, &call.results[i]);
    if (result_rows > TS_MAX_LOCAL_BYTES)
        ts_sim_refuse(decoder, "its results are too large");
    pass(decoder, call.arguments, call.argument_count, (uint32_t)result_rows, false);
    // The CALL site has an op of its own. This one keeps it as the origin of the callee's events.
    sim_op op = {.action = ts_do_call, .in = {ts_sim_source(decoder, call.callee)}};
    op.target = decoder->site;
    ts_sim_emit(decoder, op);
    pass(decoder, call.results, call.result_count, 0, true);
}

void ts_decode_return(sim_decoder *decoder)
{
    if (decoder->function->is_kernel) {
        ts_decode_exit(decoder);
        return;
    }
    if (decoder->saved_stack)
        ts_sim_emit(decoder, (sim_op){.action = ts_do_pop_frame, .in = {decoder->saved_stack}});
    ts_sim_emit(decoder, (sim_op){.action = ts_do_return});
}

void ts_decode_exit(sim_decoder *decoder)
{
    ts_sim_emit(decoder, (sim_op){.action = ts_do_exit});
}

void ts_decode_trap(sim_decoder *decoder)
{
    ts_sim_emit_at_site(decoder, (sim_op){.action = ts_do_trap}, TS_EVENT_ABORT);
}

void ts_decode_sleep(sim_decoder *decoder)
{
    if (ts_sim_expect_operands(decoder, 1, 1))
        ts_sim_emit(decoder, (sim_op){.action = ts_do_sleep,
                                      .in = {ts_sim_source(decoder, decoder->operands)}});
}

// A hint changes nothing, and a fence does its work where it is reported.
void ts_decode_nothing(sim_decoder *decoder)
{
    (void)decoder;
}

void ts_decode_barrier(sim_decoder *decoder)
{
    uint32_t reduces = decoder->form->variant >= SIM_BARRIER_COUNT;
    uint32_t count = decoder->instruction->operand_count, least = 1 + 2 * reduces;
    if (!ts_sim_expect_operands(decoder, least, least + 1))
        return;
    sim_op op = {.action = ts_do_barrier, .mode = ts_sim_mode(TS_U32)};
    op.mode.variant = decoder->form->variant;
    decoder->mode = op.mode;
    op.in[SIM_BARRIER] = ts_sim_source(decoder, &decoder->operands[reduces]);
    if (count > least)
        op.in[SIM_THREADS] = ts_sim_source(decoder, &decoder->operands[reduces + 1]);
    if (reduces) {
        op.in[SIM_PREDICATE] = ts_sim_source(decoder, &decoder->operands[count - 1]);
        op.out[0] = ts_sim_destination(decoder, decoder->operands);
    }
    ts_sim_emit_at_site(decoder, op, TS_EVENT_ARRIVE);
}

// The operands are: destinations, then sources, then the member mask. bar.warp.sync has the last.
void ts_decode_collective(sim_decoder *decoder)
{
    uint32_t variant = decoder->form->variant;
    uint32_t count = variant == SIM_WARP_SYNC           ? 1
                     : variant == SIM_ELECT             ? 2
                     : variant <= SIM_SHUFFLE_BUTTERFLY ? 5
                                                        : 3;
    if (!ts_sim_expect_operands(decoder, count, count))
        return;
    sim_op op = {.action = ts_do_collective, .compute = decoder->form->compute};
    op.mode = decoder->mode;
    for (uint32_t i = 1; i + 1 < count; i++)
        op.in[SIM_OFFERED + i - 1] = ts_sim_source(decoder, &decoder->operands[i]);
    decoder->mode = ts_sim_mode(TS_B32);
    op.in[SIM_MEMBERS] = ts_sim_source(decoder, &decoder->operands[count - 1]);
    if (count > 1)
        ts_sim_destination_pair(decoder, decoder->operands, op.out);
    ts_sim_emit_at_site(decoder, op, TS_EVENT_WARP);
}

void ts_decode_active_mask(sim_decoder *decoder)
{
    if (ts_sim_expect_operands(decoder, 1, 1))
        ts_sim_emit(decoder, (sim_op){.action = ts_do_active_mask,
                                      .out = {ts_sim_destination(decoder, decoder->operands)}});
}
