#include "job/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static void drop_digit_separators(char *text)
{
    char *kept = text;
    for (const char *at = text; *at; at++)
        if (at == text || !strchr("_'", *at) || !isdigit((unsigned char)at[-1]) ||
            !isdigit((unsigned char)at[1]))
            *kept++ = *at;
    *kept = '\0';
}

static void drop_type_suffix(char *text)
{
    const char *letters = strpbrk(text, "xX") ? "uUlL" : "uUlLfF";
    size_t length = strlen(text);
    while (length && strchr(letters, text[length - 1]))
        length--;
    if (length && (isxdigit((unsigned char)text[length - 1]) || text[length - 1] == '.'))
        text[length] = '\0';
}

// 1e6 and 4.0 are whole numbers too.
static char *spell_out(char *text)
{
    char *end;
    long double number = strtold(text, &end);
    if (*end || !strpbrk(text, ".eE") || strpbrk(text, "xX") || !isfinite(number) ||
        number != floorl(number))
        return text;
    free(text);
    return ts_format("%.0Lf", number);
}

bool ts_parse_number(const ts_type *leaf, const char *text, void *bytes, ts_error *error)
{
    if (leaf->enumerators && isalpha((unsigned char)*text))
        return ts_value_parse(leaf, text, bytes, error);
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
        text = tolower(*text) == 't' ? "1" : "0";
    char *plain = ts_copy_text(text);
    drop_digit_separators(plain);
    drop_type_suffix(plain);
    if (leaf->kind == TS_TYPE_SIGNED || leaf->kind == TS_TYPE_UNSIGNED)
        plain = spell_out(plain);
    bool parsed = ts_value_parse(leaf, plain, bytes, error);
    free(plain);
    return parsed;
}

bool ts_take_count(const char **text, uint64_t *count)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *word = ts_copy(*text, strspn(*text, DIGITS "_.eE+")), *end;
    size_t length = strlen(word);
    drop_digit_separators(word);
    word = spell_out(word);
    errno = 0;
    *count = strtoull(word, &end, 10);
    bool is_whole = !*end;
    free(word);
    *text += length;
    return is_whole;
}
