// Decodes functions: their frames, guards, labels and sites. Instruction families do the rest.
#include <stdlib.h>

#include "ptx/operation.h"
#include "sim/decoder.h"

#define SITE_KIND(kind) (1U << TS_EVENT_##kind)

enum { STACK_ALIGNMENT = 16 };

static sim_ref frame_address(sim_decoder *decoder)
{
    sim_ref frame = ts_sim_symbol_address(decoder, decoder->function->frame, 0);
    return ts_sim_emit_value(decoder, (sim_op){.compute = ts_op_to_generic, .in = {frame}});
}

static void emit_fill(sim_decoder *decoder, sim_ref frame, uint32_t offset, uint64_t size)
{
    ts_sim_emit(decoder, (sim_op){.action = ts_do_fill,
                                  .in = {frame},
                                  .base_offset = offset,
                                  .base_size = (uint32_t)size});
}

static void emit_filling(sim_decoder *decoder, sim_ref frame)
{
    const ts_function *function = decoder->function;
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable = &decoder->module->variables[function->first_variable + i];
        if (variable->starts_unwritten)
            emit_fill(decoder, frame, variable->frame_offset, variable->type->size);
    }
}

static void emit_report(sim_decoder *decoder, uint32_t site_index)
{
    const ts_site *site = &decoder->module->sites[site_index];
    sim_op op = {.action = ts_do_report};
    if (site->kind == TS_EVENT_VARIABLE) {
        ts_operand source = {.kind = TS_OPERAND_REGISTER, .index = site->source_register};
        ts_sim_elements(decoder, &source, false, op.in, site->width > sizeof(uint64_t) ? 2 : 1);
        op.width = (uint8_t)TS_MIN(site->width, 2 * sizeof(uint64_t));
    } else if (site->kind == TS_EVENT_WATCH) {
        if (site->watch && site->watch->filled_size)
            emit_fill(decoder, frame_address(decoder), site->watch->filled_offset,
                      site->watch->filled_size);
        if (site->watch && site->watch->kind == TS_WATCH_GAP)
            return;
        ts_operand source = {.kind = TS_OPERAND_REGISTER, .index = site->source_register};
        op = (sim_op){.action = ts_do_watch, .offset = site->limit, .width = (uint8_t)site->width};
        op.in[0] = site->width ? ts_sim_source(decoder, &source) : SIM_ZERO;
    } else if (site->kind == TS_EVENT_ENTER && decoder->function->frame != TS_NONE) {
        op.in[0] = frame_address(decoder);
        emit_filling(decoder, op.in[0]);
    }
    decoder->site = site_index;
    ts_sim_emit_at_site(decoder, op, site->kind);
}

static void emit_reports(sim_decoder *decoder, uint32_t kinds)
{
    const ts_instruction *instruction = decoder->instruction;
    for (uint32_t i = 0; i < instruction->site_count; i++)
        if (kinds >> decoder->module->sites[instruction->first_site + i].kind & 1)
            emit_report(decoder, instruction->first_site + i);
}

static void find_own_sites(sim_decoder *decoder)
{
    const uint32_t others =
        SITE_KIND(LINE) | SITE_KIND(WATCH) | SITE_KIND(RETURN) | SITE_KIND(VARIABLE);
    const ts_instruction *instruction = decoder->instruction;
    decoder->site = TS_NONE;
    decoder->site_count = 0;
    for (uint32_t site = instruction->first_site + instruction->site_count;
         site-- > instruction->first_site;) {
        if (!(others >> decoder->module->sites[site].kind & 1)) {
            decoder->site = site;
            decoder->site_count++;
        }
    }
}

static const sim_form *cached_form(sim_decoder *decoder, const ts_instruction *instruction)
{
    size_t count, length = strlen(instruction->name);
    const sim_form *forms = ts_sim_forms(&count);
    uint32_t index = ts_names_get(&decoder->forms, instruction->name, length);
    if (index != TS_NONE)
        return &forms[index];
    const sim_form *form = ts_sim_find_form(instruction);
    if (form)
        ts_names_set(&decoder->forms, instruction->name, length, (uint32_t)(form - forms));
    return form;
}

// A guard becomes a branch: to the label of a `bra`, or else round the instruction.
static void emit_guard(sim_decoder *decoder, uint32_t target, bool taken_if)
{
    ts_operand guard = {.kind = TS_OPERAND_REGISTER, .index = decoder->instruction->guard};
    sim_op op = {.action = ts_do_branch, .in = {ts_sim_source(decoder, &guard)}, .target = target};
    op.mode = ts_sim_mode(TS_PRED);
    op.mode.variant = taken_if == decoder->instruction->guard_negated ? SIM_ALL_LANES : 0;
    ts_sim_emit(decoder, op);
}

static void refuse_unknown(sim_decoder *decoder)
{
    if (ts_is_blackwell_instruction(decoder->instruction))
        ts_sim_refuse(decoder,
                      "it is an instruction of Blackwell (sm_100), and those are not supported");
    ts_sim_refuse(decoder, "this instruction is not supported");
}

static void decode_operation(sim_decoder *decoder)
{
    if (!decoder->form) {
        refuse_unknown(decoder);
        return;
    }
    decoder->mode.variant |= decoder->form->variant;
    emit_reports(decoder, SITE_KIND(CALL) | SITE_KIND(FENCE) | SITE_KIND(EXIT));
    find_own_sites(decoder);
    decoder->form->decode(decoder);
    emit_reports(decoder, SITE_KIND(RETURN) | SITE_KIND(VARIABLE));
}

// Replaces the ops from `first` on, so that only a thread that gets here is stopped.
static void emit_refusal(sim_decoder *decoder, size_t first)
{
    decoder->listing->ops.count = first;
    decoder->site = TS_NONE;
    ts_sim_emit_extended(decoder, (sim_op){.action = ts_do_refuse},
                         (sim_extension){.details = decoder->refusal});
    decoder->refusal = NULL;
}

static void decode_instruction(sim_decoder *decoder, uint32_t index)
{
    const ts_instruction *instruction = &decoder->module->instructions[index];
    decoder->instruction = instruction;
    decoder->operands = instruction->operands;
    decoder->form = cached_form(decoder, instruction);
    decoder->mode = ts_sim_instruction_mode(instruction);

    emit_reports(decoder, SITE_KIND(LINE) | SITE_KIND(WATCH));
    size_t first = decoder->listing->ops.count;
    bool is_guarded = instruction->guard != TS_NONE;
    if (is_guarded && decoder->form && decoder->form->decode == ts_decode_branch &&
        instruction->operand_count == 1) {
        emit_guard(decoder, ts_sim_label(decoder, decoder->operands), true);
    } else {
        if (is_guarded)
            emit_guard(decoder, index + 1, false);
        first = decoder->listing->ops.count;
        decode_operation(decoder);
    }
    if (decoder->refusal)
        emit_refusal(decoder, first);
}

static void bind_parameters(sim_decoder *decoder, const ts_operand *parameters, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        sim_ref rows = ts_sim_new_rows(decoder, ts_sim_rows_taken(decoder, &parameters[i]));
        if (parameters[i].kind == TS_OPERAND_SYMBOL)
            decoder->homes[parameters[i].index].rows = rows;
        else
            decoder->registers[parameters[i].index] = rows;
    }
}

typedef struct stack_layout {
    uint64_t size, alignment;
    bool is_needed;
} stack_layout;

static void place_on_stack(sim_decoder *decoder, stack_layout *layout, uint32_t symbol)
{
    const ts_symbol *declared = &decoder->module->symbols[symbol];
    sim_home *home = &decoder->homes[symbol];
    if (home->is_on_stack || declared->function != decoder->instruction->function)
        return;
    uint64_t alignment = TS_MAX(declared->align, sizeof(uint64_t));
    uint64_t offset = ts_round_up(layout->size, alignment);
    // A frame that is too large overflows the stack when it is entered.
    layout->size = offset + ts_round_up(TS_MIN(declared->size, TS_MAX_LOCAL_BYTES + 1),
                                        declared->space == TS_SPACE_PARAM ? sizeof(uint64_t) : 1);
    layout->alignment = TS_MAX(layout->alignment, alignment);
    layout->is_needed = home->is_on_stack = true;
    home->stack_offset = (uint32_t)offset;
}

// Local variables live on the stack, and so does a copy of each parameter whose address is taken.
static stack_layout lay_out_stack(sim_decoder *decoder)
{
    const ts_function *function = decoder->function;
    stack_layout layout = {.alignment = STACK_ALIGNMENT};
    if (function->frame != TS_NONE)
        place_on_stack(decoder, &layout, function->frame);
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *instruction = &decoder->module->instructions[i];
        layout.is_needed |= strcmp(instruction->opcode, "alloca") == 0;
        for (uint32_t k = 0; k < instruction->operand_count; k++) {
            const ts_operand *operand = &instruction->operands[k];
            if (operand->kind == TS_OPERAND_SYMBOL &&
                (decoder->module->symbols[operand->index].space == TS_SPACE_LOCAL ||
                 (decoder->homes[operand->index].rows && !operand->is_address)))
                place_on_stack(decoder, &layout, operand->index);
        }
    }
    return layout;
}

static void copy_parameter_to_stack(sim_decoder *decoder, const ts_operand *parameter)
{
    if (parameter->kind != TS_OPERAND_SYMBOL || !decoder->homes[parameter->index].is_on_stack)
        return;
    sim_ref own = ts_sim_symbol_address(decoder, parameter->index, 0);
    sim_ref address =
        ts_sim_emit_value(decoder, (sim_op){.compute = ts_op_to_generic, .in = {own}});
    for (uint32_t i = 0; i < ts_sim_rows_taken(decoder, parameter); i++) {
        sim_op op = {.action = ts_do_store, .element_count = 1, .width = sizeof(uint64_t)};
        op.in[SIM_ADDRESS] = address;
        op.in[SIM_VALUES] = sim_row_after(decoder->homes[parameter->index].rows, i);
        op.offset = i * sizeof(uint64_t);
        ts_sim_emit(decoder, op);
    }
}

static void emit_prologue(sim_decoder *decoder)
{
    const ts_function *function = decoder->function;
    stack_layout layout = lay_out_stack(decoder);
    if (layout.is_needed) {
        decoder->stack_base = ts_sim_new_rows(decoder, 1);
        decoder->saved_stack = ts_sim_new_rows(decoder, 1);
        ts_sim_emit(decoder, (sim_op){.action = ts_do_push_frame,
                                      .out = {decoder->stack_base, decoder->saved_stack},
                                      .offset = layout.size,
                                      .target = (uint32_t)layout.alignment});
    }
    for (uint32_t i = 0; i < function->parameter_count; i++)
        copy_parameter_to_stack(decoder, &function->parameters[i]);
    if (function->enter_site != TS_NONE)
        emit_report(decoder, function->enter_site);
}

// Until now a target has been an instruction. `starts` gives each instruction's first op.
static void resolve_targets(sim_decoder *decoder, uint32_t first_op, const uint32_t *starts)
{
    for (size_t i = first_op; i < decoder->listing->ops.count; i++) {
        sim_op *op = &decoder->listing->ops.items[i];
        if (sim_has_target(op))
            op->target = starts[op->target - decoder->function->first];
    }
}

static void decode_function(sim_decoder *decoder, uint32_t index)
{
    const ts_function *function = &decoder->module->functions[index];
    sim_listing *listing = decoder->listing;
    decoder->function = function;
    decoder->instruction = &decoder->module->instructions[function->first];
    decoder->mode = ts_sim_mode(TS_B64);
    decoder->registers = ts_alloc(function->register_count, sizeof *decoder->registers);
    decoder->row_count = 0;
    decoder->carry = decoder->stack_base = decoder->saved_stack = SIM_ZERO;
    if (!function->is_kernel) {
        bind_parameters(decoder, function->results, function->result_count);
        bind_parameters(decoder, function->parameters, function->parameter_count);
    }
    uint32_t fixed_rows = decoder->row_count, first_op = (uint32_t)listing->ops.count;
    emit_prologue(decoder);
    ts_sim_find_slots(decoder);

    uint32_t *starts = ts_alloc(function->end - function->first, sizeof *starts);
    for (uint32_t i = function->first; i < function->end && !decoder->is_too_large; i++) {
        starts[i - function->first] = (uint32_t)listing->ops.count;
        decode_instruction(decoder, i);
    }
    if (!decoder->is_too_large) {
        resolve_targets(decoder, first_op, starts);
        ts_sim_simplify(decoder, first_op, fixed_rows);
        listing->routines[index] = (sim_routine){
            first_op, ts_sim_share_rows(listing->ops.items, first_op, (uint32_t)listing->ops.count,
                                        fixed_rows, decoder->row_count)};
    }
    free(starts);
    free(decoder->slot_bytes);
    free(decoder->registers);
}

sim_row *ts_sim_allocate_rows(size_t count)
{
    sim_row *rows = aligned_alloc(alignof(sim_row), count * sizeof *rows);
    return rows ? memset(rows, 0, count * sizeof *rows) : NULL;
}

sim_code *ts_sim_decode(const ts_module *module, uint32_t kernel, ts_error *error)
{
    sim_code *code = ts_alloc(1, sizeof *code);
    code->module = module;
    sim_decoder decoder = {.module = module,
                           .code = code,
                           .listing = &code->listings[TS_DETAIL_FULL],
                           .homes = ts_alloc(module->symbol_count, sizeof(sim_home)),
                           .error = error};
    decoder.listing->routines = ts_alloc(module->function_count, sizeof(sim_routine));
    ts_sim_number(&decoder, 0); // SIM_ZERO

    bool *reachable = ts_reachable_functions(module, kernel);
    for (uint32_t i = 0; i < module->function_count && !decoder.is_too_large; i++) {
        const ts_function *function = &module->functions[i];
        decoder.listing->routines[i].first = TS_NONE;
        if (reachable[i] && function->is_defined && (i == kernel || !function->is_kernel))
            decode_function(&decoder, i);
    }
    free(reachable);
    free(decoder.homes);
    ts_names_free(&decoder.constants);
    ts_names_free(&decoder.forms);
    ts_arena_free(&decoder.arena);

    if (!decoder.is_too_large &&
        !(code->constant_rows = ts_sim_allocate_rows(code->constants.count)))
        ts_error_set(error, "there is not enough memory for the kernel's constants");
    if (code->constant_rows)
        return code;
    ts_sim_code_free(code);
    return NULL;
}

// All details share one allocation of rows, so that a kernel takes the same course at each.
const sim_listing *ts_sim_listing(sim_code *code, ts_detail detail)
{
    const sim_listing *full = &code->listings[TS_DETAIL_FULL];
    const ts_module *module = code->module;
    sim_listing *listing = &code->listings[detail];
    if (listing->routines)
        return listing;

    uint32_t *moved = ts_alloc(full->ops.count, sizeof *moved);
    for (size_t i = 0; i < full->ops.count; i++) {
        const sim_op *op = &full->ops.items[i];
        moved[i] = (uint32_t)listing->ops.count;
        if ((op->action != ts_do_report && op->action != ts_do_report_slot &&
             op->action != ts_do_watch) ||
            (detail == TS_DETAIL_CHECK && !module->sites[op->site].full_only))
            TS_PUSH(listing->ops, *op);
    }
    for (size_t i = 0; i < listing->ops.count; i++)
        if (sim_has_target(&listing->ops.items[i]))
            listing->ops.items[i].target = moved[listing->ops.items[i].target];
    listing->routines = ts_copy(full->routines, module->function_count * sizeof(sim_routine));
    for (uint32_t i = 0; i < module->function_count; i++)
        if (listing->routines[i].first != TS_NONE)
            listing->routines[i].first = moved[listing->routines[i].first];
    free(moved);
    return listing;
}

void ts_sim_code_free(sim_code *code)
{
    if (!code)
        return;
    for (size_t i = 0; i < TS_COUNT(code->listings); i++) {
        free(code->listings[i].ops.items);
        free(code->listings[i].routines);
    }
    free(code->constants.items);
    free(code->setup.items);
    free(code->constant_rows);
    ts_arena_free(&code->arena);
    free(code);
}
