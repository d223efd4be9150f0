// Sorts a block's writes to shared memory into fills and stages.
#include "tiles/pipeline.h"

#include <stdlib.h>

#include "tiles/pipeline_batches.h"

enum { SMALLEST_STAGE = 32 }; // in bytes; less is a flag or a counter

typedef struct gathered_fill {
    ts_batch whole;
    ts_period reading;
    uint32_t stage;
} gathered_fill;

static void extend(ts_period *period, ts_period more)
{
    period->end = period->first == TS_NO_STEP ? more.end : TS_MAX(period->end, more.end);
    period->first = TS_MIN(period->first, more.first);
}

// Indexed by batch, and set for those that lead.
static gathered_fill *gather_fills(const ts_batches *batches, const ts_pipeline *pipeline)
{
    gathered_fill *fills = ts_alloc(batches->count, sizeof *fills);
    for (size_t i = 0; i < batches->count; i++)
        fills[i] = (gathered_fill){batches->items[i], {TS_NO_STEP, TS_NO_STEP}, TS_NONE};
    for (size_t i = 0; i < batches->count; i++) {
        const ts_batch *batch = &batches->items[i];
        ts_batch *whole = &fills[batch->leader].whole;
        if (batch->leader == i)
            continue;
        ts_move_start_back(whole, batch->region, batch->offset);
        whole->size += batch->size;
        extend(&whole->filling, batch->filling);
    }
    for (size_t i = 0; i < pipeline->tasks.count; i++) {
        const ts_warp_task *task = &pipeline->tasks.items[i];
        if (task->kind == TS_TASK_READ)
            extend(&fills[batches->items[task->subject].leader].reading, task->period);
    }
    return fills;
}

// A ragged last tile is smaller than the others, but an epilogue that reuses several stages at once
// is a stage of its own.
static uint32_t stage_for(ts_pipeline *pipeline, ts_names *by_place, const ts_batch *whole)
{
    const char *place = (const char *)&whole->region;
    const size_t length = sizeof whole->region + sizeof whole->offset;
    uint32_t index = ts_names_get(by_place, place, length);
    if (index == TS_NONE || whole->size >= 2 * pipeline->stages.items[index].size) {
        index = (uint32_t)pipeline->stages.count;
        ts_names_set(by_place, place, length, index);
        TS_PUSH(pipeline->stages, (ts_stage){whole->region, whole->offset, whole->size});
    }
    return index;
}

static void add_fill(ts_pipeline *pipeline, const gathered_fill *fill)
{
    TS_PUSH(pipeline->stages.items[fill->stage].fills,
            (ts_fill){fill->whole.filling, fill->reading});
    const uint64_t changes[] = {fill->whole.filling.first, fill->whole.filling.end,
                                fill->reading.first, fill->reading.end};
    for (size_t i = 0; i < TS_COUNT(changes); i++)
        if (changes[i] != TS_NO_STEP)
            TS_PUSH(pipeline->moments, changes[i]);
}

static void point_tasks_at_stages(ts_pipeline *pipeline, const ts_batches *batches,
                                  const gathered_fill *fills)
{
    size_t kept = 0;
    for (size_t i = 0; i < pipeline->tasks.count; i++) {
        ts_warp_task task = pipeline->tasks.items[i];
        if (task.kind >= TS_TASK_READ) {
            task.subject = fills[batches->items[task.subject].leader].stage;
            if (task.subject == TS_NONE)
                continue;
            ts_stage *stage = &pipeline->stages.items[task.subject];
            *(task.kind == TS_TASK_READ ? &stage->readers : &stage->writers) |= 1U << task.warp;
        }
        pipeline->tasks.items[kept++] = task;
    }
    pipeline->tasks.count = kept;
}

static int by_step(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void sort_moments(ts_pipeline *pipeline)
{
    uint64_t *moments = pipeline->moments.items;
    qsort(moments, pipeline->moments.count, sizeof *moments, by_step);
    size_t kept = 1;
    for (size_t i = 1; i < pipeline->moments.count; i++)
        if (moments[i] != moments[kept - 1])
            moments[kept++] = moments[i];
    pipeline->moments.count = kept;
}

ts_pipeline ts_pipeline_of(ts_timeline *timeline, uint32_t block)
{
    ts_pipeline pipeline = {0};
    ts_block_span span = ts_timeline_block(timeline, block);
    TS_PUSH(pipeline.moments, span.first_step);
    TS_PUSH(pipeline.moments, span.last_step);
    ts_batches batches = ts_find_batches(timeline, block, &pipeline);
    gathered_fill *fills = gather_fills(&batches, &pipeline);
    ts_names by_place = {0};
    for (size_t i = 0; i < batches.count; i++) {
        if (batches.items[i].leader != i || fills[i].whole.size < SMALLEST_STAGE)
            continue;
        fills[i].stage = stage_for(&pipeline, &by_place, &fills[i].whole);
        add_fill(&pipeline, &fills[i]);
    }
    point_tasks_at_stages(&pipeline, &batches, fills);
    sort_moments(&pipeline);
    ts_names_free(&by_place);
    free(fills);
    free(batches.items);
    return pipeline;
}

void ts_pipeline_free(ts_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->stages.count; i++)
        free(pipeline->stages.items[i].fills.items);
    for (size_t i = 0; i < pipeline->mbarriers.count; i++)
        free(pipeline->mbarriers.items[i].changes.items);
    free(pipeline->stages.items);
    free(pipeline->mbarriers.items);
    free(pipeline->tasks.items);
    free(pipeline->moments.items);
    *pipeline = (ts_pipeline){0};
}

unsigned ts_stage_state(const ts_stage *stage, uint64_t step)
{
    const ts_period now = {step, step + 1};
    unsigned state = 0;
    bool is_ready = false;
    for (size_t i = 0; i < stage->fills.count && stage->fills.items[i].filling.first <= step; i++) {
        const ts_fill *fill = &stage->fills.items[i];
        state |= ts_periods_meet(fill->filling, now) ? TS_STAGE_FILLING : 0;
        state |= ts_periods_meet(fill->reading, now) ? TS_STAGE_READ : 0;
        is_ready = step < fill->reading.first;
    }
    return state || !is_ready ? state : TS_STAGE_READY;
}

const ts_mbarrier *ts_mbarrier_at(const ts_mbarrier_history *history, uint64_t step)
{
    size_t count = history->changes.count;
    while (count && history->changes.items[count - 1].step > step)
        count--;
    return count ? &history->changes.items[count - 1].state : NULL;
}
