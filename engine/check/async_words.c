// Says why nothing orders a pair of accesses in a pipeline. That takes what the threads had waited
// for at the time, so it is worked out when the pair is met.
#include "check/async.h"
#include "check/race.h"

typedef struct pair {
    const launch_check *check;
    const thread_access *earlier;
    const observation *seen;
    uint32_t thread; // that makes the later access
} pair;

static uint32_t line_of(const launch_check *check, uint32_t origin)
{
    return check->launch->module->sites[origin].location.line;
}

// A producer's first round rightly passes at once.
static bool is_suspect(const accessor *who, const accessor *other)
{
    wait_result result = who->wait.result;
    return result == WAIT_FAILED || result == WAIT_REPEATED ||
           (result == WAIT_ON_FRESH && !who->writes && other->writes);
}

static explanation explain_idle_wait(const pair *race)
{
    const accessor *a = race->earlier->accessor, *b = race->seen->accessor;
    const accessor *reader = a->writes ? b : a, *writer = a->writes ? a : b;
    if (!is_suspect(reader, writer) && !is_suspect(writer, reader))
        return (explanation){0};
    const mbarrier_wait *wait = is_suspect(reader, writer) ? &reader->wait : &writer->wait;
    const launch_check *check = race->check;
    const char *name = ts_mbarrier_name(check, wait->region, wait->offset);
    uint32_t line = line_of(check, wait->origin);
    if (wait->result == WAIT_FAILED)
        return (explanation){
            ts_words(check->findings, "The poll of %s at line %u failed, and its thread went on.",
                     name, line),
            "Poll in a loop until the phase is complete. If it never is, check the parity, and "
            "the counts of arrivals and bytes.",
            wait->origin, wait->call_site};
    return (explanation){
        ts_words(check->findings,
                 "The wait on %s at line %u can pass at once: parity %u is that of %s.", name, line,
                 wait->parity,
                 wait->result == WAIT_REPEATED ? "a phase that it has already waited for"
                                               : "the phase before the first"),
        PARITY_REMEDY, wait->origin, wait->call_site};
}

static explanation explain_loose_order(const pair *race)
{
    if (!ts_is_in_layer(race->check, race->earlier, race->seen->block, race->thread, LAYER_RAN))
        return (explanation){0};
    return (explanation){
        "A barrier stands between them, but it does not hand the write over: one side is .relaxed, "
        "or has block scope, which is the default, though the threads are in different blocks.",
        "Arrive with .release and wait with .acquire, both with .cluster between blocks."};
}

static explanation explain_signalled(const pair *race)
{
    const thread_access *copy = race->earlier;
    if (!copy->accessor->is_signalled)
        return (explanation){0};
    warp_access access = {copy->step, copy->block, .warp = copy->thread / TS_WARP_SIZE};
    const copy_signal *signal = ts_signal_of(race->check, &access, copy->thread % TS_WARP_SIZE);
    const char *end = "its mbarrier's phase";
    if (signal)
        end = ts_words(race->check->findings, "phase %u of %s", signal->phase,
                       ts_mbarrier_name(race->check, signal->region, signal->offset));
    return (explanation){
        ts_words(race->check->findings,
                 "The copy is under way until %s is complete, and no wait for that comes before "
                 "the other access. A barrier does not wait for copies.",
                 end),
        "Wait on that mbarrier first, and give its expect_tx the bytes of all copies of the phase.",
        race->seen->accessor->wait.origin, race->seen->accessor->wait.call_site};
}

static explanation explain_wgmma(const pair *race)
{
    if (race->earlier->accessor->agent != TS_AGENT_WGMMA)
        return (explanation){0};
    return (explanation){
        "A wgmma reads its tiles until a wgmma.wait_group has covered it, and no such wait comes "
        "before the write.",
        "Free the stage only after that wait. wait_group N leaves the latest N groups in flight, "
        "so after wait_group 1 it is the stage before that is free."};
}

static explanation explain_group(const pair *race)
{
    const thread_access *copy = race->earlier;
    const block_check *block = race->seen->block;
    const accessor *who = copy->accessor;
    if (!who->agent)
        return (explanation){0};
    if (copy->block != block->index)
        return (explanation){"The copy is another block's, and only what follows its own thread's "
                             "wait for it can be handed on.",
                             "Give each cell one block, or use two launches."};
    const warp_async *warp = ts_warp_async(race->check, block, copy->thread / TS_WARP_SIZE);
    const group_queue *queue = &warp->queues[who->agent];
    if (ts_has_waited_for(block, copy) ||
        ts_is_in_layer(race->check, copy, block, copy->thread, LAYER_KNOWN))
        return (explanation){"The thread that issued the copy has waited for it, but its wait "
                             "tells no other thread.",
                             "Put a __syncthreads() after the wait, not before it.",
                             .wait = queue->wait_origin};
    if (who->agent == TS_AGENT_COPY && warp->copies_awaited > copy->step)
        return (explanation){"An mbarrier tracks the copy, but no wait for that phase comes before "
                             "the other access.",
                             "Wait on the mbarrier first."};
    bool has_waited = queue->wait_step > copy->step;
    uint32_t wait = has_waited ? queue->wait_origin : 0;
    if (!ts_is_committed(queue, copy->thread % TS_WARP_SIZE, copy->step))
        return (explanation){"The copy has not been committed, and a wait covers only copies in "
                             "committed groups. A barrier does not wait for copies.",
                             "Commit the copy, wait for its group, and then pass a "
                             "__syncthreads().",
                             .wait = wait};
    if (!has_waited)
        return (explanation){"Its thread has not waited for the copy's group, and a barrier does "
                             "not wait for copies.",
                             "Wait for the group in the thread that issued it, and then pass a "
                             "__syncthreads()."};
    finding_list *list = race->check->findings;
    if (who->agent == TS_AGENT_BULK && who->writes && !queue->groups_left)
        return (explanation){"A wait with .read lasts only until the copy has read its source.",
                             "Wait without .read before using the destination.", .wait = wait};
    return (explanation){
        ts_words(list,
                 "The wait at line %u does not cover the copy: it covers the groups committed "
                 "before it, less the latest %u.",
                 line_of(race->check, wait), queue->groups_left),
        "Commit before waiting, once in every round even if there is nothing left to copy, and "
        "leave fewer groups in flight than were committed after this one.",
        .wait = wait};
}

static explanation explain_early_copy(const pair *race)
{
    const accessor *who = race->seen->accessor;
    if (!who->agent)
        return (explanation){0};
    if (!who->writes)
        return (explanation){
            ts_words(race->check->findings,
                     "Nothing leads from the write to the thread that issues the %s.",
                     who->agent == TS_AGENT_WGMMA ? "wgmma" : "copy"),
            uses_async_proxy(who)
                ? "After the writes run fence.proxy.async, and then a __syncthreads() or an "
                  "mbarrier, before it is issued."
                : "Put a __syncthreads() between the write and the copy."};
    return (explanation){
        "The copy may land as soon as it is issued, while the other access is still to come.",
        "If the access is to the old tile, issue the copy only after a __syncthreads() or a wait "
        "on an mbarrier that follows it. If it is to the new one, wait for the copy first.",
        who->wait.origin, who->wait.call_site};
}

// Whether a read that met an unfinished copy could also have come before its issue.
static bool may_be_refill(const pair *race)
{
    const thread_access *copy = race->earlier;
    thread_access issue = {copy->step, copy->block, .thread = copy->thread};
    const block_check *block = race->seen->block;
    return copy->accessor->agent && !race->seen->accessor->writes &&
           !(copy->block == block->index && ts_has_waited_for(block, copy)) &&
           ts_precedence(race->check, &issue, block, race->thread) != ORDERED;
}

explanation ts_explain_in_pipeline(const launch_check *check, const thread_access *earlier,
                                   const observation *seen, uint32_t lane)
{
    // The most particular first.
    static explanation (*const explainers[])(const pair *) = {
        explain_loose_order, explain_idle_wait, explain_signalled,
        explain_wgmma,       explain_group,     explain_early_copy};
    pair race = {check, earlier, seen, seen->event->warp * TS_WARP_SIZE + lane};
    explanation words = {0};
    for (size_t i = 0; i < TS_COUNT(explainers) && !words.reason; i++)
        words = explainers[i](&race);
    if (may_be_refill(&race) && !explain_idle_wait(&race).reason)
        words.remedy = ts_words(check->findings,
                                "%s If the read is meant for the old tile, issue the copy only "
                                "after a barrier that follows the read.",
                                words.remedy);
    return words;
}
