// Splits PTX text into tokens.
#ifndef TILESTEP_PTX_LEXER_H
#define TILESTEP_PTX_LEXER_H

#include <string.h>

#include "ptx/module.h"

typedef enum ts_token_kind {
    TS_TOKEN_END,
    TS_TOKEN_WORD,      // ld.global.f32, %tid.x, $L__BB0_1
    TS_TOKEN_DIRECTIVE, // .reg
    TS_TOKEN_NUMBER,
    TS_TOKEN_STRING, // with its quotes
    TS_TOKEN_MARK,   // any other single character
} ts_token_kind;

typedef struct ts_token {
    ts_token_kind kind;
    const char *text;
    uint32_t length, line;
} ts_token;

// The text must end in a NUL.
typedef struct ts_lexer {
    const char *next;
    uint32_t line;
} ts_lexer;

ts_token ts_next_token(ts_lexer *lexer);
static inline bool ts_token_is(const ts_token *token, const char *text)
{
    return token->text[0] == text[0] && token->length == strlen(text) &&
           !memcmp(token->text, text, strlen(text));
}
// Fills in the kind and value of an integer or floating-point literal.
bool ts_token_number(const ts_token *token, ts_operand *number);
// A string's text, with its escapes undone.
char *ts_token_string(const ts_token *token, ts_arena *arena);

#endif
