// The address of a local that reaches another thread. Every thread has its stack at the same
// addresses, so the receiver finds a variable of its own there.
#include "base/table.h"
#include "check/analysis.h"

typedef struct handed_cell {
    cell_key key;
    const char *name; // of the local whose address it holds; NULL once it is overwritten
    ts_party store;
} handed_cell;

typedef struct handed_pointers {
    ts_table cells;
} handed_pointers;

static bool points_to_stack(const launch_check *check, const ts_event *event, uint32_t lane)
{
    uint64_t address;
    memcpy(&address, event->data + lane * sizeof address, sizeof address);
    return address && ts_region_at(check->launch, address) == TS_NONE &&
           ts_region_at(check->launch, address - 1) == TS_NONE;
}

static void explain(ts_finding *finding)
{
    finding->reason = "A local is private to its thread. In any other, its address names that "
                      "thread's own stack.";
    finding->remedy = "Hand over the value, or keep the variable in shared or global memory.";
}

static void observe_shuffle(launch_check *check, const observation *seen, const char *name)
{
    finding_list *list = check->findings;
    TS_EACH_LANE (lane, seen->event->mask) {
        ts_finding *finding =
            points_to_stack(check, seen->event, lane)
                ? ts_count_finding(list, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                                   seen->event->origin, TS_NONE, 1)
                : NULL;
        if (!finding)
            continue;
        ts_add_party(list, finding, ts_party_of(check, seen, lane),
                     ts_words(list, "shuffles the address of its local %s", name));
        finding->message = finding->parties[0].label;
        explain(finding);
    }
}

static void observe_load(launch_check *check, const handed_cell *cell, ts_party reader)
{
    finding_list *list = check->findings;
    if (!cell || !cell->name ||
        (cell->store.block == reader.block && cell->store.thread == reader.thread))
        return;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                                           reader.origin, cell->store.origin, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, reader,
                 ts_words(list, "reads a pointer to another thread's local %s", cell->name));
    finding->message = finding->parties[0].label;
    ts_add_party(list, finding, cell->store,
                 ts_words(list, "stores the address of %s", cell->name));
    explain(finding);
}

// The name of the local whose address an instruction may hand over, or NULL.
static const char *handed_by(const ts_module *module, const ts_site *site)
{
    const ts_instruction *instruction = &module->instructions[site->instruction];
    for (uint32_t i = 0; i < instruction->site_count; i++) {
        const ts_watch *watch = module->sites[instruction->first_site + i].watch;
        if (watch && watch->kind == TS_WATCH_HANDED)
            return watch->name;
    }
    return NULL;
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    return check->launch->module->may_hand_over_locals ? KIND(WATCH) | KIND(LOAD) | KIND(STORE) : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)block_state;
    const ts_module *module = check->launch->module;
    const ts_event *event = seen->event;
    const ts_site *site = &module->sites[event->site];
    ts_table *cells = &((handed_pointers *)state)->cells;
    const char *name =
        event->data && site->width == sizeof(uint64_t) ? handed_by(module, site) : NULL;
    if (event->kind == TS_EVENT_WATCH) {
        if (name && ts_has_modifier(&module->instructions[site->instruction], "param"))
            observe_shuffle(check, seen, name);
        return;
    }
    TS_EACH_LANE (lane, name || cells->entries.count ? event->mask : 0) {
        cell_key key = cell_key_of(seen, lane);
        bool hands_over = name && points_to_stack(check, event, lane);
        handed_cell *cell = hands_over ? ts_table_entry(cells, &key, sizeof key, sizeof *cell)
                                       : ts_table_find(cells, &key, sizeof key);
        if (event->kind == TS_EVENT_LOAD)
            observe_load(check, cell, ts_party_of(check, seen, lane));
        else if (cell)
            *cell = (handed_cell){key, hands_over ? name : NULL, ts_party_of(check, seen, lane)};
    }
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)check, (void)status;
    ts_table_free(&((handed_pointers *)state)->cells);
}

const analysis ts_handed_pointer_analysis = {sizeof(handed_pointers), 0, begin, observe, NULL, end};
