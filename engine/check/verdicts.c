// Judges each pair of unordered accesses: an error, a note, or the traffic on a flag.
#include <stdlib.h>

#include "check/race.h"

// A volatile read looks out for a flag if it tests the value, or fences once it has it.
static bool polls(const accessor *who)
{
    return !who->writes && (who->is_tested || (who->is_acquired && !who->is_rewritten));
}

static bool acts_as_atomic(const accessor *who, const accessor *other)
{
    if (who->strength != STRENGTH_VOLATILE)
        return who->strength == STRENGTH_ATOMIC;
    if (!who->writes)
        return polls(who) && other->signals;
    if (!who->signals || who->is_contested || other->counts)
        return false;
    return other->kind != TS_EVENT_STORE || who->is_polled;
}

// Volatile accesses to a flag that carries a fence's ordering are as good as relaxed atomics.
static bool is_flag_traffic(const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    if (found->key.form == RACE_OBSERVED)
        return !a->is_contested;
    // The read in a lock holder's `*turn += 1` comes before its store, which is judged instead.
    if (a->strength == STRENGTH_VOLATILE && a->is_rewritten && b->is_polled && b->updates)
        return acts_as_atomic(b, a);
    return found->key.form != RACE_FLOAT_SUM && cover_each_other(a, b, found->apart) &&
           acts_as_atomic(a, b) && acts_as_atomic(b, a);
}

// A read that an atomic then checks, or that only watches one.
static bool is_guess_against(const accessor *read, const accessor *write, distance apart)
{
    if (read->is_guess)
        return acts_as_atomic(write, read);
    return read->is_tested && write->strength == STRENGTH_ATOMIC &&
           cover_each_other(read, write, apart);
}

// cuda::memcpy_async chooses a bulk copy by itself, and promises that it acts as a plain one.
static bool is_memcpy_async(const launch_check *check, const accessor *who)
{
    ts_location location = accessor_location(check, who);
    if (!location.line)
        return false;
    size_t length;
    const char *line =
        ts_source_line(&check->launch->module->sources[location.source], location.line, &length);
    return ts_text_holds(line, length, "memcpy_async");
}

// Where a tile has fewer cells than its program has threads, Triton has them all load it, and only
// some write it. A spare copy matters only if it is used, and mostly it is not.
static bool is_repeated_load(const launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    const accessor *load = a->writes ? b : a, *write = a->writes ? a : b;
    return check->launch->module->dialect == TS_DIALECT_TRITON && found->apart <= SAME_BLOCK &&
           check->launch->regions[found->parties[0].region].space == TS_SPACE_GLOBAL &&
           !load->writes && load->site < write->site && load->lead.is_known &&
           write->lead.is_known && load->lead.offset == write->lead.offset &&
           load->cost.lanes * load->width >= 2 * write->cost.lanes * write->width;
}

static bool is_error(const launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    if (is_repeated_load(check, found) || is_guess_against(a, b, found->apart) ||
        is_guess_against(b, a, found->apart))
        return false;
    if (found->key.form == RACE_LACKS_PROXY_FENCE)
        return !is_memcpy_async(check, b) &&
               (a->agent != TS_AGENT_COPY || b->agent != TS_AGENT_WGMMA);
    // Only a plain access can be served from a stale cache line.
    if (found->key.form == RACE_LACKS_READERS_FENCE)
        return b->strength == STRENGTH_PLAIN;
    return found->key.form == RACE_PLAIN || found->key.form == RACE_OBSERVED ||
           found->key.form == RACE_READ_ONLY;
}

// Libraries race on purpose in shared memory and round their own flags. What is left comes from how
// they were called, as with ranges that overlap.
static bool is_librarys_business(const launch_check *check, const race *found)
{
    const accessor *a = found->key.earlier, *b = found->key.later;
    const ts_region *region = &check->launch->regions[found->parties[0].region];
    if (is_reserved(region))
        return true;
    if (check->launch->module->dialect == TS_DIALECT_TRITON && found->apart <= SAME_BLOCK &&
        (found->key.form == RACE_SAME_VALUE ||
         (region->space == TS_SPACE_SHARED && !is_error(check, found))))
        return true;
    if (accessor_location(check, a).line || accessor_location(check, b).line)
        return false;
    const kernel_traits *traits = &check->traits;
    bool has_flags = traits->has_chains || traits->has_atomics || traits->has_strong_loads;
    return region->space == TS_SPACE_SHARED || found->key.form != RACE_PLAIN ||
           (has_flags && (a->kind != TS_EVENT_STORE || b->kind != TS_EVENT_STORE));
}

static race_family family_of(const launch_check *check, const race *found)
{
    if (found->key.form == RACE_READ_ONLY)
        return FAMILY_READ_ONLY;
    if (found->key.form == RACE_LACKS_PROXY_FENCE)
        return FAMILY_PROXY;
    if (found->apart >= SAME_CLUSTER)
        return FAMILY_GRID;
    bool is_shared = check->launch->regions[found->parties[0].region].space == TS_SPACE_SHARED;
    return is_shared ? FAMILY_SHARED : FAMILY_BLOCK;
}

static const char *fault_words(race_form form)
{
    if (form == RACE_READ_ONLY || form == RACE_OWN_READ_ONLY)
        return "though the read takes it to be constant";
    return form == RACE_LACKS_PROXY_FENCE ? "with no proxy fence between them"
                                          : "in no fixed order";
}

static void report_race(launch_check *check, const ts_table *races, const race *found)
{
    if (is_librarys_business(check, found) || is_flag_traffic(found))
        return;
    // Threads that lose each other's updates store one value too, which is far from harmless.
    if (found->key.form == RACE_SAME_VALUE && found->key.later->is_in_error &&
        !is_error(check, found))
        return;
    ts_severity severity = is_error(check, found) ? TS_SEVERITY_ERROR : TS_SEVERITY_NOTE;
    ts_finding_kind kind =
        severity == TS_SEVERITY_ERROR ? TS_FINDING_DATA_RACE : TS_FINDING_BENIGN_RACE;
    if (found->key.form == RACE_FLOAT_SUM)
        kind = TS_FINDING_ORDER_DEPENDENT_SUM;

    finding_list *list = check->findings;
    ts_finding *finding =
        ts_count_race(list, kind, severity, family_of(check, found), found->parties, found->count);
    if (!finding)
        return;
    ts_add_party(list, finding, found->parties[0], NULL);
    ts_add_party(list, finding, found->parties[1], NULL);
    finding->message = ts_words(list, "%s and %s, %s", finding->parties[0].label,
                                finding->parties[1].label, fault_words(found->key.form));
    if (severity == TS_SEVERITY_ERROR)
        ts_explain_race(check, races, found, finding);
    else if (is_repeated_load(check, found))
        finding->reason =
            "Triton has several threads repeat this load, and a late one may get the new value. "
            "If the value is used for more than this write, put tl.debug_barrier() between them.";
    else
        ts_explain_note(found, finding);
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
    store->updates |= store->kind == TS_EVENT_STORE && !other->writes && is_one_line(check, found);
}

// A flag has one writer at a time, or writers that do not build on what they read.
static void mark_roles(const launch_check *check, const race *found)
{
    accessor *a = found->key.earlier, *b = found->key.later;
    a->is_polled |= polls(b) || b->strength == STRENGTH_ATOMIC;
    b->is_polled |= polls(a) || a->strength == STRENGTH_ATOMIC;
    if (a->updates && b->updates && is_one_line(check, found) &&
        found->key.form != RACE_LACKS_READERS_FENCE)
        a->is_contested = b->is_contested = true;
}

void ts_report_races(launch_check *check, const ts_table *races)
{
    size_t count = races->entries.count;
    race **sorted = ts_copy(races->entries.items, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        mark_update(check, sorted[i]);
    for (size_t i = 0; i < count; i++)
        mark_roles(check, sorted[i]);
    for (size_t i = 0; i < count; i++)
        if (is_error(check, sorted[i]) && !is_flag_traffic(sorted[i]))
            sorted[i]->key.earlier->is_in_error = sorted[i]->key.later->is_in_error = true;
    qsort(sorted, count, sizeof *sorted, compare_examples);
    for (size_t i = 0; i < count; i++)
        report_race(check, races, sorted[i]);
    free(sorted);
}
