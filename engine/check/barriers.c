// Threads of a block that do not meet at the same barrier, told apart by their call stacks.
#include <stdlib.h>

#include "check/order.h"
#include "check/position.h"

// A call stack, interned: equal stacks are one pointer. NULL is the kernel's own frame.
typedef struct call_stack {
    const struct call_stack *caller;
    uint64_t site;
} call_stack;

typedef struct arrival {
    ts_party party; // of its first thread
    const call_stack *stack;
    uint32_t barrier, threads;
    uint32_t warps; // a bit for each that has lanes here
} arrival;

typedef struct warp_write {
    position position;
    uint32_t lanes;
} warp_write;

typedef struct block_barriers {
    const call_stack **stacks;  // per thread; NULL until one of them calls
    TS_VECTOR(arrival) waiting; // at barriers of the whole block, an entry for each place
    ts_party first_exit;
    uint32_t exited;
    warp_write last_writes[TS_MAX_BLOCK_WARPS]; // since the latest barrier
    position farthest_exit; // of the latest writes of the threads that have just exited
} block_barriers;

typedef struct launch_barriers {
    ts_table stacks;
    bool returns_early;
} launch_barriers;

static void follow_call(const launch_check *check, ts_table *stacks, block_barriers *barriers,
                        const ts_event *event)
{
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
            known->warps |= 1U << event->warp;
            return;
        }
    }
    TS_PUSH(barriers->waiting, (arrival){ts_party_of(check, seen, first_lane(lanes)), stack,
                                         event->barrier, lane_count(lanes), 1U << event->warp});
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

// PTX's `barrier` may be met from anywhere. Its `bar` needs whole warps, and for barrier 0, which
// is __syncthreads(), the whole block.
static bool may_meet(const launch_check *check, const arrival *a, const arrival *b)
{
    const ts_module *module = check->launch->module;
    if (a->barrier != b->barrier)
        return false;
    if (!is_aligned_barrier(module, a->party.site) && !is_aligned_barrier(module, b->party.site))
        return true;
    return a->barrier && !(a->warps & b->warps);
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

static void report_exit(launch_check *check, const block_barriers *barriers, bool returns_early)
{
    finding_list *list = check->findings;
    const arrival *waiter = &barriers->waiting.items[0];
    if (!check->launch->module->sites[waiter->party.origin].location.line)
        return;
    position barrier = position_at(check, waiter->party.origin, waiter->party.call_site);
    bool is_at_once = returns_early && !precedes(barrier, barriers->farthest_exit);
    ts_finding *finding = ts_count_finding(list, TS_FINDING_BARRIER_DIVERGENCE,
                                           is_at_once ? TS_SEVERITY_NOTE : TS_SEVERITY_WARNING,
                                           waiter->party.origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, waiter->party, "waits at this barrier");
    ts_add_party(list, finding, barriers->first_exit, "exits without reaching it");
    finding->message =
        ts_words(list, "%s of block %u left the kernel, past a barrier with %u waiting",
                 threads_words(list, barriers->exited), waiter->party.block, waiter->threads);
    if (is_at_once) {
        finding->reason = "They returned before it, and from sm_70 on the hardware stops waiting "
                          "for a thread that exits. They take no part in what follows.";
        return;
    }
    finding->reason = "From sm_70 on the hardware stops waiting for a thread that exits, but the "
                      "programming guide leaves this undefined.";
    finding->remedy = "Keep every thread until the last barrier: guard the work with an `if` in "
                      "place of returning early, and give all threads the same number of rounds.";
}

static void report_splits(launch_check *check, const block_barriers *barriers)
{
    const arrival *waiting = barriers->waiting.items;
    for (size_t i = 1; i < barriers->waiting.count; i++) {
        size_t other = 0;
        while (other < i && may_meet(check, &waiting[other], &waiting[i]))
            other++;
        if (other < i)
            report_split(check, &waiting[other], &waiting[i]);
    }
}

static void release(launch_check *check, block_barriers *barriers, bool returns_early)
{
    report_splits(check, barriers);
    if (barriers->exited && barriers->waiting.count)
        report_exit(check, barriers, returns_early);
    barriers->waiting.count = 0;
    barriers->farthest_exit = (position){0};
    for (uint32_t warp = 0; returns_early && warp < check->warps; warp++)
        barriers->last_writes[warp].lanes = 0;
}

// Of each warp, the write that stands last in the source is kept.
static void note_write(const launch_check *check, block_barriers *barriers, const observation *seen)
{
    position here = position_at(check, seen->accessor->origin, seen->accessor->call);
    warp_write *last = &barriers->last_writes[seen->event->warp];
    if (!last->lanes || precedes(last->position, here))
        *last = (warp_write){here, 0};
    if (!precedes(here, last->position))
        last->lanes |= seen->event->mask;
}

static void note_exit(const launch_check *check, block_barriers *barriers, const observation *seen)
{
    const ts_event *event = seen->event;
    if (!barriers->exited)
        barriers->first_exit = ts_party_of(check, seen, first_lane(event->mask));
    barriers->exited += lane_count(event->mask);
    const warp_write *last = &barriers->last_writes[event->warp];
    if (last->lanes & event->mask && precedes(barriers->farthest_exit, last->position))
        barriers->farthest_exit = last->position;
}

// A return and a branch round the rest of the kernel compile alike, so only the source tells them
// apart.
static bool has_return(const ts_module *module, const ts_function *kernel)
{
    if (!kernel->location.line)
        return false;
    uint32_t last_line = kernel->location.line;
    for (uint32_t i = kernel->first; i < kernel->end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        if (!strcmp(instruction->opcode, "exit") ||
            (!strcmp(instruction->opcode, "ret") && instruction->guard != TS_NONE))
            return true;
        if (instruction->location.source == kernel->location.source)
            last_line = TS_MAX(last_line, instruction->location.line);
    }
    const ts_source *source = &module->sources[kernel->location.source];
    size_t length;
    const char *first = ts_source_line(source, kernel->location.line, &length);
    const char *last = ts_source_line(source, last_line, &length);
    if (!length)
        return false;
    length += (size_t)(last - first);
    return ts_text_holds(first, length, "return;") || ts_text_holds(first, length, "return ;");
}

static uint32_t begin(launch_check *check, void *state)
{
    if (!check->traits.has_barriers)
        return 0;
    const ts_module *module = check->launch->module;
    launch_barriers *launch = state;
    launch->returns_early = has_return(module, &module->functions[check->launch->kernel]);
    return KIND(CALL) | KIND(RETURN) | KIND(ARRIVE) | KIND(RELEASE) | KIND(EXIT) |
           (launch->returns_early ? KIND(STORE) | KIND(ATOMIC) : 0);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    launch_barriers *launch = state;
    block_barriers *barriers = block_state;
    const ts_event *event = seen->event;
    if (seen->accessor) {
        note_write(check, barriers, seen);
    } else if (event->kind == TS_EVENT_ARRIVE) {
        arrive(check, barriers, seen);
    } else if (event->kind == TS_EVENT_RELEASE) {
        if (ts_releases_whole_block(seen))
            release(check, barriers, launch->returns_early);
    } else if (event->kind == TS_EVENT_EXIT) {
        note_exit(check, barriers, seen);
    } else {
        follow_call(check, &launch->stacks, barriers, event);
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
    ts_table_free(&((launch_barriers *)state)->stacks);
}

const analysis ts_barrier_analysis = {
    sizeof(launch_barriers), sizeof(block_barriers), begin, observe, end_block, end,
};
