// The parser's state, and the pieces that its grammar files share.
#ifndef TILESTEP_PTX_PARSER_H
#define TILESTEP_PTX_PARSER_H

#include "ptx/lexer.h"
#include "ptx/stages.h"

// A name in scope.
typedef struct ts_binding {
    const char *name;
    uint32_t length;
    ts_operand meaning;
    uint32_t range;    // %r<8> binds "%r" with a range of 8; otherwise 0
    uint32_t shadowed; // the binding that it hides, or TS_NONE
} ts_binding;

typedef struct ts_section_reference {
    ts_section_kind section;
    size_t offset;
    uint32_t size;
    bool subtracted;
    ts_token name;
} ts_section_reference;

typedef struct ts_parser {
    ts_ptx_reading *reading;
    ts_arena *arena;
    const char *text;
    ts_lexer lexer;
    ts_token token;
    uint32_t previous_end;
    ts_error *error;
    bool failed; // from then on every token is the end, so that all loops stop

    TS_VECTOR(ts_function) functions;
    TS_VECTOR(ts_instruction) instructions;
    TS_VECTOR(ts_symbol) symbols;

    ts_names instruction_names;     // into `instructions`
    TS_VECTOR(ts_operand) operands; // of the lists that are open

    ts_names names;       // into `bindings`
    ts_names local_names; // those of the function in hand, few enough to stay in the CPU's cache
    TS_VECTOR(ts_binding) bindings;
    TS_VECTOR(ts_operand *) open_names; // that may turn out to be labels further down

    uint32_t function; // being read, or TS_NONE
    TS_VECTOR(ts_register) registers;
    size_t register_total;
    ts_line_mark mark;
    bool mark_is_fresh;

    ts_names label_values, symbol_indices; // for sections, which see into every scope
    TS_VECTOR(ts_section_reference) references;
} ts_parser;

void ts_parser_fail(ts_parser *parser, const char *format, ...) TS_PRINTF(2);
void ts_parser_unexpected(ts_parser *parser, const char *wanted);
ts_token ts_advance(ts_parser *parser); // returns the token that it leaves
static inline bool ts_accept(ts_parser *parser, const char *text)
{
    if (!ts_token_is(&parser->token, text))
        return false;
    ts_advance(parser);
    return true;
}
void ts_expect(ts_parser *parser, const char *text);
ts_token ts_expect_kind(ts_parser *parser, ts_token_kind kind, const char *wanted);
uint32_t ts_expect_count(ts_parser *parser);
void ts_skip_statement(ts_parser *parser);
uint32_t ts_token_offset(const ts_parser *parser);

void ts_bind(ts_parser *parser, const ts_token *name, ts_operand meaning, uint32_t range);
bool ts_look_up(const ts_parser *parser, const char *name, size_t length, ts_operand *meaning);
void ts_unbind_down_to(ts_parser *parser, size_t binding_count);

ts_operand ts_parse_operand(ts_parser *parser, unsigned depth);
void ts_parse_instruction(ts_parser *parser);
void ts_add_instruction(ts_parser *parser, ts_instruction instruction);
bool ts_at_declaration(const ts_parser *parser);
// Returns the last name declared. A parameter is one name and has no semicolon.
ts_operand ts_parse_declaration(ts_parser *parser, bool is_parameter, uint32_t begin);
void ts_parse_function(ts_parser *parser, uint32_t begin);
void ts_parse_section(ts_parser *parser);
void ts_resolve_section_references(ts_parser *parser);

#endif
