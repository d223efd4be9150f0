// Questions about a program that has been read.
#include "ptx/module.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    uint32_t size;
    ts_type_kind kind;
} scalars[] = {{"", 0, TS_TYPE_VOID},
#define SCALAR_ROW(name, text, size, kind) {text, size, TS_TYPE_##kind},
               TS_SCALARS(SCALAR_ROW)};

ts_scalar ts_scalar_named(const char *name)
{
    for (size_t i = 1; i < TS_COUNT(scalars); i++)
        if (name[0] == scalars[i].name[0] && !strcmp(name, scalars[i].name))
            return (ts_scalar)i;
    return TS_NO_SCALAR;
}

const char *ts_scalar_name(ts_scalar scalar)
{
    return scalars[scalar].name;
}

uint32_t ts_scalar_size(ts_scalar scalar)
{
    return scalars[scalar].size;
}

ts_type_kind ts_scalar_kind(ts_scalar scalar)
{
    return scalars[scalar].kind;
}

ts_scalar ts_instruction_scalar(const ts_instruction *instruction)
{
    ts_scalar scalar = TS_NO_SCALAR;
    for (uint32_t i = instruction->modifier_count; i-- && !scalar;)
        scalar = ts_scalar_named(instruction->modifiers[i]);
    return scalar;
}

bool ts_call_parts(const ts_instruction *instruction, ts_call *call)
{
    if (!ts_has_opcode(instruction, "call") || !instruction->operand_count)
        return false;
    const ts_operand *next = instruction->operands, *end = next + instruction->operand_count;
    *call = (ts_call){0};
    if (next->kind == TS_OPERAND_LIST) {
        call->results = next->items;
        call->result_count = next++->count;
    }
    if (next == end || (next->kind != TS_OPERAND_FUNCTION && next->kind != TS_OPERAND_REGISTER))
        return false;
    call->callee = next++;
    if (next < end && next->kind == TS_OPERAND_LIST) {
        call->arguments = next->items;
        call->argument_count = next->count;
    }
    return true;
}

static bool is_called(const ts_function *kernel, const char *name, bool loosely)
{
    if (!name || !strcmp(name, kernel->name) || !strcmp(name, kernel->source_name))
        return true;
    size_t length = strlen(name);
    return loosely && !strncmp(name, kernel->source_name, length) &&
           kernel->source_name[length] == '<';
}

static uint32_t count_kernels(const ts_module *module, const char *name, bool loosely,
                              uint32_t *last)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < module->function_count; i++) {
        const ts_function *function = &module->functions[i];
        if (function->is_kernel && function->is_defined && is_called(function, name, loosely) &&
            (name || loosely || function->is_user)) {
            *last = i;
            count++;
        }
    }
    return count;
}

// Overloads share a source name, so those are listed by their mangled ones.
static char *list_kernels(const ts_module *module)
{
    ts_buffer list = {0};
    for (uint32_t i = 0, last; i < module->function_count; i++) {
        const ts_function *function = &module->functions[i];
        if (!function->is_kernel || !function->is_defined)
            continue;
        bool is_unique = count_kernels(module, function->source_name, false, &last) == 1;
        ts_buffer_printf(&list, "%s%s", list.size ? ", " : "",
                         is_unique ? function->source_name : function->name);
    }
    return list.data;
}

uint32_t ts_find_kernel(const ts_module *module, const char *name, ts_error *error)
{
    uint32_t kernel = TS_NONE, count = count_kernels(module, name, false, &kernel);
    if (!count)
        count = count_kernels(module, name, true, &kernel);
    if (count == 1)
        return kernel;
    char *kernels = list_kernels(module);
    const char *path = module->sources[0].path;
    if (!kernels)
        ts_error_set(error,
                     "%s has no kernel: it needs a __global__ function, and a template needs an "
                     "instantiation",
                     path);
    else if (!count)
        ts_error_set(error, "%s has no kernel named %s. It has: %s", path, name, kernels);
    else
        ts_error_set(error, "%s has several kernels; choose one with --kernel: %s", path, kernels);
    free(kernels);
    return TS_NONE;
}

const ts_variable *ts_local_aimed_at(const ts_module *module, uint32_t site)
{
    const ts_site *access = &module->sites[site];
    const ts_function *function = &module->functions[access->function];
    if (access->base_symbol == TS_NONE || access->base_symbol != function->frame)
        return NULL;
    const ts_variable *variable = ts_variable_in_frame(function, access->base_offset);
    return variable && variable->type->size == access->base_size ? variable : NULL;
}

const char *ts_source_line(const ts_source *source, uint32_t line, size_t *length)
{
    const char *start = source->text, *end = start + source->size;
    for (uint32_t number = 1; line; number++) {
        const char *stop = memchr(start, '\n', (size_t)(end - start));
        if (number == line) {
            stop = stop ? stop : end;
            *length = (size_t)(stop - start) - (stop > start && stop[-1] == '\r');
            return start;
        }
        if (!stop)
            break;
        start = stop + 1;
    }
    *length = 0;
    return "";
}
