// Parses expressions and templates.
#include "lesson/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"

typedef struct parser {
    const char *next;
    uint32_t depth;
    ts_arena *arena;
    ts_error *error;
} parser;

enum { NOT_LEVEL = 2, UNARY_LEVEL = 6 };

static const struct {
    const char *text;
    int level;
    ts_expression_kind kind;
} operators[] = {
    {"or", 0, TS_EXPRESSION_OR},       {"||", 0, TS_EXPRESSION_OR},
    {"and", 1, TS_EXPRESSION_AND},     {"&&", 1, TS_EXPRESSION_AND},
    {"==", 3, TS_EXPRESSION_EQUAL},    {"!=", 3, TS_EXPRESSION_UNEQUAL},
    {"<=", 3, TS_EXPRESSION_AT_MOST},  {">=", 3, TS_EXPRESSION_AT_LEAST},
    {"<", 3, TS_EXPRESSION_LESS},      {">", 3, TS_EXPRESSION_GREATER},
    {"+", 4, TS_EXPRESSION_ADD},       {"-", 4, TS_EXPRESSION_SUBTRACT},
    {"*", 5, TS_EXPRESSION_MULTIPLY},  {"/", 5, TS_EXPRESSION_DIVIDE},
    {"%", 5, TS_EXPRESSION_REMAINDER},
};

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

static void skip_space(parser *input)
{
    input->next += strspn(input->next, " \t\r\n");
}

static bool accept(parser *input, const char *token)
{
    size_t length = strlen(token);
    skip_space(input);
    if (strncmp(input->next, token, length) != 0 ||
        (is_name_character(*token) && is_name_character(input->next[length])))
        return false;
    input->next += length;
    return true;
}

static void *expected(parser *input, const char *what)
{
    if (*input->next)
        ts_error_set(input->error, "expected %s at '%.24s'", what, input->next);
    else
        ts_error_set(input->error, "expected %s at the end of the expression", what);
    return NULL;
}

static void *too_deep(parser *input)
{
    ts_error_set(input->error, "nested deeper than the limit of %d", TS_MAX_NESTING);
    return NULL;
}

// NULL if a part is.
static const ts_expression *make(parser *input, ts_expression node)
{
    for (uint32_t part = 0; part < node.part_count; part++) {
        if (!node.parts[part])
            return NULL;
        node.height = TS_MAX(node.height, node.parts[part]->height + 1);
    }
    return node.height > TS_MAX_NESTING ? too_deep(input)
                                        : ts_arena_copy(input->arena, &node, sizeof node);
}

static const char *parse_name(parser *input)
{
    skip_space(input);
    const char *first = input->next;
    while (is_name_character(*input->next))
        input->next++;
    return first == input->next ? expected(input, "a name or a number")
                                : ts_arena_copy(input->arena, first, (size_t)(input->next - first));
}

static const ts_expression *parse_level(parser *input, int level);

static const ts_expression *parse_nested(parser *input, int level)
{
    const ts_expression *node =
        ++input->depth > TS_MAX_NESTING ? too_deep(input) : parse_level(input, level);
    input->depth--;
    return node;
}

static const ts_expression *parse_until(parser *input, const char *closer)
{
    const ts_expression *node = parse_nested(input, 0);
    return !node || accept(input, closer) ? node : expected(input, closer);
}

// call: NAME "(" [ expression { "," expression } ] ")"
static const ts_expression *parse_call(parser *input, const char *name)
{
    ts_expression call = {.kind = TS_EXPRESSION_CALL, .name = name};
    while (!accept(input, ")")) {
        if (call.part_count == TS_MAX_CALL_ARGUMENTS || (call.part_count && !accept(input, ",")))
            return expected(input, ")");
        call.parts[call.part_count] = parse_nested(input, 0);
        if (!call.parts[call.part_count++])
            return NULL;
    }
    return ts_function_check(&call, input->error) ? make(input, call) : NULL;
}

// primary: NUMBER | TEXT | NAME | call | "(" expression ")"
static const ts_expression *parse_primary(parser *input)
{
    if (accept(input, "("))
        return parse_until(input, ")");
    char first = *input->next;
    if (isdigit((unsigned char)first))
        return make(input, (ts_expression){.kind = TS_EXPRESSION_NUMBER,
                                           .number = strtod(input->next, (char **)&input->next)});
    if (first == '"' || first == '\'') {
        const char *text = input->next + 1, *end = strchr(text, first);
        if (!end)
            return expected(input, "a closing quote");
        input->next = end + 1;
        return make(input, (ts_expression){
                               .kind = TS_EXPRESSION_TEXT,
                               .name = ts_arena_copy(input->arena, text, (size_t)(end - text))});
    }
    const char *name = parse_name(input);
    if (!name)
        return NULL;
    return accept(input, "(")
               ? parse_call(input, name)
               : make(input, (ts_expression){.kind = TS_EXPRESSION_NAME, .name = name});
}

// postfix: primary { "[" expression "]" | "." NAME }
static const ts_expression *parse_postfix(parser *input)
{
    const ts_expression *node = parse_primary(input);
    while (node) {
        ts_expression outer = {.kind = TS_EXPRESSION_INDEX, .parts = {node}, .part_count = 1};
        if (accept(input, "[")) {
            outer.parts[outer.part_count++] = parse_until(input, "]");
        } else if (accept(input, ".")) {
            outer.kind = TS_EXPRESSION_FIELD;
            outer.name = parse_name(input);
            if (!outer.name)
                return NULL;
        } else {
            break;
        }
        node = make(input, outer);
    }
    return node;
}

static const ts_expression *parse_prefixed(parser *input, ts_expression_kind kind, int level)
{
    return make(input, (ts_expression){
                           .kind = kind, .parts = {parse_nested(input, level)}, .part_count = 1});
}

// From loosest to tightest: or; and; not; comparisons; + -; * / %; unary minus.
static const ts_expression *parse_level(parser *input, int level)
{
    if (level == NOT_LEVEL && (accept(input, "not") || accept(input, "!")))
        return parse_prefixed(input, TS_EXPRESSION_NOT, level);
    if (level == UNARY_LEVEL)
        return accept(input, "-") ? parse_prefixed(input, TS_EXPRESSION_NEGATE, level)
                                  : parse_postfix(input);
    const ts_expression *left = parse_level(input, level + 1);
    for (size_t row = 0; left && row < TS_COUNT(operators);) {
        if (operators[row].level != level || !accept(input, operators[row].text)) {
            row++;
            continue;
        }
        left = make(input, (ts_expression){.kind = operators[row].kind,
                                           .parts = {left, parse_level(input, level + 1)},
                                           .part_count = 2});
        row = 0;
    }
    return left;
}

const ts_expression *ts_expression_parse(const char *text, ts_arena *arena, ts_error *error)
{
    parser input = {text, 0, arena, error};
    const ts_expression *node = parse_level(&input, 0);
    skip_space(&input);
    return node && *input.next ? expected(&input, "an operator") : node;
}

static bool accept_tag(parser *input, const char *tag)
{
    bool is_there = !strncmp(input->next, tag, strlen(tag));
    input->next += is_there ? strlen(tag) : 0;
    return is_there;
}

static bool parse_parts(parser *input, ts_template_part **link);

// choice: "{if" expression "}" pieces [ "{else}" pieces ] "{end}"
static bool parse_choice(parser *input, ts_template_part *part)
{
    part->condition = parse_until(input, "}");
    input->depth++;
    bool parsed = part->condition && parse_parts(input, &part->if_true) &&
                  (!accept_tag(input, "{else}") || parse_parts(input, &part->if_false));
    input->depth--;
    return parsed && (accept_tag(input, "{end}") || ts_fail(input->error, "{if} needs an {end}"));
}

// pieces: { LITERAL | "{{" | choice | "{" expression "}" }
static bool parse_parts(parser *input, ts_template_part **link)
{
    for (parser ahead = *input;
         *ahead.next && !accept_tag(&ahead, "{else}") && !accept_tag(&ahead, "{end}");
         ahead = *input) {
        ts_template_part *part = *link = ts_arena_alloc(input->arena, 1, sizeof *part);
        link = &part->next;
        if (accept_tag(input, "{{")) {
            part->literal = "{";
        } else if (accept_tag(input, "{if ")) {
            if (!parse_choice(input, part))
                return false;
        } else if (accept_tag(input, "{")) {
            part->value = parse_until(input, "}");
            if (!part->value)
                return false;
        } else {
            size_t length = strcspn(input->next, "{");
            part->literal = ts_arena_copy(input->arena, input->next, length);
            input->next += length;
        }
    }
    return true;
}

bool ts_template_parse(const char *text, ts_arena *arena, ts_template_part **first, ts_error *error)
{
    parser input = {text, 0, arena, error};
    *first = NULL;
    return parse_parts(&input, first) &&
           (!*input.next || ts_fail(error, "{else} and {end} need an {if} before them"));
}

bool ts_expression_check(const char *text, ts_error *error)
{
    ts_arena arena = {0};
    bool is_sound = ts_expression_parse(text, &arena, error) != NULL;
    ts_arena_free(&arena);
    return is_sound;
}

bool ts_template_check(const char *text, ts_error *error)
{
    ts_arena arena = {0};
    ts_template_part *first;
    bool is_sound = ts_template_parse(text, &arena, &first, error);
    ts_arena_free(&arena);
    return is_sound;
}
