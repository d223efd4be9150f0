// Judges a pair of unordered accesses, and says why nothing orders them and what usually helps.
#include <stdlib.h>

#include "check/race.h"

static ts_location location_of(const launch_check *check, const accessor *who)
{
    return check->launch->module->sites[who->origin].location;
}

static bool acts_as_atomic(const accessor *who, const accessor *other)
{
    if (who->strength != STRENGTH_VOLATILE)
        return who->strength == STRENGTH_ATOMIC;
    return who->writes ? who->signals : who->polls || other->signals;
}

// Volatile accesses to a flag that carries a fence's ordering are as good as relaxed atomics.
static bool is_flag_traffic(const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    bool is_covered =
        found->apart != OTHER_BLOCK || (a->scope >= TS_SCOPE_GPU && b->scope >= TS_SCOPE_GPU);
    return found->key.form != RACE_FLOAT_SUM && is_covered && acts_as_atomic(a, b) &&
           acts_as_atomic(b, a);
}

static bool is_guess_against(const accessor *read, const accessor *write)
{
    return read->is_guess && acts_as_atomic(write, read);
}

static bool is_one_line(const launch_check *check, const race *found)
{
    ts_location a = location_of(check, found->key.earlier),
                b = location_of(check, found->key.later);
    return a.line == b.line && a.source == b.source;
}

// Whether threads write a cell that each of them has just read, as in `count++`.
static bool loses_updates(const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    return (a->updates && a->meets_itself) || (b->updates && b->meets_itself);
}

static const char *reason_for(const launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    distance apart = found->apart;
    if (a->strength == STRENGTH_ATOMIC && b->strength == STRENGTH_ATOMIC)
        return "They are in different blocks, and an atomic of block scope is atomic only within "
               "its block.";
    if (apart == SAME_WARP)
        return "They are lanes of one warp with no __syncwarp() or barrier between the accesses, "
               "and a warp's lanes need not run in step.";
    if (apart == SAME_BLOCK)
        return "They are in different warps of one block, with no __syncthreads() between the "
               "accesses.";
    if (check->traits.has_block_fence && !check->traits.has_wide_fence)
        return "They are in different blocks, and a fence of block scope orders nothing for "
               "another block.";
    return "They are in different blocks, which run in any order: no block barrier spans them, "
           "and no fence and flag lead from one access to the other.";
}

static const char *remedy_between_blocks(const launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    const kernel_traits *traits = &check->traits;
    if ((a->kind == TS_EVENT_STORE && b->kind == TS_EVENT_ATOMIC) ||
        (a->kind == TS_EVENT_ATOMIC && b->kind == TS_EVENT_STORE))
        return "Set the value before the launch (cudaMemset, or an earlier kernel), and use only "
               "atomics on it here.";
    if (traits->has_block_fence && !traits->has_wide_fence)
        return "Use __threadfence() on both sides.";
    if (traits->has_atomics && a->kind != TS_EVENT_ATOMIC && b->kind != TS_EVENT_ATOMIC)
        return "If an atomic hands this over, call __threadfence() between the write and the "
               "atomic, and again before the other block uses it. Otherwise use two launches.";
    if (a->writes && b->writes)
        return "Give each cell one writer, or combine the values with an atomic.";
    return "Split the kernel into two launches, write to a second buffer, or use a cooperative "
           "launch with grid.sync().";
}

static bool may_be_under_unfenced_lock(const launch_check *check, const race *found)
{
    const kernel_traits *traits = &check->traits;
    const accessor *a = found->key.earlier, *b = found->key.later;
    return traits->has_compare_and_swap && !traits->has_wide_fence && !traits->has_block_fence &&
           a->kind != TS_EVENT_ATOMIC && b->kind != TS_EVENT_ATOMIC && loses_updates(found);
}

static const char *remedy_for(const launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    distance apart = found->apart;
    if (a->strength == STRENGTH_ATOMIC && b->strength == STRENGTH_ATOMIC)
        return "Widen the scope: atomicAdd() for atomicAdd_block(), cuda::thread_scope_device.";
    if (may_be_under_unfenced_lock(check, found))
        return "If a lock guards this, call __threadfence() after taking it and before releasing "
               "it. Otherwise update the cell with an atomic such as atomicAdd().";
    if (loses_updates(found) && !is_one_line(check, found))
        return apart == OTHER_BLOCK ? "Update the cell with an atomic such as atomicAdd(), and use "
                                      "the result only in a later launch."
                                    : "Update the cell with an atomic such as atomicAdd(), and put "
                                      "a __syncthreads() between the updates and any other use.";
    if (loses_updates(found))
        return "Threads read and write this cell in separate steps, so updates get lost. Use an "
               "atomic such as atomicAdd(), or give each thread its own cell.";
    if (a == b)
        return "One write wins, and which is undefined. Let one thread write each cell, or "
               "combine the values with an atomic.";
    if (apart == OTHER_BLOCK)
        return remedy_between_blocks(check, found);
    bool replaces_tile = !a->writes && check->traits.has_barriers && !is_one_line(check, found);
    if (apart == SAME_WARP && !replaces_tile)
        return "Put __syncwarp() or __syncthreads() between the two accesses, or pass the value "
               "with a shuffle.";
    if (!a->writes)
        return "Put a __syncthreads() between the read and the write that replaces the value; in "
               "a loop, that is often at the end of its body.";
    return "Put a __syncthreads() between the two accesses, where every thread of the block "
           "reaches it.";
}

static void explain_race(launch_check *check, const race *found, ts_finding *finding)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    const char *aside = "";
    if (a->strength == STRENGTH_VOLATILE || b->strength == STRENGTH_VOLATILE)
        aside = " volatile orders nothing by itself.";
    else if (a->strength != b->strength)
        aside = " An atomic is safe only against other atomics.";
    finding->reason = ts_words(check->findings, "%s%s", reason_for(check, found), aside);
    finding->remedy = remedy_for(check, found);
}

static void explain_note(const race *found, bool is_guess, ts_finding *finding)
{
    if (found->key.form == RACE_FLOAT_SUM) {
        finding->reason = "No update is lost, but floating-point addition is not associative, so "
                          "the last digits can change from run to run.";
        finding->remedy = "For the same bits every run, add in a fixed order, as a tree does.";
    } else if (is_guess) {
        finding->reason = "The read is only a guess, which its thread's compare-and-swap checks.";
    } else if (found->key.form == RACE_SAME_VALUE) {
        finding->reason = "Both store the same value, so their order does not matter.";
    } else {
        finding->reason = "A fence and a flag hand the value over, but the thread that reads the "
                          "flag has no fence of its own. The memory model asks for both.";
        finding->remedy = "Call __threadfence() after reading the flag.";
    }
}

static void report_race(launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    bool is_library = !location_of(check, a).line && !location_of(check, b).line;
    is_library |= is_reserved(&check->launch->regions[found->parties[0].region]);
    if (is_library || is_flag_traffic(found))
        return;
    bool is_guess = is_guess_against(a, b) || is_guess_against(b, a);
    bool is_error = found->key.form == RACE_PLAIN && !is_guess;
    ts_finding_kind kind = is_error ? TS_FINDING_DATA_RACE : TS_FINDING_BENIGN_RACE;
    if (found->key.form == RACE_FLOAT_SUM)
        kind = TS_FINDING_ORDER_DEPENDENT_SUM;

    finding_list *list = check->findings;
    ts_finding *finding =
        ts_count_finding(list, kind, is_error ? TS_SEVERITY_ERROR : TS_SEVERITY_NOTE, a->origin,
                         b->origin, found->count);
    if (!finding)
        return;
    ts_add_party(list, finding, found->parties[0], NULL);
    ts_add_party(list, finding, found->parties[1], NULL);
    finding->message = ts_words(list, "%s and %s, in no fixed order", finding->parties[0].label,
                                finding->parties[1].label);
    if (is_error)
        explain_race(check, found, finding);
    else
        explain_note(found, is_guess, finding);
}

// A pair of lines gets one example. The best is the one that a remedy must cope with: that of
// the threads that are farthest apart.
static int compare_examples(const void *left, const void *right)
{
    const race *a = *(race *const *)left, *b = *(race *const *)right;
    if (a->apart != b->apart)
        return a->apart > b->apart ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

// A thread's own read may have been thinned out before its store came, but a read on the store's
// line that races with it tells the same.
static void mark_update(const launch_check *check, const race *found)
{
    accessor *a = found->key.earlier, *b = found->key.later;
    accessor *store = a->kind == TS_EVENT_STORE ? a : b, *other = store == a ? b : a;
    store->updates |= !other->writes && is_one_line(check, found);
}

void ts_report_races(launch_check *check, const ts_table *races)
{
    size_t count = races->entries.count;
    race **sorted = ts_copy(races->entries.items, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        mark_update(check, sorted[i]);
    qsort(sorted, count, sizeof *sorted, compare_examples);
    for (size_t i = 0; i < count; i++)
        report_race(check, sorted[i]);
    free(sorted);
}
