// The grammar of registers, variables and their initial values.
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

enum { SPARE_REGISTERS = 65536, MAX_ALIGN = 1 << 20, MAX_NAME_IN_RANGE = 64 };

static const struct {
    const char *directive;
    ts_space space;
} spaces[] = {
    {".reg", TS_SPACE_GENERIC}, {".global", TS_SPACE_GLOBAL}, {".shared", TS_SPACE_SHARED},
    {".const", TS_SPACE_CONST}, {".local", TS_SPACE_LOCAL},   {".param", TS_SPACE_PARAM},
};

typedef struct declared_type {
    ts_space space; // generic for a register
    ts_scalar scalar;
    uint32_t lanes, align;
} declared_type;

typedef struct initializer {
    ts_buffer bytes;
    TS_VECTOR(ts_relocation) relocations;
    ts_scalar scalar;
} initializer;

static const ts_space *space_named(const ts_token *token)
{
    for (size_t i = 0; i < TS_COUNT(spaces); i++)
        if (ts_token_is(token, spaces[i].directive))
            return &spaces[i].space;
    return NULL;
}

bool ts_at_declaration(const ts_parser *parser)
{
    return space_named(&parser->token);
}

// type: space {'.align' count | '.v2' | '.v4' | scalar | '.ptr' space | '.attribute' '(' ... ')'}
static declared_type parse_type(ts_parser *parser)
{
    declared_type type = {.lanes = 1};
    if (ts_at_declaration(parser))
        type.space = *space_named(&parser->token);
    else
        ts_parser_unexpected(parser, "a declaration");
    ts_advance(parser);
    bool describes_target = false;
    while (parser->token.kind == TS_TOKEN_DIRECTIVE) {
        ts_token word = ts_advance(parser);
        const char *name = ts_arena_copy(parser->arena, word.text + 1, word.length - 1);
        if (ts_scalar_named(name)) {
            type.scalar = ts_scalar_named(name);
        } else if (!strcmp(name, "align")) {
            uint32_t align = ts_expect_count(parser);
            type.align = describes_target ? type.align : align;
        } else if (!strcmp(name, "v2") || !strcmp(name, "v4")) {
            type.lanes = (uint32_t)(name[1] - '0');
        } else if (!strcmp(name, "ptr")) {
            describes_target = true;
        } else if (!strcmp(name, "attribute")) {
            while (!parser->failed && !ts_accept(parser, ")"))
                if (ts_advance(parser).kind == TS_TOKEN_END)
                    ts_expect(parser, ")");
        } else if (!space_named(&word)) {
            ts_parser_fail(parser, "declarations with .%s are not supported", name);
        }
    }
    if (!type.scalar)
        ts_parser_unexpected(parser, "a type");
    if (type.align > MAX_ALIGN || (type.align & (type.align - 1)))
        ts_parser_fail(parser, "%u is not a usable alignment", type.align);
    return type;
}

// printf would take a tenth of the time that a -G build's functions take to parse.
static const char *numbered(ts_arena *arena, const ts_token *name, uint32_t number)
{
    size_t length = name->length + 1;
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        length++;
    char *text = memcpy(ts_arena_alloc(arena, length + 1, 1), name->text, name->length);
    for (; length > name->length; number /= 10)
        text[--length] = (char)('0' + number % 10);
    return text;
}

// register: name ['<' count '>']
static ts_operand declare_registers(ts_parser *parser, const declared_type *type, ts_token name)
{
    ts_operand first = {.kind = TS_OPERAND_REGISTER, .index = (uint32_t)parser->registers.count};
    uint32_t range = 0;
    if (ts_accept(parser, "<")) {
        range = ts_expect_count(parser);
        ts_expect(parser, ">");
    }
    parser->register_total += TS_MAX(range, 1);
    if (parser->function == TS_NONE || type->lanes > 1)
        ts_parser_fail(parser, "vector registers and registers outside a function are not "
                               "supported");
    if (parser->register_total > parser->reading->module->input.ptx_size + SPARE_REGISTERS ||
        (range && name.length > MAX_NAME_IN_RANGE))
        ts_parser_fail(parser, "it declares far more registers than the text could use");
    if (parser->failed)
        return first;
    ts_bind(parser, &name, first, range);
    if (!range)
        TS_PUSH(parser->registers,
                (ts_register){ts_arena_copy(parser->arena, name.text, name.length), type->scalar});
    for (uint32_t i = 0; i < range && ts_spend(parser->reading->module, sizeof(ts_register)); i++) {
        TS_PUSH(parser->registers, (ts_register){numbered(parser->arena, &name, i), type->scalar});
    }
    return first;
}

// address: 'generic' '(' name ')' ['+' count] | name ['+' count]
static ts_relocation parse_address(ts_parser *parser)
{
    ts_relocation relocation = {.generic = ts_accept(parser, "generic")};
    if (relocation.generic)
        ts_expect(parser, "(");
    relocation.target = ts_parse_operand(parser, 0);
    if (relocation.generic)
        ts_expect(parser, ")");
    if (ts_accept(parser, "+"))
        relocation.target.value = ts_expect_count(parser);
    if (relocation.target.kind != TS_OPERAND_SYMBOL &&
        relocation.target.kind != TS_OPERAND_FUNCTION)
        ts_parser_fail(parser, "an initial value names something that is not declared");
    return relocation;
}

static uint64_t literal_bits(ts_operand literal, ts_scalar scalar)
{
    if (literal.kind != TS_OPERAND_DOUBLE || scalar != TS_F32)
        return (uint64_t)literal.value;
    double wide;
    memcpy(&wide, &literal.value, sizeof wide);
    float narrow = (float)wide;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

// value: '{' [value {',' value}] '}' | address | byte-mask '(' address ')' | number
static void parse_value(ts_parser *parser, initializer *initial, unsigned depth)
{
    if (depth < TS_MAX_NESTING && ts_accept(parser, "{")) {
        if (!ts_token_is(&parser->token, "}"))
            do
                parse_value(parser, initial, depth + 1);
            while (ts_accept(parser, ","));
        ts_expect(parser, "}");
        return;
    }
    uint64_t bits[2] = {0};
    uint32_t size = ts_scalar_size(initial->scalar);
    bool is_address = parser->token.kind == TS_TOKEN_WORD;
    if (!is_address)
        bits[0] = literal_bits(ts_parse_operand(parser, 0), initial->scalar);
    bool is_masked = bits[0] && ts_accept(parser, "(");
    if (is_address || is_masked) {
        ts_relocation relocation = parse_address(parser);
        relocation.offset = initial->bytes.size;
        relocation.size = (uint8_t)(is_masked ? 1 : TS_MIN(size, sizeof(uint64_t)));
        relocation.shift = (uint8_t)(is_masked ? __builtin_ctzll(bits[0]) / 8 : 0);
        TS_PUSH(initial->relocations, relocation);
        bits[0] = 0;
    }
    if (is_masked)
        ts_expect(parser, ")");
    ts_buffer_add(&initial->bytes, bits, size);
}

static void parse_initializer(ts_parser *parser, ts_symbol *symbol)
{
    initializer initial = {.scalar = symbol->scalar};
    parse_value(parser, &initial, 0);
    if (!symbol->size)
        symbol->size = initial.bytes.size;
    if (initial.bytes.size > symbol->size)
        ts_parser_fail(parser, "%s has more initial values than room", symbol->name);
    symbol->initial = ts_arena_copy(parser->arena, initial.bytes.data, initial.bytes.size);
    symbol->initial_size = initial.bytes.size;
    symbol->relocations = ts_arena_copy(parser->arena, initial.relocations.items,
                                        initial.relocations.count * sizeof(ts_relocation));
    symbol->relocation_count = (uint32_t)initial.relocations.count;
    free(initial.bytes.data);
    free(initial.relocations.items);
}

static uint64_t size_limit(ts_space space)
{
    if (space == TS_SPACE_SHARED)
        return TS_MAX_SHARED_BYTES;
    return space == TS_SPACE_LOCAL || space == TS_SPACE_PARAM ? TS_MAX_LOCAL_BYTES
                                                              : TS_MAX_ALLOCATION_BYTES;
}

// variable: name {'[' [count] ']'} ['=' value]
static ts_operand declare_symbol(ts_parser *parser, const declared_type *type, ts_token name)
{
    uint32_t element = ts_scalar_size(type->scalar) * type->lanes;
    uint32_t index = (uint32_t)parser->symbols.count;
    ts_operand meaning = {.kind = TS_OPERAND_SYMBOL, .index = index};
    TS_PUSH(parser->symbols,
            (ts_symbol){.name = ts_arena_copy(parser->arena, name.text, name.length),
                        .space = type->space,
                        .scalar = type->scalar,
                        .function = parser->function,
                        .align = type->align ? type->align : TS_MAX(element, 1),
                        .size = element});
    ts_bind(parser, &name, meaning, 0);
    ts_names_set(&parser->symbol_indices, name.text, name.length, index);

    ts_symbol *symbol = &parser->symbols.items[index];
    while (ts_accept(parser, "[")) {
        symbol->size *= ts_token_is(&parser->token, "]") ? 0 : ts_expect_count(parser);
        ts_expect(parser, "]");
        if (symbol->size > size_limit(symbol->space))
            ts_parser_fail(parser, "%s is larger than the limit of %llu bytes", symbol->name,
                           (unsigned long long)size_limit(symbol->space));
    }
    if (ts_accept(parser, "="))
        parse_initializer(parser, symbol);
    return meaning;
}

// declaration: type (register | variable) {',' (register | variable)} ';'
ts_operand ts_parse_declaration(ts_parser *parser, bool is_parameter, uint32_t begin)
{
    declared_type type = parse_type(parser);
    size_t first_symbol = parser->symbols.count;
    ts_operand declared;
    do {
        ts_token name = ts_expect_kind(parser, TS_TOKEN_WORD, "a name");
        declared = type.space == TS_SPACE_GENERIC ? declare_registers(parser, &type, name)
                                                  : declare_symbol(parser, &type, name);
    } while (!is_parameter && ts_accept(parser, ","));
    if (!is_parameter)
        ts_expect(parser, ";");
    for (size_t i = first_symbol; i < parser->symbols.count; i++)
        parser->symbols.items[i].span = (ts_span){begin, parser->previous_end};
    return declared;
}
