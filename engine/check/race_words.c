// Says why nothing orders a pair of accesses, and what helps with a race of that shape.
#include "check/race.h"

// A race, with all that its explanation may draw on.
typedef struct subject {
    const launch_check *check;
    const ts_table *races;
    const race *found;
    const accessor *a, *b;
    const ts_region *region;
} subject;

// Whether threads write a cell that each of them has just read, as in `count++`.
static bool is_lossy(const accessor *who)
{
    return who->updates && (who->meets_itself || who->is_contested);
}

static bool loses_updates(const subject *race)
{
    return is_lossy(race->a) || is_lossy(race->b);
}

static const char *distance_words(const subject *race)
{
    const kernel_traits *traits = &race->check->traits;
    if (race->found->apart == SAME_WARP)
        return "They are lanes of one warp with no __syncwarp() or barrier between the accesses, "
               "and a warp's lanes need not run in step.";
    if (race->found->apart == SAME_BLOCK)
        return "They are in different warps of one block, with no __syncthreads() between the "
               "accesses.";
    if (race->found->apart == SAME_CLUSTER)
        return "They are in different blocks of one cluster, with no cluster barrier between the "
               "accesses. __syncthreads() spans only one block.";
    if (traits->has_block_fence && !traits->has_wide_fence)
        return "They are in different blocks, and a fence of block scope orders nothing for "
               "another block.";
    return "They are in different blocks, which run in any order: no block barrier spans them, "
           "and no fence and flag lead from one access to the other.";
}

static const char *unordered_words(const subject *race)
{
    const char *aside = "";
    if (race->a->strength == STRENGTH_VOLATILE || race->b->strength == STRENGTH_VOLATILE)
        aside = " volatile orders nothing by itself.";
    else if (race->a->strength != race->b->strength)
        aside = " An atomic is safe only against other atomics.";
    return ts_words(race->check->findings, "%s%s", distance_words(race), aside);
}

static explanation explain_read_only(const subject *race)
{
    if (race->found->key.form != RACE_READ_ONLY)
        return (explanation){0};
    return (explanation){
        "__ldg() and const __restrict__ promise that nothing writes the data during the launch. "
        "The read may be moved past a barrier, or served by a cache that no write reaches.",
        "Use a plain pointer for data that the kernel writes, or write to a second buffer."};
}

static explanation explain_proxy(const subject *race)
{
    if (race->found->key.form != RACE_LACKS_PROXY_FENCE)
        return (explanation){0};
    return (explanation){
        "Bulk copies and wgmma go through the async proxy, where a barrier alone does not make "
        "ordinary writes visible.",
        "Let every writer run fence.proxy.async after its writes and before the barrier."};
}

static explanation explain_pipeline(const subject *race)
{
    return race->found->in_pipeline;
}

static explanation explain_atomics(const subject *race)
{
    const accessor *a = race->a, *b = race->b;
    if (a->strength != STRENGTH_ATOMIC || b->strength != STRENGTH_ATOMIC)
        return (explanation){0};
    if (a->atomic_width != b->atomic_width)
        return (explanation){
            ts_words(race->check->findings,
                     "One is of %u bytes and the other of %u, and the memory model promises "
                     "nothing of atomics that overlap in part.",
                     a->atomic_width, b->atomic_width),
            "Use one size for all atomics on a cell."};
    return (explanation){"They are in different blocks, and an atomic of block scope is atomic "
                         "only within its block.",
                         "Widen the scope: atomicAdd() for atomicAdd_block(), "
                         "cuda::thread_scope_device."};
}

static explanation explain_acquire(const subject *race)
{
    if (race->found->key.form != RACE_LACKS_READERS_FENCE)
        return (explanation){0};
    if (race->found->apart == SAME_CLUSTER && race->b->wait.result)
        return (explanation){"An mbarrier hands the data over from another block, but the wait is "
                             ".relaxed or has block scope, which is the default.",
                             "Wait with .acquire.cluster.", race->b->wait.origin,
                             race->b->wait.call_site};
    if (race->found->apart >= SAME_CLUSTER && race->check->traits.has_block_fence)
        return (explanation){"A flag or a lock hands the data over, but the thread that reads it "
                             "has no fence of device scope after that, and one of block scope or "
                             "cluster scope orders nothing beyond that.",
                             "Call __threadfence() after reading the flag or taking the lock."};
    return (explanation){"A flag or a lock hands the data over, but the thread that reads it has "
                         "no fence after that, so it may still see the old data.",
                         "Call __threadfence() after reading the flag or taking the lock, or read "
                         "it with cuda::memory_order_acquire."};
}

static bool is_in_cub(const subject *race, const accessor *who)
{
    const ts_module *module = race->check->launch->module;
    const ts_site *site = &module->sites[who->site];
    return !site->location.line && (strstr(module->functions[site->function].name, "3cub") ||
                                    strstr(race->region->type->name, "TempStorage"));
}

static explanation explain_library(const subject *race)
{
    const launch_check *check = race->check;
    if (!accessor_location(check, race->a).line && !accessor_location(check, race->b).line)
        return (explanation){unordered_words(race),
                             "This is a library's kernel: check that the ranges passed to it do "
                             "not overlap, and that no index is repeated."};
    if (race->region->space != TS_SPACE_SHARED ||
        (!is_in_cub(race, race->a) && !is_in_cub(race, race->b)))
        return (explanation){0};
    return (explanation){
        ts_words(check->findings, "This is CUB's temporary storage. %s", distance_words(race)),
        "Put a __syncthreads() between two uses of one TempStorage, and give each warp its own for "
        "a warp-wide primitive. The template's block size, in x, y and z, must be the launch's."};
}

// Threads that test a cell and then set it, as if that were a lock.
static bool is_false_lock(const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    const accessor *read = a->writes ? b : a, *store = a->writes ? a : b;
    return read->is_tested && read->is_rewritten && store->kind == TS_EVENT_STORE;
}

// The race on such a lock in this launch, or NULL.
static const race *false_lock(const ts_table *races)
{
    for (size_t i = 0; i < races->entries.count; i++)
        if (is_false_lock(races->entries.items[i]))
            return races->entries.items[i];
    return NULL;
}

static explanation explain_lock(const subject *race)
{
    const kernel_traits *traits = &race->check->traits;
    if (race->a->kind == TS_EVENT_ATOMIC || race->b->kind == TS_EVENT_ATOMIC)
        return (explanation){0};
    bool is_volatile = race->a->strength == STRENGTH_VOLATILE;
    const struct race *lock = traits->has_strong_loads ? false_lock(race->races) : NULL;
    if (lock && is_volatile && lock->parties[0].region == race->found->parties[0].region)
        return (explanation){
            "Testing the cell and setting it are two steps, so several threads can pass the test.",
            "Do both in one step: take a lock with atomicCAS() and give it back with atomicExch(), "
            "with a __threadfence() inside each end."};
    if (!loses_updates(race))
        return (explanation){0};
    if (lock)
        return (explanation){unordered_words(race),
                             "If a lock guards this, it lets several threads in: take it with "
                             "atomicCAS(), and call __threadfence() after taking it and before "
                             "releasing it."};
    if (!traits->has_compare_and_swap)
        return (explanation){0};
    return (explanation){unordered_words(race),
                         "If a lock guards this, call __threadfence() after taking it and before "
                         "releasing it. Otherwise update the cell with an atomic such as "
                         "atomicAdd()."};
}

// Whether a store takes in several elements, or is part of a struct's or vector's copy.
static bool is_wider_than_element(const subject *race, const accessor *who)
{
    const ts_type *element = ts_innermost_element(race->region->type);
    return who->kind == TS_EVENT_STORE && who->updates &&
           who->width > ts_part_at(element, 0, 1, NULL).type->size && who->width > sizeof(uint32_t);
}

static explanation explain_wide_store(const subject *race)
{
    if (!loses_updates(race) ||
        (!is_wider_than_element(race, race->a) && !is_wider_than_element(race, race->b)))
        return (explanation){0};
    return (explanation){unordered_words(race),
                         "Each thread stores back the whole vector, and so undoes what others did "
                         "to its other elements. Store only the element that changes, or give each "
                         "vector one thread."};
}

static explanation explain_update(const subject *race)
{
    if (!loses_updates(race))
        return (explanation){0};
    const char *remedy = "Threads read and write this cell in separate steps, so updates get lost. "
                         "Use an atomic such as atomicAdd(), or give each thread its own cell.";
    const accessor *other = is_lossy(race->a) ? race->b : race->a;
    if (is_one_line(race->check, race->found) || other->is_rewritten)
        return (explanation){unordered_words(race), remedy};
    if (race->found->apart >= SAME_CLUSTER)
        remedy = "Update the cell with an atomic such as atomicAdd(), and use the result only in a "
                 "later launch.";
    else
        remedy = "Update the cell with an atomic such as atomicAdd(), and put a __syncthreads() "
                 "between the updates and any other use.";
    return (explanation){unordered_words(race), remedy};
}

static const char *remedy_between_blocks(const subject *race)
{
    const accessor *a = race->a, *b = race->b;
    const kernel_traits *traits = &race->check->traits;
    if ((a->kind == TS_EVENT_STORE && b->kind == TS_EVENT_ATOMIC) ||
        (a->kind == TS_EVENT_ATOMIC && b->kind == TS_EVENT_STORE))
        return "Set the value before the launch (cudaMemset, or an earlier kernel), and use only "
               "atomics on it here.";
    if (traits->has_block_fence && !traits->has_wide_fence)
        return "Use __threadfence() on both sides.";
    if ((traits->has_atomics || traits->has_strong_loads) && a->kind != TS_EVENT_ATOMIC &&
        b->kind != TS_EVENT_ATOMIC)
        return "If a flag hands this over, call __threadfence() between the write and the flag, "
               "and again before the other block uses it. Otherwise use two launches.";
    if (a->writes && b->writes)
        return "Give each cell one writer, or combine the values with an atomic.";
    return "Split the kernel into two launches, write to a second buffer, or use a cooperative "
           "launch with grid.sync().";
}

static const char *general_remedy(const subject *race)
{
    distance apart = race->found->apart;
    if (race->a == race->b)
        return "One write wins, and which is undefined. Let one thread write each cell, or "
               "combine the values with an atomic.";
    if (apart == SAME_CLUSTER)
        return "Put a cluster.sync() between the two accesses.";
    if (apart == OTHER_BLOCK)
        return remedy_between_blocks(race);
    if (apart == SAME_WARP && (race->a->is_matrix || race->b->is_matrix))
        return "A lane's part of a fragment is not the part that it addresses. Put a __syncwarp() "
               "between the two accesses.";
    bool replaces_tile = !race->a->writes && race->check->traits.has_barriers &&
                         !is_one_line(race->check, race->found);
    if (apart == SAME_WARP && !replaces_tile)
        return "Put __syncwarp() or __syncthreads() between the two accesses, or pass the value "
               "with a shuffle.";
    if (!race->a->writes)
        return "Put a __syncthreads() between the read and the write that replaces the value; in "
               "a loop, that is often at the end of its body.";
    return "Put a __syncthreads() between the two accesses, where every thread of the block "
           "reaches it.";
}

static explanation explain_any(const subject *race)
{
    return (explanation){unordered_words(race), general_remedy(race)};
}

void ts_explain_race(launch_check *check, const ts_table *races, const race *found,
                     ts_finding *finding)
{
    // The most particular first.
    static explanation (*const explainers[])(const subject *) = {
        explain_read_only, explain_proxy, explain_pipeline,   explain_atomics, explain_library,
        explain_acquire,   explain_lock,  explain_wide_store, explain_update,  explain_any};
    subject race = {check,
                    races,
                    found,
                    found->key.earlier,
                    found->key.later,
                    &check->launch->regions[found->parties[0].region]};
    explanation words = {0};
    for (size_t i = 0; !words.reason; i++)
        words = explainers[i](&race);
    finding->reason = words.reason;
    finding->remedy = words.remedy;
    ts_add_location(check->findings, finding, words.wait);
    ts_add_location(check->findings, finding, words.wait_call);
}

void ts_explain_note(const race *found, ts_finding *finding)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    if (found->key.form == RACE_FLOAT_SUM) {
        finding->reason = "No update is lost, but floating-point addition is not associative, so "
                          "the last digits can change from run to run.";
        finding->remedy = "For the same bits every run, add in a fixed order, as a tree does.";
    } else if (found->key.form == RACE_IN_WARPGROUP) {
        finding->reason = "Each thread has waited only for its own copies. That works as long as "
                          "a warpgroup starts a wgmma together, which PTX does not promise.";
        finding->remedy = "After the wait run fence.proxy.async and then __syncthreads().";
    } else if (found->key.form == RACE_LACKS_PROXY_FENCE) {
        finding->reason = "The later access goes through the async proxy, so PTX asks for a proxy "
                          "fence, but NVIDIA's own code leaves it out in this case.";
        finding->remedy = "Run fence.proxy.async once the write is done, before the barrier.";
    } else if (a->is_guess || b->is_guess) {
        finding->reason = "The read is only a guess, which its thread's compare-and-swap checks.";
    } else if (found->key.form == RACE_SAME_VALUE) {
        finding->reason = "Both store the same value, so their order does not matter.";
    } else if (found->key.form == RACE_OWN_READ_ONLY) {
        finding->reason = "__ldg() and const __restrict__ promise that nothing writes the data "
                          "during the launch. Here only the reader does, once it has the value.";
        finding->remedy = "Use a plain pointer for data that the kernel writes.";
    } else if (found->key.form == RACE_LACKS_READERS_FENCE) {
        finding->reason = "A fence and a flag hand the value over, but the thread that reads the "
                          "flag has no fence of its own. The access is volatile or atomic, so no "
                          "stale cache serves it, but the memory model asks for both fences.";
        finding->remedy = "Call __threadfence() after reading the flag.";
    } else {
        finding->reason = "A volatile read watches a cell that atomics change. It may see any of "
                          "their values, and orders nothing.";
    }
}
