// nvcc preprocesses twice, so a # that comes out of a macro starts a directive too. The copy is
// therefore built to hold no # but those of directives that name no file. Where this reader and the
// compiler's might disagree on what is a string or a comment, escapes make both readings harmless.
#include "toolchain/untrusted.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"

typedef struct confiner {
    const char *at;
    ts_buffer *code, *headers;
    ts_error *error;
    uint32_t line, owed_lines; // line ends that were inside comments
    bool has_tokens;           // on this line so far
    bool may_stringify;        // the line defines a macro with parameters
} confiner;

// Joins continued lines, and puts their line ends after the whole.
static void join_lines(const char *at, ts_buffer *text)
{
    for (uint32_t joined = 0; *at; at++) {
        if (*at != '\n' && *at != '\r') {
            ts_buffer_add(text, at, 1);
            continue;
        }
        at += at[0] == '\r' && at[1] == '\n';
        size_t end = text->size;
        while (end && strchr(BLANKS, text->data[end - 1]))
            end--;
        joined++;
        if (end && text->data[end - 1] == '\\')
            text->data[text->size = end - 1] = '\0';
        else
            for (; joined; joined--)
                ts_buffer_add(text, "\n", 1);
    }
}

static bool refuse(const confiner *self, const char *what)
{
    return ts_fail(self->error, "line %u: %s", self->line, what);
}

static void copy(confiner *self, size_t length)
{
    ts_buffer_add(self->code, self->at, length);
    self->at += length;
    self->has_tokens = true;
}

// Comments count as blanks.
static bool skip_blanks(confiner *self)
{
    for (;;) {
        const char *end = self->at + strspn(self->at, BLANKS);
        if (!strncmp(end, "//", 2))
            end += strcspn(end, "\n");
        else if (!strncmp(end, "/*", 2) && !strstr(end + 2, "*/"))
            return refuse(self, "this comment has no end");
        else if (!strncmp(end, "/*", 2))
            end = strstr(end + 2, "*/") + 2;
        if (end == self->at)
            return true;
        ts_buffer_add(self->code, " ", 1);
        for (; self->at < end; self->at++)
            self->owed_lines += *self->at == '\n';
        // Outside a directive they can be paid at once, which keeps the next token on its line.
        for (; !self->has_tokens && self->owed_lines; self->owed_lines--, self->line++)
            ts_buffer_add(self->code, "\n", 1);
    }
}

static bool copy_literal(confiner *self)
{
    char quote = *self->at;
    for (copy(self, 1); *self->at != quote;) {
        const char *at = self->at;
        if (!*at || *at == '\n')
            return refuse(self, "this quote has no end");
        bool is_pair = at[0] == '\\' && at[1] && strchr("\\\"'", at[1]);
        if (!is_pair && (strchr("#:/", *at) || (*at == 'R' && at[1] == '"')))
            ts_buffer_printf(self->code, "\\%03o", *self->at++);
        else
            copy(self, 1 + is_pair);
    }
    copy(self, 1);
    return true;
}

// A name or a number. The separators in 1'000 are left out, lest they be taken for quotes.
static bool copy_word(confiner *self)
{
    bool is_number = isdigit((unsigned char)*self->at);
    while (ts_is_word_letter(*self->at)) {
        copy(self, 1);
        self->at += is_number && self->at[0] == '\'' && ts_is_word_letter(self->at[1]);
    }
    return self->at[-1] != 'R' || *self->at != '"' ||
           refuse(self, "raw strings are not allowed in an answer");
}

static bool take_header(confiner *self)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./";
    const char *name = self->at + (*self->at != '\0');
    int length = *self->at == '<' || *self->at == '"' ? (int)strspn(name, letters) : 0;
    bool is_plain = length && name[length] == (*self->at == '<' ? '>' : '"') && *name != '/';
    for (int i = 0; i < length; i++)
        is_plain &= name[i] != '.' || name[i + 1] != '.';
    if (!is_plain)
        return refuse(self, "an answer may include only CUDA's and the system's headers");
    ts_buffer_printf(self->headers, "#if __has_include(<%.*s>)\n#include <%.*s>\n#endif\n", length,
                     name, length, name);
    self->at = name + length + 1;
    return true;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && !strncmp(text, word, length);
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (ts_is_word_letter(text[length]))
        length++;
    return length;
}

static bool take_directive(confiner *self)
{
    static const char *const allowed[] = {"define", "undef", "if",    "ifdef",  "ifndef",
                                          "elif",   "else",  "endif", "pragma", "error"};
    self->at++;
    self->has_tokens = true;
    if (!skip_blanks(self))
        return false;
    const char *name = self->at;
    size_t length = word_length(name), known = 0;
    self->at += length;
    if (is_word(name, length, "include"))
        return skip_blanks(self) && take_header(self);
    while (known < TS_COUNT(allowed) && !is_word(name, length, allowed[known]))
        known++;
    if (known == TS_COUNT(allowed))
        return refuse(self, "this directive is not allowed in an answer");
    ts_buffer_printf(self->code, "#%s ", allowed[known]);
    if (!skip_blanks(self))
        return false;
    self->may_stringify = is_word(name, length, "define") && word_length(self->at) &&
                          self->at[word_length(self->at)] == '(';
    return true;
}

static void end_line(confiner *self)
{
    for (self->owed_lines++; self->owed_lines; self->owed_lines--, self->line++)
        ts_buffer_add(self->code, "\n", 1);
    self->at++;
    self->has_tokens = self->may_stringify = false;
}

static bool take_token(confiner *self)
{
    const char *at = self->at;
    if (*at == '"' || *at == '\'')
        return copy_literal(self);
    if (ts_is_word_letter(*at))
        return copy_word(self);
    if (*at == '#' && !self->has_tokens)
        return take_directive(self);
    if (!strncmp(at, "%:", 2) || (*at == '#' && !(self->may_stringify && at[1] != '#')))
        return refuse(self, "in an answer, # may only start a directive or quote a macro's "
                            "argument; ## is not allowed");
    if (*at == '\\')
        return refuse(self, "this \\ is out of place");
    if (*at == '\n')
        end_line(self);
    else if (*at)
        copy(self, 1);
    return true;
}

bool ts_confine_source(const ts_buffer *source, ts_buffer *code, ts_buffer *headers,
                       ts_error *error)
{
    if (strlen(ts_buffer_text(source)) != source->size)
        return ts_fail(error, "line 1: this is not UTF-8 text; save it as UTF-8");
    ts_buffer text = {0};
    join_lines(ts_without_bom(ts_buffer_text(source)), &text);
    confiner self = {ts_buffer_text(&text), code, headers, error, .line = 1};
    bool is_allowed = true;
    while (is_allowed && *self.at)
        is_allowed = skip_blanks(&self) && take_token(&self);
    free(text.data);
    return is_allowed;
}
