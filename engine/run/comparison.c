// Pairs each buffer with what it should hold.
#include "run/comparison.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "event/region.h"
#include "job/contents.h"
#include "job/parameters.h"
#include "run/verdicts.h"

typedef struct comparer {
    ts_comparison *comparison;
    const ts_expectations *expectations;
    ts_run_ref runs[2];
    ts_error *error;
} comparer;

static const ts_final_buffer *buffer_of(const ts_result *result, uint32_t allocation)
{
    for (size_t i = 0; i < result->buffers.count; i++)
        if (result->buffers.items[i].region.allocation == allocation)
            return &result->buffers.items[i];
    return NULL;
}

static bool is_argument_named(const ts_launch *launch, const ts_region *region, const char *name)
{
    ts_buffer parameter = {0};
    ts_parameter_pointing_into(launch, region, &parameter);
    bool is_named = !strcmp(ts_buffer_text(&parameter), name);
    free(parameter.data);
    return is_named;
}

// A whole program's buffer may be `out` in one launch and `in` in the next: the last use counts.
static const ts_final_buffer *buffer_named(const comparer *work, const char *name)
{
    const ts_result *result = work->comparison->results[0];
    const ts_final_buffer *found = NULL;
    for (size_t i = 0; i < result->buffers.count; i++)
        if (!strcmp(result->buffers.items[i].region.name, name))
            found = &result->buffers.items[i];
    const ts_recorded_run *record = ts_recording_run(work->runs[0].recording, work->runs[0].index);
    for (uint32_t i = record->launch_count; i-- && (!found || record->host_event_count);) {
        const ts_launch *launch = &record->launches[i]->launch;
        for (uint32_t k = 0; k < launch->region_count; k++)
            if (is_argument_named(launch, &launch->regions[k], name))
                return buffer_of(result, launch->regions[k].allocation);
    }
    return found;
}

static bool no_such_buffer(const comparer *work, const char *name)
{
    const ts_result *result = work->comparison->results[0];
    ts_error_set(work->error, "no buffer is named '%s'. The buffers are:", name);
    for (size_t i = 0; result->buffers.items && i < result->buffers.count; i++)
        ts_error_set(work->error, "%s %s", work->error->message,
                     result->buffers.items[i].region.name);
    return false;
}

static ts_compared_side side_of(const ts_final_buffer *buffer)
{
    return (ts_compared_side){ts_innermost_element(buffer->region.type), buffer->bytes,
                              buffer->written, buffer->region.allocation};
}

static uint64_t columns_of(const ts_region *region)
{
    const ts_type *row = region->type;
    while (row->kind == TS_TYPE_ARRAY && row->element->kind == TS_TYPE_ARRAY)
        row = row->element;
    return row == region->type ? 0 : row->count;
}

static uint64_t leaves_in(const ts_compared_side *side, uint64_t size)
{
    return size / side->element->size * ts_leaf_count(side->element);
}

static void compare(const comparer *work, ts_mismatch mismatch, const ts_final_buffer *buffer)
{
    ts_comparison *comparison = work->comparison;
    mismatch.count = buffer->region.size / mismatch.actual.element->size;
    if (columns_of(&buffer->region))
        mismatch.columns = columns_of(&buffer->region);
    mismatch.verdicts = ts_arena_alloc(&comparison->arena, mismatch.count, 1);
    mismatch.pattern = mismatch.values = "";
    ts_leave_out_skipped(&mismatch, &mismatch.actual, work->runs[0]);
    if (mismatch.is_from_reference)
        ts_leave_out_skipped(&mismatch, &mismatch.expected, work->runs[1]);
    ts_judge_cells(&mismatch, work->expectations);
    if (mismatch.wrong_count)
        TS_PUSH(comparison->mismatches, mismatch);
    else if (mismatch.compared_count)
        TS_PUSH(comparison->matching, mismatch.name);
}

// "c=d" and "c=d+4" stand for another buffer, as the run left it.
static bool take_other_buffer(const comparer *work, const char *value, ts_compared_side *side,
                              uint64_t *size)
{
    ts_arena *arena = &work->comparison->arena;
    char *end = (char *)value + strcspn(value, "+");
    const ts_final_buffer *other =
        buffer_named(work, ts_arena_copy(arena, value, (size_t)(end - value)));
    uint64_t first = *end ? strtoull(end + 1, &end, 10) : 0;
    if (!other || *end)
        return false;
    *side = side_of(other);
    uint64_t skipped =
        TS_MIN(first, other->region.size / side->element->size) * side->element->size;
    *size = other->region.size - skipped;
    side->bytes += skipped;
    side->written = skipped ? NULL : side->written;
    return true;
}

static bool compare_with_value(const comparer *work, const char *given)
{
    ts_arena *arena = &work->comparison->arena;
    const char *value = ts_argument_value(given);
    ts_mismatch mismatch = {.name = ts_arena_copy(arena, given, strcspn(given, "="))};
    const ts_final_buffer *buffer = buffer_named(work, mismatch.name);
    if (!buffer)
        return no_such_buffer(work, mismatch.name);
    mismatch.actual = side_of(buffer);
    ts_contents contents = {0};
    bool is_buffer = take_other_buffer(work, value, &mismatch.expected, &contents.size);
    if (!is_buffer) {
        ts_contents_request request = {mismatch.name, value, mismatch.actual.element};
        if (!ts_contents_make(&request, arena, &contents, work->error))
            return false;
        mismatch.expected = (ts_compared_side){contents.element, contents.bytes, NULL, TS_NONE};
        mismatch.columns = contents.columns;
    }
    if (mismatch.actual.element->size == 1 && contents.size == buffer->region.size) // a void *
        mismatch.actual.element = mismatch.expected.element;
    uint64_t held = leaves_in(&mismatch.actual, buffer->region.size);
    uint64_t wanted = leaves_in(&mismatch.expected, contents.size);
    if (wanted < held || (wanted > held && !is_buffer))
        return ts_fail(work->error, "%s holds %" PRIu64 " values, not %" PRIu64, mismatch.name,
                       held, wanted);
    compare(work, mismatch, buffer);
    return true;
}

static size_t earlier_namesakes(const ts_result *result, const ts_region *region)
{
    size_t count = 0;
    for (size_t i = 0; i < result->buffers.count; i++)
        count += result->buffers.items[i].region.allocation < region->allocation &&
                 !strcmp(result->buffers.items[i].region.name, region->name);
    return count;
}

// Of buffers that share a name, the nth stands for the nth.
static const ts_final_buffer *namesake(ts_result *const results[2], const ts_final_buffer *buffer)
{
    size_t earlier = earlier_namesakes(results[0], &buffer->region);
    for (size_t i = 0; i < results[1]->buffers.count; i++) {
        const ts_final_buffer *other = &results[1]->buffers.items[i];
        if (!strcmp(other->region.name, buffer->region.name) &&
            earlier_namesakes(results[1], &other->region) == earlier)
            return other;
    }
    return NULL;
}

static void compare_with_namesake(const comparer *work, const ts_final_buffer *buffer,
                                  const ts_final_buffer *other)
{
    ts_mismatch mismatch = {buffer->region.name, side_of(buffer), side_of(other), true,
                            .columns = columns_of(&other->region)};
    uint64_t held = leaves_in(&mismatch.actual, buffer->region.size);
    uint64_t wanted = leaves_in(&mismatch.expected, other->region.size);
    if (held == wanted)
        compare(work, mismatch, buffer);
    else
        work->comparison->shortfall =
            ts_arena_format(&work->comparison->arena,
                            "%s holds %" PRIu64 " values and the reference's %" PRIu64
                            ", so they were not compared; --compare names the buffers that count.",
                            mismatch.name, held, wanted);
}

static bool compare_with_reference(const comparer *work)
{
    ts_result *const *results = work->comparison->results;
    ts_texts chosen = work->expectations->buffers;
    if (results[1]->status.ending != TS_END_FINISHED)
        return ts_fail(work->error, "it did not finish (%s): %s",
                       ts_ending_name(results[1]->status.ending), results[1]->status.message);
    bool has_pair = false;
    for (size_t i = 0; i < (chosen.count ? chosen.count : results[0]->buffers.count); i++) {
        const ts_final_buffer *buffer =
            chosen.count ? buffer_named(work, chosen.items[i]) : &results[0]->buffers.items[i];
        if (!buffer)
            return no_such_buffer(work, chosen.items[i]);
        const ts_final_buffer *other = namesake(results, buffer);
        if (other)
            compare_with_namesake(work, buffer, other);
        else if (chosen.count)
            return ts_fail(work->error, "it has no buffer named '%s'", buffer->region.name);
        else if (ts_kernel_wrote(work->runs[0], buffer->region.allocation))
            work->comparison->shortfall = ts_arena_format(
                &work->comparison->arena,
                "The reference has no buffer named %s, so that was not compared; --compare names "
                "the buffers that count.",
                buffer->region.name);
        has_pair |= other != NULL;
    }
    return has_pair || ts_fail(work->error, "none of its buffers has the name of one here");
}

static bool compare_all(const comparer *work)
{
    const ts_expectations *expectations = work->expectations;
    for (size_t i = 0; i < expectations->values.count; i++)
        if (!compare_with_value(work, expectations->values.items[i]))
            return ts_fail(work->error, "--expect %.60s: %s", expectations->values.items[i],
                           work->error->message);
    return !work->runs[1].recording || compare_with_reference(work) ||
           ts_fail(work->error, "--reference %s: %s", expectations->reference,
                   work->error->message);
}

ts_comparison *ts_compare(const ts_expectations *expectations, ts_run_ref run, ts_run_ref reference,
                          ts_error *error)
{
    ts_comparison *comparison = ts_alloc(1, sizeof *comparison);
    comparison->has_fixed_terms = expectations->are_fixed;
    comparison->results[0] = ts_result_of_run(run);
    comparison->results[1] = reference.recording ? ts_result_of_run(reference) : NULL;
    if (comparison->results[0]->status.ending != TS_END_FINISHED) {
        comparison->shortfall = "The run did not finish, so its results were not compared.";
    } else if (!compare_all(&(comparer){comparison, expectations, {run, reference}, error})) {
        ts_comparison_free(comparison);
        return NULL;
    } else if (!comparison->mismatches.count && !comparison->matching.count &&
               !comparison->shortfall) {
        comparison->shortfall = "The blocks that ran wrote no cell that could be compared.";
    }
    return comparison;
}

void ts_comparison_free(ts_comparison *comparison)
{
    if (!comparison)
        return;
    free(comparison->mismatches.items);
    free(comparison->matching.items);
    ts_result_free(comparison->results[0]);
    ts_result_free(comparison->results[1]);
    ts_recording_close(comparison->reference);
    ts_arena_free(&comparison->arena);
    free(comparison);
}

const ts_mismatch *ts_mismatch_of(const ts_comparison *comparison, uint32_t allocation)
{
    for (size_t i = 0; i < comparison->mismatches.count; i++)
        if (comparison->mismatches.items[i].actual.allocation == allocation)
            return &comparison->mismatches.items[i];
    return NULL;
}
