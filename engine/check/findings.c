// Gathers findings and costs by source line, and puts them in order for the report.
#include "check/findings.h"

#include <stdlib.h>
#include <string.h>

#include "check/causes.h"

#define ACCEPT_MARK "tilestep: accept"

typedef struct cost_entry {
    uint32_t key[3]; // program, source, line
    ts_line_cost line;
    TS_VECTOR(ts_line_cost) calls;
} cost_entry;

static const char *const kind_names[] = {
#define KIND_TEXT(name, text) text,
    TS_FINDING_KINDS(KIND_TEXT)
#undef KIND_TEXT
};

const char *ts_finding_kind_name(ts_finding_kind kind)
{
    return kind_names[kind];
}

ts_finding_kind ts_finding_kind_named(const char *name)
{
    ts_finding_kind kind = 0;
    while (kind < TS_FINDING_KIND_COUNT && strcmp(kind_names[kind], name) != 0)
        kind++;
    return kind;
}

const char *ts_severity_name(ts_severity severity)
{
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

ts_place ts_host_place(finding_list *list, const char *file, uint32_t line)
{
    size_t size = strlen(file) + 1;
    return (ts_place){ts_table_entry(&list->files, file, size, size), "", line};
}

static ts_location location_of(const finding_list *list, uint32_t site)
{
    return site == TS_NONE ? (ts_location){0} : list->launch->module->sites[site].location;
}

static ts_place place_without_text(finding_list *list, ts_location location)
{
    const char *file = location.line ? list->launch->module->sources[location.source].path : "";
    return ts_host_place(list, file, location.line);
}

ts_place ts_place_at(finding_list *list, ts_location location)
{
    ts_place place = place_without_text(list, location);
    if (place.line) {
        const ts_source *source = &list->launch->module->sources[location.source];
        size_t length;
        const char *text = ts_source_line(source, place.line, &length);
        place.text = ts_arena_copy(&list->arena, text, length);
    }
    return place;
}

static ts_place place_of(finding_list *list, uint32_t site)
{
    return ts_place_at(list, location_of(list, site));
}

// The first cause stands, but outranks a launch that was merely traced in part.
void ts_fall_short(finding_list *list, ts_place place, const char *why)
{
    if (list->is_unfinished)
        return;
    list->is_unfinished = true;
    list->shortfall = place.line ? ts_words(list, "%s:%u: %s", place.file, place.line, why)
                                 : ts_words(list, "%s", why);
}

void ts_fall_short_at(finding_list *list, uint32_t site, const char *why)
{
    ts_fall_short(list, place_without_text(list, location_of(list, site)), why);
}

int ts_compare_places(const ts_place *a, const ts_place *b)
{
    if (!a->line || !b->line)
        return !a->line - !b->line;
    int by_file = a->file == b->file ? 0 : strcmp(a->file, b->file);
    return by_file ? by_file : (a->line > b->line) - (a->line < b->line);
}

static void set_locations(ts_finding *finding, const ts_place places[2])
{
    finding->location_count = 0;
    if (places[0].line)
        finding->locations[finding->location_count++] = places[0];
    if (places[1].line && ts_compare_places(&places[0], &places[1]))
        finding->locations[finding->location_count++] = places[1];
    finding->example_location_count = finding->location_count;
}

static finding_key key_of(ts_finding_kind kind, ts_severity severity, const ts_place places[2],
                          const uint32_t calls[2])
{
    int order = ts_compare_places(&places[0], &places[1]);
    unsigned low = order ? order > 0 : calls[0] > calls[1], high = places[!low].line ? !low : low;
    return (finding_key){kind,
                         severity,
                         {places[low].line, places[high].line},
                         {calls[low], calls[high]},
                         {places[low].file, places[high].file}};
}

static bool rests_on_all_effects(ts_finding_kind kind)
{
    return kind == TS_FINDING_DATA_RACE || kind == TS_FINDING_BENIGN_RACE ||
           kind == TS_FINDING_UNINITIALIZED_READ;
}

// NULL if it is not new.
static finding_entry *count_entry(finding_list *list, finding_key key, const ts_place places[2],
                                  uint64_t count)
{
    if (list->has_missed_effects && rests_on_all_effects(key.kind))
        return NULL;
    if (key.kind == TS_FINDING_BANK_CONFLICT && list->launch->module->dialect == TS_DIALECT_TRITON)
        return NULL; // the compiler lays out its shared memory, and the user cannot
    finding_entry *entry = ts_table_entry(&list->findings, &key, sizeof key, sizeof *entry);
    ts_finding *finding = &entry->finding;
    if (entry->arrival) {
        finding->count += count;
        return NULL;
    }
    entry->arrival = list->findings.entries.count;
    *finding =
        (ts_finding){.kind = key.kind, .severity = key.severity, .count = count, .launch = TS_NONE};
    finding->message = finding->reason = finding->remedy = finding->kernel = finding->cell = "";
    finding->locations = ts_arena_alloc(&list->arena, 2, sizeof *finding->locations);
    finding->locations[0] = (ts_place){"", "", 0};
    set_locations(finding, places);
    const ts_launch *launch = list->launch;
    if (launch) {
        finding->launch = launch->index;
        finding->dialect = launch->module->dialect;
        finding->kernel =
            ts_words(list, "%s", launch->module->functions[launch->kernel].source_name);
    }
    return entry;
}

ts_finding *ts_count_finding_at(finding_list *list, ts_finding_kind kind, ts_severity severity,
                                const ts_place places[2], uint64_t count)
{
    finding_entry *entry =
        count_entry(list, key_of(kind, severity, places, (uint32_t[2]){0}), places, count);
    return entry ? &entry->finding : NULL;
}

ts_finding *ts_count_race(finding_list *list, ts_finding_kind kind, ts_severity severity,
                          race_family family, const ts_party parties[2], uint64_t count)
{
    ts_place places[2];
    uint32_t calls[2];
    for (unsigned i = 0; i < 2; i++) {
        places[i] = place_without_text(list, location_of(list, parties[i].origin));
        calls[i] = parties[i].call_site ? location_of(list, parties[i].call_site).line : 0;
    }
    finding_entry *entry = count_entry(list, key_of(kind, severity, places, calls), places, count);
    if (!entry)
        return NULL;
    entry->family = family;
    set_locations(&entry->finding, (ts_place[]){place_of(list, parties[0].origin),
                                                place_of(list, parties[1].origin)});
    return &entry->finding;
}

ts_finding *ts_count_finding(finding_list *list, ts_finding_kind kind, ts_severity severity,
                             uint32_t site, uint32_t other_site, uint64_t count)
{
    ts_place places[] = {place_without_text(list, location_of(list, site)),
                         place_without_text(list, location_of(list, other_site))};
    ts_finding *finding = ts_count_finding_at(list, kind, severity, places, count);
    if (finding)
        set_locations(finding, (ts_place[]){place_of(list, site), place_of(list, other_site)});
    return finding;
}

void ts_add_party(finding_list *list, ts_finding *finding, ts_party party, const char *action)
{
    if (party.region != TS_NONE && !*finding->cell)
        finding->cell = ts_cell_words(list, &party);
    if (!action)
        action = ts_access_words(list, &party);
    party.place = place_of(list, party.origin);
    party.call = place_of(list, party.call_site && party.place.line ? party.call_site : TS_NONE);
    party.label = ts_words(list, "%s %s", ts_thread_words(list, &party), action);

    uint32_t at = finding->party_count++;
    if (at && finding->parties[0].step > party.step)
        finding->parties[at--] = finding->parties[0];
    finding->parties[at] = party;
}

void ts_add_location(finding_list *list, ts_finding *finding, uint32_t site)
{
    ts_place place = place_of(list, site ? site : TS_NONE);
    for (uint32_t i = 0; i < finding->location_count; i++)
        if (!ts_compare_places(&finding->locations[i], &place))
            return;
    if (!place.line)
        return;
    ts_place *longer = ts_arena_alloc(&list->arena, finding->location_count + 1, sizeof *longer);
    memcpy(longer, finding->locations, finding->location_count * sizeof *longer);
    longer[finding->location_count++] = place;
    finding->locations = longer;
}

// The kernel's own line that leads to a site, if that is in a function, inlined or not.
static ts_location kernels_line(const finding_list *list, uint32_t site, uint32_t call)
{
    const ts_module *module = list->launch->module;
    const ts_site *outermost = &module->sites[call ? call : site];
    ts_location line = call ? outermost->location : (ts_location){0};
    for (const ts_inlined_call *inlined = module->instructions[outermost->instruction].inlined;
         inlined && outermost->function == list->launch->kernel; inlined = inlined->outer)
        line = inlined->call;
    return line;
}

static void add_call_cost(finding_list *list, cost_entry *entry, ts_location line,
                          const ts_cost *cost)
{
    size_t at = 0;
    while (at < entry->calls.count &&
           memcmp(&entry->calls.items[at].location, &line, sizeof line) != 0)
        at++;
    if (at == entry->calls.count)
        TS_PUSH(entry->calls,
                (ts_line_cost){entry->key[0], line, .place = ts_place_at(list, line)});
    add_cost(&entry->calls.items[at].cost, cost);
}

void ts_add_line_cost(finding_list *list, uint32_t site, uint32_t call, const ts_cost *cost)
{
    ts_location location = location_of(list, site);
    if (!location.line || !cost->requests)
        return;
    uint32_t key[] = {list->launch->module_index, location.source, location.line};
    cost_entry *entry = ts_table_entry(&list->costs, key, sizeof key, sizeof *entry);
    if (!entry->line.place.line)
        entry->line = (ts_line_cost){key[0], location, .place = place_of(list, site)};
    add_cost(&entry->line.cost, cost);
    ts_location caller = kernels_line(list, site, call);
    if (caller.line)
        add_call_cost(list, entry, caller, cost);
}

static bool is_accepted_at(const ts_place *place, ts_finding_kind kind)
{
    const char *mark = place->line ? strstr(place->text, ACCEPT_MARK) : NULL;
    return mark && strstr(mark, ts_finding_kind_name(kind));
}

static bool is_accepted(const ts_finding *finding)
{
    for (uint32_t i = 0; i < finding->location_count; i++)
        if (is_accepted_at(&finding->locations[i], finding->kind))
            return true;
    for (uint32_t i = 0; i < finding->party_count; i++)
        if (is_accepted_at(&finding->parties[i].call, finding->kind))
            return true;
    return false;
}

void ts_findings_accept(finding_list *list, ts_finding_test *accepts, void *context)
{
    for (size_t i = 0; i < list->findings.entries.count; i++) {
        ts_finding *finding = &((finding_entry *)list->findings.entries.items[i])->finding;
        finding->accepted |= accepts(context, finding);
    }
}

// Whether an error at the same lines says all that this finding does.
static bool is_outranked(const finding_list *list, const finding_entry *entry)
{
    finding_key error = entry->key;
    error.severity = TS_SEVERITY_ERROR;
    if (error.kind == TS_FINDING_BENIGN_RACE)
        error.kind = TS_FINDING_DATA_RACE;
    return entry->key.severity != TS_SEVERITY_ERROR &&
           ts_table_find(&list->findings, &error, sizeof error);
}

// A copy that outlives its block mostly follows from a wrong wait, which should head their group.
static bool is_about_exit(const finding_entry *entry)
{
    const ts_finding *finding = &entry->finding;
    return finding->party_count && finding->parties[finding->party_count - 1].kind == TS_EVENT_EXIT;
}

static int compare_findings(const void *left, const void *right)
{
    const finding_entry *a = *(finding_entry *const *)left, *b = *(finding_entry *const *)right;
    if (a->key.severity != b->key.severity)
        return a->key.severity > b->key.severity ? -1 : 1;
    if (a->key.kind != b->key.kind)
        return a->key.kind < b->key.kind ? -1 : 1;
    if (is_about_exit(a) != is_about_exit(b))
        return is_about_exit(a) ? 1 : -1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static int compare_costs(const void *left, const void *right)
{
    const ts_line_cost *a = left, *b = right;
    if (a->module_index != b->module_index)
        return a->module_index < b->module_index ? -1 : 1;
    return ts_compare_places(&a->place, &b->place);
}

void ts_findings_report(finding_list *list, ts_report *report)
{
    report->complete = !list->shortfall;
    report->finished = !list->is_unfinished;
    report->shortfall = list->shortfall ? list->shortfall : "";

    size_t count = list->findings.entries.count;
    finding_entry **sorted = ts_copy(list->findings.entries.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_findings);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i]->finding.accepted |= is_accepted(&sorted[i]->finding);
        if (!is_outranked(list, sorted[i]))
            sorted[kept++] = sorted[i];
    }
    ts_group_by_cause(list, sorted, kept, report);
    free(sorted);
    for (size_t i = 0; i < report->finding_count; i++)
        ts_put_in_dialect(list, &report->findings[i]);

    report->cost_count = list->costs.entries.count;
    report->costs = ts_arena_alloc(&list->arena, report->cost_count, sizeof *report->costs);
    for (size_t i = 0; i < report->cost_count; i++) {
        const cost_entry *entry = list->costs.entries.items[i];
        ts_line_cost *calls =
            ts_arena_copy(&list->arena, entry->calls.items, entry->calls.count * sizeof *calls);
        qsort(calls, entry->calls.count, sizeof *calls, compare_costs);
        report->costs[i] = entry->line;
        report->costs[i].calls = calls;
        report->costs[i].call_count = (uint32_t)entry->calls.count;
    }
    qsort(report->costs, report->cost_count, sizeof *report->costs, compare_costs);
}

void ts_findings_free(finding_list *list)
{
    ts_table_free(&list->findings);
    for (size_t i = 0; i < list->costs.entries.count; i++)
        free(((cost_entry *)list->costs.entries.items[i])->calls.items);
    ts_table_free(&list->costs);
    ts_table_free(&list->files);
    ts_arena_free(&list->arena);
}
