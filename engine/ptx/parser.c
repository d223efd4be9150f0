// Tokens, errors and scopes for the PTX grammar.
#include "ptx/parser.h"

#include <stdlib.h>

enum { QUOTED_LENGTH = 40, MAX_REGISTER_DIGITS = 9 };

void ts_parser_fail(ts_parser *parser, const char *format, ...)
{
    if (parser->failed)
        return;
    ts_buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&cause, format, arguments);
    va_end(arguments);
    ts_error_set(parser->error, "PTX line %u: %s", parser->token.line, cause.data);
    free(cause.data);
    parser->failed = true;
    parser->lexer.next = parser->text + parser->reading->module->input.ptx_size;
    parser->token = ts_next_token(&parser->lexer);
}

void ts_parser_unexpected(ts_parser *parser, const char *wanted)
{
    const ts_token *token = &parser->token;
    if (token->kind == TS_TOKEN_END)
        ts_parser_fail(parser, "expected %s, but the text ends", wanted);
    else if (token->text[0] < ' ' || token->text[0] > '~')
        ts_parser_fail(parser, "expected %s, found the byte 0x%02x", wanted,
                       (uint8_t)token->text[0]);
    else if (token->kind == TS_TOKEN_STRING)
        ts_parser_fail(parser, "expected %s, found a string", wanted);
    else
        ts_parser_fail(parser, "expected %s, found '%.*s'", wanted,
                       (int)TS_MIN(token->length, QUOTED_LENGTH), token->text);
}

uint32_t ts_token_offset(const ts_parser *parser)
{
    return (uint32_t)(parser->token.text - parser->text);
}

ts_token ts_advance(ts_parser *parser)
{
    ts_token left = parser->token;
    parser->previous_end = ts_token_offset(parser) + left.length;
    parser->token = ts_next_token(&parser->lexer);
    if (!ts_spend(parser->reading->module, 0))
        ts_parser_fail(parser, "it is too large");
    return left;
}

void ts_expect(ts_parser *parser, const char *text)
{
    if (ts_accept(parser, text))
        return;
    char *quoted = ts_format("'%s'", text);
    ts_parser_unexpected(parser, quoted);
    free(quoted);
}

ts_token ts_expect_kind(ts_parser *parser, ts_token_kind kind, const char *wanted)
{
    if (parser->token.kind != kind)
        ts_parser_unexpected(parser, wanted);
    return ts_advance(parser);
}

uint32_t ts_expect_count(ts_parser *parser)
{
    ts_operand number;
    if (parser->token.kind != TS_TOKEN_NUMBER || !ts_token_number(&parser->token, &number) ||
        number.kind != TS_OPERAND_INTEGER || (uint64_t)number.value >= TS_NONE) {
        ts_parser_unexpected(parser, "a count");
        return 0;
    }
    ts_advance(parser);
    return (uint32_t)number.value;
}

void ts_skip_statement(ts_parser *parser)
{
    while (parser->token.kind != TS_TOKEN_END && !ts_token_is(&parser->token, ";"))
        ts_advance(parser);
    ts_expect(parser, ";");
}

static ts_names *scope_table(ts_parser *parser)
{
    return parser->function == TS_NONE ? &parser->names : &parser->local_names;
}

static uint32_t latest_binding(const ts_parser *parser, const char *name, size_t length)
{
    uint32_t index = ts_names_get(&parser->local_names, name, length);
    return index != TS_NONE ? index : ts_names_get(&parser->names, name, length);
}

void ts_bind(ts_parser *parser, const ts_token *name, ts_operand meaning, uint32_t range)
{
    ts_spend(parser->reading->module, sizeof(ts_binding) + sizeof(ts_symbol));
    uint32_t shadowed = latest_binding(parser, name->text, name->length);
    ts_names_set(scope_table(parser), name->text, name->length, (uint32_t)parser->bindings.count);
    TS_PUSH(parser->bindings, (ts_binding){name->text, name->length, meaning, range, shadowed});
}

static const ts_binding *find_binding(const ts_parser *parser, const char *name, size_t length,
                                      bool ranged)
{
    uint32_t index = latest_binding(parser, name, length);
    for (int hidden = 0; index != TS_NONE && hidden <= TS_MAX_NESTING; hidden++) {
        const ts_binding *binding = &parser->bindings.items[index];
        if ((binding->range != 0) == ranged)
            return binding;
        index = binding->shadowed;
    }
    return NULL;
}

bool ts_look_up(const ts_parser *parser, const char *name, size_t length, ts_operand *meaning)
{
    const ts_binding *binding = find_binding(parser, name, length, false);
    if (binding) {
        *meaning = binding->meaning;
        return true;
    }
    uint32_t number = 0, weight = 1;
    for (size_t digits = 1; digits < length && digits <= MAX_REGISTER_DIGITS; digits++) {
        char digit = name[length - digits];
        if (digit < '0' || digit > '9')
            break;
        number += (uint32_t)(digit - '0') * weight;
        weight *= 10;
        binding = find_binding(parser, name, length - digits, true);
        if (binding && number < binding->range) {
            *meaning = binding->meaning;
            meaning->index += number;
            return true;
        }
    }
    return false;
}

void ts_unbind_down_to(ts_parser *parser, size_t binding_count)
{
    while (parser->bindings.count > binding_count) {
        const ts_binding *binding = &parser->bindings.items[--parser->bindings.count];
        ts_names_set(scope_table(parser), binding->name, binding->length, binding->shadowed);
    }
}
