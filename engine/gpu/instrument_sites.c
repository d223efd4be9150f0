// Puts the probes of a function's sites around its instructions.
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/protocol.h"

enum { TRIPS_PER_STOP_CHECK = 64 }; // where nothing else slows a loop

bool ts_site_is_on(const ts_rewriter *rewriter, const ts_site *site)
{
    if (rewriter->options.detail != TS_DETAIL_OUTPUT)
        return rewriter->options.detail == TS_DETAIL_FULL || !site->full_only;
    // Accesses are still checked.
    return (site->address && !site->full_only) || site->is_matrix || site->kind == TS_EVENT_PRINT ||
           site->kind == TS_EVENT_ABORT || site->kind == TS_EVENT_MALLOC ||
           site->kind == TS_EVENT_FREE;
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
    uint32_t skip = TS_NONE;
    ts_emit_watch_filling(rewriter, site);
    if (site->watch && site->watch->kind == TS_WATCH_GAP)
        return;
    // A kernel that has a wgmma is never filtered.
    if (site->watch && site->watch->kind >= TS_WATCH_ACCUMULATOR_USE && rewriter->options.filtered)
        return;
    if (site->kind == TS_EVENT_WATCH)
        skip = ts_open_watch(rewriter, site);
    else if (site->kind != TS_EVENT_LINE)
        skip = open_guard(rewriter, instruction);
    if (rewriter->options.filtered && site->kind == TS_EVENT_WATCH) {
        ts_emit_filtered_watch(rewriter, site);
    } else if (rewriter->options.filtered) {
        ts_emit_filtered_note(rewriter, site);
    } else if (site->kind == TS_EVENT_VARIABLE || site->limit) {
        ts_emit_bits(rewriter, &module->functions[site->function], site->source_register);
        ts_emit(rewriter, "call __tilestep_note, (%u, %u, %%ts_bits);\n",
                ts_site_number(rewriter, site), site->width > sizeof(uint32_t) ? 2 : 1);
    } else {
        ts_emit(rewriter, "call __tilestep_note, (%u, 0, 0);\n", ts_site_number(rewriter, site));
    }
    close_guard(rewriter, skip);
}

// The probe can part a warp's lanes, so barriers take the form that counts single threads. At full
// detail one of the whole block is passed twice, and shared memory is read back in between.
// Without the gathering, on an H100, one lane passed while the others were still inside the probe.
static void emit_barrier(ts_rewriter *rewriter, const ts_site *site,
                         const ts_instruction *instruction)
{
    ts_span barrier = site->barrier->span;
    ts_emit(rewriter, "call __tilestep_arrive, (%u, %.*s, ", ts_site_number(rewriter, site),
            TS_TEXT(rewriter, barrier));
    if (site->barrier_threads)
        ts_emit(rewriter, "%.*s);\n", TS_TEXT(rewriter, site->barrier_threads->span));
    else
        ts_emit(rewriter, "0);\n");
    ts_emit(rewriter, TS_GATHER_WARP);
    ts_emit_unaligned(rewriter, "barrier", instruction);
    if (rewriter->options.detail == TS_DETAIL_FULL && !site->barrier_threads)
        ts_emit(rewriter, "call __tilestep_phase, (%.*s);\n" TS_GATHER_WARP "barrier.sync %.*s;\n",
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
    ts_emit(rewriter, "call __tilestep_warp, (%u, %.*s, %d, ", ts_site_number(rewriter, site),
            TS_TEXT(rewriter, site->members->span), shuffle);
    if (shuffle)
        ts_emit(rewriter, "%.*s, %.*s);\n", TS_TEXT(rewriter, site->members[-2].span),
                TS_TEXT(rewriter, site->members[-1].span));
    else
        ts_emit(rewriter, "0, 0);\n");
    ts_emit_unchanged(rewriter, instruction);
}

static void emit_text_call(ts_rewriter *rewriter, const ts_site *site,
                           const ts_instruction *instruction)
{
    ts_call call;
    if (!ts_call_parts(instruction, &call)) {
        ts_emit(rewriter, "call __tilestep_abort, (0, %u);\n", ts_site_number(rewriter, site));
    } else if (site->kind == TS_EVENT_ABORT) {
        ts_emit(rewriter, "call __tilestep_abort, (%.*s, %u);\n",
                TS_TEXT(rewriter, call.arguments[0].span), ts_site_number(rewriter, site));
    } else {
        if (call.result_count)
            ts_emit(rewriter, "call (%.*s), ", TS_TEXT(rewriter, call.results[0].span));
        else
            ts_emit(rewriter, "call (%%ts_word), ");
        ts_emit(rewriter, "__tilestep_print, (%.*s, %.*s, %u);\n",
                TS_TEXT(rewriter, call.arguments[0].span),
                TS_TEXT(rewriter, call.arguments[1].span), ts_site_number(rewriter, site));
    }
}

// The device heap is a region of ours, so that its accesses are in bounds.
static void emit_heap_call(ts_rewriter *rewriter, const ts_site *site,
                           const ts_instruction *instruction)
{
    ts_call call;
    ts_call_parts(instruction, &call);
    ts_emit(rewriter, "call ");
    if (call.result_count)
        ts_emit(rewriter, "(%.*s), ", TS_TEXT(rewriter, call.results[0].span));
    ts_emit(rewriter, "__tilestep_%s, (%.*s, %u);\n", ts_event_kind_name(site->kind),
            TS_TEXT(rewriter, call.arguments[0].span), ts_site_number(rewriter, site));
}

static void replace_operation(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = &rewriter->module->instructions[site->instruction];
    ts_replace(rewriter, instruction->span);
    uint32_t skip = open_guard(rewriter, instruction);
    if (rewriter->options.filtered) {
        ts_emit_filtered_operation(rewriter, site);
    } else if (site->is_matrix) {
        ts_emit_matrix(rewriter, site);
    } else if (site->copy_role) {
        ts_emit_copy(rewriter, site);
    } else if (site->kind == TS_EVENT_SYNC) {
        ts_emit_sync(rewriter, site);
    } else if (site->kind == TS_EVENT_MALLOC || site->kind == TS_EVENT_FREE) {
        emit_heap_call(rewriter, site, instruction);
    } else if (site->address) {
        ts_emit_access(rewriter, site);
    } else if (site->kind == TS_EVENT_ARRIVE) {
        emit_barrier(rewriter, site, instruction);
    } else if (site->kind == TS_EVENT_WARP) {
        emit_warp(rewriter, site, instruction);
    } else if (site->kind == TS_EVENT_EXIT) {
        ts_emit(rewriter, "call __tilestep_exit, (%u, %d);\n", ts_site_number(rewriter, site),
                rewriter->options.detail == TS_DETAIL_FULL);
        ts_emit_unchanged(rewriter, instruction);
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
    if (rewriter->options.detail == TS_DETAIL_OUTPUT)
        ts_emit(rewriter,
                "add.u32 %%ts_trips, %%ts_trips, 1; and.b32 %%ts_word, %%ts_trips, %d;\n"
                "setp.eq.u32 %%ts_ok, %%ts_word, 0; @%%ts_ok ",
                TRIPS_PER_STOP_CHECK - 1);
    ts_emit(rewriter, "call __tilestep_end_if_stopped, ();\n");
}

// The assembler fuses a product with a sum only if it optimises, and not if the rounding is stated.
static void keep_rounding(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    if (!rewriter->module->is_debug || !ts_is_optimised(&rewriter->options) ||
        !ts_has_opcode(instruction, "mul") || !instruction->modifier_count ||
        instruction->modifiers[0][0] == 'r' ||
        !strchr(instruction->modifiers[instruction->modifier_count - 1], 'f'))
        return;
    const char *code = rewriter->module->code;
    ts_insert_at(rewriter,
                 (uint32_t)(strstr(code + instruction->span.begin, "mul.") - code + strlen("mul")));
    ts_emit(rewriter, ".rn");
}

static void add_gap_check(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    const ts_function *function = &rewriter->module->functions[instruction->function];
    if (!rewriter->options.filtered || !function->gap_count ||
        (strcmp(instruction->opcode, "ret") != 0 && strcmp(instruction->opcode, "exit") != 0))
        return;
    ts_insert_at(rewriter, instruction->span.begin);
    ts_emit_gap_check(rewriter, function);
}

// Grid sync's workspace is a region of ours too.
static void redirect_workspace(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    if (instruction->operand_count != 2 || !instruction->operands[1].name)
        return;
    bool is_high = !strcmp(instruction->operands[1].name, "%envreg1");
    if (!is_high && strcmp(instruction->operands[1].name, "%envreg2") != 0)
        return;
    ts_insert_at(rewriter, instruction->span.begin);
    ts_emit_control(rewriter);
    ts_emit(rewriter, "ld.global.u32 %%ts_word, [%%ts_address+%zu];\n",
            offsetof(probe_control, workspace) + is_high * sizeof(uint32_t));
    ts_replace(rewriter, instruction->operands[1].span);
    ts_emit(rewriter, "%%ts_word");
}

// A kernel's address serves only to queue it, which the stand-in does by this number.
static void number_kernel(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    if (instruction->operand_count != 2)
        return;
    const ts_operand *named = &instruction->operands[1];
    if (named->kind != TS_OPERAND_FUNCTION || !rewriter->module->functions[named->index].is_kernel)
        return;
    ts_replace(rewriter, named->span);
    ts_emit(rewriter, "%llu", TS_FUNCTION_BASE + named->index);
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
        add_gap_check(rewriter, instruction);
        for (uint32_t i = 0; i < instruction->site_count; i++) {
            const ts_site *site = &module->sites[instruction->first_site + i];
            bool follows = site->kind == TS_EVENT_RETURN || site->kind == TS_EVENT_VARIABLE;
            if (!ts_site_is_on(rewriter, site) || site->part)
                continue;
            bool is_text = site->kind == TS_EVENT_PRINT || site->kind == TS_EVENT_ABORT;
            if (!follows && !(is_text && rewriter->options.filtered) &&
                site->kind != TS_EVENT_LINE && site->kind != TS_EVENT_WATCH &&
                site->kind != TS_EVENT_CALL && site->kind != TS_EVENT_FENCE) {
                replace_operation(rewriter, site);
                continue;
            }
            ts_insert_at(rewriter, follows || has_called ? module->instructions[end - 1].span.end
                                                         : module->instructions[first].span.begin);
            emit_note(rewriter, site);
        }
        has_called |= !strcmp(instruction->opcode, "call");
        add_stop_check(rewriter, instruction, index);
        redirect_workspace(rewriter, instruction);
        number_kernel(rewriter, instruction);
        keep_rounding(rewriter, instruction);
        // Every warp keeps the registers that it began with, since the probe needs some.
        if (!strcmp(instruction->opcode, "setmaxnreg"))
            ts_replace(rewriter, instruction->span);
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
