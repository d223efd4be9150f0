// Comments by which a language's hook says what its PTX lacks. They stay in recordings with it.
//
//     //@ language triton
//     //@ SYMBOL TYPE NAME
//
// TYPE is a PTX scalar, as in "*f16" or "f32[4][8]"; or "-" to leave it; or "hidden".
#include <stdlib.h>
#include <string.h>

#include "ptx/stages.h"

#define MARK "\n//@ "

static const ts_type *with_dimensions(ts_arena *arena, const ts_type *element, const char *text,
                                      unsigned depth)
{
    if (*text != '[' || depth > TS_MAX_NESTING)
        return element;
    char *end;
    uint64_t count = strtoull(text + 1, &end, 10);
    element = with_dimensions(arena, element, end + (*end == ']'), depth + 1);
    return count > TS_MAX_SHARED_BYTES || element->size > TS_MAX_SHARED_BYTES
               ? element
               : ts_array_type(arena, element, count);
}

static const ts_type *type_named(ts_arena *arena, const char *text)
{
    bool is_pointer = *text == '*';
    size_t length = strcspn(text += is_pointer, "[");
    ts_scalar scalar = ts_scalar_named(ts_arena_copy(arena, text, length));
    if (!scalar)
        return NULL;
    const ts_type *type = ts_builtin_type(ts_scalar_kind(scalar), ts_scalar_size(scalar));
    return is_pointer ? ts_pointer_type(arena, type)
                      : with_dimensions(arena, type, text + length, 0);
}

static void annotate_symbol(ts_arena *arena, ts_symbol *symbol, const char *type_name,
                            const char *name)
{
    const ts_type *type = type_named(arena, type_name);
    symbol->source_name = name;
    symbol->is_internal = !strcmp(type_name, "hidden");
    if (symbol->is_internal)
        symbol->type = ts_builtin_type(TS_TYPE_UNSIGNED, symbol->size);
    else if (type && type->size == symbol->size)
        symbol->type = type;
}

static ts_dialect dialect_named(const char *name)
{
    static const char *const names[] = {[TS_DIALECT_PYTORCH] = "pytorch",
                                        [TS_DIALECT_CUPY] = "cupy",
                                        [TS_DIALECT_NUMBA] = "numba",
                                        [TS_DIALECT_TRITON] = "triton",
                                        [TS_DIALECT_OPENCL] = "opencl"};
    for (size_t i = 1; i < TS_COUNT(names); i++)
        if (!strcmp(names[i], name))
            return (ts_dialect)i;
    return TS_DIALECT_CUDA;
}

void ts_read_annotations(ts_module *module, bool of_functions)
{
    const char *at = strstr(module->input.ptx, MARK);
    ts_names indices = {0};
    for (uint32_t i = 0; at && i < (of_functions ? module->function_count : module->symbol_count);
         i++) {
        const char *name = of_functions ? module->functions[i].name : module->symbols[i].name;
        ts_names_set(&indices, name, strlen(name), i);
    }
    for (; at && ts_spend(module, 0); at = strstr(at, MARK)) {
        at += strlen(MARK);
        char *rest, *line = ts_arena_copy(&module->arena, at, strcspn(at, "\n"));
        const char *subject = strtok_r(line, " ", &rest), *type = strtok_r(NULL, " ", &rest);
        const char *name = strtok_r(NULL, "", &rest);
        uint32_t index =
            subject && type && name ? ts_names_get(&indices, subject, strlen(subject)) : TS_NONE;
        if (type && !name)
            module->dialect = dialect_named(type);
        else if (index != TS_NONE && of_functions)
            module->functions[index].source_name = name;
        else if (index != TS_NONE)
            annotate_symbol(&module->arena, &module->symbols[index], type, name);
    }
    ts_names_free(&indices);
}
