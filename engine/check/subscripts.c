// Accesses that stay in memory that exists, but not in the object that the source names: past the
// end of a row or a field, or in a variable whose scope has ended.
#include <inttypes.h>
#include <stdlib.h>

#include "check/stack_faults.h"

typedef struct overrun {
    uint32_t site; // its key
    uint64_t count;
    ts_party example;
    int64_t index, farthest;
} overrun;

// They wait for the launch's end, where it is known how far an index ran.
typedef struct subscripts {
    ts_table overruns; // by site
} subscripts;

static int64_t lane_index(const ts_site *site, const ts_event *event, uint32_t lane)
{
    if (!site->width || !event->data)
        return site->watch->constant_index;
    const ts_type *type = ts_builtin_type(TS_TYPE_SIGNED, site->width);
    return (int64_t)ts_value_number(type, event->data + (size_t)lane * site->width);
}

static void note_overrun(launch_check *check, subscripts *state, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    overrun *found =
        ts_table_entry(&state->overruns, &event->site, sizeof event->site, sizeof *found);
    if (!found->count) {
        found->example = ts_party_of(check, seen, first_lane(event->mask));
        found->index = lane_index(site, event, first_lane(event->mask));
    }
    found->count += lane_count(event->mask);
    TS_EACH_LANE (lane, event->mask)
        found->farthest = TS_MAX(found->farthest, lane_index(site, event, lane));
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)check, (void)state;
    return KIND(WATCH);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)block_state;
    const ts_watch *watch = check->launch->module->sites[seen->event->site].watch;
    if (watch && watch->kind == TS_WATCH_INDEX)
        note_overrun(check, state, seen);
    else if (watch && watch->kind == TS_WATCH_SCOPE)
        ts_report_ended_scope(check, seen, seen->event->mask, watch->name);
}

// `tile[0][i]` that runs on through the whole of the next row means the array as one flat row.
static bool is_flat_use(const ts_watch *watch, const overrun *found)
{
    return watch->is_first_row && found->farthest >= 2 * (int64_t)watch->array->count - 1;
}

static void report_overrun(launch_check *check, const ts_watch *watch, const overrun *found)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                                           found->example.origin, TS_NONE, 0);
    // What left the whole array has been reported at this line already.
    if (!finding)
        return;
    finding->count = found->count;
    const char *array = ts_words(list,
                                 watch->is_row     ? "a row of %s"
                                 : watch->is_field ? "the field %s"
                                                   : "%s",
                                 watch->name);
    ts_add_party(list, finding, found->example,
                 ts_words(list, "uses index %" PRId64 " in %s", found->index, array));
    finding->message = ts_words(list, "%s, which has %" PRIu64 " elements",
                                finding->parties[0].label, watch->array->count);
    finding->reason =
        ts_words(list, "It is %s. The access lands in %s, so nothing stops it.", watch->array->name,
                 watch->is_row ? "another row" : "another member or element");
    finding->remedy = watch->is_row
                          ? "Check the index against the row's length. To run through all rows on "
                            "purpose, use a flat pointer: `(&tile[0][0])[i]`."
                          : "Check the index against the array's length.";
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)status;
    ts_table *overruns = &((subscripts *)state)->overruns;
    for (size_t i = 0; i < overruns->entries.count; i++) {
        const overrun *entry = overruns->entries.items[i];
        const ts_watch *watch = check->launch->module->sites[entry->site].watch;
        if (!is_flat_use(watch, entry))
            report_overrun(check, watch, entry);
    }
    ts_table_free(overruns);
}

const analysis ts_subscript_analysis = {sizeof(subscripts), 0, begin, observe, NULL, end};
