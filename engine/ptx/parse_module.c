// The grammar of a whole PTX file.
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

// target: name {',' name}
static void parse_target(ts_parser *parser)
{
    ts_module *module = parser->reading->module;
    do {
        ts_token word = ts_expect_kind(parser, TS_TOKEN_WORD, "a target");
        if (!strncmp(word.text, "sm_", strlen("sm_")))
            module->arch = (uint32_t)strtoul(word.text + strlen("sm_"), NULL, 10);
        module->is_debug |= ts_token_is(&word, "debug");
    } while (ts_accept(parser, ","));
}

static uint32_t source_with_path(const ts_module *module, const char *path)
{
    for (uint32_t source = 0; source < module->source_count; source++)
        if (!strcmp(module->sources[source].path, path))
            return source;
    return TS_NONE;
}

// file: count string {',' number}
static void parse_file(ts_parser *parser)
{
    ts_file file = {.number = ts_expect_count(parser), .span.begin = ts_token_offset(parser)};
    ts_token path = ts_expect_kind(parser, TS_TOKEN_STRING, "a path");
    if (parser->reading->files.count == TS_MAX_SOURCE_FILES)
        ts_parser_fail(parser, "it names more than the limit of %u files", TS_MAX_SOURCE_FILES);
    if (parser->failed)
        return;
    file.path = ts_token_string(&path, parser->arena);
    file.span.end = parser->previous_end;
    file.source = source_with_path(parser->reading->module, file.path);
    TS_PUSH(parser->reading->files, file);
    while (ts_accept(parser, ","))
        ts_expect_kind(parser, TS_TOKEN_NUMBER, "a number");
}

// definition: {linkage} (function | declaration)
static void parse_definition(ts_parser *parser)
{
    uint32_t begin = ts_token_offset(parser);
    while (ts_accept(parser, ".visible") || ts_accept(parser, ".extern") ||
           ts_accept(parser, ".weak") || ts_accept(parser, ".common"))
        continue;
    if (ts_token_is(&parser->token, ".entry") || ts_token_is(&parser->token, ".func"))
        ts_parse_function(parser, begin);
    else if (ts_at_declaration(parser))
        ts_parse_declaration(parser, false, begin);
    else
        ts_parser_unexpected(parser, "a function or a variable");
}

static void parse_directive(ts_parser *parser)
{
    if (ts_accept(parser, ".target")) {
        parse_target(parser);
    } else if (ts_accept(parser, ".address_size")) {
        if (ts_expect_count(parser) != 64)
            ts_parser_fail(parser, "only 64-bit addresses are supported");
    } else if (ts_accept(parser, ".file")) {
        parse_file(parser);
    } else if (ts_accept(parser, ".section")) {
        ts_parse_section(parser);
    } else if (ts_accept(parser, ".pragma") || ts_accept(parser, ".alias")) {
        ts_skip_statement(parser);
    } else {
        parse_definition(parser);
    }
}

#define KEEP(arena, vector)                                                                        \
    ts_arena_copy(arena, (vector).items, (vector).count * sizeof *(vector).items)

static void hand_over(ts_parser *parser, ts_module *module)
{
    module->functions = KEEP(parser->arena, parser->functions);
    module->function_count = (uint32_t)parser->functions.count;
    module->instructions = KEEP(parser->arena, parser->instructions);
    module->instruction_count = (uint32_t)parser->instructions.count;
    module->symbols = KEEP(parser->arena, parser->symbols);
    module->symbol_count = (uint32_t)parser->symbols.count;
}

static void free_parser(ts_parser *parser)
{
    free(parser->functions.items);
    free(parser->instructions.items);
    free(parser->symbols.items);
    free(parser->bindings.items);
    free(parser->open_names.items);
    free(parser->registers.items);
    free(parser->references.items);
    free(parser->operands.items);
    ts_names_free(&parser->instruction_names);
    ts_names_free(&parser->names);
    ts_names_free(&parser->label_values);
    ts_names_free(&parser->symbol_indices);
}

// module: '.version' number {directive}
bool ts_parse_module(ts_ptx_reading *reading, ts_error *error)
{
    ts_module *module = reading->module;
    ts_parser parser = {.reading = reading,
                        .arena = &module->arena,
                        .text = module->input.ptx,
                        .lexer = {module->input.ptx, 1},
                        .error = error,
                        .function = TS_NONE};
    parser.token = ts_next_token(&parser.lexer);
    ts_expect(&parser, ".version");
    ts_expect_kind(&parser, TS_TOKEN_NUMBER, "a version");
    while (parser.token.kind != TS_TOKEN_END)
        parse_directive(&parser);
    if (!parser.failed) {
        ts_resolve_section_references(&parser);
        hand_over(&parser, module);
    }
    free_parser(&parser);
    return !parser.failed;
}
