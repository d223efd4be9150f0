#include "event/printf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"

enum { MAX_FLAGS = 5, MAX_FIELD = TS_MAX_PRINTF_STRING };

typedef struct formatter {
    const ts_printf_arguments *arguments;
    uint32_t offset;
    int used;
} formatter;

typedef struct conversion {
    char flags[MAX_FLAGS + 1];
    int width, precision; // a negative precision counts as none
    int shorts;
    bool is_long;
    char letter;
} conversion;

// Each argument is aligned to its size.
static bool take(formatter *formatter, void *value, uint32_t size)
{
    uint32_t offset = (uint32_t)ts_round_up(formatter->offset, size);
    if (formatter->used == TS_MAX_PRINTF_ARGUMENTS ||
        !formatter->arguments->read(formatter->arguments->context, offset, value, size))
        return false;
    formatter->offset = offset + size;
    formatter->used++;
    return true;
}

static int parse_field(formatter *formatter, const char **at)
{
    long field = 0;
    if (**at == '*') {
        int32_t given = 0;
        take(formatter, &given, sizeof given);
        field = given;
        ++*at;
    } else {
        for (; **at >= '0' && **at <= '9'; ++*at)
            field = TS_MIN(field * 10 + (**at - '0'), MAX_FIELD);
    }
    return (int)TS_MAX(TS_MIN(field, MAX_FIELD), -MAX_FIELD);
}

// The probe walks a format by the same grammar, to learn which arguments to send.
static conversion parse_conversion(formatter *formatter, const char **at)
{
    conversion parsed = {.precision = -1};
    for (; **at && strchr("-+ #0", **at); ++*at)
        if (!strchr(parsed.flags, **at))
            parsed.flags[strlen(parsed.flags)] = **at;
    parsed.width = parse_field(formatter, at);
    if (**at == '.') {
        ++*at;
        parsed.precision = parse_field(formatter, at);
    }
    for (; **at && strchr("hlzjt", **at); ++*at) {
        parsed.shorts += **at == 'h';
        parsed.is_long |= **at != 'h';
    }
    parsed.letter = **at;
    *at += parsed.letter != '\0';
    return parsed;
}

// Only flags and a letter that have been checked reach the C library's format.
#define PRINT(text, parsed, length, value)                                                         \
    do {                                                                                           \
        char checked[sizeof "%*.*llx" + MAX_FLAGS];                                                \
        snprintf(checked, sizeof checked, "%%%s*.*%s%c", (parsed)->flags, length,                  \
                 (parsed)->letter);                                                                \
        ts_buffer_printf(text, checked, (parsed)->width, (parsed)->precision, value);              \
    } while (0)

static bool print_integer(formatter *formatter, const conversion *parsed, ts_buffer *text)
{
    uint64_t bits = 0;
    if (!take(formatter, &bits, parsed->is_long ? sizeof(uint64_t) : sizeof(uint32_t)))
        return false;
    if (parsed->is_long)
        PRINT(text, parsed, "ll", (unsigned long long)bits);
    else
        PRINT(text, parsed, parsed->shorts > 1 ? "hh" : parsed->shorts ? "h" : "", (unsigned)bits);
    return true;
}

static bool print_text(formatter *formatter, const conversion *parsed, ts_buffer *text)
{
    uint64_t bits = 0;
    if (!take(formatter, &bits, parsed->letter == 'c' ? sizeof(uint32_t) : sizeof(uint64_t)))
        return false;
    if (parsed->letter == 'c') {
        ts_buffer_printf(text, strchr(parsed->flags, '-') ? "%-*c" : "%*c", parsed->width,
                         (int)bits);
        return true;
    }
    ts_buffer string = {0};
    conversion padded = *parsed;
    padded.letter = 's';
    if (parsed->letter == 'p')
        ts_buffer_printf(&string, bits ? "0x%llx" : "(nil)", (unsigned long long)bits);
    else if (!formatter->arguments->string(formatter->arguments->context, bits, &string))
        ts_buffer_printf(&string, "%s", bits ? "(bad address)" : "(null)");
    PRINT(text, &padded, "", ts_buffer_text(&string));
    free(string.data);
    return true;
}

static bool print_conversion(formatter *formatter, const conversion *parsed, ts_buffer *text)
{
    double number;
    if (!parsed->letter)
        return false;
    if (strchr("diouxX", parsed->letter))
        return print_integer(formatter, parsed, text);
    if (strchr("csp", parsed->letter))
        return print_text(formatter, parsed, text);
    if (parsed->letter == '%')
        ts_buffer_add(text, "%", 1);
    else if (strchr("fFeEgGaA", parsed->letter) && take(formatter, &number, sizeof number))
        PRINT(text, parsed, "", number);
    else
        return false;
    return true;
}

int ts_printf_format(const char *format, const ts_printf_arguments *arguments, ts_buffer *text)
{
    formatter formatter = {.arguments = arguments};
    for (const char *at = format;;) {
        size_t plain = strcspn(at, "%");
        ts_buffer_add(text, at, plain);
        const char *start = at + plain;
        if (!*start)
            return formatter.used;
        at = start + 1;
        conversion parsed = parse_conversion(&formatter, &at);
        if (!print_conversion(&formatter, &parsed, text))
            ts_buffer_add(text, start, (size_t)(at - start));
    }
}
