// The grammar of functions: headers, bodies, scopes and labels.
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

static ts_function *current(ts_parser *parser)
{
    return &parser->functions.items[parser->function];
}

// parameters: '(' [declaration {',' declaration}] ')'
static const ts_operand *parse_parameters(ts_parser *parser, uint32_t *count)
{
    TS_VECTOR(ts_operand) list = {0};
    if (ts_accept(parser, "(") && !ts_accept(parser, ")")) {
        do {
            ts_operand parameter = ts_parse_declaration(parser, true, ts_token_offset(parser));
            TS_PUSH(list, parameter);
        } while (ts_accept(parser, ","));
        ts_expect(parser, ")");
    }
    *count = (uint32_t)list.count;
    const ts_operand *kept = ts_arena_copy(parser->arena, list.items, list.count * sizeof *kept);
    free(list.items);
    return kept;
}

static void lay_out_kernel_parameters(ts_parser *parser, ts_function *kernel)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < kernel->parameter_count && !parser->failed; i++) {
        const ts_operand *parameter = &kernel->parameters[i];
        if (parameter->kind != TS_OPERAND_SYMBOL ||
            parser->symbols.items[parameter->index].space != TS_SPACE_PARAM) {
            ts_parser_fail(parser, "a kernel's parameters must be .param");
            return;
        }
        ts_symbol *symbol = &parser->symbols.items[parameter->index];
        symbol->offset = (uint32_t)ts_round_up(size, symbol->align);
        size = symbol->offset + symbol->size;
        if (size > TS_MAX_PARAMETER_BYTES)
            ts_parser_fail(parser, "a kernel's parameters may take %u bytes at most",
                           TS_MAX_PARAMETER_BYTES);
    }
    kernel->parameter_bytes = (uint32_t)size;
}

// tuning: {directive [count {',' count}]}
static void parse_tuning(ts_parser *parser, ts_function *function)
{
    while (parser->token.kind == TS_TOKEN_DIRECTIVE) {
        if (ts_accept(parser, ".pragma")) {
            ts_skip_statement(parser);
            continue;
        }
        ts_token directive = ts_advance(parser);
        uint32_t counts[] = {1, 1, 1}, given = 0;
        if (parser->token.kind == TS_TOKEN_NUMBER)
            do
                counts[given++] = ts_expect_count(parser);
            while (given < TS_COUNT(counts) && ts_accept(parser, ","));
        if (ts_token_is(&directive, ".reqnctapercluster"))
            memcpy(function->cluster, counts, sizeof counts);
        if (ts_token_is(&directive, ".maxntid") || ts_token_is(&directive, ".reqntid"))
            function->max_threads = counts[0] * counts[1] * counts[2];
    }
}

// line mark: '.loc' file line column {',' ('function_name' label | 'inlined_at' file line column)}
static void parse_line_mark(ts_parser *parser)
{
    ts_line_mark mark = {.file = ts_expect_count(parser)};
    mark.line = ts_expect_count(parser);
    ts_expect_count(parser);
    while (ts_accept(parser, ",")) {
        if (ts_accept(parser, "inlined_at")) {
            mark.inlined_file = ts_expect_count(parser);
            mark.inlined_line = ts_expect_count(parser);
            ts_expect_count(parser);
        } else {
            ts_expect(parser, "function_name");
            ts_expect_kind(parser, TS_TOKEN_WORD, "a label");
            if (ts_accept(parser, "+"))
                ts_expect_count(parser);
        }
    }
    parser->mark = mark;
    parser->mark_is_fresh = mark.line != 0;
}

// branch table: label {',' label} ';'
static ts_operand parse_branch_table(ts_parser *parser)
{
    TS_VECTOR(ts_operand) labels = {0};
    do {
        ts_operand label = ts_parse_operand(parser, 0);
        TS_PUSH(labels, label);
    } while (ts_accept(parser, ","));
    ts_expect(parser, ";");
    ts_operand *kept = ts_arena_copy(parser->arena, labels.items, labels.count * sizeof *kept);
    for (size_t i = 0; i < labels.count; i++)
        if (kept[i].kind == TS_OPERAND_SPECIAL)
            TS_PUSH(parser->open_names, &kept[i]);
    free(labels.items);
    return (ts_operand){.kind = TS_OPERAND_LIST, .items = kept, .count = (uint32_t)labels.count};
}

// label: name ':' ['.branchtargets' branch table | '.callprototype' ... | '.calltargets' ...]
static void parse_label(ts_parser *parser)
{
    ts_token name = ts_advance(parser);
    ts_expect(parser, ":");
    uint32_t next = (uint32_t)parser->instructions.count;
    if (ts_accept(parser, ".branchtargets")) {
        ts_bind(parser, &name, parse_branch_table(parser), 0);
    } else if (ts_accept(parser, ".callprototype") || ts_accept(parser, ".calltargets")) {
        ts_skip_statement(parser);
    } else {
        ts_bind(parser, &name, (ts_operand){.kind = TS_OPERAND_LABEL, .index = next}, 0);
        ts_names_set(&parser->label_values, name.text, name.length, next + 1);
    }
}

static bool at_label(const ts_parser *parser)
{
    ts_lexer ahead = parser->lexer;
    ts_token next = ts_next_token(&ahead);
    return parser->token.kind == TS_TOKEN_WORD && ts_token_is(&next, ":");
}

// Points forward branches at the labels that the closing scope has defined since.
static void resolve_labels(ts_parser *parser, size_t first_open)
{
    size_t still_open = first_open;
    for (size_t i = first_open; i < parser->open_names.count; i++) {
        ts_operand *operand = parser->open_names.items[i], label;
        if (ts_look_up(parser, operand->name, strlen(operand->name), &label) &&
            label.kind == TS_OPERAND_LABEL) {
            operand->kind = TS_OPERAND_LABEL;
            operand->index = label.index;
        } else {
            parser->open_names.items[still_open++] = operand;
        }
    }
    parser->open_names.count = still_open;
}

// block: '{' {block | line mark | declaration | label | instruction} '}'
static void parse_block(ts_parser *parser, unsigned depth)
{
    size_t outer_bindings = parser->bindings.count, first_open = parser->open_names.count;
    if (depth > TS_MAX_NESTING)
        ts_parser_fail(parser, "braces nest deeper than the limit of %d", TS_MAX_NESTING);
    ts_expect(parser, "{");
    while (!parser->failed && !ts_accept(parser, "}")) {
        if (ts_token_is(&parser->token, "{"))
            parse_block(parser, depth + 1);
        else if (ts_accept(parser, ".loc"))
            parse_line_mark(parser);
        else if (ts_accept(parser, ".pragma"))
            ts_skip_statement(parser);
        else if (ts_at_declaration(parser))
            ts_parse_declaration(parser, false, ts_token_offset(parser));
        else if (at_label(parser))
            parse_label(parser);
        else if (!ts_accept(parser, ";"))
            ts_parse_instruction(parser);
    }
    resolve_labels(parser, first_open);
    ts_unbind_down_to(parser, outer_bindings);
}

static bool jumps_to(const ts_operand *operand, size_t instruction)
{
    for (uint32_t i = 0; i < operand->count; i++)
        if (operand->items[i].kind == TS_OPERAND_LABEL && operand->items[i].index == instruction)
            return true;
    return operand->kind == TS_OPERAND_LABEL && operand->index == instruction;
}

static bool has_open_end(const ts_parser *parser, uint32_t first)
{
    size_t end = parser->instructions.count;
    for (size_t i = first; i < end; i++) {
        const ts_instruction *instruction = &parser->instructions.items[i];
        if (instruction->operand_count &&
            jumps_to(&instruction->operands[instruction->operand_count - 1], end))
            return true;
    }
    if (end == first)
        return true;
    const ts_instruction *last = &parser->instructions.items[end - 1];
    return last->guard != TS_NONE || !ts_has_opcode(last, "ret");
}

static void parse_body(ts_parser *parser, ts_function *function, size_t first_symbol)
{
    function->is_defined = true;
    function->first = (uint32_t)parser->instructions.count;
    function->body.begin = ts_token_offset(parser);
    parser->mark = (ts_line_mark){0};
    parse_block(parser, 0);
    function->body.end = parser->previous_end;
    if (has_open_end(parser, function->first)) {
        uint32_t brace = function->body.end - 1;
        ts_add_instruction(parser, (ts_instruction){.name = "ret",
                                                    .opcode = "ret",
                                                    .guard = TS_NONE,
                                                    .ptx_line = parser->token.line,
                                                    .span = {brace, brace}});
    }
    function->end = (uint32_t)parser->instructions.count;
    for (size_t i = first_symbol; i < parser->symbols.count && function->frame == TS_NONE; i++)
        if (parser->symbols.items[i].space == TS_SPACE_LOCAL)
            function->frame = (uint32_t)i;
}

// The name follows the results, which are declared inside the function, so look ahead for it.
static ts_token peek_name(const ts_parser *parser)
{
    ts_lexer ahead = parser->lexer;
    ts_token token = parser->token;
    if (!ts_token_is(&token, "("))
        return token;
    while (token.kind != TS_TOKEN_END && !ts_token_is(&token, ")"))
        token = ts_next_token(&ahead);
    return ts_next_token(&ahead);
}

// A definition takes the place of an earlier declaration.
static uint32_t function_named(ts_parser *parser, const ts_token *name)
{
    ts_operand meaning;
    if (ts_look_up(parser, name->text, name->length, &meaning) &&
        meaning.kind == TS_OPERAND_FUNCTION)
        return meaning.index;
    meaning = (ts_operand){.kind = TS_OPERAND_FUNCTION, .index = (uint32_t)parser->functions.count};
    TS_PUSH(parser->functions, (ts_function){0});
    ts_bind(parser, name, meaning, 0);
    return meaning.index;
}

// function: ('.entry' | '.func' [parameters]) name [parameters] tuning (';' | block)
void ts_parse_function(ts_parser *parser, uint32_t begin)
{
    ts_token keyword = ts_advance(parser), name = peek_name(parser);
    ts_function function = {.name = ts_arena_copy(parser->arena, name.text, name.length),
                            .is_kernel = ts_token_is(&keyword, ".entry"),
                            .frame = TS_NONE,
                            .enter_site = TS_NONE};
    parser->function = function_named(parser, &name);
    size_t outer_bindings = parser->bindings.count, first_symbol = parser->symbols.count;

    function.results = parse_parameters(parser, &function.result_count);
    ts_expect_kind(parser, TS_TOKEN_WORD, "a function's name");
    function.parameters = parse_parameters(parser, &function.parameter_count);
    if (function.is_kernel)
        lay_out_kernel_parameters(parser, &function);
    parse_tuning(parser, &function);
    if (!ts_accept(parser, ";"))
        parse_body(parser, &function, first_symbol);
    function.span = (ts_span){begin, parser->previous_end};
    function.register_count = (uint32_t)parser->registers.count;
    function.registers = ts_arena_copy(parser->arena, parser->registers.items,
                                       parser->registers.count * sizeof(ts_register));
    if (!current(parser)->is_defined)
        *current(parser) = function;
    else if (function.is_defined)
        ts_parser_fail(parser, "%s is defined twice", function.name);

    ts_unbind_down_to(parser, outer_bindings);
    ts_names_free(&parser->local_names);
    parser->registers.count = parser->open_names.count = 0;
    parser->function = TS_NONE;
}
