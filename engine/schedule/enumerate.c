// Dynamic partial-order reduction with source sets and sleep sets, thread by thread. Each access
// also branches on the lags that it may have. Each schedule is run from the start, since the
// simulator cannot go back.
//
// The first pass notes the loads that a later store could overtake. If there are any, further
// passes also branch on the values that those can be promised, until no new one turns up.
#include "schedule/enumerate.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "schedule/happens_before.h"
#include "schedule/idle_threads.h"
#include "schedule/obstacles.h"

enum {
    MAX_SCHEDULES = 20000,
    MAX_RACES = 24,              // in the first schedule; more than this promise far too many
    MAX_CLOCK_ENTRIES = 1 << 24, // accesses times threads, in one schedule
    MAX_WORK = 3 << 22,          // candidates looked at, in all: a second or two
    MAX_FIRST_WORK = 1 << 22,    // in the first schedule
    MAX_OVERTAKING_WORK = 1 << 26,
    WORK_PER_ACCESS = 8,
    WORD_BITS = 64,
    MAX_PROMISED_VALUES = 16,
};

static const char too_many_schedules[] = "there are too many schedules";
static const char too_many_overtakings[] = "stores could overtake loads in too many ways";

typedef struct thread_set {
    uint64_t words[TS_MAX_SEARCHED_THREADS / WORD_BITS];
} thread_set;

typedef struct load_key {
    uint32_t launch, thread, site;
} load_key;

// A load that could read a later write.
typedef struct overtaken_load {
    load_key key;
    uint32_t count;
    uint64_t values[MAX_PROMISED_VALUES];
} overtaken_load;

// The state before one access of the current schedule.
typedef struct choice_point {
    ts_access taken;
    uint32_t lags; // left to try for it, a bit each: the lowest is being tried. 0 until known.
    const overtaken_load *load; // if it is one
    uint32_t promise;  // after the lags: 1 for a probe, and then 2 plus the index of each value
    bool is_after_end; // only idle threads are left, and go on to show whether they are stuck
    thread_set ready;
    thread_set wanted; // threads to try here
    thread_set asleep; // threads that were tried here, or whose going first is covered elsewhere
} choice_point;

typedef struct search {
    TS_VECTOR(choice_point) points;
    size_t depth;       // accesses so far in this schedule
    size_t branch;      // the point at which it leaves the previous one
    size_t launch_base; // the depth at which the launch began
    ts_schedule schedule;
    ts_clocks *clocks;
    ts_idle_threads idle;
    ts_access_numbers races_with, initials, overtaken;
    uint64_t work, races, overtaking_work;
    const ts_launch *launch;
    ts_table loads;
    uint32_t pass;
    bool has_learnt;  // of a load or a value, in this pass
    bool has_promise; // in this schedule
    bool has_run, is_redundant, has_late_write;
    const char *left_out; // by the simulator
    const char *why_incomplete;
} search;

static bool has(const thread_set *set, uint32_t thread)
{
    return set->words[thread / WORD_BITS] >> thread % WORD_BITS & 1;
}

static void add(thread_set *set, uint32_t thread)
{
    set->words[thread / WORD_BITS] |= 1ULL << thread % WORD_BITS;
}

static uint32_t first_awake(const thread_set *set, const thread_set *asleep)
{
    for (uint32_t i = 0; i < TS_COUNT(set->words); i++)
        if (set->words[i] & ~asleep->words[i])
            return i * WORD_BITS + (uint32_t)__builtin_ctzll(set->words[i] & ~asleep->words[i]);
    return TS_NONE;
}

// A sleeping thread wakes once an access conflicts with the one that it is about to make.
static choice_point new_point(const search *state, const ts_launch *launch,
                              const ts_sim_candidate *candidates, uint32_t count)
{
    choice_point point = {0};
    thread_set idle = {0};
    const choice_point *before =
        state->depth > state->launch_base ? &state->points.items[state->depth - 1] : NULL;
    for (const ts_sim_candidate *candidate = candidates; candidate < candidates + count;
         candidate++) {
        uint32_t first = ts_first_thread(launch, candidate->block, candidate->warp);
        TS_EACH_LANE (lane, candidate->mask) {
            add(ts_is_idle(&state->idle, candidate, lane) ? &idle : &point.ready, first + lane);
            if (!before || !has(&before->asleep, first + lane))
                continue;
            ts_access waiting = ts_access_of(state->clocks, candidate, lane);
            if (!ts_accesses_conflict(&waiting, &before->taken))
                add(&point.asleep, first + lane);
        }
    }
    const thread_set none = {0};
    point.is_after_end = first_awake(&point.ready, &none) == TS_NONE;
    point.taken.thread = point.is_after_end ? first_awake(&idle, &none)
                         : before && before->is_after_end
                             ? TS_NONE
                             : first_awake(&point.ready, &point.asleep);
    return point;
}

// Makes sure that a schedule will be tried in which the latest access overtakes an earlier one.
static void add_backtrack_point(search *state, uint32_t earlier)
{
    choice_point *point = &state->points.items[state->launch_base + earlier];
    uint32_t initial = TS_NONE;
    ts_clocks_initials(state->clocks, earlier, &state->initials);
    for (size_t i = 0; i < state->initials.count; i++) {
        uint32_t thread = state->initials.items[i];
        if (has(&point->wanted, thread) || has(&point->asleep, thread))
            return;
        if (has(&point->ready, thread))
            initial = thread;
    }
    if (initial == TS_NONE)
        point->wanted = point->ready; // it waited for something that the clocks do not know of
    else
        add(&point->wanted, initial);
}

static bool find_thread(ts_clocks *clocks, const ts_launch *launch,
                        const ts_sim_candidate *candidates, uint32_t count, choice_point *point,
                        ts_sim_choice *choice)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lane =
            point->taken.thread - ts_first_thread(launch, candidates[i].block, candidates[i].warp);
        if (lane < TS_WARP_SIZE && candidates[i].mask >> lane & 1) {
            point->taken = ts_access_of(clocks, &candidates[i], lane);
            *choice = (ts_sim_choice){i, 1U << lane};
            return true;
        }
    }
    return false;
}

// If the access races with another that it could simply overtake, the schedule in which it does so
// gives it the older value. That is not so where the other is an atomic, which would then read
// something else; nor for a poll, which sleeps; nor once a write has landed out of order, or a
// wait that the clocks lack may stand in the way.
static uint32_t lags_to_try(const search *state, const ts_sim_candidate *candidate, unsigned lane,
                            const ts_access *access)
{
    const uint32_t lags = ts_sim_lags(candidate, lane);
    if (lags == 1 || state->has_late_write || ts_clocks_have_missed_wait(state->clocks) ||
        ts_clocks_is_repeat(state->clocks))
        return lags;
    for (size_t i = 0; i < state->races_with.count; i++) {
        const ts_access *other = ts_clocks_access(state->clocks, state->races_with.items[i]);
        if (!access->writes || !other->is_atomic)
            return 1;
    }
    return lags;
}

static void note_overtaken_loads(search *state, const ts_sim_candidate *candidate,
                                 const ts_access *write)
{
    if (state->overtaking_work > MAX_OVERTAKING_WORK) {
        state->left_out = too_many_overtakings;
        return;
    }
    state->overtaking_work +=
        ts_clocks_overtaken_reads(state->clocks, candidate, write, &state->overtaken);
    for (size_t i = 0; i < state->overtaken.count; i++) {
        const ts_access *read = ts_clocks_access(state->clocks, state->overtaken.items[i]);
        const load_key key = {state->launch->index, read->thread, read->site};
        if (!ts_sim_is_scalar(&state->launch->module->sites[read->site])) {
            state->left_out = "a store could overtake the load of a vector, which is not simulated";
        } else if (!ts_table_find(&state->loads, &key, sizeof key)) {
            ts_table_entry(&state->loads, &key, sizeof key, sizeof(overtaken_load));
            state->has_learnt = true;
        }
    }
}

static void foresee(void *context, uint32_t block, uint32_t thread, uint32_t site, uint64_t value)
{
    search *state = context;
    const load_key key = {state->launch->index, ts_first_thread(state->launch, block, 0) + thread,
                          site};
    overtaken_load *load = ts_table_find(&state->loads, &key, sizeof key);
    for (uint32_t i = 0; i < load->count; i++)
        if (load->values[i] == value)
            return;
    if (load->count == MAX_PROMISED_VALUES) {
        state->left_out = too_many_overtakings;
        return;
    }
    load->values[load->count++] = value;
    state->has_learnt = true;
}

static void choose_value(search *state, choice_point *point, ts_sim_choice *choice)
{
    const load_key key = {state->launch->index, point->taken.thread, point->taken.site};
    point->load =
        state->pass && !point->is_after_end ? ts_table_find(&state->loads, &key, sizeof key) : NULL;
    if (!point->promise || !point->load) {
        choice->lag = first_lane(point->lags);
        state->has_late_write |= choice->lag && point->taken.writes;
        return;
    }
    choice->lag = TS_LAG_PROMISED;
    choice->is_probe = point->promise == 1;
    choice->value = choice->is_probe ? 0 : point->load->values[point->promise - 2];
    state->has_promise = state->has_late_write = true;
}

static bool choose(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                   uint32_t count, ts_sim_choice *choice)
{
    search *state = context;
    state->work += WORK_PER_ACCESS + count;
    if (state->work > (state->has_run ? MAX_WORK : MAX_FIRST_WORK) ||
        (state->depth - state->launch_base) * ts_numbered_threads(launch) > MAX_CLOCK_ENTRIES)
        state->why_incomplete = state->races ? too_many_schedules : "there are too many accesses";
    if (state->why_incomplete || state->is_redundant)
        return false;
    if (state->depth == state->points.count) {
        choice_point point = new_point(state, launch, candidates, count);
        if ((state->is_redundant = point.taken.thread == TS_NONE))
            return false;
        add(&point.wanted, point.taken.thread);
        TS_PUSH(state->points, point);
    }
    choice_point *point = &state->points.items[state->depth];
    if (!find_thread(state->clocks, launch, candidates, count, point, choice)) {
        state->why_incomplete = "the same choices did not give the same run";
        return false;
    }
    const ts_sim_candidate *chosen = &candidates[choice->candidate];
    const bool is_new = state->depth >= state->branch && !point->is_after_end;
    ts_idle_note_move(&state->idle, chosen, first_lane(choice->mask));
    if (is_new && (state->races || point->taken.is_atomic))
        note_overtaken_loads(state, chosen, &point->taken);
    ts_clocks_add(state->clocks, &point->taken, &state->races_with);
    for (size_t i = 0; is_new && i < state->races_with.count; i++)
        add_backtrack_point(state, state->races_with.items[i]);
    // Such a write holds up those who read its cell, so their races with it go unseen.
    if (chosen->dependent & choice->mask && point->taken.writes)
        point->wanted = point->ready;
    // Only a plain load can be stale for ever.
    if (point->is_after_end && ts_candidate_site(launch, chosen)->memory_order != TS_MEMORY_PLAIN)
        point->lags = 1;
    if (!point->lags)
        point->lags = lags_to_try(state, chosen, first_lane(choice->mask), &point->taken);
    if (point->lags > 1 && ts_clocks_follows_commuted_atomics(state->clocks))
        state->left_out = "a stale load may see atomics in an order that was not tried";
    choose_value(state, point, choice);
    state->races += state->races_with.count;
    state->depth++;
    TS_PUSH(state->schedule, ts_turn_of(launch, candidates, *choice));
    return true;
}

static void begin_launch(void *context, const ts_launch *launch)
{
    search *state = context;
    state->launch = launch;
    state->launch_base = state->depth;
    state->has_late_write = false;
    ts_clocks_begin(state->clocks, launch);
    ts_idle_begin(&state->idle, launch);
}

static void observe(void *context, const ts_event *event)
{
    search *state = context;
    ts_clocks_observe(state->clocks, event);
    ts_idle_observe(&state->idle, event);
}

static bool next_branch(search *state)
{
    for (; state->points.count; state->points.count--) {
        choice_point *point = &state->points.items[state->branch = state->points.count - 1];
        if (point->lags & (point->lags - 1)) {
            point->lags &= point->lags - 1;
            return true;
        }
        if (point->load && point->promise++ <= point->load->count)
            return true;
        point->lags = point->promise = 0;
        add(&point->asleep, point->taken.thread);
        point->taken.thread = first_awake(&point->wanted, &point->asleep);
        if (point->taken.thread != TS_NONE)
            return true;
    }
    return false;
}

static void run_schedule(const ts_run_spec *spec, search *state, ts_enumeration *enumeration)
{
    ts_sink sink = {.context = state, .launch_begin = begin_launch, .event = observe};
    ts_run_spec scheduled = *spec;
    scheduled.scheduler =
        (ts_sim_scheduler){state, TS_ENUMERATED_STOPS, choose, &state->left_out, foresee};
    scheduled.detail = TS_DETAIL_CHECK;
    scheduled.sink = &sink;
    ts_error error = {0};
    state->depth = state->schedule.count = 0;
    state->is_redundant = state->has_promise = false;
    ts_result *result = ts_make_result(scheduled, &error);
    ts_error_clear(&error);
    state->has_run = true;
    const bool is_void = result && result->status.ending == TS_END_FAULT &&
                         !strcmp(result->status.message, TS_SIM_BROKEN_PROMISE);
    if (!result || (result->status.ending && result->status.ending != TS_END_DEADLOCK && !is_void))
        state->why_incomplete = "a run was cut short";
    if (state->why_incomplete || state->is_redundant || is_void ||
        (state->pass && !state->has_promise)) {
        ts_result_free(result);
        return;
    }
    enumeration->schedules++;
    enumeration->found(enumeration->context, result, &state->schedule);
}

static void run_pass(const ts_run_spec *spec, search *state, ts_enumeration *enumeration)
{
    state->has_learnt = false;
    for (uint32_t tried = 1; !state->why_incomplete; tried++) {
        run_schedule(spec, state, enumeration);
        if (!next_branch(state))
            break;
        if (tried == MAX_SCHEDULES || (tried == 1 && !state->pass && state->races > MAX_RACES))
            state->why_incomplete = too_many_schedules;
        if (ts_run_is_cancelled(spec))
            state->why_incomplete = "it was cancelled";
    }
}

void ts_enumerate(const ts_run_spec *spec, ts_enumeration *enumeration)
{
    search state = {.clocks = ts_clocks_open(),
                    .why_incomplete = ts_obstacle_to_search(ts_target_job(spec->target))};
    run_pass(spec, &state, enumeration);
    enumeration->has_finished = !state.why_incomplete;
    const uint64_t without_promises = enumeration->schedules;
    for (state.work = 0; state.has_learnt && !state.why_incomplete;) {
        state.pass++;
        enumeration->schedules = without_promises;
        run_pass(spec, &state, enumeration);
    }
    if (state.pass && state.why_incomplete == too_many_schedules)
        state.why_incomplete = too_many_overtakings;
    if (ts_clocks_have_contended_barrier(state.clocks))
        state.left_out = "more warps use a barrier than it counts";
    enumeration->why_incomplete = state.why_incomplete ? state.why_incomplete : state.left_out;
    ts_clocks_close(state.clocks);
    ts_idle_free(&state.idle);
    ts_table_free(&state.loads);
    free(state.points.items);
    free(state.schedule.items);
    free(state.races_with.items);
    free(state.initials.items);
    free(state.overtaken.items);
}
