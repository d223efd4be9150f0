#include "job/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"

static bool take_number(const char **text, unsigned long long *number)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return *number <= TS_MAX_BLOCKS;
}

bool ts_range_parse(const char *text, ts_range *range, ts_error *error)
{
    if (!strcmp(text, "all")) {
        *range = (ts_range){0, TS_NONE};
        return true;
    }
    const char *at = text;
    unsigned long long first = 0;
    bool is_valid = take_number(&at, &first);
    unsigned long long last = first;
    if (is_valid && *at == '-') {
        at++;
        is_valid = take_number(&at, &last);
    }
    if (!is_valid || *at || last < first)
        return ts_fail(error, "\"%s\" is no range: write 3, 0-7 or all", text);
    *range = (ts_range){(uint32_t)first, (uint32_t)(last - first + 1)};
    return true;
}

bool ts_launch_range_parse(const char *text, ts_range *range, ts_error *error)
{
    if (!ts_range_parse(text, range, error))
        return false;
    if (range->count == TS_NONE)
        return true;
    if (!range->first)
        return ts_fail(error, "launches are counted from 1");
    range->first--;
    return true;
}
