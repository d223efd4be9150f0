// Counts over a launch's events, from its start up to a moment.
#include "lesson/tally.h"

#include <math.h>
#include <string.h>

#include "check/check.h"

static bool holds(const char *bytes, size_t size, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= size; at++)
        if (!length || !memcmp(bytes + at, text, length))
            return true;
    return false;
}

bool ts_event_prints(const ts_event *event, const char *text)
{
    return event->kind == TS_EVENT_PRINT && holds((const char *)event->data, event->size, text);
}

bool ts_event_is_on(const ts_launch *launch, const ts_event *event, const char *text)
{
    const ts_module *module = launch->module;
    if (event->origin >= module->site_count)
        return false;
    ts_location location = module->sites[event->origin].location;
    size_t length = 0;
    const char *line =
        location.line ? ts_source_line(&module->sources[location.source], location.line, &length)
                      : "";
    return holds(line, length, text);
}

uint32_t ts_lanes_touching(const ts_launch *launch, const ts_event *event, ts_evaluated place)
{
    bool is_access = event->kind == TS_EVENT_LOAD || event->kind == TS_EVENT_STORE ||
                     event->kind == TS_EVENT_ATOMIC;
    if (!is_access || event->region != place.index ||
        (launch->regions[place.index].space == TS_SPACE_SHARED &&
         event->block != place.moment.block))
        return 0;
    uint32_t lanes = 0, width = launch->module->sites[event->site].width;
    TS_EACH_LANE (lane, event->mask) {
        uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, lane);
        if (offset < place.offset + place.type->size && place.offset < offset + width)
            lanes |= 1U << lane;
    }
    return lanes;
}

// Of several lanes that store to one cell at once, the one whose value is there afterwards.
static uint32_t surviving_lane(ts_evaluator *evaluator, const ts_launch *launch,
                               const ts_event *event, ts_evaluated place, uint32_t lanes)
{
    uint32_t width = launch->module->sites[event->site].width, survivor = TS_NONE, last = 0;
    uint8_t bytes[TS_MAX_ACCESS_BYTES];
    bool written[TS_MAX_ACCESS_BYTES];
    uint64_t size = TS_MIN(place.type->size, width);
    ts_timeline_read(ts_timeline_at(evaluator, place.moment), place.index, place.moment.block,
                     place.offset, size, bytes, written);
    TS_EACH_LANE (lane, lanes) {
        uint64_t within = place.offset - (uint64_t)ts_lane_offset(&event->offsets, lane);
        if (event->kind == TS_EVENT_STORE && event->data && within <= width - size &&
            !memcmp(event->data + lane * width + within, bytes, size))
            survivor = lane;
        last = lane;
    }
    return survivor == TS_NONE && event->kind != TS_EVENT_STORE ? last : survivor;
}

double ts_tally_accesses(ts_evaluator *evaluator, ts_evaluated place, ts_access_tally what)
{
    const ts_launch *launch = ts_launch_of(evaluator, place.moment.launch);
    ts_timeline *timeline = ts_timeline_at(evaluator, place.moment);
    ts_event_kind ignored = what == TS_TALLY_READS ? TS_EVENT_STORE : TS_EVENT_LOAD;
    double total = what == TS_TALLY_WRITER ? -1 : 0;
    ts_event event;
    for (uint64_t step = 1; step <= place.moment.step && ts_spend(evaluator, 1) &&
                            ts_timeline_event(timeline, step, &event);
         step++) {
        uint32_t lanes = event.kind == ignored ? 0 : ts_lanes_touching(launch, &event, place);
        if (what != TS_TALLY_WRITER) {
            total += __builtin_popcount(lanes);
        } else if (lanes) {
            uint32_t lane = surviving_lane(evaluator, launch, &event, place, lanes);
            total = lane == TS_NONE ? total : event.warp * TS_WARP_SIZE + lane;
        }
    }
    return total;
}

static uint64_t share_of(const ts_launch *launch, const ts_event *event, ts_event_tally what)
{
    uint64_t lanes = (uint64_t)__builtin_popcount(event->mask);
    switch (what) {
    case TS_TALLY_SKIPPED:
        return event->kind == TS_EVENT_BAD_ACCESS ? lanes : 0;
    case TS_TALLY_TURNS:
        return event->kind == TS_EVENT_LINE;
    case TS_TALLY_LANES:
        return event->kind == TS_EVENT_LINE ? lanes : 0;
    case TS_TALLY_ATOMICS:
        return event->kind == TS_EVENT_ATOMIC ? lanes : 0;
    case TS_TALLY_CONFLICTS:
        return ts_event_cost(launch, event).conflicts;
    case TS_TALLY_SECTORS:
        return ts_event_cost(launch, event).sectors;
    default:
        return ts_event_cost(launch, event).global_requests;
    }
}

static bool is_in_source(const ts_module *module, const char *text)
{
    for (uint32_t i = 0; i < module->source_count; i++)
        if (module->sources[i].text && strstr(module->sources[i].text, text))
            return true;
    return !*text;
}

double ts_tally_events(ts_evaluator *evaluator, ts_moment moment, const char *text,
                       ts_event_tally what)
{
    const ts_launch *launch = ts_launch_of(evaluator, moment.launch);
    ts_timeline *timeline = ts_timeline_at(evaluator, moment);
    uint64_t total = 0;
    ts_event event;
    if (what != TS_TALLY_PRINTED && !is_in_source(launch->module, text))
        ts_error_set(&evaluator->doubt, "no line of the source holds '%s', so it counts nothing",
                     text);
    for (uint64_t step = 1;
         step <= moment.step && ts_spend(evaluator, 1) && ts_timeline_event(timeline, step, &event);
         step++) {
        if (what == TS_TALLY_PRINTED)
            total += ts_event_prints(&event, text);
        else if (what == TS_TALLY_BARRIERS)
            total += event.kind == TS_EVENT_RELEASE && event.block == moment.block;
        else if (ts_event_is_on(launch, &event, text))
            total += share_of(launch, &event, what);
    }
    return (double)total;
}
