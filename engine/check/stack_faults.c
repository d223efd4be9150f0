#include "check/stack_faults.h"

#include <inttypes.h>

static ts_finding *count_fault(launch_check *check, const observation *seen, uint32_t lanes)
{
    // The back end's own verdict is counted with the other bad accesses.
    uint64_t count = seen->event->kind == TS_EVENT_BAD_ACCESS ? 0 : lane_count(lanes);
    return ts_count_finding(check->findings, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                            seen->event->origin, TS_NONE, count);
}

// "thread 3 reads OBJECT, FAULT"
static void describe(launch_check *check, ts_finding *finding, const observation *seen,
                     uint32_t lanes, const char *object, const char *fault)
{
    finding_list *list = check->findings;
    ts_party party = ts_party_of(check, seen, first_lane(lanes));
    ts_event_kind kind = check->launch->module->sites[party.site].kind;
    party.region = TS_NONE;
    ts_add_party(
        list, finding, party,
        ts_words(list, "%s %s", kind == TS_EVENT_WATCH ? "uses" : ts_access_verb(kind), object));
    finding->message = ts_words(list, "%s, %s", finding->parties[0].label, fault);
}

void ts_report_ended_scope(launch_check *check, const observation *seen, uint32_t lanes,
                           const char *name)
{
    ts_finding *finding = count_fault(check, seen, lanes);
    if (!finding)
        return;
    describe(check, finding, seen, lanes, name, "whose scope has ended");
    finding->reason = "A variable ends with its block or its function, and an optimised build then "
                      "gives its place to another. A pointer or a reference to it dangles.";
    finding->remedy = "Declare it further out, or keep its value rather than its address.";
}

static void report_temporary(launch_check *check, const observation *seen, uint32_t lanes)
{
    ts_finding *finding = count_fault(check, seen, lanes);
    if (!finding)
        return;
    describe(check, finding, seen, lanes, "a temporary", "whose statement has ended");
    finding->reason = "A temporary ends with the statement that made it. A reference that a "
                      "function such as min or max hands back does not keep it alive.";
    finding->remedy = "Keep the value: declare the variable without the `&`.";
}

static void report_returned(launch_check *check, const activation *call, const observation *seen,
                            uint32_t lanes, uint64_t offset)
{
    finding_list *list = check->findings;
    const ts_module *module = check->launch->module;
    ts_finding *finding = count_fault(check, seen, lanes);
    if (!finding)
        return;
    const ts_function *function = &module->functions[call->function];
    const ts_variable *variable = ts_variable_in_frame(function, offset);
    describe(check, finding, seen, lanes,
             ts_words(list, "%s of %s", variable ? variable->name : "a temporary",
                      function->source_name),
             "which has returned");
    finding->reason =
        ts_words(list,
                 "A function's locals and temporaries end when it returns, as %s did "
                 "on line %u. A pointer or a reference to one then dangles.",
                 function->source_name, module->sites[call->return_origin].location.line);
    finding->remedy = "Return the value itself, or let the caller own the storage.";
}

// The variable beside a gap that an access was likelier meant for. Overruns are the commoner, and
// only an array has a gap on both sides.
static const ts_variable *variable_beside(const ts_function *function, const ts_frame_gap *gap,
                                          uint64_t offset)
{
    const ts_variable *below = gap->offset ? ts_variable_in_frame(function, gap->offset - 1) : NULL;
    const ts_variable *above = ts_variable_in_frame(function, gap->offset + gap->size);
    bool is_near_above = offset - gap->offset >= gap->size - gap->size / 4;
    if (below && (!above || (!is_near_above && below->type->kind >= TS_TYPE_ARRAY)))
        return below;
    return above;
}

static void report_overrun(launch_check *check, const ts_function *function,
                           const observation *seen, uint32_t lanes, uint64_t offset)
{
    finding_list *list = check->findings;
    const ts_variable *variable =
        variable_beside(function, ts_gap_in_frame(function, offset), offset);
    ts_finding *finding = variable ? count_fault(check, seen, lanes) : NULL;
    if (!finding)
        return;
    const ts_type *type = variable->type;
    int64_t into = (int64_t)offset - variable->frame_offset;
    bool is_array = type->kind == TS_TYPE_ARRAY && type->element->size;
    int64_t step = is_array ? (int64_t)type->element->size : 1;
    int64_t index = (into - (into < 0 ? step - 1 : 0)) / step;
    finding->cell = ts_words(list, is_array ? "%2$s[%1$" PRId64 "]" : "byte %" PRId64 " of %s",
                             index, variable->name);
    describe(check, finding, seen, lanes, finding->cell,
             ts_words(list, "%s of %s's local %s", into < 0 ? "before the start" : "past the end",
                      function->source_name, variable->name));
    finding->reason = ts_words(list,
                               "It is %s, declared on line %u. A pointer into it left it, for what "
                               "would be another variable's place on the stack.",
                               type->name, variable->line);
    finding->remedy = "Check the index or the count against the array's length.";
}

static uint32_t lanes_uncovered(const activation *call, uint32_t lanes)
{
    uint32_t uncovered = 0;
    TS_EACH_LANE (lane, lanes & call->ended)
        uncovered |= (uint32_t)!call->covered_at[lane] << lane;
    return uncovered;
}

static uint32_t judge_own_frame(launch_check *check, const ts_site *site, const observation *seen,
                                uint32_t lanes, uint64_t offset)
{
    const ts_module *module = check->launch->module;
    const ts_variable *variable = ts_variable_in_frame(&module->functions[site->function], offset);
    if (variable && ts_is_past_scope(module, variable, site->instruction))
        ts_report_ended_scope(check, seen, lanes, variable->name);
    else if (!variable && module->instructions[site->instruction].stack_watch == TS_STACK_TEMPORARY)
        report_temporary(check, seen, lanes);
    else
        return 0;
    return lanes;
}

uint32_t ts_judge_landing(launch_check *check, const warp_calls *warp, const activation *call,
                          const observation *seen, uint32_t lanes, uint64_t offset)
{
    const ts_module *module = check->launch->module;
    const ts_function *function = &module->functions[call->function];
    const ts_site *site = &module->sites[seen->event->site];
    const ts_instruction *access = &module->instructions[site->instruction];
    uint32_t dangling = access->stack_watch >= TS_STACK_ALWAYS ? lanes_uncovered(call, lanes) : 0;
    if (dangling)
        report_returned(check, call, seen, dangling, offset);
    uint32_t live = seen->event->kind == TS_EVENT_BAD_ACCESS ? 0 : lanes & call->live;
    if (!live)
        return dangling;
    // A wide access may begin inside.
    uint64_t last = offset + site->width - 1;
    const ts_frame_gap *gap = ts_gap_in_frame(function, offset);
    if (!gap)
        gap = ts_gap_in_frame(function, last);
    if (gap && (site->kind == TS_EVENT_STORE || access->loaded_use)) {
        report_overrun(check, function, seen, live, TS_MAX(offset, gap->offset));
        return dangling | live;
    }
    uint32_t running = access->stack_watch >= TS_STACK_ENDED && site->function == call->function
                           ? ts_lanes_running(warp, call, live)
                           : 0;
    return dangling | (running ? judge_own_frame(check, site, seen, running, offset) : 0);
}
