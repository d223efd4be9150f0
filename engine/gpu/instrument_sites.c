// Puts the probes of a function's sites around its instructions.
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/protocol.h"

bool ts_site_is_on(const ts_rewriter *rewriter, const ts_site *site)
{
    if (rewriter->options.detail != TS_DETAIL_OUTPUT)
        return rewriter->options.detail == TS_DETAIL_FULL || !site->full_only;
    // Accesses are still checked.
    return (site->address && !site->full_only) || site->kind == TS_EVENT_PRINT ||
           site->kind == TS_EVENT_ABORT;
}

static uint32_t site_number(const ts_rewriter *rewriter, const ts_site *site)
{
    return (uint32_t)(site - rewriter->module->sites);
}

// Returns the label that close_guard must place, or TS_NONE.
static uint32_t open_guard(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    if (instruction->guard == TS_NONE)
        return TS_NONE;
    const ts_function *function = &rewriter->module->functions[instruction->function];
    ts_emit(rewriter, "@%s%s bra $ts_%u;\n", instruction->guard_negated ? "" : "!",
            function->registers[instruction->guard].name, rewriter->label_count);
    return rewriter->label_count++;
}

static void close_guard(ts_rewriter *rewriter, uint32_t label)
{
    if (label != TS_NONE)
        ts_emit(rewriter, "$ts_%u:\n", label);
}

static void emit_note(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_module *module = rewriter->module;
    const ts_instruction *instruction = &module->instructions[site->instruction];
    uint32_t skip = site->kind == TS_EVENT_LINE ? TS_NONE : open_guard(rewriter, instruction);
    if (site->kind == TS_EVENT_VARIABLE) {
        ts_emit_bits(rewriter, &module->functions[site->function], site->source_register);
        ts_emit(rewriter, "call __tilestep_note, (%u, %u, %%ts_bits);\n",
                site_number(rewriter, site), site->width > sizeof(uint32_t) ? 2 : 1);
    } else {
        ts_emit(rewriter, "call __tilestep_note, (%u, 0, 0);\n", site_number(rewriter, site));
    }
    close_guard(rewriter, skip);
}

static ts_span operand_text(const ts_instruction *instruction)
{
    return (ts_span){
        instruction->operand_count ? instruction->operands[0].span.begin : instruction->span.end,
        instruction->operand_count ? instruction->operands[instruction->operand_count - 1].span.end
                                   : instruction->span.end};
}

static void emit_unchanged(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    ts_emit(rewriter, "%s %.*s;\n", instruction->name,
            TS_TEXT(rewriter, operand_text(instruction)));
}

// A barrier waits for its whole warp anyway. Yet without this, on an H100, one lane passed it while
// the others were still inside the probe.
#define GATHER_WARP "bar.warp.sync 0xffffffff;\n"

// The probe can part a warp's lanes, so barriers take the form that counts single threads. At full
// detail one of the whole block is passed twice, and shared memory is read back in between.
static void emit_barrier(ts_rewriter *rewriter, const ts_site *site,
                         const ts_instruction *instruction)
{
    ts_span barrier = site->barrier->span;
    ts_emit(rewriter, "call __tilestep_arrive, (%u, %.*s, ", site_number(rewriter, site),
            TS_TEXT(rewriter, barrier));
    if (site->barrier_threads)
        ts_emit(rewriter, "%.*s);\n", TS_TEXT(rewriter, site->barrier_threads->span));
    else
        ts_emit(rewriter, "0);\n");
    ts_emit(rewriter, GATHER_WARP "barrier");
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], "aligned") != 0)
            ts_emit(rewriter, ".%s", instruction->modifiers[i]);
    ts_emit(rewriter, " %.*s;\n", TS_TEXT(rewriter, operand_text(instruction)));
    if (rewriter->options.detail == TS_DETAIL_FULL && !site->barrier_threads)
        ts_emit(rewriter, "call __tilestep_phase, (%.*s);\n" GATHER_WARP "barrier.sync %.*s;\n",
                TS_TEXT(rewriter, barrier), TS_TEXT(rewriter, barrier));
}

static void emit_warp(ts_rewriter *rewriter, const ts_site *site, const ts_instruction *instruction)
{
    static const char *const shuffles[] = {[PROBE_INDEX] = "idx",
                                           [PROBE_UP] = "up",
                                           [PROBE_DOWN] = "down",
                                           [PROBE_BUTTERFLY] = "bfly"};
    int shuffle = PROBE_BUTTERFLY;
    while (shuffle != PROBE_NO_SHUFFLE && strcmp(site->operation, shuffles[shuffle]) != 0)
        shuffle--;
    ts_emit(rewriter, "call __tilestep_warp, (%u, %.*s, %d, ", site_number(rewriter, site),
            TS_TEXT(rewriter, site->members->span), shuffle);
    if (shuffle)
        ts_emit(rewriter, "%.*s, %.*s);\n", TS_TEXT(rewriter, site->members[-2].span),
                TS_TEXT(rewriter, site->members[-1].span));
    else
        ts_emit(rewriter, "0, 0);\n");
    emit_unchanged(rewriter, instruction);
}

static void emit_text_call(ts_rewriter *rewriter, const ts_site *site,
                           const ts_instruction *instruction)
{
    ts_call call;
    if (!ts_call_parts(instruction, &call)) {
        ts_emit(rewriter, "call __tilestep_abort, (0, %u);\n", site_number(rewriter, site));
    } else if (site->kind == TS_EVENT_ABORT) {
        ts_emit(rewriter, "call __tilestep_abort, (%.*s, %u);\n",
                TS_TEXT(rewriter, call.arguments[0].span), site_number(rewriter, site));
    } else {
        if (call.result_count)
            ts_emit(rewriter, "call (%.*s), ", TS_TEXT(rewriter, call.results[0].span));
        else
            ts_emit(rewriter, "call (%%ts_word), ");
        ts_emit(rewriter, "__tilestep_print, (%.*s, %.*s, %u);\n",
                TS_TEXT(rewriter, call.arguments[0].span),
                TS_TEXT(rewriter, call.arguments[1].span), site_number(rewriter, site));
    }
}

static void replace_operation(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = &rewriter->module->instructions[site->instruction];
    ts_replace(rewriter, instruction->span);
    uint32_t skip = open_guard(rewriter, instruction);
    if (site->address) {
        ts_emit_access(rewriter, site);
    } else if (site->kind == TS_EVENT_ARRIVE) {
        emit_barrier(rewriter, site, instruction);
    } else if (site->kind == TS_EVENT_WARP) {
        emit_warp(rewriter, site, instruction);
    } else if (site->kind == TS_EVENT_EXIT) {
        ts_emit(rewriter, "call __tilestep_exit, (%u, %d);\n", site_number(rewriter, site),
                rewriter->options.detail == TS_DETAIL_FULL);
        emit_unchanged(rewriter, instruction);
    } else {
        emit_text_call(rewriter, site, instruction);
    }
    close_guard(rewriter, skip);
}

// Every loop looks at the stop flag, so that a kernel can be ended where it has no sites.
static void add_stop_check(ts_rewriter *rewriter, const ts_instruction *instruction, uint32_t index)
{
    if (strcmp(instruction->opcode, "bra") != 0 || !instruction->operand_count ||
        instruction->operands[0].kind != TS_OPERAND_LABEL || instruction->operands[0].index > index)
        return;
    ts_insert_at(rewriter, instruction->span.begin);
    ts_emit(rewriter, "call __tilestep_end_if_stopped, ();\n");
}

// The device heap and grid sync's workspace are regions of ours, so their accesses are in bounds.
static void redirect_services(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    ts_call call;
    if (ts_call_parts(instruction, &call) && call.callee->kind == TS_OPERAND_FUNCTION) {
        const ts_function *callee = &rewriter->module->functions[call.callee->index];
        if (!callee->is_defined &&
            (!strcmp(callee->name, "malloc") || !strcmp(callee->name, "free"))) {
            ts_replace(rewriter, call.callee->span);
            ts_emit(rewriter, "__tilestep_%s", callee->name);
        }
    } else if (instruction->operand_count == 2 && instruction->operands[1].name) {
        bool is_high = !strcmp(instruction->operands[1].name, "%envreg1");
        if (!is_high && strcmp(instruction->operands[1].name, "%envreg2") != 0)
            return;
        ts_insert_at(rewriter, instruction->span.begin);
        ts_emit(rewriter, "ld.global.u32 %%ts_word, [__tilestep+%zu];\n",
                offsetof(probe_control, workspace) + is_high * sizeof(uint32_t));
        ts_replace(rewriter, instruction->operands[1].span);
        ts_emit(rewriter, "%%ts_word");
    }
}

static bool moves_one_of(const ts_instruction *instruction, const char *opcode,
                         const ts_operand *parameters, uint32_t count)
{
    if (strcmp(instruction->opcode, opcode) != 0 || instruction->operand_count != 2)
        return false;
    const ts_operand *address = &instruction->operands[instruction->operands[1].is_address];
    for (uint32_t i = 0; address->kind == TS_OPERAND_SYMBOL && i < count; i++)
        if (parameters[i].kind == TS_OPERAND_SYMBOL && parameters[i].index == address->index)
            return true;
    return false;
}

// PTX allows nothing between a call, the stores of its arguments and the loads of its results, so
// they count as one statement. Returns the end of the statement that begins at `first`.
static uint32_t statement_end(const ts_module *module, uint32_t first, uint32_t end)
{
    const ts_instruction *instructions = module->instructions;
    uint32_t at = first;
    while (at + 1 < end && !strcmp(instructions[at].opcode, "st") &&
           ts_has_modifier(&instructions[at], "param"))
        at++;
    ts_call call;
    if (!ts_call_parts(&instructions[at], &call))
        return first + 1;
    at++;
    while (at < end && moves_one_of(&instructions[at], "ld", call.results, call.result_count))
        at++;
    return at;
}

static void rewrite_statement(ts_rewriter *rewriter, uint32_t first, uint32_t end)
{
    const ts_module *module = rewriter->module;
    bool has_called = false;
    for (uint32_t index = first; index < end; index++) {
        const ts_instruction *instruction = &module->instructions[index];
        for (uint32_t i = 0; i < instruction->site_count; i++) {
            const ts_site *site = &module->sites[instruction->first_site + i];
            bool follows = site->kind == TS_EVENT_RETURN || site->kind == TS_EVENT_VARIABLE;
            if (!ts_site_is_on(rewriter, site))
                continue;
            if (!follows && site->kind != TS_EVENT_LINE && site->kind != TS_EVENT_CALL &&
                site->kind != TS_EVENT_FENCE) {
                replace_operation(rewriter, site);
                continue;
            }
            ts_insert_at(rewriter, follows || has_called ? module->instructions[end - 1].span.end
                                                         : module->instructions[first].span.begin);
            emit_note(rewriter, site);
        }
        has_called |= !strcmp(instruction->opcode, "call");
        add_stop_check(rewriter, instruction, index);
        redirect_services(rewriter, instruction);
    }
}

void ts_rewrite_instructions(ts_rewriter *rewriter, const ts_function *function)
{
    for (uint32_t first = function->first, end; first < function->end; first = end) {
        end = statement_end(rewriter->module, first, function->end);
        rewrite_statement(rewriter, first, end);
    }
    // A kernel's open end would run on into the code that is added after it.
    ts_insert_at(rewriter, function->body.end - 1);
    ts_emit(rewriter, "ret;\n");
}
