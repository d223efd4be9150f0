#include "schedule/searched_witness.h"

#include <inttypes.h>

#include "schedule/enumerate.h"

typedef struct other_result {
    const ts_run_spec *spec;
    const ts_result *usual;
    ts_flip *found;
    bool exists;
} other_result;

// A witness is repeated with no stops at fences, whose order may then be another.
static bool can_be_repeated(ts_run_spec spec, const ts_schedule *schedule, const ts_result *result)
{
    ts_error error = {0};
    spec.schedule = schedule;
    spec.detail = TS_DETAIL_OUTPUT;
    ts_result *again = ts_make_result(spec, &error);
    const bool is_same = again && again->digest == result->digest;
    ts_result_free(again);
    ts_error_clear(&error);
    return is_same;
}

static void take_result(void *context, ts_result *result, const ts_schedule *schedule)
{
    other_result *other = context;
    const bool differs = result->digest != other->usual->digest;
    other->exists |= differs;
    if (!differs || other->found->result || !can_be_repeated(*other->spec, schedule, result)) {
        ts_result_free(result);
        return;
    }
    other->found->result = result;
    other->found->schedule =
        (ts_schedule){ts_copy(schedule->items, schedule->count * sizeof(ts_turn)), schedule->count,
                      schedule->count};
}

static void describe_schedule(const ts_launch *launch, const ts_finding *finding,
                              const ts_schedule *schedule, ts_buffer *text)
{
    const ts_site *sites = launch->module->sites;
    for (const ts_turn *turn = schedule->items; turn < schedule->items + schedule->count; turn++) {
        for (int side = 0; side < 2; side++) {
            const ts_party *load = &finding->parties[side], *write = &finding->parties[!side];
            if (turn->lag != TS_LAG_PROMISED || turn->launch != launch->index ||
                turn->site != load->site)
                continue;
            ts_buffer_printf(
                text,
                "Witness: what block %u thread %u does after line %u overtakes its "
                "read there, which finds a later write such as that of line %u. Then:\n",
                turn->block, turn->warp * TS_WARP_SIZE + first_lane(turn->mask),
                sites[load->origin].location.line, sites[write->origin].location.line);
            return;
        }
    }
    ts_buffer_printf(text, "Witness, for the run's races together: an order from the systematic "
                           "search. Then:\n");
}

void ts_search_for_witness(const ts_run_spec *spec, const ts_launch *launch,
                           const ts_finding *finding, const ts_result *usual, ts_flip *found,
                           ts_witness *witness)
{
    other_result other = {spec, usual, found};
    ts_enumeration search = {take_result, &other};
    ts_buffer *text = &witness->description;
    ts_enumerate(spec, &search);
    if (found->result) {
        describe_schedule(launch, finding, &found->schedule, text);
        ts_result_contrast(found->result, usual, TS_WITNESS_DIFFERENCES, text);
    } else if ((witness->is_harmless = !search.why_incomplete && !other.exists)) {
        ts_buffer_printf(text,
                         "No witness: with these inputs it cannot change the result, since every "
                         "order comes down to one of %" PRIu64 " schedules, and all give the "
                         "same.\n",
                         search.schedules);
    }
}
