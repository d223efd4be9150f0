#include "job/kernel_choice.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

// With no spaces, so that "scale<float,4>" is "scale<float, 4>".
static char *squeezed(const char *text, size_t length)
{
    char *copy = ts_copy(text, length), *kept = copy;
    for (const char *at = copy; *at; at++)
        if (*at != ' ')
            *kept++ = *at;
    *kept = '\0';
    return copy;
}

static bool matches(const char *pattern, const ts_function *kernel)
{
    char *name = squeezed(kernel->source_name, strlen(kernel->source_name));
    bool found = !strcmp(pattern, kernel->name) || !fnmatch(pattern, name, 0);
    name[strcspn(name, "<")] = '\0';
    const char *colon = strrchr(name, ':');
    found = found || !fnmatch(pattern, name, 0) || (colon && !fnmatch(pattern, colon + 1, 0));
    free(name);
    return found;
}

bool ts_kernel_is_chosen(const char *choice, const ts_function *kernel)
{
    bool names_some = false, is_named = false, is_left_out = false;
    for (const char *at = choice; at && *at; at += *at == ',') {
        const char *start = at;
        for (int depth = 0; *at && (depth || *at != ','); at++)
            depth += (*at == '<') - (*at == '>');
        char *pattern = squeezed(start, (size_t)(at - start));
        bool leaves_out = *pattern == '!';
        *(leaves_out ? &is_left_out : &is_named) |= matches(pattern + leaves_out, kernel);
        names_some |= !leaves_out;
        free(pattern);
    }
    return (is_named || !names_some) && !is_left_out;
}
