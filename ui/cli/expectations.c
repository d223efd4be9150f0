#include "cli/expectations.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/commands.h"

enum { MAP_COLUMNS = 64, MAP_ROWS = 16 };

static bool read_tolerance(const cli_arguments *arguments, const char *name, bool *is_given,
                           double *tolerance, ts_error *error)
{
    const char *text = cli_value(arguments, name);
    *is_given = text;
    if (!text)
        return true;
    char *end;
    *tolerance = strtod(text, &end);
    return (end != text && !*end && *tolerance >= 0 && isfinite(*tolerance)) ||
           ts_fail(error, "--%s takes a number such as 1e-3, not '%s'", name, text);
}

bool cli_read_expectations(cli_arguments *arguments, ts_error *error)
{
    ts_expectations *wanted = &arguments->target.expectations;
    ts_launch_settings *shape = &wanted->shape;
    wanted->values = cli_values(arguments, "expect");
    wanted->reference = cli_value(arguments, "reference");
    wanted->buffers = cli_values(arguments, "compare");
    for (size_t i = 0; i < wanted->values.count; i++)
        if (!strchr(wanted->values.items[i], '='))
            return ts_fail(error, "--expect takes NAME=VALUE, not '%s'", wanted->values.items[i]);
    uint64_t shared = 0;
    shape->has_shared = cli_value(arguments, "reference-shared");
    if (!read_tolerance(arguments, "rtol", &wanted->has_rtol, &wanted->rtol, error) ||
        !read_tolerance(arguments, "atol", &wanted->has_atol, &wanted->atol, error) ||
        !cli_size(arguments, "reference-grid", &shape->grid, error) ||
        !cli_size(arguments, "reference-block", &shape->block, error) ||
        !cli_number(arguments, "reference-shared", 0, UINT32_MAX, &shared, error))
        return false;
    shape->shared = (uint32_t)shared;
    if (!wanted->reference &&
        (shape->grid.x || shape->block.x || shape->has_shared || wanted->buffers.count))
        return ts_fail(error, "--compare, --reference-grid and the like need --reference");
    return ts_has_expectations(wanted) || !(wanted->has_rtol || wanted->has_atol) ||
           ts_fail(error, "--rtol and --atol need --expect or --reference");
}

static void each_map_row(const ts_mismatch *mismatch, void (*add)(ts_buffer *, const char *),
                         ts_buffer *to)
{
    ts_buffer map = {0};
    ts_mismatch_map(mismatch, MAP_COLUMNS, MAP_ROWS, &map);
    char *rest;
    for (char *row = strtok_r(map.data, "\n", &rest); row; row = strtok_r(NULL, "\n", &rest))
        add(to, row);
    free(map.data);
}

static void add_text_row(ts_buffer *text, const char *row)
{
    ts_buffer_printf(text, "    |%s|\n", row);
}

void cli_add_comparison_text(const ts_comparison *comparison, ts_buffer *text)
{
    for (size_t i = 0; i < comparison->mismatches.count; i++) {
        const ts_mismatch *mismatch = &comparison->mismatches.items[i];
        ts_buffer_printf(text, "%s, ", mismatch->name);
        if (mismatch->columns)
            ts_buffer_printf(text, "%" PRIu64 "x%" PRIu64, mismatch->count / mismatch->columns,
                             mismatch->columns);
        else
            ts_buffer_printf(text, "%" PRIu64 " cells", mismatch->count);
        ts_buffer_printf(text, ": %s (x wrong, + partly, . right)\n", mismatch->pattern);
        each_map_row(mismatch, add_text_row, text);
        ts_buffer_printf(text, "\n");
    }
    for (size_t i = 0; i < comparison->matching.count; i++)
        ts_buffer_printf(text, "%s%s%s", i ? ", " : "as expected: ", comparison->matching.items[i],
                         i + 1 == comparison->matching.count ? "\n" : "");
}

static void add_json_row(ts_buffer *json, const char *row)
{
    ts_json_text(json, NULL, row);
}

void cli_add_comparison_json(const ts_comparison *comparison, ts_buffer *json)
{
    ts_json_open(json, "mismatches", '[');
    for (size_t i = 0; i < comparison->mismatches.count; i++) {
        const ts_mismatch *mismatch = &comparison->mismatches.items[i];
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "buffer", mismatch->name);
        ts_json_number(json, "wrong", mismatch->wrong_count);
        ts_json_number(json, "compared", mismatch->compared_count);
        ts_json_number(json, "columns", mismatch->columns);
        ts_json_number(json, "example", mismatch->example);
        ts_json_text(json, "pattern", mismatch->pattern);
        ts_json_text(json, "values", mismatch->values);
        ts_json_real(json, "rtol", mismatch->rtol);
        ts_json_real(json, "atol", mismatch->atol);
        ts_json_open(json, "map", '[');
        each_map_row(mismatch, add_json_row, json);
        ts_json_close(json, ']');
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_open(json, "matching", '[');
    for (size_t i = 0; i < comparison->matching.count; i++)
        ts_json_text(json, NULL, comparison->matching.items[i]);
    ts_json_close(json, ']');
}
