// Finds the moment that a stop's anchor describes.
#include <stdlib.h>
#include <string.h>

#include "lesson/evaluate.h"

typedef struct finder {
    ts_evaluator *evaluator;
    const ts_anchor *anchor;
    const ts_launch *launch;
    ts_moment moment;   // of the event being looked at
    ts_evaluated place; // READ, WRITE
    const ts_expression *condition;
    uint32_t *passes; // BEFORE, AFTER: how often each traced thread has started the line
} finder;

static uint32_t lanes_on_line(finder *find, const ts_event *event, uint32_t lanes)
{
    const ts_anchor *anchor = find->anchor;
    uint32_t traced = event->block - find->launch->first_traced, in_pass = 0;
    if (!ts_event_is_on(find->launch, event, anchor->text) ||
        traced >= find->launch->traced_count ||
        (anchor->kind == TS_ANCHOR_BEFORE && event->kind != TS_EVENT_LINE))
        return 0;
    if (!find->passes)
        return lanes;
    uint32_t *passes =
        find->passes + traced * ts_round_up(ts_volume(find->launch->block), TS_WARP_SIZE);
    TS_EACH_LANE (lane, lanes) {
        uint32_t *pass = &passes[event->warp * TS_WARP_SIZE + lane];
        *pass += event->kind == TS_EVENT_LINE;
        in_pass |= (uint32_t)(*pass == anchor->pass) << lane;
    }
    return in_pass;
}

// An event of a whole block has no lanes; it counts as its first thread's.
static uint32_t matching_lanes(finder *find, const ts_event *event, uint32_t lanes)
{
    const ts_anchor *anchor = find->anchor;
    switch (anchor->kind) {
    case TS_ANCHOR_PHASE:
        return event->kind == TS_EVENT_RELEASE;
    case TS_ANCHOR_PRINTF:
        return ts_event_prints(event, anchor->text) ? lanes : 0;
    case TS_ANCHOR_READ:
    case TS_ANCHOR_WRITE:
        if (event->kind == (anchor->kind == TS_ANCHOR_READ ? TS_EVENT_STORE : TS_EVENT_LOAD))
            return 0;
        return lanes & ts_lanes_touching(find->launch, event, find->place);
    case TS_ANCHOR_EVENT:
        return strcmp(ts_event_kind_name(event->kind), anchor->text) ? 0 : lanes;
    case TS_ANCHOR_WHEN:
        return ts_evaluate_truth(find->evaluator, &(ts_context){find->moment, NULL},
                                 find->condition)
                   ? lanes
                   : 0;
    default:
        return event->mask ? lanes_on_line(find, event, lanes) : 0;
    }
}

static uint32_t chosen_lanes(const ts_anchor *anchor, const ts_event *event)
{
    bool names_block = anchor->block != TS_NONE;
    bool implies_block = anchor->thread != TS_NONE || anchor->kind == TS_ANCHOR_PHASE;
    if ((names_block || implies_block) && event->block != (names_block ? anchor->block : 0))
        return 0;
    if (!event->mask || anchor->thread == TS_NONE)
        return event->mask ? event->mask : 1;
    return event->warp == anchor->thread / TS_WARP_SIZE
               ? event->mask & 1U << anchor->thread % TS_WARP_SIZE
               : 0;
}

static uint32_t thread_of(const ts_event *event, uint32_t lanes)
{
    return event->mask ? event->warp * TS_WARP_SIZE + (uint32_t)__builtin_ctz(lanes) : 0;
}

static bool scan(finder *find, ts_moment *found)
{
    const ts_anchor *anchor = find->anchor;
    bool wants_last = anchor->kind == TS_ANCHOR_AFTER || anchor->pass == TS_LAST_PASS;
    uint32_t wanted = find->passes || !anchor->pass ? 1 : anchor->pass, seen = 0;
    uint64_t last_step = ts_launch_end(find->evaluator, find->moment).step;
    for (uint64_t step = 1; step <= last_step && ts_spend(find->evaluator, 1); step++) {
        ts_event event;
        if (!ts_timeline_event(ts_timeline_at(find->evaluator, find->moment), step, &event))
            break;
        uint32_t lanes = chosen_lanes(anchor, &event);
        if (!lanes)
            continue;
        ts_moment moment = {find->moment.launch, step, event.block, thread_of(&event, lanes)};
        if (anchor->kind == TS_ANCHOR_WHEN)
            find->moment = moment;
        lanes = matching_lanes(find, &event, lanes);
        if (!lanes)
            continue;
        *found = moment;
        found->thread = thread_of(&event, lanes);
        if (++seen == wanted && !wants_last)
            return true;
    }
    return seen && wants_last;
}

static bool find_in_launch(ts_evaluator *evaluator, const ts_anchor *anchor, uint32_t launch,
                           ts_moment *found)
{
    finder find = {evaluator, anchor, ts_launch_of(evaluator, launch), .moment.launch = launch};
    if (anchor->block != TS_NONE && anchor->block >= ts_volume(find.launch->grid))
        return false;
    find.moment.block = anchor->block == TS_NONE ? 0 : anchor->block;
    if (anchor->kind == TS_ANCHOR_READ || anchor->kind == TS_ANCHOR_WRITE) {
        find.place = ts_evaluate_text(evaluator, find.moment, anchor->text);
        if (find.place.kind != TS_EVALUATED_MEMORY)
            ts_evaluation_fail(evaluator, "'%s' is no cell or array in memory", anchor->text);
    } else if (anchor->kind == TS_ANCHOR_WHEN) {
        find.condition = ts_expression_parse(anchor->text, &evaluator->scratch, &evaluator->error);
        evaluator->failed |= !find.condition;
    } else if ((anchor->kind == TS_ANCHOR_BEFORE || anchor->kind == TS_ANCHOR_AFTER) &&
               anchor->pass && anchor->pass != TS_LAST_PASS) {
        uint64_t threads =
            find.launch->traced_count * ts_round_up(ts_volume(find.launch->block), TS_WARP_SIZE);
        find.passes = ts_spend(evaluator, threads) ? ts_alloc(threads, sizeof *find.passes) : NULL;
    }
    bool was_found = scan(&find, found);
    free(find.passes);
    return was_found && !evaluator->failed;
}

bool ts_find_anchor(ts_evaluator *evaluator, const ts_anchor *anchor, ts_moment *moment)
{
    uint32_t launches = evaluator->run->launch_count;
    bool names_launch = anchor->launch != TS_NONE;
    *moment = (ts_moment){.launch = names_launch ? anchor->launch : 0};
    if (moment->launch >= launches)
        return false;
    if (anchor->kind == TS_ANCHOR_END)
        *moment = ts_launch_end(evaluator, (ts_moment){.launch = launches - 1});
    if (anchor->kind == TS_ANCHOR_START || anchor->kind == TS_ANCHOR_END)
        return true;
    for (uint32_t launch = moment->launch, end = names_launch ? launch + 1 : launches; launch < end;
         launch++)
        if (find_in_launch(evaluator, anchor, launch, moment))
            return true;
    return false;
}
