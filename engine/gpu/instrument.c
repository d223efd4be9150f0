// The instrumenter's work on a module: the probe, declarations, and how each function begins.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/protocol.h"

void ts_replace(ts_rewriter *rewriter, ts_span span)
{
    if (rewriter->edits.count)
        rewriter->edits.items[rewriter->edits.count - 1].text_end = rewriter->text.size;
    TS_PUSH(rewriter->edits, (ts_edit){span, rewriter->text.size, rewriter->text.size});
}

void ts_insert_at(ts_rewriter *rewriter, uint32_t offset)
{
    ts_replace(rewriter, (ts_span){offset, offset});
}

uint32_t ts_slot_of(ts_rewriter *rewriter, uint32_t symbol)
{
    ts_instrumented *result = rewriter->result;
    if (result->slots[symbol] == TS_NONE) {
        result->slots[symbol] = (uint32_t)result->slot_symbols.count;
        TS_PUSH(result->slot_symbols, symbol);
    }
    return result->slots[symbol];
}

// Drops the first `word` in `span`, and what follows it up to one of `stops`.
static void drop(ts_rewriter *rewriter, ts_span span, const char *word, const char *stops)
{
    const char *ptx = rewriter->module->code;
    size_t length = strlen(word);
    for (uint32_t at = span.begin; at + length <= span.end; at++) {
        if (!strncmp(ptx + at, word, length)) {
            size_t end = at + length + strcspn(ptx + at + length, stops);
            ts_replace(rewriter, (ts_span){at, (uint32_t)TS_MIN(end, span.end)});
            return;
        }
    }
}

// A filtered kernel borrows the variables of its module, in registers of their names.
static void rewrite_global_variables(ts_rewriter *rewriter)
{
    const ts_module *module = rewriter->module;
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        if (symbol->space == TS_SPACE_GLOBAL && rewriter->options.filtered)
            ts_replace(rewriter, symbol->span);
        else if (symbol->space == TS_SPACE_GLOBAL)
            drop(rewriter, symbol->span, ".attribute(.managed)", " \t\n.");
    }
}

// Only the kernel itself can tell where it sees its shared and constant variables, so before a
// launch it is run once just to say so.
static void add_placement_mode(ts_rewriter *rewriter, uint32_t index)
{
    const ts_module *module = rewriter->module;
    ts_emit_control(rewriter);
    ts_emit(rewriter,
            "ld.global.u64 %%ts_base, [%%ts_address+%zu]; setp.ne.u64 %%ts_ok, %%ts_base, 0;\n"
            "@%%ts_ok bra $ts_place;\n",
            offsetof(probe_control, placements));
    ts_insert_at(rewriter, module->functions[index].body.end - 1);
    ts_emit(rewriter, "$ts_place:\n");
    for (const char *axis = "xyz"; *axis; axis++)
        ts_emit(rewriter,
                "mov.u32 %%ts_word, %%ctaid.%c; setp.ne.u32 %%ts_ok, %%ts_word, 0; @%%ts_ok ret;\n",
                *axis);
    bool *reached = ts_reachable_symbols(module, index);
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        if (reached[i] && (symbol->space == TS_SPACE_SHARED || symbol->space == TS_SPACE_CONST))
            ts_emit(rewriter,
                    "cvta.%s.u64 %%ts_address, %s; st.u64 [%%ts_base+%zu], %%ts_address;\n",
                    symbol->space == TS_SPACE_SHARED ? "shared" : "const", symbol->name,
                    ts_slot_of(rewriter, i) * sizeof(uint64_t));
    }
    ts_emit_shared_padding(rewriter, reached);
    free(reached);
    ts_emit(rewriter, "ret;\n");
}

// These go ahead of any label, so that a loop does not enter the function again.
static void add_entry_probes(ts_rewriter *rewriter, const ts_function *function)
{
    const ts_module *module = rewriter->module;
    const ts_symbol *frame = function->frame == TS_NONE ? NULL : &module->symbols[function->frame];
    ts_insert_at(rewriter, frame ? frame->span.end : function->body.begin + 1);
    if (rewriter->options.filtered) {
        ts_emit_filtered_entry(rewriter, function);
        return;
    }
    if (rewriter->options.detail == TS_DETAIL_OUTPUT) {
        ts_emit_control(rewriter);
        ts_emit(rewriter,
                "ld.global.nc.u64 %%ts_bases, [%%ts_address+%zu]; mov.b32 %%ts_trips, 0;\n",
                offsetof(probe_control, bases));
    }
    if (function->is_kernel)
        ts_emit(rewriter, "call __tilestep_end_unless_chosen, ();\n");
    if (function->enter_site != TS_NONE &&
        ts_site_is_on(rewriter, &module->sites[function->enter_site])) {
        if (frame)
            ts_emit(rewriter, "cvta.local.u64 %%ts_bits, %s;\n", frame->name);
        ts_emit(rewriter, "call __tilestep_note, (%u, %s);\n", function->enter_site,
                frame ? "2, %ts_bits" : "0, 0");
        ts_emit_filling(rewriter, function);
    }
    if (function->is_kernel && rewriter->options.is_held)
        ts_emit(rewriter, "call __tilestep_wait_for_user, (0);\n");
}

static void rewrite_function(ts_rewriter *rewriter, uint32_t index)
{
    const ts_function *function = &rewriter->module->functions[index];
    // The probe needs registers of its own.
    ts_span header = {function->span.begin, function->body.begin};
    drop(rewriter, header, ".minnctapersm", ".{");
    drop(rewriter, header, ".maxnreg", ".{");
    uint32_t needed = ts_registers_needed(rewriter->module, function);
    if (function->is_kernel && needed > rewriter->result->max_registers) {
        ts_insert_at(rewriter, function->body.begin);
        ts_emit(rewriter, ".maxnreg %u\n", needed);
    }
    ts_rewrite_instructions(rewriter, function);
    ts_insert_at(rewriter, function->body.begin + 1);
    ts_emit(rewriter, "%s", TS_SCRATCH_REGISTERS);
    if (function->is_kernel)
        add_placement_mode(rewriter, index);
    add_entry_probes(rewriter, function);
}

static void rewrite_functions(ts_rewriter *rewriter)
{
    const ts_module *module = rewriter->module;
    const ts_function *only = rewriter->options.filtered;
    bool *kept = only ? ts_reachable_functions(module, (uint32_t)(only - module->functions)) : NULL;
    for (uint32_t i = 0; i < module->function_count && only; i++)
        rewriter->has_leaks |=
            kept[i] && (module->functions[i].may_leak_frame || module->functions[i].may_dangle);
    // A kernel may have no fewer registers than the functions that it calls.
    uint32_t *registers = &rewriter->result->max_registers;
    *registers = TS_USUAL_REGISTERS;
    for (uint32_t i = 0; i < module->function_count && !only; i++)
        if (!module->functions[i].is_kernel)
            *registers = TS_MAX(*registers, ts_registers_needed(module, &module->functions[i]));
    for (uint32_t i = 0; i < module->function_count; i++) {
        if (module->functions[i].is_defined && (!only || kept[i])) {
            rewrite_function(rewriter, i);
        } else if (module->functions[i].is_defined) {
            ts_replace(rewriter, module->functions[i].body);
            ts_emit(rewriter, "{ ret; }");
        }
    }
    free(kept);
}

static uint32_t first_declaration(const ts_module *module)
{
    const char *ptx = module->code, *directive = strstr(ptx, "\n.address_size");
    if (directive)
        return (uint32_t)(directive + 1 + strcspn(directive + 1, "\n") - ptx);
    uint32_t first = (uint32_t)module->code_size;
    for (uint32_t i = 0; i < module->function_count; i++)
        first = TS_MIN(first, module->functions[i].span.begin);
    for (uint32_t i = 0; i < module->symbol_count; i++)
        first = TS_MIN(first, module->symbols[i].span.begin);
    return first;
}

static int compare_edits(const void *one, const void *other)
{
    const ts_edit *a = one, *b = other;
    if (a->replaced.begin != b->replaced.begin)
        return a->replaced.begin < b->replaced.begin ? -1 : 1;
    if (a->replaced.end != b->replaced.end)
        return a->replaced.end < b->replaced.end ? -1 : 1;
    return (a->text_begin > b->text_begin) - (a->text_begin < b->text_begin);
}

static void apply_edits(ts_rewriter *rewriter)
{
    ts_buffer *ptx = &rewriter->result->ptx;
    ts_insert_at(rewriter, (uint32_t)rewriter->module->code_size);
    qsort(rewriter->edits.items, rewriter->edits.count, sizeof(ts_edit), compare_edits);
    uint32_t copied = 0;
    for (size_t i = 0; i < rewriter->edits.count; i++) {
        const ts_edit *edit = &rewriter->edits.items[i];
        if (edit->replaced.begin < copied)
            continue; // inside a function that was left out
        if (edit->replaced.begin > copied)
            ts_buffer_add(ptx, rewriter->module->code + copied, edit->replaced.begin - copied);
        ts_buffer_add(ptx, rewriter->text.data + edit->text_begin,
                      edit->text_end - edit->text_begin);
        copied = TS_MAX(copied, edit->replaced.end);
    }
}

void ts_instrument(const ts_module *module, const ts_instrument_options *options,
                   ts_instrumented *result)
{
    *result = (ts_instrumented){.slots = ts_alloc(module->symbol_count, sizeof(uint32_t))};
    memset(result->slots, 0xff, module->symbol_count * sizeof(uint32_t));
    ts_rewriter rewriter = {.module = module, .options = *options, .result = result};
    uint32_t module_start = first_declaration(module);
    ts_insert_at(&rewriter, module_start);
    ts_emit(&rewriter, "%s\n", options->filtered ? ts_filter_declarations : ts_probe_declarations);
    rewrite_global_variables(&rewriter);
    ts_rewrite_shared_variables(&rewriter, module_start);
    rewrite_functions(&rewriter);
    apply_edits(&rewriter);
    if (ts_is_optimised(options))
        ts_drop_debug_information(&result->ptx);
    free(rewriter.edits.items);
    free(rewriter.text.data);
}

void ts_instrumented_free(ts_instrumented *instrumented)
{
    free(instrumented->ptx.data);
    free(instrumented->slots);
    free(instrumented->slot_symbols.items);
}
