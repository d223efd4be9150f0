// Moves a frame's variables apart. Once an array's address has gone to another function, nothing
// tells an overrun from an access to its neighbour, unless a gap lies between them.
#include <stdlib.h>
#include <string.h>

#include "ptx/address_base.h"
#include "ptx/stages.h"

enum { LEAST_GAP = 32, MOST_GAP = 128, MAX_ALIGNMENT = 1024 };

typedef struct spacer {
    ts_ptx_reading *reading;
    ts_function *function;
    ts_symbol *frame;
    TS_VECTOR(ts_frame_gap) gaps; // each goes before the byte at `offset` of the compiler's frame
    TS_VECTOR(ts_code_edit) edits;
} spacer;

static ts_address_base base_of(const spacer *spacer, const ts_operand *operand)
{
    return ts_operand_base(spacer->reading->module, spacer->function, spacer->function->bases,
                           operand);
}

static bool names_frame(const spacer *spacer, const ts_operand *operand)
{
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        if (names_frame(spacer, &operand->items[i]))
            return true;
    return base_of(spacer, operand).kind == TS_FROM_FRAME;
}

// Of an operand that names the frame: the one that says where in it, as in `[%SP+8]` and
// `add.u64 %rd1, %SP, 8`. NULL for any other use.
static const ts_operand *offset_operand(const spacer *spacer, const ts_instruction *instruction,
                                        uint32_t index)
{
    const ts_operand *operand = &instruction->operands[index];
    if (operand->kind != TS_OPERAND_REGISTER)
        return NULL;
    if (!operand->is_address) {
        if (index != 1 || instruction->operand_count != 3 || operand->value ||
            strcmp(instruction->name, "add.u64") != 0 || operand[1].kind != TS_OPERAND_INTEGER)
            return NULL;
        operand++;
    }
    return (uint64_t)operand->value < spacer->frame->size ? operand : NULL;
}

static bool can_be_spaced(const spacer *spacer)
{
    const ts_function *function = spacer->function;
    if (!ts_has_frame_prologue(spacer->reading->module, function))
        return false;
    for (uint32_t at = function->first + TS_PROLOGUE_LENGTH; at < function->end; at++) {
        const ts_instruction *instruction = &spacer->reading->module->instructions[at];
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            if (names_frame(spacer, &instruction->operands[i]) &&
                !offset_operand(spacer, instruction, i))
                return false;
    }
    return spacer->frame->align <= MAX_ALIGNMENT && spacer->frame->size <= TS_MAX_LOCAL_BYTES / 2 &&
           spacer->frame->span.begin > function->body.begin;
}

static bool holds_array(const ts_type *type)
{
    for (uint64_t i = 0; type->kind == TS_TYPE_STRUCT && i < type->count; i++)
        if (holds_array(type->fields[i].type))
            return true;
    return type->kind == TS_TYPE_ARRAY;
}

// Whether an address that an instruction reads goes where its variable is no longer known.
static bool loses_base(const spacer *spacer, const ts_instruction *instruction,
                       ts_address_base base)
{
    uint32_t count;
    const ts_operand *result = ts_destinations(instruction, &count);
    if (!count || result->kind != TS_OPERAND_REGISTER)
        return true;
    return spacer->function->registers[result->index].scalar != TS_PRED &&
           memcmp(&spacer->function->bases[result->index], &base, sizeof base) != 0;
}

static void mark_escapes(const spacer *spacer, const ts_instruction *instruction,
                         const ts_operand *operands, uint32_t count, bool *escapes)
{
    const ts_function *function = spacer->function;
    for (const ts_operand *operand = operands; count--; operand++) {
        if (operand->items)
            mark_escapes(spacer, instruction, operand->items, operand->count, escapes);
        ts_address_base base = base_of(spacer, operand);
        if (base.kind != TS_FROM_SYMBOL || base.symbol != function->frame || operand->is_address ||
            !loses_base(spacer, instruction, base))
            continue;
        const ts_variable *variable = ts_variable_in_frame(function, base.anchor);
        if (variable && variable->frame_offset == base.anchor)
            escapes[variable - spacer->reading->module->variables - function->first_variable] =
                true;
    }
}

static void add_gap(spacer *spacer, uint64_t offset, uint64_t size)
{
    const ts_variable *split = ts_variable_in_frame(spacer->function, offset);
    if (!split || split->frame_offset == offset)
        TS_PUSH(spacer->gaps, (ts_frame_gap){(uint32_t)offset,
                                             (uint32_t)ts_round_up(
                                                 size, TS_MAX(spacer->frame->align, LEAST_GAP))});
}

// By offset, the larger first.
static int compare_gaps(const void *one, const void *other)
{
    const ts_frame_gap *a = one, *b = other;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

static void choose_gaps(spacer *spacer)
{
    const ts_module *module = spacer->reading->module;
    const ts_function *function = spacer->function;
    bool *escapes = ts_alloc(function->variable_count, sizeof(bool));
    for (uint32_t i = function->first; i < function->end; i++)
        mark_escapes(spacer, &module->instructions[i], module->instructions[i].operands,
                     module->instructions[i].operand_count, escapes);
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable = &module->variables[function->first_variable + i];
        if (!escapes[i] || !holds_array(variable->type))
            continue;
        add_gap(spacer, variable->frame_offset, LEAST_GAP);
        add_gap(spacer, variable->frame_offset + variable->type->size,
                TS_MIN(variable->type->size, MOST_GAP));
    }
    free(escapes);
    ts_frame_gap *gaps = spacer->gaps.items;
    if (!spacer->gaps.count)
        return;
    qsort(gaps, spacer->gaps.count, sizeof *gaps, compare_gaps);
    size_t kept = 0;
    for (uint64_t i = 0, total = spacer->frame->size; i < spacer->gaps.count; i++)
        if ((!kept || gaps[i].offset != gaps[kept - 1].offset) &&
            (total += gaps[i].size) <= TS_MAX_LOCAL_BYTES / 2)
            gaps[kept++] = gaps[i];
    spacer->gaps.count = kept;
}

// A recording keeps its gaps among its sites, whose addresses depend on them.
static bool take_recorded_gaps(spacer *spacer)
{
    const ts_module_input *input = &spacer->reading->module->input;
    const ts_site_key *keys = input->site_keys;
    uint64_t total = spacer->frame->size;
    for (size_t at = TS_LOWER_BOUND(i, input->site_key_count,
                                    keys[i].instruction < spacer->function->first);
         at < input->site_key_count && keys[at].instruction == spacer->function->first; at++) {
        if (keys[at].kind != TS_EVENT_WATCH || keys[at].variable_key != TS_WATCH_GAP)
            continue;
        ts_frame_gap gap = {keys[at].source_register, keys[at].variable_offset};
        size_t count = spacer->gaps.count;
        if (!gap.size || gap.size % LEAST_GAP || gap.offset > spacer->frame->size ||
            (total += gap.size) > TS_MAX_LOCAL_BYTES ||
            (count && gap.offset <= spacer->gaps.items[count - 1].offset))
            return false;
        TS_PUSH(spacer->gaps, gap);
    }
    return true;
}

static uint32_t moved_offset(const spacer *spacer, uint64_t offset)
{
    const ts_frame_gap *chosen = spacer->gaps.items, *placed = spacer->function->gaps;
    size_t before = TS_LOWER_BOUND(i, spacer->gaps.count, chosen[i].offset <= offset);
    if (before--)
        offset += placed[before].offset + placed[before].size - chosen[before].offset;
    return (uint32_t)offset;
}

static void move_offsets(spacer *spacer, const ts_instruction *instruction)
{
    ts_arena *arena = &spacer->reading->module->arena;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (!names_frame(spacer, &instruction->operands[i]))
            continue;
        ts_operand *offset = (ts_operand *)offset_operand(spacer, instruction, i);
        uint32_t moved = moved_offset(spacer, (uint64_t)offset->value);
        offset->value = moved;
        const char *text =
            offset->is_address
                ? ts_arena_format(arena, "[%s+%u]", spacer->function->registers[offset->index].name,
                                  moved)
                : ts_arena_format(arena, "%u", moved);
        TS_PUSH(spacer->edits, (ts_code_edit){offset->span, text});
    }
}

static void place_gaps(spacer *spacer)
{
    ts_module *module = spacer->reading->module;
    ts_function *function = spacer->function;
    ts_frame_gap *placed = ts_arena_alloc(&module->arena, spacer->gaps.count, sizeof *placed);
    function->gaps = placed;
    for (; function->gap_count < spacer->gaps.count; placed++) {
        ts_frame_gap chosen = spacer->gaps.items[function->gap_count++];
        *placed = (ts_frame_gap){chosen.offset + function->gap_bytes, chosen.size};
        function->gap_bytes += chosen.size;
        TS_PUSH(spacer->reading->watches,
                (ts_watch){TS_WATCH_GAP, function->first, chosen.offset,
                           .filled_offset = placed->offset, .filled_size = placed->size});
    }
    for (uint32_t i = function->first + TS_PROLOGUE_LENGTH; i < function->end; i++)
        move_offsets(spacer, &module->instructions[i]);
    for (uint32_t i = 0; i < function->variable_count; i++) {
        ts_variable *variable = &module->variables[function->first_variable + i];
        if (variable->frame_offset != TS_NONE)
            variable->frame_offset = moved_offset(spacer, variable->frame_offset);
    }
    for (uint32_t i = 0; i < function->register_count; i++) {
        ts_address_base *base = (ts_address_base *)&function->bases[i];
        if (base->kind == TS_FROM_SYMBOL && base->symbol == function->frame)
            base->anchor = moved_offset(spacer, base->anchor);
    }
    ts_symbol *frame = spacer->frame;
    frame->size += function->gap_bytes;
    TS_PUSH(spacer->edits,
            (ts_code_edit){frame->span,
                           ts_arena_format(&module->arena, ".local .align %u .b8 %s[%u];",
                                           frame->align, frame->name, (uint32_t)frame->size)});
}

static bool space_frame(spacer *spacer)
{
    const ts_module *module = spacer->reading->module;
    bool is_recorded = module->input.site_keys != NULL, fits = true;
    spacer->gaps.count = 0;
    if (is_recorded && !take_recorded_gaps(spacer))
        return false;
    if (is_recorded && !spacer->gaps.count)
        return true;
    if (!can_be_spaced(spacer))
        fits = !is_recorded;
    else if (!is_recorded)
        choose_gaps(spacer);
    if (fits && spacer->gaps.count)
        place_gaps(spacer);
    return fits;
}

// Numba's debug information does not give the true sizes of its arrays.
bool ts_add_frame_gaps(ts_ptx_reading *reading, ts_error *error)
{
    ts_module *module = reading->module;
    if (!ts_keeps_locals(module) || module->dialect == TS_DIALECT_NUMBA)
        return true;
    spacer spacer = {.reading = reading};
    bool fits = true;
    for (uint32_t i = 0; fits && i < module->function_count; i++) {
        spacer.function = &module->functions[i];
        if (!spacer.function->variable_count || spacer.function->frame == TS_NONE)
            continue;
        spacer.frame = &module->symbols[spacer.function->frame];
        fits = space_frame(&spacer);
    }
    if (fits && spacer.edits.count) {
        ts_edit_code(module, spacer.edits.items, spacer.edits.count);
        ts_index_frames(module);
    }
    free(spacer.gaps.items);
    free(spacer.edits.items);
    return fits || ts_fail(error, "the gaps in a stack frame do not fit the PTX");
}
