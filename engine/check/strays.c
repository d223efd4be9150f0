// An access in a function that clears the gap after the buffer or variable that it was given, and
// lands in another. A back end knows what an access aims at only within one function.
#include "check/analysis.h"
#include "ptx/address_base.h"

typedef struct aim {
    uint32_t key[3]; // module, the kernel's call, and the site; TS_NONE marks the call as traced
    uint32_t symbol;
} aim;

typedef struct traced_call {
    ts_table *aims;
    uint32_t module, call;
} traced_call;

static void keep_aim(void *context, uint32_t site, uint32_t symbol)
{
    const traced_call *traced = context;
    uint32_t key[] = {traced->module, traced->call, site};
    ((aim *)ts_table_entry(traced->aims, key, sizeof key, sizeof(aim)))->symbol = symbol;
}

static uint32_t aimed_region(const launch_check *check, const accessor *who)
{
    const ts_launch *launch = check->launch;
    const ts_site *site = &launch->module->sites[who->site];
    uint32_t call = who->call ? who->call : who->origin;
    if (launch->module->sites[call].function != launch->kernel ||
        site->function == launch->kernel || site->agent > TS_AGENT_COPY)
        return TS_NONE;
    uint32_t key[] = {launch->module_index, call, TS_NONE};
    if (!ts_table_find(check->aims, key, sizeof key)) {
        traced_call traced = {check->aims, launch->module_index, call};
        keep_aim(&traced, TS_NONE, TS_NONE);
        ts_trace_call(launch->module, launch->module->sites[call].instruction, keep_aim, &traced);
    }
    key[2] = who->site;
    const aim *found = ts_table_find(check->aims, key, sizeof key);
    return found ? ts_symbol_region(launch, found->symbol) : TS_NONE;
}

static void report(launch_check *check, const observation *seen, uint32_t lane)
{
    finding_list *list = check->findings;
    ts_party party = ts_party_of(check, seen, lane);
    ts_finding *finding = party.call_site == seen->accessor->call
                              ? ts_count_finding(list, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                                                 party.origin, TS_NONE, 1)
                              : NULL;
    if (!finding)
        return;
    const ts_region *regions = check->launch->regions;
    const char *hit = ts_cell_words(list, &party);
    party.offset += (int64_t)(regions[party.region].address - regions[seen->accessor->aim].address);
    party.region = seen->accessor->aim;
    ts_add_party(list, finding, party, NULL);
    finding->message = ts_words(list, "%s, %s", finding->parties[0].label,
                                party.offset < 0 ? "before its start" : "past its end");
    finding->reason = ts_words(list, "It lands on %s.", hit);
    finding->remedy = BOUNDS_REMEDY;
}

// An optimiser may reach one buffer from a pointer to another.
static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    const ts_module *module = check->launch->module;
    return module->is_debug && module->functions[check->launch->kernel].is_user ? ACCESS_KINDS : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    accessor *who = seen->accessor;
    if (!who->has_aim) {
        who->has_aim = true;
        who->aim = aimed_region(check, who);
    }
    if (who->aim != TS_NONE && who->aim != seen->event->region)
        TS_EACH_LANE (lane, seen->event->mask)
            report(check, seen, lane);
}

const analysis ts_stray_analysis = {0, 0, begin, observe, NULL, NULL};
