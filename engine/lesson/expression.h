// The little language of stops: its syntax trees, and templates made of them.
#ifndef TILESTEP_LESSON_EXPRESSION_H
#define TILESTEP_LESSON_EXPRESSION_H

#include "base/base.h"

#define TS_MAX_CALL_ARGUMENTS 3

typedef enum ts_expression_kind {
    TS_EXPRESSION_NUMBER,
    TS_EXPRESSION_TEXT,  // `name`
    TS_EXPRESSION_NAME,  // `name`
    TS_EXPRESSION_CALL,  // `name`, with `part_count` arguments
    TS_EXPRESSION_INDEX, // parts[0][parts[1]]
    TS_EXPRESSION_FIELD, // parts[0].name
    TS_EXPRESSION_NOT,
    TS_EXPRESSION_NEGATE,
    TS_EXPRESSION_OR,
    TS_EXPRESSION_AND,
    TS_EXPRESSION_EQUAL,
    TS_EXPRESSION_UNEQUAL,
    TS_EXPRESSION_AT_MOST,
    TS_EXPRESSION_AT_LEAST,
    TS_EXPRESSION_LESS,
    TS_EXPRESSION_GREATER,
    TS_EXPRESSION_ADD,
    TS_EXPRESSION_SUBTRACT,
    TS_EXPRESSION_MULTIPLY,
    TS_EXPRESSION_DIVIDE,
    TS_EXPRESSION_REMAINDER,
} ts_expression_kind;

typedef struct ts_expression {
    ts_expression_kind kind;
    double number;
    const char *name;
    const struct ts_expression *parts[TS_MAX_CALL_ARGUMENTS];
    uint32_t part_count, height;
} ts_expression;

const ts_expression *ts_expression_parse(const char *text, ts_arena *arena, ts_error *error);

// A template is a list of pieces, each a literal text, a value, or a choice of two lists.
typedef struct ts_template_part {
    const char *literal;
    const ts_expression *value, *condition;
    struct ts_template_part *if_true, *if_false, *next;
} ts_template_part;

bool ts_template_parse(const char *text, ts_arena *arena, ts_template_part **first,
                       ts_error *error);

// These look at syntax alone.
bool ts_expression_check(const char *text, ts_error *error);
bool ts_template_check(const char *text, ts_error *error);

// Fails, listing the functions, unless the language has this one with that many arguments.
bool ts_function_check(const ts_expression *call, ts_error *error);

#endif
