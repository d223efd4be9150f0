// The grammar of instructions and their operands.
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

enum { MAX_OPERAND_DEPTH = 4, MAX_MODIFIERS = 32 };

// Moves the operands from `first` on to where they stay, so that labels can be filled in later.
static ts_operand *keep_operands(ts_parser *parser, size_t first)
{
    size_t count = parser->operands.count - first;
    ts_operand *kept = ts_arena_copy(parser->arena, count ? parser->operands.items + first : NULL,
                                     count * sizeof *kept);
    for (size_t i = 0; i < count; i++)
        if (kept[i].kind == TS_OPERAND_SPECIAL && parser->function != TS_NONE)
            TS_PUSH(parser->open_names, &kept[i]);
    parser->operands.count = first;
    return kept;
}

// operands: [operand {',' operand}] closer
static const ts_operand *parse_operands(ts_parser *parser, const char *closer, unsigned depth,
                                        uint32_t *count)
{
    size_t first = parser->operands.count;
    if (!ts_token_is(&parser->token, closer)) {
        do {
            ts_operand operand = ts_parse_operand(parser, depth);
            TS_PUSH(parser->operands, operand);
        } while (ts_accept(parser, ","));
    }
    ts_expect(parser, closer);
    *count = (uint32_t)(parser->operands.count - first);
    return keep_operands(parser, first);
}

// number: ['-' | '~'] literal
static ts_operand parse_number(ts_parser *parser)
{
    bool negative = ts_accept(parser, "-"), inverted = ts_accept(parser, "~");
    ts_operand number = {.kind = TS_OPERAND_INTEGER};
    if (parser->token.kind != TS_TOKEN_NUMBER || !ts_token_number(&parser->token, &number))
        ts_parser_unexpected(parser, "an operand");
    ts_advance(parser);
    uint64_t bits = inverted ? ~(uint64_t)number.value : (uint64_t)number.value;
    if (negative && number.kind == TS_OPERAND_INTEGER)
        bits = -bits;
    else if (negative)
        bits ^= number.kind == TS_OPERAND_FLOAT ? 1ULL << 31 : 1ULL << 63;
    number.value = (int64_t)bits;
    return number;
}

// term: (name | number) {('+' | '-') number}
static ts_operand parse_term(ts_parser *parser)
{
    ts_operand term = {.kind = TS_OPERAND_SPECIAL};
    uint32_t begin = ts_token_offset(parser);
    if (ts_accept(parser, "_")) {
        term.kind = TS_OPERAND_SINK;
    } else if (parser->token.kind == TS_TOKEN_WORD) {
        ts_token name = ts_advance(parser);
        if (!ts_look_up(parser, name.text, name.length, &term))
            term.name = ts_arena_copy(parser->arena, name.text, name.length);
    } else {
        term = parse_number(parser);
    }
    while (ts_accept(parser, "+") || ts_token_is(&parser->token, "-"))
        term.value = (int64_t)((uint64_t)term.value + (uint64_t)parse_number(parser).value);
    term.span = (ts_span){begin, parser->previous_end};
    return term;
}

// address: '[' operands ']', of which only a texture's has more than one
static ts_operand parse_address(ts_parser *parser, unsigned depth)
{
    ts_operand address = {.kind = TS_OPERAND_LIST};
    address.items = parse_operands(parser, "]", depth, &address.count);
    if (address.count == 1)
        address = address.items[0];
    address.is_address = true;
    return address;
}

// operand: address | '{' operands '}' | '(' operands ')' | ['!'] term, then ['|' term]
ts_operand ts_parse_operand(ts_parser *parser, unsigned depth)
{
    ts_spend(parser->reading->module, sizeof(ts_operand));
    uint32_t begin = ts_token_offset(parser);
    ts_operand operand = {.kind = TS_OPERAND_LIST};
    if (depth > MAX_OPERAND_DEPTH) {
        ts_parser_fail(parser, "operands nest too deeply");
    } else if (ts_accept(parser, "[")) {
        operand = parse_address(parser, depth + 1);
    } else if (ts_accept(parser, "{")) {
        operand.items = parse_operands(parser, "}", depth + 1, &operand.count);
    } else if (ts_accept(parser, "(")) {
        operand.items = parse_operands(parser, ")", depth + 1, &operand.count);
    } else {
        bool negated = ts_accept(parser, "!");
        operand = parse_term(parser);
        operand.negated = negated;
    }
    if (ts_accept(parser, "|")) {
        ts_operand halves[] = {operand, parse_term(parser)};
        operand = (ts_operand){.kind = TS_OPERAND_PAIR, .count = 2};
        operand.items = ts_arena_copy(parser->arena, halves, sizeof halves);
    }
    operand.span = (ts_span){begin, parser->previous_end};
    return operand;
}

static bool share_name(const ts_parser *parser, const ts_token *name, ts_instruction *instruction)
{
    uint32_t index = ts_names_get(&parser->instruction_names, name->text, name->length);
    if (index >= parser->instructions.count)
        return false;
    const ts_instruction *earlier = &parser->instructions.items[index];
    instruction->name = earlier->name;
    instruction->opcode = earlier->opcode;
    instruction->modifiers = earlier->modifiers;
    instruction->modifier_count = earlier->modifier_count;
    instruction->modifier_bits = earlier->modifier_bits;
    return true;
}

static void parse_name(ts_parser *parser, ts_instruction *instruction)
{
    ts_buffer name = {0};
    ts_token word = ts_expect_kind(parser, TS_TOKEN_WORD, "an instruction");
    if (parser->token.kind != TS_TOKEN_DIRECTIVE && share_name(parser, &word, instruction))
        return;
    ts_buffer_add(&name, word.text, word.length);
    while (parser->token.kind == TS_TOKEN_DIRECTIVE) {
        word = ts_advance(parser);
        ts_buffer_add(&name, word.text, word.length);
    }
    instruction->name = ts_arena_copy(parser->arena, name.data, name.size);
    char *parts = ts_arena_copy(parser->arena, name.data, name.size);
    ts_names_set(&parser->instruction_names, instruction->name, name.size,
                 (uint32_t)parser->instructions.count);
    free(name.data);

    const char *modifiers[MAX_MODIFIERS];
    uint32_t count = 0;
    for (char *dot = parts; count < MAX_MODIFIERS && (dot = strchr(dot, '.'));) {
        *dot++ = '\0';
        modifiers[count++] = dot;
    }
    for (uint32_t i = 0; i < count; i++)
        instruction->modifier_bits |= ts_modifier_bit(modifiers[i]);
    instruction->opcode = parts;
    instruction->modifiers = ts_arena_copy(parser->arena, modifiers, count * sizeof *modifiers);
    instruction->modifier_count = count;
}

void ts_add_instruction(ts_parser *parser, ts_instruction instruction)
{
    ts_spend(parser->reading->module, sizeof instruction + sizeof(ts_line_mark));
    instruction.function = parser->function;
    instruction.starts_line = parser->mark_is_fresh;
    parser->mark_is_fresh = false;
    TS_PUSH(parser->instructions, instruction);
    TS_PUSH(parser->reading->marks, parser->mark);
}

// instruction: ['@' ['!'] predicate] name operands ';'
void ts_parse_instruction(ts_parser *parser)
{
    ts_instruction instruction = {.guard = TS_NONE, .ptx_line = parser->token.line};
    instruction.span.begin = ts_token_offset(parser);
    if (ts_accept(parser, "@")) {
        instruction.guard_negated = ts_accept(parser, "!");
        ts_operand guard = parse_term(parser);
        if (guard.kind != TS_OPERAND_REGISTER)
            ts_parser_fail(parser, "the guard is not a declared register");
        instruction.guard = guard.index;
    }
    parse_name(parser, &instruction);
    instruction.operands = parse_operands(parser, ";", 0, &instruction.operand_count);
    instruction.span.end = parser->previous_end;
    ts_add_instruction(parser, instruction);
}
