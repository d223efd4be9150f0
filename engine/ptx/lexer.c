#include "ptx/lexer.h"

#include <stdlib.h>
#include <string.h>

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_word_character(char character)
{
    static const bool is_in_word[UINT8_MAX + 1] = {['0' ... '9'] = true, ['A' ... 'Z'] = true,
                                                   ['a' ... 'z'] = true, ['_'] = true,
                                                   ['$'] = true,         ['%'] = true};
    return is_in_word[(uint8_t)character];
}

static void skip_blanks(ts_lexer *lexer)
{
    const char *at = lexer->next;
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            lexer->line += *at++ == '\n';
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++)
                lexer->line += *at == '\n';
            at += *at ? 2 : 0;
        } else {
            lexer->next = at;
            return;
        }
    }
}

static const char *word_end(const char *at, bool takes_dots)
{
    for (;;) {
        if (is_word_character(*at) || (takes_dots && *at == '.'))
            at++;
        else if (at[0] == ':' && at[1] == ':')
            at += 2;
        else
            return at;
    }
}

static const char *number_end(const char *start)
{
    const char *end = word_end(start, true);
    bool has_signed_exponent = (end[-1] | 0x20) == 'e' && (*end == '-' || *end == '+') &&
                               memchr(start, '.', (size_t)(end - start));
    return has_signed_exponent ? word_end(end + 1, false) : end;
}

static const char *string_end(const char *start)
{
    const char *at = start + 1;
    while (*at && *at != '"' && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at == '"' ? at + 1 : NULL;
}

ts_token ts_next_token(ts_lexer *lexer)
{
    skip_blanks(lexer);
    const char *start = lexer->next, *end = start + 1;
    ts_token_kind kind = TS_TOKEN_MARK;
    if (!*start) {
        kind = TS_TOKEN_END;
        end = start;
    } else if (is_digit(*start)) {
        kind = TS_TOKEN_NUMBER;
        end = number_end(start);
    } else if (is_word_character(*start)) {
        kind = TS_TOKEN_WORD;
        end = word_end(start, true);
    } else if (*start == '.' && is_word_character(start[1])) {
        kind = TS_TOKEN_DIRECTIVE;
        end = word_end(start + 1, false);
    } else if (*start == '"' && string_end(start)) {
        kind = TS_TOKEN_STRING;
        end = string_end(start);
    }
    lexer->next = end;
    return (ts_token){kind, start, (uint32_t)(end - start), lexer->line};
}

bool ts_token_number(const ts_token *token, ts_operand *number)
{
    const char *text = token->text, *end = text + token->length;
    char prefix = (char)(text[0] == '0' && token->length > 2 ? text[1] | 0x20 : 0), *stop;
    number->kind = TS_OPERAND_INTEGER;
    // Debug information is millions of bytes, each written as such a number.
    if (token->length <= 3 && (text[0] != '0' || token->length == 1)) {
        number->value = 0;
        for (stop = (char *)text; stop < end && is_digit(*stop); stop++)
            number->value = number->value * 10 + *stop - '0';
        if (stop == end)
            return true;
    }
    if (prefix == 'f' || prefix == 'd') {
        number->kind = prefix == 'f' ? TS_OPERAND_FLOAT : TS_OPERAND_DOUBLE;
        number->value = (int64_t)strtoull(text + 2, &stop, 16);
    } else if (prefix == 'b') {
        number->value = (int64_t)strtoull(text + 2, &stop, 2);
    } else if (memchr(text, '.', token->length)) {
        double value = strtod(text, &stop);
        number->kind = TS_OPERAND_DOUBLE;
        memcpy(&number->value, &value, sizeof value);
    } else {
        number->value = (int64_t)strtoull(text, &stop, 0);
    }
    return stop + (*stop == 'U') == end;
}

char *ts_token_string(const ts_token *token, ts_arena *arena)
{
    char *text = ts_arena_alloc(arena, token->length, 1), *out = text;
    const char *end = token->text + token->length - 1;
    for (const char *at = token->text + 1; at < end;) {
        if (*at != '\\' || !is_digit(*++at)) {
            *out++ = *at++;
            continue;
        }
        unsigned code = 0;
        for (int digits = 0; digits < 3 && is_digit(*at); digits++)
            code = code * 8 + (unsigned)(*at++ - '0');
        *out++ = (char)code;
    }
    return text;
}
