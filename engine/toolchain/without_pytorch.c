// Takes PyTorch out of an extension's source, so that its kernels compile where there is none: the
// lines that include it, and the host's declarations that use it. All else keeps its line.
#include <ctype.h>
#include <string.h>

#include "toolchain/without_pytorch.h"

// What PyTorch's headers bring along, and kernels lean on.
static const char prelude[] =
    "#include <algorithm>\n#include <cassert>\n#include <cfloat>\n#include <cmath>\n"
    "#include <cstdint>\n#include <cstdio>\n#include <limits>\n#include <type_traits>\n"
    "#include <vector>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n";

static bool holds_any(const char *start, const char *end, const char *const *words)
{
    for (; *words; words++)
        for (const char *at = start; at + strlen(*words) <= end; at++)
            if (!strncmp(at, *words, strlen(*words)) &&
                (at == start || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')))
                return true;
    return false;
}
#define HOLDS(start, end, ...) holds_any(start, end, (const char *[]){__VA_ARGS__, NULL})

static void blank(char *start, const char *end)
{
    for (; start < end; start++)
        *start = *start == '\n' ? '\n' : ' ';
}

// Past a comment, which it blanks, or a literal, or else one character.
static char *skip_piece(char *at)
{
    char *end = at + 1;
    if (*at == '/' && (*end == '/' || *end == '*')) {
        char *close = strstr(at + 2, *end == '/' ? "\n" : "*/");
        end = !close ? at + strlen(at) : close + (*close == '\n' ? 0 : 2);
        blank(at, end);
    } else if (*at == '"' || *at == '\'') {
        while (*end && *end != *at && *end != '\n')
            end += 1 + (*end == '\\' && end[1]);
        end += *end == *at;
    }
    return end;
}

static char *end_of_directive(char *at)
{
    while (*at && (*at != '\n' || at[-1] == '\\' || (at[-1] == '\r' && at[-2] == '\\')))
        at = skip_piece(at);
    return at;
}

// A namespace's opening brace ends one, so that its contents are taken one by one.
static char *end_of_declaration(char *start)
{
    int depth = 0;
    for (char *at = start; *at; at = skip_piece(at)) {
        if (*at == '{' && !depth && HOLDS(start, at, "namespace", "extern \"C\"") &&
            !memchr(start, '(', (size_t)(at - start)))
            return at + 1;
        depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
        if (depth <= 0 && (*at == ';' || *at == '}'))
            return at + 1;
    }
    return start + strlen(start);
}

bool ts_remove_pytorch(char *text)
{
    bool includes_it = false;
    for (char *at = text, *end; *at; at = end) {
        end = skip_piece(at);
        if (isspace((unsigned char)*at))
            continue;
        bool is_directive = *at == '#';
        end = is_directive ? end_of_directive(at + 1) : end_of_declaration(at);
        bool is_include =
            is_directive && HOLDS(at, end, "torch/", "ATen/", "c10/", "THC/", "pybind11/");
        includes_it |= is_include;
        if (is_include ||
            (!is_directive && end[-1] != '{' && !HOLDS(at, end, "__global__", "__device__") &&
             HOLDS(at, end, "torch::", "at::", "c10::", "py::", "TORCH_", "AT_", "C10_",
                   "PYBIND11_", "Tensor", "namespace at", "namespace torch", "namespace c10")))
            blank(at, end);
    }
    return includes_it;
}

const char *ts_pytorchs_includes(void)
{
    return prelude;
}
