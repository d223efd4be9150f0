// A kernel's parameters as the slots that arguments fill, and advice on filling them.
#include "job/parameters.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "job/contents.h"

static void add_slots(ts_slots *slots, ts_slot slot, ts_arena *arena)
{
    const ts_type *type = slot.type;
    if (type->kind == TS_TYPE_POINTER || !ts_holds_pointer(type)) {
        if (ts_leaf_count(type))
            TS_PUSH(*slots, slot);
        return;
    }
    for (uint32_t index = 0; index < type->count; index++) {
        ts_slot part = {.type = type->element, .offset = slot.offset};
        if (type->kind == TS_TYPE_ARRAY) {
            part.name = ts_arena_format(arena, "%s[%u]", slot.name, index);
            part.offset += index * (uint32_t)type->element->size;
        } else {
            part.name = ts_arena_format(arena, "%s.%s", slot.name, type->fields[index].name);
            part.type = type->fields[index].type;
            part.offset += type->fields[index].offset;
        }
        add_slots(slots, part, arena);
    }
}

ts_slots ts_kernel_slots(const ts_module *module, uint32_t kernel, ts_arena *arena)
{
    const ts_function *function = &module->functions[kernel];
    ts_slots slots = {0};
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        if (function->parameters[index].kind != TS_OPERAND_SYMBOL)
            continue;
        const ts_symbol *symbol = &module->symbols[function->parameters[index].index];
        if (symbol->offset + symbol->type->size <= function->parameter_bytes)
            add_slots(&slots, (ts_slot){symbol->source_name, symbol->type, symbol->offset}, arena);
    }
    return slots;
}

uint32_t ts_kernel_named(const ts_module *module, const char *name)
{
    ts_error unused = {0};
    uint32_t kernel = ts_find_kernel(module, name, &unused);
    ts_error_clear(&unused);
    return kernel;
}

bool ts_slot_takes_buffer(const ts_slot *slot, const char *value)
{
    if (slot->type->size != sizeof(uint64_t))
        return false;
    return slot->type->kind == TS_TYPE_POINTER ||
           (slot->type->kind == TS_TYPE_UNSIGNED && ts_is_buffer_value(value));
}

const ts_type *ts_slot_element(const ts_slot *slot)
{
    return slot->type->kind == TS_TYPE_POINTER ? slot->type->element : NULL;
}

const char *ts_find_argument(ts_texts arguments, const char *name)
{
    size_t length = strlen(name);
    for (size_t index = arguments.count; index--;)
        if (!strncmp(arguments.items[index], name, length) && arguments.items[index][length] == '=')
            return arguments.items[index];
    return NULL;
}

const char *ts_argument_value(const char *argument)
{
    const char *equals = strchr(argument, '=');
    return equals ? equals + 1 : "";
}

uint32_t ts_find_variable(const ts_module *module, const char *name, size_t length)
{
    for (uint32_t index = 0; index < module->symbol_count; index++) {
        const ts_symbol *symbol = &module->symbols[index];
        bool is_host_visible = symbol->space == TS_SPACE_GLOBAL || symbol->space == TS_SPACE_CONST;
        if (is_host_visible && !symbol->is_internal && strlen(symbol->source_name) == length &&
            !strncmp(symbol->source_name, name, length))
            return index;
    }
    return TS_NONE;
}

void ts_list_slots(const ts_slots *slots, ts_buffer *text)
{
    for (size_t index = 0; index < slots->count; index++) {
        const ts_slot *slot = &slots->items[index];
        size_t first = 0;
        while (strcmp(slots->items[first].name, slot->name) != 0)
            first++;
        if (first == index)
            ts_buffer_printf(text, "\n    %s%s%s", slot->type->name,
                             slot->type->kind == TS_TYPE_POINTER ? "" : " ", slot->name);
    }
}

bool ts_check_slot_named(const ts_slots *slots, const char *argument, ts_error *error)
{
    for (size_t index = 0; index < slots->count; index++)
        if (ts_find_argument((ts_texts){&argument, 1}, slots->items[index].name))
            return true;
    ts_buffer list = {0};
    ts_list_slots(slots, &list);
    ts_error_set(error, "no parameter is named '%.*s'. The parameters are:%s",
                 (int)strcspn(argument, "="), argument, list.size ? list.data : " none");
    free(list.data);
    return false;
}

void ts_add_shell_word(ts_buffer *text, const char *word)
{
    bool is_plain = *word;
    for (const char *next = word; *next; next++)
        is_plain &= isalnum((unsigned char)*next) || strchr("-_=:,./@+", *next);
    ts_buffer_printf(text, is_plain ? " " : " '");
    for (const char *next = word; *next; next++)
        ts_buffer_printf(text, *next == '\'' ? "'\\%c'" : "%c", *next);
    if (!is_plain)
        ts_buffer_printf(text, "'");
}

typedef struct pace {
    bool is_planar, has_dynamic_shared;
} pace;

static pace habits_of(const ts_module *module, uint32_t kernel)
{
    pace found = {0};
    bool *reachable = ts_reachable_functions(module, kernel);
    for (uint32_t index = 0; index < module->instruction_count; index++) {
        const ts_instruction *instruction = &module->instructions[index];
        for (uint32_t at = 0; reachable[instruction->function] && at < instruction->operand_count;
             at++) {
            const ts_operand *operand = &instruction->operands[at];
            if (operand->kind == TS_OPERAND_SPECIAL)
                found.is_planar |= !strcmp(operand->name, "%tid.y");
            if (operand->kind == TS_OPERAND_SYMBOL)
                found.has_dynamic_shared |=
                    module->symbols[operand->index].space == TS_SPACE_SHARED &&
                    !module->symbols[operand->index].size;
        }
    }
    free(reachable);
    return found;
}

// 32 threads a side, sizes of 32 and buffers of 32 x 32 suit both vector and matrix kernels.
static void suggest_argument(const ts_slot *slot, bool is_planar, ts_buffer *text)
{
    ts_buffer word = {0};
    ts_buffer_printf(&word, "%s=", slot->name);
    if (slot->type->kind == TS_TYPE_POINTER)
        ts_buffer_printf(&word, is_planar ? "iota:32x32" : "iota:1024");
    for (uint64_t index = 0;
         slot->type->kind != TS_TYPE_POINTER && index < ts_leaf_count(slot->type); index++) {
        ts_type_kind kind = ts_leaf_by_index(slot->type, index, NULL).type->kind;
        ts_buffer_printf(&word, "%s%s", index ? "," : "",
                         kind == TS_TYPE_SIGNED || kind == TS_TYPE_UNSIGNED ? "32" : "1");
    }
    ts_add_shell_word(text, word.data);
    free(word.data);
}

static void suggest_size(const char *option, ts_dim3 given, const char *otherwise, ts_buffer *text)
{
    ts_buffer_printf(text, " %s ", option);
    if (!given.x)
        ts_buffer_printf(text, "%s", otherwise);
    else if (given.z > 1)
        ts_buffer_printf(text, "%u,%u,%u", given.x, given.y, given.z);
    else if (given.y > 1)
        ts_buffer_printf(text, "%u,%u", given.x, given.y);
    else
        ts_buffer_printf(text, "%u", given.x);
}

void ts_suggest_options(const ts_module *module, uint32_t kernel, const ts_slots *slots,
                        const ts_launch_settings *given, ts_buffer *text)
{
    enum { SUGGESTED_SHARED_BYTES = 8192 };
    pace kernel_habits = habits_of(module, kernel);
    if (given->kernel) {
        ts_buffer_printf(text, " --kernel");
        ts_add_shell_word(text, given->kernel);
    }
    suggest_size("--grid", given->grid, kernel_habits.is_planar ? "2,2" : "1", text);
    suggest_size("--block", given->block, kernel_habits.is_planar ? "16,16" : "32", text);
    if (given->has_shared || kernel_habits.has_dynamic_shared)
        ts_buffer_printf(text, " --shared %u",
                         given->has_shared ? given->shared : SUGGESTED_SHARED_BYTES);
    if (given->cooperative)
        ts_buffer_printf(text, " --cooperative");
    for (size_t index = 0; index < given->arguments.count; index++) {
        ts_buffer_printf(text, " --arg");
        ts_add_shell_word(text, given->arguments.items[index]);
    }
    for (size_t index = 0; index < slots->count; index++) {
        if (ts_find_argument(given->arguments, slots->items[index].name))
            continue;
        ts_buffer_printf(text, " --arg");
        suggest_argument(&slots->items[index], kernel_habits.is_planar, text);
    }
}
