#include "ptx/read_only.h"

#include <string.h>
#include <strings.h>

// Projects hide __restrict__ behind macros of their own.
static bool says_restrict(const char *word, size_t size)
{
    for (size_t at = 0; at + strlen("restrict") <= size; at++)
        if (!strncasecmp(word + at, "restrict", strlen("restrict")))
            return true;
    return false;
}

// Whether a line has `const T *__restrict__ name`, which debug information does not record.
static bool declares_read_only(const char *line, size_t length, const char *name)
{
    bool is_const = false, is_pointer = false, is_restricted = false;
    unsigned brackets = 0;
    for (size_t at = 0, size; at < length; at += TS_MAX(size, (size_t)1)) {
        for (size = 0; at + size < length && ts_is_word_letter(line[at + size]);)
            size++;
        const char *word = line + at;
        brackets += (*word == '<') - (*word == '>' && brackets);
        if (*word == '(' || (*word == ',' && !brackets))
            is_const = is_pointer = is_restricted = false;
        is_pointer |= *word == '*';
        is_const |= !is_pointer && size == strlen("const") && !memcmp(word, "const", size);
        if (size == strlen(name) && !memcmp(word, name, size) && is_const && is_restricted)
            return true;
        is_restricted |= is_pointer && says_restrict(word, size);
    }
    return false;
}

// An optimised build reads a const __restrict__ parameter with ld.global.nc, but a -G build does
// not.
bool ts_is_read_only_load(const ts_module *module, const ts_site *load)
{
    if (ts_has_modifier(&module->instructions[load->instruction], "nc") ||
        !strcmp(module->instructions[load->instruction].opcode, "ldu"))
        return true;
    const ts_function *kernel = &module->functions[load->function];
    for (uint32_t i = 0; load->base_symbol != TS_NONE && i < kernel->variable_count; i++) {
        const ts_variable *variable = &module->variables[kernel->first_variable + i];
        if (variable->kernel_parameter != load->base_symbol)
            continue;
        size_t length;
        const char *line =
            ts_source_line(&module->sources[kernel->location.source], variable->line, &length);
        return declares_read_only(line, length, variable->name);
    }
    return false;
}
