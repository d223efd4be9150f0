// Threads of a block that do not meet at the same barrier, told apart by their call stacks.
#include <stdlib.h>

#include "check/order.h"

// A call stack, interned: equal stacks are one pointer. NULL is the kernel's own frame.
typedef struct call_stack {
    const struct call_stack *caller;
    uint64_t site;
} call_stack;

typedef struct arrival {
    ts_party party; // of its first thread
    const call_stack *stack;
    uint32_t barrier, threads;
} arrival;

typedef struct block_barriers {
    const call_stack **stacks;  // per thread; NULL until one of them calls
    TS_VECTOR(arrival) waiting; // at barriers of the whole block, an entry for each place
    ts_party first_exit;
    uint32_t exited;
} block_barriers;

static void follow_call(launch_check *check, ts_table *stacks, block_barriers *barriers,
                        const ts_event *event)
{
    // Such a call reaches no barrier, and is not reported at every detail.
    if (check->launch->module->sites[event->site].full_only)
        return;
    if (!barriers->stacks)
        barriers->stacks = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof *barriers->stacks);
    const call_stack **lanes = &barriers->stacks[event->warp * TS_WARP_SIZE], *callee = NULL;
    TS_EACH_LANE (lane, event->mask) {
        if (event->kind == TS_EVENT_RETURN) {
            lanes[lane] = lanes[lane] ? lanes[lane]->caller : NULL;
            continue;
        }
        call_stack key = {lanes[lane], event->site};
        if (!callee || callee->caller != key.caller)
            callee = ts_table_entry(stacks, &key, sizeof key, sizeof key);
        lanes[lane] = callee;
    }
}

static void add_arrival(launch_check *check, block_barriers *barriers, const observation *seen,
                        uint32_t lanes, const call_stack *stack)
{
    const ts_event *event = seen->event;
    for (size_t i = 0; i < barriers->waiting.count; i++) {
        arrival *known = &barriers->waiting.items[i];
        if (known->party.site == event->site && known->stack == stack &&
            known->barrier == event->barrier) {
            known->threads += lane_count(lanes);
            return;
        }
    }
    TS_PUSH(barriers->waiting, (arrival){ts_party_of(check, seen, first_lane(lanes)), stack,
                                         event->barrier, lane_count(lanes)});
}

static void arrive(launch_check *check, block_barriers *barriers, const observation *seen)
{
    const ts_event *event = seen->event;
    if (event->barrier_threads) // such a barrier is made to be reached from different places
        return;
    if (!barriers->stacks) {
        add_arrival(check, barriers, seen, event->mask, NULL);
        return;
    }
    const call_stack **stacks = &barriers->stacks[event->warp * TS_WARP_SIZE];
    for (uint32_t left = event->mask; left;) {
        const call_stack *stack = stacks[first_lane(left)];
        uint32_t lanes = 0;
        TS_EACH_LANE (lane, left)
            lanes |= (uint32_t)(stacks[lane] == stack) << lane;
        add_arrival(check, barriers, seen, lanes, stack);
        left &= ~lanes;
    }
}

// Two threads can stand at one line by way of different calls: those then say more.
static void find_first_difference(const ts_site *sites, const arrival *a, const arrival *b,
                                  uint32_t at[2])
{
    at[0] = a->party.origin;
    at[1] = b->party.origin;
    const call_stack *left = a->stack, *right = b->stack;
    for (; at[0] == at[1] && left && right; left = left->caller, right = right->caller) {
        if (sites[left->site].location.line && sites[right->site].location.line) {
            at[0] = (uint32_t)left->site;
            at[1] = (uint32_t)right->site;
        }
    }
}

static const char *threads_words(finding_list *list, uint32_t count)
{
    return ts_words(list, "%u thread%s", count, count == 1 ? "" : "s");
}

static void report_split(launch_check *check, const arrival *a, const arrival *b)
{
    finding_list *list = check->findings;
    uint32_t at[2];
    find_first_difference(check->launch->module->sites, a, b, at);
    ts_finding *finding =
        ts_count_finding(list, TS_FINDING_BARRIER_DIVERGENCE, TS_SEVERITY_ERROR, at[0], at[1], 1);
    if (!finding)
        return;
    const char *doing =
        at[0] == a->party.origin ? "waits at this barrier" : "waits at a barrier inside this call";
    ts_party parties[] = {a->party, b->party};
    for (unsigned i = 0; i < 2; i++) {
        parties[i].origin = at[i];
        ts_add_party(list, finding, parties[i], doing);
    }
    finding->message =
        ts_words(list, "block %u meets at different barriers: %s at line %u and %u at line %u",
                 a->party.block, threads_words(list, a->threads), finding->parties[0].place.line,
                 b->threads, finding->parties[1].place.line);
    finding->reason = "All threads of a block must reach the same __syncthreads(). Otherwise the "
                      "block may hang, or go on with its data half written.";
    finding->remedy = "Move the barrier out of the branch or loop that only some threads take, "
                      "and guard only the work.";
}

static void report_exit(launch_check *check, const block_barriers *barriers)
{
    finding_list *list = check->findings;
    const arrival *waiter = &barriers->waiting.items[0];
    if (!check->launch->module->sites[waiter->party.origin].location.line)
        return;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_BARRIER_DIVERGENCE, TS_SEVERITY_WARNING,
                                           waiter->party.origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, waiter->party, "waits at this barrier");
    ts_add_party(list, finding, barriers->first_exit, "exits without reaching it");
    finding->message =
        ts_words(list, "%s of block %u left the kernel, past a barrier with %u waiting",
                 threads_words(list, barriers->exited), waiter->party.block, waiter->threads);
    finding->reason = "From sm_70 on the hardware stops waiting for a thread that exits, but the "
                      "programming guide leaves this undefined.";
    finding->remedy = "Keep every thread until the last barrier: guard the work with an `if` in "
                      "place of returning early, and give all threads the same number of rounds.";
}

static void report_splits(launch_check *check, const block_barriers *barriers)
{
    for (size_t i = 1; i < barriers->waiting.count; i++)
        report_split(check, &barriers->waiting.items[0], &barriers->waiting.items[i]);
}

static void release(launch_check *check, block_barriers *barriers)
{
    report_splits(check, barriers);
    if (barriers->exited && barriers->waiting.count)
        report_exit(check, barriers);
    barriers->waiting.count = 0;
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    uint32_t kinds = KIND(CALL) | KIND(RETURN) | KIND(ARRIVE) | KIND(RELEASE) | KIND(EXIT);
    return check->traits.has_barriers ? kinds : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    block_barriers *barriers = block_state;
    const ts_event *event = seen->event;
    if (event->kind == TS_EVENT_ARRIVE) {
        arrive(check, barriers, seen);
    } else if (event->kind == TS_EVENT_RELEASE) {
        if (ts_releases_whole_block(seen))
            release(check, barriers);
    } else if (event->kind == TS_EVENT_EXIT) {
        if (!barriers->exited)
            barriers->first_exit = ts_party_of(check, seen, first_lane(event->mask));
        barriers->exited += lane_count(event->mask);
    } else {
        follow_call(check, state, barriers, event);
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block, (void)cut_short;
    block_barriers *barriers = block_state;
    report_splits(check, barriers);
    free(barriers->stacks);
    free(barriers->waiting.items);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)check, (void)status;
    ts_table_free(state);
}

const analysis ts_barrier_analysis = {
    sizeof(ts_table), sizeof(block_barriers), begin, observe, end_block, end,
};
