// The grammar of .section blocks, which hold DWARF as lists of numbers and labels.
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

#define NEXT_BYTE "\n.b8 "

static const char *const section_names[TS_SECTION_COUNT] = {
    [TS_DEBUG_INFO] = ".debug_info",
    [TS_DEBUG_ABBREV] = ".debug_abbrev",
    [TS_DEBUG_LOC] = ".debug_loc",
    [TS_DEBUG_STR] = ".debug_str",
};

// datum: term {('+' | '-') term}, where a term is a number, a label, a symbol or a section
static void parse_datum(ts_parser *parser, ts_section_kind section, ts_buffer *bytes, uint32_t size)
{
    uint64_t sum = 0;
    do {
        bool subtracted = ts_accept(parser, "-");
        ts_operand number = {0};
        if (parser->token.kind == TS_TOKEN_WORD) {
            if (section != TS_SECTION_COUNT &&
                ts_spend(parser->reading->module, sizeof(ts_section_reference)))
                TS_PUSH(parser->references, (ts_section_reference){section, bytes->size, size,
                                                                   subtracted, parser->token});
        } else if (parser->token.kind != TS_TOKEN_DIRECTIVE &&
                   (parser->token.kind != TS_TOKEN_NUMBER ||
                    !ts_token_number(&parser->token, &number))) {
            ts_parser_unexpected(parser, "a number or a label");
        }
        ts_advance(parser);
        sum += subtracted ? -(uint64_t)number.value : (uint64_t)number.value;
    } while (ts_accept(parser, "+") || ts_token_is(&parser->token, "-"));
    ts_spend(parser->reading->module, size);
    ts_buffer_add(bytes, &sum, size);
}

static uint32_t parse_datum_size(ts_parser *parser)
{
    static const char *const directives[] = {".b8", ".b16", ".b32", ".b64"};
    for (size_t i = 0; i < TS_COUNT(directives); i++)
        if (ts_accept(parser, directives[i]))
            return 1U << i;
    ts_parser_unexpected(parser, ".b8, .b16, .b32 or .b64");
    return 1;
}

// Nearly all of a section is bytes, as ".b8 95" on a line each or with commas between. This takes
// those that stand next, short of the last, at a tenth of the cost of their tokens.
static void take_plain_bytes(ts_parser *parser, ts_buffer *bytes)
{
    const char *start = parser->token.text, *number = start;
    size_t before = bytes->size;
    uint32_t line = parser->token.line;
    for (const char *at = number;; number = at) {
        unsigned value = 0;
        while (at - number < 3 && *at >= '0' && *at <= '9')
            value = value * 10 + (unsigned)(*at++ - '0');
        if (at == number || (*number == '0' && at - number > 1))
            break;
        bool starts_line = !strncmp(at, NEXT_BYTE, strlen(NEXT_BYTE));
        if (!starts_line && *at != ',')
            break;
        at += starts_line ? strlen(NEXT_BYTE) : 1;
        line += starts_line;
        *(uint8_t *)ts_buffer_extend(bytes, 1) = (uint8_t)value;
    }
    if (number == start)
        return;
    ts_spend(parser->reading->module, bytes->size - before);
    parser->lexer = (ts_lexer){number, line};
    ts_advance(parser);
}

// section: name '{' {label ':' | size datum {',' datum}} '}'
void ts_parse_section(ts_parser *parser)
{
    ts_token name = ts_advance(parser);
    ts_section_kind section = 0;
    while (section < TS_SECTION_COUNT && !ts_token_is(&name, section_names[section]))
        section++;
    ts_buffer unused = {0};
    ts_buffer *bytes = section < TS_SECTION_COUNT ? &parser->reading->sections[section] : &unused;
    ts_expect(parser, "{");
    while (!parser->failed && !ts_accept(parser, "}")) {
        if (parser->token.kind == TS_TOKEN_WORD) {
            ts_token label = ts_advance(parser);
            ts_names_set(&parser->label_values, label.text, label.length, (uint32_t)bytes->size);
            ts_expect(parser, ":");
            continue;
        }
        uint32_t size = parse_datum_size(parser);
        do {
            if (size == 1)
                take_plain_bytes(parser, bytes);
            parse_datum(parser, section, bytes, size);
        } while (ts_accept(parser, ","));
    }
    free(unused.data);
}

static uint64_t name_value(const ts_parser *parser, const ts_token *name)
{
    uint32_t label = ts_names_get(&parser->label_values, name->text, name->length);
    if (label != TS_NONE)
        return label;
    uint32_t symbol = ts_names_get(&parser->symbol_indices, name->text, name->length);
    return symbol == TS_NONE ? 0 : TS_SYMBOL_ADDRESS + symbol;
}

void ts_resolve_section_references(ts_parser *parser)
{
    for (size_t i = 0; i < parser->references.count; i++) {
        const ts_section_reference *reference = &parser->references.items[i];
        char *place = parser->reading->sections[reference->section].data + reference->offset;
        uint64_t datum = 0, value = name_value(parser, &reference->name);
        memcpy(&datum, place, reference->size);
        datum += reference->subtracted ? -value : value;
        memcpy(place, &datum, reference->size);
    }
}
