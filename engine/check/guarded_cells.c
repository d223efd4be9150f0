#include "check/guarded_cells.h"

typedef struct stretch_key {
    cell_key lock, stretch; // of TS_MAX_ACCESS_BYTES, which no aligned access leaves
} stretch_key;

// Accesses by one instruction to one cell, with the same fences. The latest, the latest from
// another block and the latest from another cluster stand for all.
typedef struct access_sort {
    struct access_sort *next;
    guarded_access latest;
    guarded_access *distant; // NULL, or one for REACH_CLUSTER and one for REACH_GRID
} access_sort;

typedef struct guarded_stretch {
    stretch_key key;
    access_sort *sorts;
} guarded_stretch;

// Two instructions' accesses, of which one lacks a fence.
typedef struct unfenced_pair {
    const accessor *key[2];
    uint64_t count;
    guarded_access accesses[2];
    bool is_later, lacks_acquire; // which one, and which fence
} unfenced_pair;

static stretch_key key_of(cell_key lock, cell_key cell)
{
    cell.offset -= cell.offset % TS_MAX_ACCESS_BYTES;
    return (stretch_key){lock, cell};
}

static unsigned reach_between(const launch_check *check, uint32_t block, uint32_t other)
{
    if (block == other)
        return REACH_BLOCK;
    bool share_cluster = check->cluster_size > 1 && ts_cluster_member(check->launch, block, 0) ==
                                                        ts_cluster_member(check->launch, other, 0);
    return share_cluster ? REACH_CLUSTER : REACH_GRID;
}

static ts_party party_of(const guarded_access *access)
{
    const accessor *who = access->who;
    return (ts_party){access->step,          who->kind,           access->block,
                      access->thread,        who->site,           who->origin,
                      access->cell.region,   access->cell.offset, who->width,
                      .call_site = who->call};
}

static void report(launch_check *check, const unfenced_pair *pair)
{
    static const char *const fences[] = {
        "no fence", "only a fence of block scope, which orders nothing for another block",
        "only a fence of cluster scope, which orders nothing for another cluster"};
    finding_list *list = check->findings;
    const guarded_access *unfenced = &pair->accesses[pair->is_later];
    bool lacks_acquire = pair->lacks_acquire;
    ts_party parties[] = {party_of(&pair->accesses[0]), party_of(&pair->accesses[1])};
    race_family family = parties[0].block != parties[1].block ? FAMILY_GRID
                         : check->launch->regions[parties[0].region].space == TS_SPACE_SHARED
                             ? FAMILY_SHARED
                             : FAMILY_BLOCK;
    ts_finding *finding =
        ts_count_race(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR, family, parties, 0);
    if (!finding) // the race detector has told of it
        return;
    finding->count = pair->count;
    ts_add_party(list, finding, parties[0], NULL);
    ts_add_party(list, finding, parties[1], NULL);
    finding->message = ts_words(list, "%s and %s, under a lock that lacks a fence",
                                finding->parties[0].label, finding->parties[1].label);
    finding->reason = ts_words(
        list, "Either may hold the lock first, and %2$s it the thread at line %1$u has %3$s.",
        check->launch->module->sites[unfenced->who->origin].location.line,
        lacks_acquire ? "after taking" : "before freeing",
        fences[lacks_acquire ? unfenced->acquired : unfenced->released]);
    finding->remedy = lacks_acquire ? "Call __threadfence() after taking the lock."
                                    : "Call __threadfence() before freeing the lock.";
}

static bool conflict(const guarded_access *a, const guarded_access *b)
{
    return (a->who->writes || b->who->writes) && a->cell.offset < b->cell.offset + b->who->width &&
           b->cell.offset < a->cell.offset + a->who->width;
}

// A fence that is missing in the order that they came in is the race detector's to find, but it
// takes a volatile access that lacks only an acquire for a flag's harmless payload. One that is too
// narrow may have been made up for by a holder in between.
static void judge_pair(const launch_check *check, guarded_cells *guarded,
                       const guarded_access *earlier, const guarded_access *later,
                       const vector_clock *before)
{
    int needed = (int)reach_between(check, earlier->block, later->block);
    bool lacks_acquire = TS_MIN(earlier->acquired, later->acquired) <= needed;
    if ((!lacks_acquire && TS_MIN(earlier->released, later->released) > needed) ||
        !earlier->released || (!later->acquired && later->who->strength == STRENGTH_PLAIN))
        return;
    warp_access taking = {earlier->taken, earlier->block, earlier->thread / TS_WARP_SIZE,
                          1U << earlier->thread % TS_WARP_SIZE};
    if (ts_clock_knows(check, before, &taking))
        return;
    const accessor *key[] = {earlier->who, later->who};
    unfenced_pair *pair = ts_table_entry(&guarded->unfenced, key, sizeof key, sizeof *pair);
    if (!pair->count++)
        *pair = (unfenced_pair){{key[0], key[1]},
                                1,
                                {*earlier, *later},
                                (lacks_acquire ? later->acquired : later->released) <= needed,
                                lacks_acquire};
}

void ts_judge_guarded(const launch_check *check, guarded_cells *guarded, cell_key lock,
                      const guarded_access *access, const vector_clock *before)
{
    stretch_key key = key_of(lock, access->cell);
    const guarded_stretch *stretch = ts_table_find(&guarded->stretches, &key, sizeof key);
    for (const access_sort *sort = stretch ? stretch->sorts : NULL; sort; sort = sort->next) {
        if (!conflict(&sort->latest, access))
            continue;
        judge_pair(check, guarded, &sort->latest, access, before);
        for (unsigned i = 0; sort->distant && i < REACH_GRID; i++)
            if (sort->distant[i].who)
                judge_pair(check, guarded, &sort->distant[i], access, before);
    }
}

static bool is_same_sort(const guarded_access *a, const guarded_access *b)
{
    return a->who == b->who && a->cell.offset == b->cell.offset && a->acquired == b->acquired &&
           a->released == b->released;
}

void ts_keep_guarded(const launch_check *check, guarded_cells *guarded, cell_key lock,
                     const guarded_access *access)
{
    stretch_key key = key_of(lock, access->cell);
    guarded_stretch *stretch =
        ts_table_entry(&guarded->stretches, &key, sizeof key, sizeof *stretch);
    access_sort **link = &stretch->sorts;
    while (*link && !is_same_sort(&(*link)->latest, access))
        link = &(*link)->next;
    if (!*link)
        *link = ts_arena_alloc(&guarded->stretches.arena, 1, sizeof **link);
    access_sort *sort = *link;
    unsigned apart =
        sort->latest.who ? reach_between(check, sort->latest.block, access->block) : REACH_BLOCK;
    if (apart != REACH_BLOCK) {
        if (!sort->distant)
            sort->distant =
                ts_arena_alloc(&guarded->stretches.arena, REACH_GRID, sizeof *sort->distant);
        sort->distant[apart - REACH_CLUSTER] = sort->latest;
    }
    sort->latest = *access;
}

void ts_end_guarded(launch_check *check, guarded_cells *guarded)
{
    for (size_t i = 0; i < guarded->unfenced.entries.count; i++)
        report(check, guarded->unfenced.entries.items[i]);
    ts_table_free(&guarded->unfenced);
    ts_table_free(&guarded->stretches);
}
