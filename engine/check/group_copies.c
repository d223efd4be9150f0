// OpenCL's asynchronous copies, which a work-group makes and waits for as one. The work-items do
// the copying, and the wait is a barrier; kernels/opencl/prelude.h tells what the race detector
// lacks.
#include <stdlib.h>

#include "check/analysis.h"

// The low bits of what a work-item tells. The others are a hash of its arguments, or an event.
typedef enum step_kind { COPY_ENDS, ARGUMENTS, COPY_BEGINS, WAIT_ENDS, STEP_KINDS } step_kind;

// As the first work-item to come that far told it.
typedef struct group_step {
    uint64_t told;
    ts_party party;
} group_step;

typedef struct copied_byte {
    cell_key key;
    uint32_t copy; // its COPY_BEGINS among the steps
    bool is_written;
} copied_byte;

typedef struct group_state {
    TS_VECTOR(group_step) steps;
    TS_VECTOR(uint32_t) unawaited; // among the steps
    uint32_t *steps_taken;         // per work-item
    ts_table events, bytes;
    uint64_t barrier_step;
    bool has_diverged;
} group_state;

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    const ts_module *module = check->launch->module;
    for (uint32_t i = 0; module->dialect == TS_DIALECT_OPENCL && i < module->site_count; i++)
        if (module->sites[i].watch && module->sites[i].watch->kind == TS_WATCH_GROUP_COPY)
            return KIND(WATCH) | KIND(RELEASE) | ACCESS_KINDS;
    return 0;
}

static ts_finding *report(launch_check *check, ts_finding_kind kind, ts_party party,
                          const char *action, const ts_party *other, const char *others_action)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, kind, TS_SEVERITY_ERROR, party.origin,
                                           other ? other->origin : TS_NONE, 1);
    if (!finding)
        return NULL;
    ts_add_party(list, finding, party, action);
    finding->message = finding->parties[0].label;
    if (other) {
        ts_add_party(list, finding, *other, others_action);
        finding->message =
            ts_words(list, "%s, but %s", finding->parties[0].label, finding->parties[1].label);
    }
    return finding;
}

static const char *action_of(uint64_t told)
{
    return told % STEP_KINDS == WAIT_ENDS ? "waits for a copy" : "starts a copy";
}

static void report_divergence(launch_check *check, group_state *group, const group_step *first,
                              const ts_party *other, const char *others_action)
{
    ts_finding *finding = report(check, TS_FINDING_BARRIER_DIVERGENCE, first->party,
                                 action_of(first->told), other, others_action);
    group->has_diverged = true;
    if (!finding)
        return;
    finding->reason = "All of a work-group must come to each async_work_group_copy() and "
                      "wait_group_events(), with the same arguments.";
    finding->remedy = "Make the call and its arguments independent of the work-item.";
}

static void end_wait(launch_check *check, group_state *group, const group_step *wait)
{
    uint64_t event = wait->told / STEP_KINDS;
    size_t kept = 0;
    for (size_t i = 0; i < group->unawaited.count; i++)
        if (group->steps.items[group->unawaited.items[i]].told / STEP_KINDS != event)
            group->unawaited.items[kept++] = group->unawaited.items[i];
    group->unawaited.count = kept;
    if (!kept)
        ts_table_free(&group->bytes);
    ts_finding *finding = ts_table_find(&group->events, &event, sizeof event)
                              ? NULL
                              : report(check, TS_FINDING_RUNTIME_ERROR, wait->party,
                                       "waits for an event that no copy has returned", NULL, NULL);
    if (finding)
        finding->remedy = "Give wait_group_events() only what async_work_group_copy() returns.";
}

static void take_step(launch_check *check, group_state *group, group_step step)
{
    uint32_t index = group->steps_taken[step.party.thread]++;
    if (index < group->steps.count) {
        const group_step *first = &group->steps.items[index];
        if (first->party.site != step.party.site)
            report_divergence(check, group, first, &step.party, "has come to this call instead");
        else if (first->told != step.told)
            report_divergence(check, group, first, &step.party, "gives other arguments");
        return;
    }
    TS_PUSH(group->steps, step);
    uint64_t event = step.told / STEP_KINDS;
    if (step.told % STEP_KINDS == WAIT_ENDS)
        end_wait(check, group, &step);
    if (step.told % STEP_KINDS == COPY_BEGINS) {
        TS_PUSH(group->unawaited, index);
        ts_table_entry(&group->events, &event, sizeof event, sizeof event);
    }
}

// With no barrier since the copy began, the race detector reports it.
static bool is_in_flight(const group_state *group, uint32_t copy)
{
    for (size_t i = 0; i < group->unawaited.count; i++)
        if (group->unawaited.items[i] == copy)
            return group->steps.items[copy].party.step < group->barrier_step;
    return false;
}

static void take_access(launch_check *check, group_state *group, const observation *seen,
                        uint32_t lane)
{
    uint32_t latest = group->steps_taken[seen->event->warp * TS_WARP_SIZE + lane] - 1;
    bool copies = latest != TS_NONE && group->steps.items[latest].told % STEP_KINDS == COPY_BEGINS;
    const copied_byte *met = NULL;
    cell_key key = cell_key_of(seen, lane);
    for (uint32_t i = 0; i < seen->accessor->width && !met; i++, key.offset++) {
        copied_byte *byte = ts_table_find(&group->bytes, &key, sizeof key);
        if (byte && byte->copy != latest && (byte->is_written || seen->accessor->writes) &&
            is_in_flight(group, byte->copy))
            met = byte;
        else if (copies)
            *(copied_byte *)ts_table_entry(&group->bytes, &key, sizeof key, sizeof *byte) =
                (copied_byte){key, latest, seen->accessor->writes};
    }
    ts_finding *finding =
        met ? report(check, TS_FINDING_DATA_RACE, ts_party_of(check, seen, lane), NULL,
                     &group->steps.items[met->copy].party, "has a copy under way")
            : NULL;
    if (!finding)
        return;
    finding->reason = "Neither a barrier nor a wait for another event completes a copy.";
    finding->remedy = "Call wait_group_events() with that copy's event first.";
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state;
    group_state *group = block_state;
    const ts_event *event = seen->event;
    const ts_watch *watch =
        event->kind == TS_EVENT_WATCH ? check->launch->module->sites[event->site].watch : NULL;
    bool tells = watch && watch->kind == TS_WATCH_GROUP_COPY && event->data;
    if (event->kind == TS_EVENT_RELEASE)
        group->barrier_step = seen->step;
    if (!group->steps_taken)
        group->steps_taken = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof(uint32_t));
    TS_EACH_LANE (lane, tells || (seen->accessor && group->unawaited.count) ? event->mask : 0) {
        if (group->has_diverged)
            return;
        if (seen->accessor) {
            take_access(check, group, seen, lane);
            continue;
        }
        group_step step = {.party = ts_party_of(check, seen, lane)};
        memcpy(&step.told, event->data + lane * sizeof step.told, sizeof step.told);
        take_step(check, group, step);
    }
}

static void check_end(launch_check *check, group_state *group)
{
    for (uint32_t thread = 0; thread < check->threads && !group->has_diverged; thread++) {
        if (group->steps_taken[thread] == group->steps.count)
            continue;
        const group_step *missed = &group->steps.items[group->steps_taken[thread]];
        ts_party absent = missed->party;
        absent.thread = thread;
        report_divergence(check, group, missed, &absent, "never does");
    }
    for (size_t i = 0; i < group->unawaited.count && !group->has_diverged; i++) {
        ts_finding *finding =
            report(check, TS_FINDING_DATA_RACE, group->steps.items[group->unawaited.items[i]].party,
                   "starts a copy that is never waited for", NULL, NULL);
        if (finding)
            finding->remedy = "Call wait_group_events() with its event before the kernel ends.";
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block;
    group_state *group = block_state;
    if (group->steps.count && !cut_short)
        check_end(check, group);
    free(group->steps.items);
    free(group->unawaited.items);
    free(group->steps_taken);
    ts_table_free(&group->events);
    ts_table_free(&group->bytes);
}

const analysis ts_group_copy_analysis = {0, sizeof(group_state), begin, observe, end_block};
