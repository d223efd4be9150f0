// An exploration in words and as JSON, with what sets each outcome apart from the most frequent
// one.
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "schedule/explore.h"

enum { LISTED_DIFFERENCES = 8 };

static void add_differences(ts_buffer *json, const ts_result *result, const ts_result *other)
{
    ts_differences found = ts_result_differences(result, other, LISTED_DIFFERENCES);
    ts_json_number(json, "differing_cells", found.cell_count);
    ts_json_open(json, "cells", '[');
    for (size_t i = 0; i < found.cells.count; i++) {
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "name", found.cells.items[i].name);
        ts_json_text(json, "value", found.cells.items[i].values[0]);
        ts_json_text(json, "instead_of", found.cells.items[i].values[1]);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_number(json, "differing_lines", found.lines[0].count);
    ts_json_open(json, "lines", '[');
    for (size_t i = 0; i < TS_MIN(found.lines[0].count, LISTED_DIFFERENCES); i++)
        ts_json_text(json, NULL, found.lines[0].items[i]);
    ts_json_close(json, ']');
    ts_differences_free(&found);
}

// What an outcome is held against: the first, or for the first the one that is least like it.
static const ts_result *baseline_for(const ts_exploration *exploration, size_t index)
{
    const ts_result *first = exploration->outcomes.items[0].result, *baseline = first;
    uint64_t most = 0;
    for (size_t i = 1; first && !index && i < exploration->outcomes.count; i++) {
        const ts_result *other = exploration->outcomes.items[i].result;
        if (!other)
            continue;
        ts_differences found = ts_result_differences(first, other, 0);
        if (found.cell_count + found.lines[0].count > most) {
            most = found.cell_count + found.lines[0].count;
            baseline = other;
        }
        ts_differences_free(&found);
    }
    return baseline;
}

static void add_outcome(ts_buffer *json, const ts_exploration *exploration, size_t index,
                        bool of_gpu)
{
    const ts_outcome_group *group = &exploration->outcomes.items[index];
    const ts_result *other = baseline_for(exploration, index);
    ts_json_open(json, NULL, '{');
    ts_json_number(json, "count", of_gpu ? group->gpu_count : group->count);
    if (group->has_seed)
        ts_json_number(json, "seed", group->seed);
    else
        ts_json_null(json, "seed");
    ts_json_number(json, "number", index + 1);
    ts_json_number(json, "printf_orders", of_gpu ? group->gpu_print_orders : group->print_orders);
    if (group->result) {
        ts_json_text(json, "ending", ts_ending_name(group->result->status.ending));
        ts_json_text(json, "message", group->result->status.message);
    }
    if (group->result && other)
        add_differences(json, group->result, other);
    ts_json_close(json, '}');
}

static void add_outcomes(ts_buffer *json, const ts_exploration *exploration, bool of_gpu)
{
    ts_json_open(json, "outcomes", '[');
    for (size_t i = 0; i < exploration->outcomes.count; i++) {
        const ts_outcome_group *group = &exploration->outcomes.items[i];
        if (of_gpu ? group->gpu_count : group->count)
            add_outcome(json, exploration, i, of_gpu);
    }
    ts_json_close(json, ']');
}

static void add_simulated(ts_buffer *json, const char *name, const ts_exploration *exploration)
{
    ts_json_open(json, name, '{');
    ts_json_number(json, "runs", exploration->runs);
    ts_json_bool(json, "exhaustive", exploration->exhaustive);
    ts_json_text(json, "backend", "sim");
    ts_json_number(json, "schedules", exploration->schedules);
    ts_json_number(json, "threads", exploration->threads);
    ts_json_number(json, "milliseconds", (uint64_t)(exploration->seconds * 1000));
    ts_json_text(json, "why_not_exhaustive", exploration->why_not);
    add_outcomes(json, exploration, false);
    ts_json_close(json, '}');
}

void ts_exploration_json(const ts_exploration *exploration, ts_buffer *json)
{
    if (!exploration->device) {
        add_simulated(json, NULL, exploration);
        return;
    }
    ts_json_open(json, NULL, '{');
    ts_json_number(json, "runs", exploration->gpu_runs);
    ts_json_bool(json, "exhaustive", false);
    ts_json_text(json, "backend", "gpu");
    ts_json_text(json, "device", exploration->device);
    add_outcomes(json, exploration, true);
    add_simulated(json, "simulated", exploration);
    ts_json_close(json, '}');
}

static void add_count(ts_buffer *text, uint64_t count, const char *noun)
{
    ts_buffer_printf(text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void ts_exploration_describe(const ts_exploration *exploration, ts_buffer *text)
{
    uint64_t simulated = 0, real = 0;
    for (size_t i = 0; i < exploration->outcomes.count; i++) {
        simulated += exploration->outcomes.items[i].count > 0;
        real += exploration->outcomes.items[i].gpu_count > 0;
    }
    if (exploration->device) {
        add_count(text, real, "outcome");
        ts_buffer_printf(text, " in ");
        add_count(text, exploration->gpu_runs, "uninstrumented run");
        ts_buffer_printf(text, " on the %s.\n", exploration->device);
    }
    add_count(text, simulated, "outcome");
    ts_buffer_printf(text, " in ");
    add_count(text, exploration->runs, "simulated run");
    if (exploration->exhaustive) {
        ts_buffer_printf(text, ".\nExhaustive over the threads' orders and the stale values that "
                               "PTX allows:\nthey come down to ");
        add_count(text, exploration->schedules, "schedule");
        ts_buffer_printf(text, ", so these launches have no other outcome.\n");
    } else {
        ts_buffer_printf(text, ".\nNot exhaustive, since %s: there may be more.\n",
                         exploration->why_not);
    }
}

void ts_outcome_describe(const ts_exploration *exploration, size_t index, ts_buffer *text)
{
    const ts_result *result = exploration->outcomes.items[index].result;
    const ts_result *other = baseline_for(exploration, index);
    if (!result || !other || result->status.ending) {
        ts_buffer_printf(text, "%s", result && other ? result->status.message : "(not kept)");
        return;
    }
    ts_differences found = ts_result_differences(result, other, LISTED_DIFFERENCES);
    size_t lines = TS_MIN(found.lines[0].count, LISTED_DIFFERENCES), listed = 0;
    for (; listed < found.cells.count; listed++)
        ts_buffer_printf(text, "%s%s = %s", listed ? ", " : "", found.cells.items[listed].name,
                         found.cells.items[listed].values[0]);
    for (size_t i = 0; i < lines; i++, listed++)
        ts_buffer_printf(text, "%s\"%s\"", listed ? ", " : "", found.lines[0].items[i]);
    if (listed < found.cell_count + found.lines[0].count)
        ts_buffer_printf(text, " and %" PRIu64 " more",
                         found.cell_count + found.lines[0].count - listed);
    else if (!listed)
        ts_buffer_printf(text, found.lines[1].count               ? "prints fewer lines"
                               : exploration->outcomes.count == 1 ? "the same every time"
                                                                  : "finishes");
    ts_differences_free(&found);
}
