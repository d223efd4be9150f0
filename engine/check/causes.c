// Ties together the findings that one mistake gives, so that one change to the source answers each
// finding of the report.
#include "check/causes.h"

#include <stdlib.h>
#include <string.h>

typedef struct grouping {
    finding_entry *const *entries;
    size_t count;
    size_t *leaders; // a forest whose roots are the first of their groups
    ts_table knots, texts;
} grouping;

static size_t leader_of(grouping *groups, size_t index)
{
    while (groups->leaders[index] != index)
        index = groups->leaders[index] = groups->leaders[groups->leaders[index]];
    return index;
}

static void unite(grouping *groups, size_t a, size_t b)
{
    a = leader_of(groups, a);
    b = leader_of(groups, b);
    groups->leaders[TS_MAX(a, b)] = TS_MIN(a, b);
}

typedef struct tie {
    const void *subject; // a file or a text, interned
    uint32_t sort, line, detail, is_accepted;
} tie;

enum { TIE_RACING_LINE, TIE_RACING_CELLS, TIE_BARRIER, TIE_ARRAY, TIE_INDEX, TIE_LISTED };

typedef struct knot {
    tie key;
    size_t first; // from 1
} knot;

// Entries that have the same tie join one group, but only if the first of them `leads`.
static void fasten(grouping *groups, size_t index, tie key, bool leads)
{
    key.is_accepted = groups->entries[index]->finding.accepted;
    knot *found = leads ? ts_table_entry(&groups->knots, &key, sizeof key, sizeof *found)
                        : ts_table_find(&groups->knots, &key, sizeof key);
    if (found && found->first)
        unite(groups, index, found->first - 1);
    else if (found)
        found->first = index + 1;
}

// The finding's array in its kernel, with whatever else must agree.
static const void *array_of(grouping *groups, const ts_finding *finding, const char *array,
                            const char *also)
{
    char *text = ts_format("%s\n%.*s\n%s", finding->kernel, (int)strcspn(array, "[."), array, also);
    const void *interned = ts_table_entry(&groups->texts, text, strlen(text) + 1, strlen(text) + 1);
    free(text);
    return interned;
}

static void tie_race(grouping *groups, size_t index)
{
    const finding_entry *entry = groups->entries[index];
    const finding_key *key = &entry->key;
    uint32_t sort = TIE_RACING_LINE | key->kind << 8 | entry->family << 16;
    const void *array = array_of(groups, &entry->finding, entry->finding.cell, "");
    if (key->kind == TS_FINDING_BENIGN_RACE)
        fasten(groups, index,
               (tie){array_of(groups, &entry->finding, entry->finding.cell, entry->finding.remedy),
                     .sort = key->kind << 8 | TIE_ARRAY},
               true);
    for (unsigned i = 0; i < 2 && key->lines[i]; i++) {
        fasten(groups, index, (tie){key->files[i], sort, key->lines[i], key->calls[i], 0}, true);
        if (key->kind == TS_FINDING_DATA_RACE)
            fasten(groups, index, (tie){array, TIE_RACING_CELLS, .line = key->lines[i]}, true);
    }
}

// Faults of one sort in one array, or at one index of several, as a missing guard gives.
static void tie_fault(grouping *groups, size_t index)
{
    const ts_finding *finding = &groups->entries[index]->finding;
    const ts_party *party = &finding->parties[0];
    if (!finding->party_count || party->region >= TS_REGION_LOCAL || !party->size)
        return;
    const void *array = array_of(groups, finding, finding->cell, "");
    tie racing = {array, TIE_RACING_CELLS, .line = party->place.line};
    if (finding->kind == TS_FINDING_UNINITIALIZED_READ)
        fasten(groups, index, racing, false); // the read may only have come too early
    if (leader_of(groups, index) != index)
        return;
    uint32_t sort = finding->kind << 8;
    array = array_of(groups, finding, finding->cell, finding->remedy);
    fasten(groups, index, (tie){array, .sort = sort | TIE_ARRAY}, true);
    if (finding->kind == TS_FINDING_OUT_OF_BOUNDS)
        fasten(groups, index,
               (tie){array_of(groups, finding, "", finding->remedy), sort | TIE_INDEX,
                     party->thread, .detail = (uint32_t)(party->offset / party->size)},
               true);
}

static void tie_entry(grouping *groups, size_t index)
{
    const finding_entry *entry = groups->entries[index];
    ts_finding_kind kind = entry->finding.kind;
    if (entry->family)
        tie_race(groups, index);
    else if (kind == TS_FINDING_OUT_OF_BOUNDS || kind == TS_FINDING_UNINITIALIZED_READ)
        tie_fault(groups, index);
    for (unsigned i = 0; kind == TS_FINDING_BARRIER_DIVERGENCE && i < 2; i++)
        fasten(groups, index, (tie){entry->key.files[i], TIE_BARRIER, .line = entry->key.lines[i]},
               true);
}

// The kernel's lines between which a barrier would end a race.
typedef struct gap {
    const char *file;
    uint32_t low, high;
    bool writes_first;
    size_t index;
} gap;

static bool find_gap(const finding_entry *entry, gap *found)
{
    const ts_finding *finding = &entry->finding;
    if (finding->kind != TS_FINDING_DATA_RACE || entry->family != FAMILY_SHARED ||
        finding->accepted)
        return false;
    const ts_party *a = &finding->parties[0], *b = &finding->parties[1];
    const ts_place *at_a = a->call.line ? &a->call : &a->place;
    const ts_place *at_b = b->call.line ? &b->call : &b->place;
    *found = (gap){at_a->file, TS_MIN(at_a->line, at_b->line), TS_MAX(at_a->line, at_b->line),
                   .writes_first = (at_a->line < at_b->line ? a : b)->kind != TS_EVENT_LOAD};
    return at_a->file == at_b->file && (a->kind == TS_EVENT_LOAD) != (b->kind == TS_EVENT_LOAD);
}

static int compare_gaps(const void *left, const void *right)
{
    const gap *a = left, *b = right;
    if (a->file != b->file)
        return strcmp(a->file, b->file);
    if (a->writes_first != b->writes_first)
        return a->writes_first - b->writes_first;
    return a->low != b->low ? (a->low > b->low) - (a->low < b->low)
                            : (a->high > b->high) - (a->high < b->high);
}

// Two tiles that are written and then read lack the same barrier.
static void tie_gaps(grouping *groups)
{
    gap *gaps = ts_alloc(groups->count, sizeof *gaps), common = {0};
    size_t count = 0;
    for (size_t i = 0; i < groups->count; i++)
        if (find_gap(groups->entries[i], &gaps[count]))
            gaps[count++].index = i;
    qsort(gaps, count, sizeof *gaps, compare_gaps);
    for (const gap *next = gaps; next < gaps + count; next++) {
        if (next->file != common.file || next->writes_first != common.writes_first ||
            next->low >= TS_MIN(common.high, next->high)) {
            common = *next;
            continue;
        }
        unite(groups, common.index, next->index);
        common.high = TS_MIN(common.high, next->high);
    }
    free(gaps);
}

typedef TS_VECTOR(ts_place) place_list;

static void list_place(grouping *groups, size_t leader, place_list *places, ts_place place)
{
    tie key = {place.file, TIE_LISTED, place.line, .detail = (uint32_t)leader};
    if (!place.line || ts_table_find(&groups->knots, &key, sizeof key))
        return;
    ts_table_entry(&groups->knots, &key, sizeof key, sizeof(knot));
    TS_PUSH(*places, place);
}

static void list_places(grouping *groups, size_t leader, place_list *places,
                        const ts_finding *finding)
{
    for (uint32_t i = 0; i < finding->location_count; i++)
        list_place(groups, leader, places, finding->locations[i]);
    for (uint32_t i = 0; finding->severity != TS_SEVERITY_NOTE && i < finding->party_count; i++)
        list_place(groups, leader, places, finding->parties[i].call);
}

static int compare_lines(const void *a, const void *b)
{
    return ts_compare_places(a, b);
}

static void keep_places(finding_list *list, ts_finding *finding, const place_list *places)
{
    size_t own = finding->example_location_count;
    if (places->count <= own)
        return;
    qsort(places->items + own, places->count - own, sizeof(ts_place), compare_lines);
    finding->locations =
        ts_arena_copy(&list->arena, places->items, places->count * sizeof(ts_place));
    finding->location_count = (uint32_t)places->count;
}

static void report_groups(finding_list *list, grouping *groups, ts_report *report)
{
    place_list *places = ts_alloc(groups->count, sizeof *places);
    uint64_t *counts = ts_alloc(groups->count, sizeof *counts);
    size_t leaders = 0;
    for (size_t i = 0; i < groups->count; i++) {
        size_t leader = leader_of(groups, i);
        const ts_finding *finding = &groups->entries[i]->finding;
        leaders += leader == i;
        if (finding->kind == groups->entries[leader]->finding.kind)
            counts[leader] += finding->count;
        list_places(groups, leader, &places[leader], finding);
    }
    report->findings = ts_arena_alloc(&list->arena, leaders, sizeof *report->findings);
    report->finding_count = 0;
    for (size_t i = 0; i < groups->count; i++) {
        if (leader_of(groups, i) != i)
            continue;
        ts_finding *finding = &report->findings[report->finding_count++];
        *finding = groups->entries[i]->finding;
        finding->count = counts[i];
        keep_places(list, finding, &places[i]);
        free(places[i].items);
    }
    free(counts);
    free(places);
}

void ts_group_by_cause(finding_list *list, finding_entry *const *entries, size_t count,
                       ts_report *report)
{
    grouping groups = {entries, count, .leaders = ts_alloc(count, sizeof(size_t))};
    for (size_t i = 0; i < count; i++)
        groups.leaders[i] = i;
    for (size_t i = 0; i < count; i++)
        tie_entry(&groups, i);
    tie_gaps(&groups);
    report_groups(list, &groups, report);
    ts_table_free(&groups.knots);
    ts_table_free(&groups.texts);
    free(groups.leaders);
}
