// Tells whether a source file has a `main`.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "toolchain/nvcc.h"

static bool is_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static const char *after(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : text + strlen(text);
}

static const char *after_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (isspace((unsigned char)*at))
            at++;
        else if (!strncmp(at, "//", 2))
            at += strcspn(at, "\r\n");
        else if (!strncmp(at, "/*", 2))
            at = after(at + 2, "*/");
        else
            return at;
    }
}

// Looks for the words `int main (`, with any type, outside comments and literals.
static bool defines_main(const char *at)
{
    bool follows_word = false;
    while (*(at = skip_blanks(at))) {
        const char *start = at;
        while (is_word(*at) || (*at == '\'' && isdigit((unsigned char)*start))) // 1'000
            at++;
        if (at - start == 4 && !strncmp(start, "main", 4) && follows_word &&
            *skip_blanks(at) == '(')
            return true;
        follows_word = at > start;
        if (!follows_word)
            at = *at == '"' || *at == '\'' ? after_literal(at) : at + 1;
    }
    return false;
}

bool ts_source_has_main(const char *path)
{
    ts_buffer text = {0};
    ts_error unused = {0};
    bool found = ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, &unused) && defines_main(text.data);
    ts_error_clear(&unused);
    free(text.data);
    return found;
}

bool ts_build_has_main(const char *path, const ts_compile_options *options)
{
    ts_buffer text = {0};
    bool found = ts_nvcc_preprocess(path, options, &text) && defines_main(text.data);
    free(text.data);
    return found;
}
