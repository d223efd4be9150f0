// Runs seeded schedules on every core, the systematic search beside them, and real runs after them.
#include "schedule/explore.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "run/reused_gpu.h"
#include "schedule/enumerate.h"
#include "schedule/obstacles.h"

enum { KEPT_RESULT_BYTES = 256 * TS_MIB, RESULT_OVERHEAD_BYTES = 64 * 1024, LARGEST_BATCH = 64 };

typedef enum run_source { FROM_SEED, FROM_SEARCH, FROM_GPU } run_source;

// Its bytes are looked up as a name is.
typedef struct print_order_key {
    uint64_t digest, print_order, is_gpu;
} print_order_key;

typedef struct explore_state {
    ts_run_spec spec;
    ts_explore_options options;
    ts_exploration *found;
    double deadline; // 0 for none

    pthread_mutex_t lock; // over `found` and all below
    uint64_t next_run, kept_bytes;
    ts_names outcome_numbers, print_orders;
    ts_names searched; // the digests that the systematic search gave
    ts_arena keys;
    ts_error error;
} explore_state;

// Returns the number that the key has, which is `number` if it is new.
static uint32_t number_of(explore_state *state, ts_names *names, const void *key, size_t size,
                          size_t number)
{
    uint32_t known = ts_names_get(names, key, size);
    if (known != TS_NONE)
        return known;
    ts_names_set(names, ts_arena_copy(&state->keys, key, size), size, (uint32_t)number);
    return (uint32_t)number;
}

static void keep_or_free(explore_state *state, ts_outcome_group *group, ts_result *result)
{
    if (group->result || state->kept_bytes > KEPT_RESULT_BYTES) {
        ts_result_free(result);
        return;
    }
    group->result = result;
    state->kept_bytes += RESULT_OVERHEAD_BYTES;
    for (size_t i = 0; i < result->buffers.count; i++)
        state->kept_bytes += result->buffers.items[i].region.size;
}

// Takes over the result.
static ts_outcome_group *tally(explore_state *state, ts_result *result, run_source source)
{
    ts_exploration *found = state->found;
    uint32_t number = number_of(state, &state->outcome_numbers, &result->digest,
                                sizeof result->digest, found->outcomes.count);
    if (number == found->outcomes.count)
        TS_PUSH(found->outcomes, (ts_outcome_group){.digest = result->digest});
    ts_outcome_group *group = &found->outcomes.items[number];
    if (source == FROM_SEARCH) {
        number_of(state, &state->searched, &result->digest, sizeof result->digest, number);
    } else {
        bool is_gpu = source == FROM_GPU;
        print_order_key key = {result->digest, result->print_order, is_gpu};
        size_t known = state->print_orders.count;
        if (number_of(state, &state->print_orders, &key, sizeof key, known) == known)
            ++*(is_gpu ? &group->gpu_print_orders : &group->print_orders);
        ++*(is_gpu ? &group->gpu_count : &group->count);
        ++*(is_gpu ? &found->gpu_runs : &found->runs);
    }
    keep_or_free(state, group, result);
    return group;
}

static void take_searched(void *context, ts_result *result, const ts_schedule *schedule)
{
    explore_state *state = context;
    pthread_mutex_lock(&state->lock);
    ts_outcome_group *group = tally(state, result, FROM_SEARCH);
    if (!group->has_seed && !group->schedule.items)
        group->schedule = (ts_schedule){ts_copy(schedule->items, schedule->count * sizeof(ts_turn)),
                                        schedule->count, schedule->count};
    pthread_mutex_unlock(&state->lock);
}

static bool may_start(const explore_state *state, uint64_t run)
{
    return run < state->options.runs && !state->error.message &&
           !ts_run_is_cancelled(&state->spec) &&
           (!run || !state->deadline || ts_seconds() < state->deadline);
}

static void take_seeded(explore_state *state, ts_result *result, uint64_t seed)
{
    ts_ending ending = result->status.ending;
    if (ending == TS_END_REFUSED) // in any order
        ts_error_set(&state->error, "a launch was refused: %s", result->status.message);
    if (ending == TS_END_REFUSED || ending == TS_END_CANCELLED) {
        ts_result_free(result);
        return;
    }
    ts_outcome_group *group = tally(state, result, FROM_SEED);
    group->seed = group->has_seed ? TS_MIN(group->seed, seed) : seed;
    group->has_seed = true;
}

static ts_run_spec seeded(ts_run_spec spec, uint64_t seed)
{
    spec.order = ts_sim_order_name(TS_SIM_RANDOM);
    spec.seed = seed;
    return spec;
}

typedef struct batch {
    uint64_t first_seed;
    uint32_t count;
    ts_result *results[LARGEST_BATCH];
    ts_error error;
} batch;

// Runs that take microseconds come in batches, or the threads would queue for the lock.
static void *run_seeds(void *context)
{
    const double batch_seconds = 0.004;
    explore_state *state = context;
    uint64_t wanted = 1;
    pthread_mutex_lock(&state->lock);
    while (may_start(state, state->next_run)) {
        batch runs = {state->options.first_seed + state->next_run,
                      (uint32_t)TS_MIN(wanted, state->options.runs - state->next_run)};
        state->next_run += runs.count;
        pthread_mutex_unlock(&state->lock);
        const double started = ts_seconds();
        for (uint32_t i = 0; i < runs.count; i++)
            runs.results[i] = ts_make_result(seeded(state->spec, runs.first_seed + i), &runs.error);
        wanted = ts_seconds() - started < batch_seconds
                     ? TS_MIN(2 * wanted, (uint64_t)LARGEST_BATCH)
                     : (wanted + 1) / 2;
        pthread_mutex_lock(&state->lock);
        for (uint32_t i = 0; i < runs.count; i++)
            if (runs.results[i])
                take_seeded(state, runs.results[i], runs.first_seed + i);
        if (runs.error.message)
            ts_error_set(&state->error, "%s", runs.error.message);
        ts_error_clear(&runs.error);
    }
    pthread_mutex_unlock(&state->lock);
    return NULL;
}

static void start_clock(explore_state *state, bool is_timed)
{
    state->deadline = is_timed ? ts_seconds() + TS_DEFAULT_EXPLORED_SECONDS : 0;
}

static void simulate(explore_state *state)
{
    ts_exploration *found = state->found;
    pthread_t *others = ts_alloc(found->threads, sizeof *others);
    uint32_t started = 0;
    while (started + 1 < found->threads &&
           !pthread_create(&others[started], NULL, run_seeds, state))
        started++;
    found->threads = started + 1;
    ts_enumeration search = {take_searched, state};
    ts_enumerate(&state->spec, &search);
    run_seeds(state);
    while (started)
        pthread_join(others[--started], NULL);
    free(others);

    found->schedules = search.schedules;
    if (!search.why_incomplete && state->searched.count < found->outcomes.count)
        search.why_incomplete = "a seed gave an outcome that the systematic search did not";
    if (search.why_incomplete && found->outcomes.count == 1 && ts_has_one_schedule(&state->spec)) {
        search.why_incomplete = NULL;
        found->schedules = 1;
    }
    found->exhaustive = !search.why_incomplete;
    found->why_not = found->exhaustive ? "" : search.why_incomplete;
    // What half a search found would only blur the histogram, unless the seeds found no variety.
    bool seeds_agree = false;
    for (size_t i = 0; i < found->outcomes.count; i++)
        seeds_agree |= found->outcomes.items[i].count == found->runs;
    for (size_t i = 0; (search.has_finished || seeds_agree) && i < found->outcomes.count; i++) {
        ts_outcome_group *group = &found->outcomes.items[i];
        if (!group->count)
            found->runs += group->count = group->print_orders = 1;
    }
}

// A launch that does not finish leaves the GPU unusable, so it is the last.
static void repeat_on_gpu(explore_state *state, const ts_run_spec *on_gpu)
{
    state->found->device = ts_copy_text(ts_reused_gpu_device(on_gpu->reused_gpu));
    ts_ending ending = TS_END_FINISHED;
    for (uint64_t run = 0; ending == TS_END_FINISHED && may_start(state, run); run++) {
        ts_result *result = ts_make_result(*on_gpu, &state->error);
        ending = result ? result->status.ending : TS_END_CANCELLED;
        if (ending == TS_END_CANCELLED)
            ts_result_free(result);
        else
            tally(state, result, FROM_GPU);
    }
}

static int by_frequency(const void *a, const void *b)
{
    const ts_outcome_group *first = a, *second = b;
    const uint64_t keys[][2] = {{second->gpu_count, first->gpu_count},
                                {second->count, first->count},
                                {second->has_seed, first->has_seed},
                                {first->seed, second->seed},
                                {first->digest, second->digest}};
    for (size_t i = 0; i < TS_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void free_group(ts_outcome_group *group)
{
    ts_result_free(group->result);
    free(group->schedule.items);
}

// They are sorted last.
static void drop_uncounted(ts_exploration *exploration)
{
    for (; exploration->outcomes.count; exploration->outcomes.count--) {
        ts_outcome_group *last = &exploration->outcomes.items[exploration->outcomes.count - 1];
        if (last->count || last->gpu_count)
            break;
        free_group(last);
    }
}

bool ts_explore(ts_target *target, const ts_explore_options *options, ts_exploration *exploration,
                ts_error *error)
{
    *exploration = (ts_exploration){
        .why_not = "", .threads = options->threads ? options->threads : ts_core_count()};
    if (!ts_target_prepare(target, options->cancel, error))
        return false;
    ts_run_spec spec = ts_simulation_of(target, options->cancel);
    spec.detail = TS_DETAIL_OUTPUT;
    ts_run_spec on_gpu = spec;
    on_gpu.on = TS_ON_GPU;
    on_gpu.gpu.uninstrumented = true;
    if (options->on_gpu && !(on_gpu.reused_gpu = ts_reused_gpu_open(&on_gpu, error)))
        return false;
    explore_state state = {spec, *options, exploration, .lock = PTHREAD_MUTEX_INITIALIZER};
    state.options.runs = options->runs ? options->runs : TS_DEFAULT_EXPLORED_RUNS;
    double started = ts_seconds();
    start_clock(&state, !options->runs);
    simulate(&state);
    exploration->seconds = ts_seconds() - started;
    start_clock(&state, !options->runs);
    if (options->on_gpu)
        repeat_on_gpu(&state, &on_gpu);
    ts_reused_gpu_close(on_gpu.reused_gpu);
    if (exploration->outcomes.count)
        qsort(exploration->outcomes.items, exploration->outcomes.count, sizeof(ts_outcome_group),
              by_frequency);
    drop_uncounted(exploration);
    ts_names_free(&state.outcome_numbers);
    ts_names_free(&state.print_orders);
    ts_names_free(&state.searched);
    ts_arena_free(&state.keys);
    if (!state.error.message && !exploration->outcomes.count)
        ts_error_set(&state.error, "it was cancelled before any run had ended");
    ts_error_clear(error);
    *error = state.error;
    return !error->message;
}

void ts_exploration_free(ts_exploration *exploration)
{
    for (size_t i = 0; i < exploration->outcomes.count; i++)
        free_group(&exploration->outcomes.items[i]);
    free(exploration->outcomes.items);
    free(exploration->device);
    *exploration = (ts_exploration){0};
}

bool ts_outcome_run(ts_target *target, const ts_outcome_group *outcome, const ts_sink *sink,
                    const volatile sig_atomic_t *cancel, ts_error *error)
{
    if (!outcome->has_seed && !outcome->schedule.items)
        return ts_fail(error, "only the GPU gave this outcome, in runs that nothing traced");
    ts_follower follower = {outcome->schedule.items, outcome->schedule.count};
    ts_run_spec spec = ts_simulation_of(target, cancel);
    spec.sink = sink;
    if (outcome->has_seed) {
        spec = seeded(spec, outcome->seed);
    } else {
        spec.order = TS_ORDER_EXPLORED;
        spec.scheduler = (ts_sim_scheduler){&follower, TS_ENUMERATED_STOPS, ts_follow};
    }
    return ts_make_run(&spec, &(ts_run){0}, error);
}
