// Names and types for a program that lacks debug information: borrowed, or guessed from its use.
#include <stdlib.h>
#include <string.h>

#include "ptx/address_base.h"
#include "ptx/operation.h"
#include "ptx/stages.h"

static void borrow_symbol(ts_symbol *symbol, const ts_symbol *lender)
{
    if (symbol->size != lender->size)
        return;
    symbol->source_name = lender->source_name;
    symbol->type = lender->type;
    symbol->is_internal = lender->is_internal;
}

void ts_borrow_debug_information(ts_ptx_reading *reading, const ts_module *debug_build)
{
    ts_module *module = reading->module;
    ts_names symbols = {0}, functions = {0};
    for (uint32_t i = 0; i < debug_build->symbol_count; i++) {
        const char *name = debug_build->symbols[i].name;
        ts_names_set(&symbols, name, strlen(name), i);
    }
    for (uint32_t i = 0; i < debug_build->function_count; i++) {
        const char *name = debug_build->functions[i].name;
        ts_names_set(&functions, name, strlen(name), i);
    }
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        ts_symbol *symbol = &module->symbols[i];
        uint32_t lender = ts_names_get(&symbols, symbol->name, strlen(symbol->name));
        if (lender != TS_NONE)
            borrow_symbol(symbol, &debug_build->symbols[lender]);
    }
    for (uint32_t i = 0; i < module->function_count; i++) {
        ts_function *function = &module->functions[i];
        uint32_t lender = ts_names_get(&functions, function->name, strlen(function->name));
        if (lender != TS_NONE)
            function->source_name = debug_build->functions[lender].source_name;
    }
    ts_names_free(&symbols);
    ts_names_free(&functions);
}

const char *ts_unmangled(ts_arena *arena, const char *mangled)
{
    if (strncmp(mangled, "_Z", 2) != 0)
        return mangled;
    bool is_nested = mangled[2] == 'N';
    const char *at = mangled + 2 + (is_nested || mangled[2] == 'L'), *name = mangled;
    if (*at == 'Z' && strrchr(at, 'E'))
        at = strrchr(at, 'E') + 1;
    do {
        char *text;
        size_t length = strtoul(at, &text, 10);
        if (!length || length > strlen(text))
            break;
        name = ts_arena_copy(arena, text, length);
        at = text + length;
    } while (is_nested);
    return name;
}

static const ts_type *scalar_type(ts_scalar scalar)
{
    return ts_builtin_type(ts_scalar_kind(scalar), ts_scalar_size(scalar));
}

static const ts_type *type_of_elements(ts_arena *arena, const ts_symbol *symbol, ts_scalar scalar)
{
    const ts_type *element = scalar_type(scalar);
    if (symbol->size % element->size)
        element = scalar_type(TS_B8);
    return symbol->size == element->size
               ? element
               : ts_array_type(arena, element, symbol->size / element->size);
}

// An untyped variable holds, and an untyped parameter points to, what is first read or written.
static void guess_from_accesses(ts_module *module, const ts_function *function)
{
    ts_address_base *registers = ts_trace_registers(module, function, NULL);
    for (uint32_t i = function->first; i < function->end; i++) {
        ts_site site = {0};
        if (!ts_describe_operation(module, &module->instructions[i], &site) ||
            !ts_is_access(site.kind))
            continue;
        ts_address_base base = ts_operand_base(module, function, registers, site.address);
        if (base.kind != TS_FROM_SYMBOL && base.kind != TS_FROM_PARAMETER)
            continue;
        ts_symbol *symbol = &module->symbols[base.symbol];
        if (!symbol->type)
            symbol->type = base.kind == TS_FROM_PARAMETER
                               ? ts_pointer_type(&module->arena, scalar_type(site.scalar))
                               : type_of_elements(&module->arena, symbol, site.scalar);
    }
    free(registers);
}

static void complete_kernel(ts_ptx_reading *reading, uint32_t index, bool has_variables)
{
    ts_module *module = reading->module;
    const ts_function *kernel = &module->functions[index];
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        ts_symbol *symbol = &module->symbols[kernel->parameters[i].index];
        if (!symbol->source_name)
            symbol->source_name = ts_arena_format(&module->arena, "param%u", i);
        if (!symbol->type)
            symbol->type = type_of_elements(&module->arena, symbol, symbol->scalar);
        if (!has_variables && symbol->size && !symbol->is_internal)
            TS_PUSH(reading->variables,
                    (ts_variable){.name = symbol->source_name,
                                  .type = symbol->type,
                                  .key = TS_NONE - 1 - kernel->parameters[i].index,
                                  .function = index,
                                  .scope_first = kernel->first,
                                  .scope_end = kernel->end,
                                  .source = kernel->location.source,
                                  .line = kernel->location.line,
                                  .is_parameter = true,
                                  .frame_offset = TS_NONE,
                                  .kernel_parameter = kernel->parameters[i].index});
    }
}

void ts_guess_missing_information(ts_ptx_reading *reading)
{
    ts_module *module = reading->module;
    bool has_variables = reading->variables.count;
    for (uint32_t i = 0; i < module->function_count; i++) {
        ts_function *function = &module->functions[i];
        if (!function->source_name)
            function->source_name = ts_unmangled(&module->arena, function->name);
        if (!has_variables)
            guess_from_accesses(module, function);
        if (function->is_kernel)
            complete_kernel(reading, i, has_variables);
    }
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        ts_symbol *symbol = &module->symbols[i];
        if (!symbol->source_name) {
            symbol->source_name = ts_unmangled(&module->arena, symbol->name);
            symbol->is_internal =
                has_variables || symbol->name[0] == '$' || !strncmp(symbol->name, "__", 2);
        }
        if (!symbol->type)
            symbol->type = type_of_elements(&module->arena, symbol, symbol->scalar);
    }
}
