// Makes a kernel ready to be followed: its constants, and where its branches can lead.
#include <stdlib.h>

#include "tiles/flow/follower.h"

// A GPU's window on shared memory is aligned to this, so the low bits are its own addresses.
static const uint64_t shared_window = 16 * TS_MIB;

enum { MOST_OPS_LOOKED_AT = 256 };

uint64_t ts_flow_shared_address(const ts_region *region)
{
    return SIM_SHARED_BASE + region->address % shared_window;
}

static uint64_t symbol_address(const ts_launch *launch, uint32_t symbol, uint32_t rank)
{
    uint32_t region = ts_symbol_region(launch, symbol);
    switch (launch->module->symbols[symbol].space) {
    case TS_SPACE_SHARED:
        return sim_in_rank(region == TS_NONE ? SIM_SHARED_BASE
                                             : ts_flow_shared_address(&launch->regions[region]),
                           rank);
    case TS_SPACE_CONST:
        return SIM_CONST_BASE + SIM_SPACE_BYTES / 2; // events tell where its loads go
    default:
        return region == TS_NONE ? SIM_GLOBAL_BASE : launch->regions[region].address;
    }
}

bool ts_flow_is_waypoint(const ts_site *site)
{
    if (site->kind == TS_EVENT_SYNC)
        return site->sync == TS_SYNC_WAIT;
    if (site->is_matrix)
        return site->kind == TS_EVENT_WARP;
    return site->kind < TS_EVENT_BAD_ACCESS && (!site->copy_role || site->agent == TS_AGENT_STORE);
}

// An op that does a whole instruction may have several sites, of which it keeps any one.
static uint32_t waypoint_of(const ts_module *module, const sim_op *op)
{
    const ts_instruction *instruction = &module->instructions[op->instruction];
    if (op->site != TS_NONE && ts_flow_is_waypoint(&module->sites[op->site]))
        return op->site;
    for (uint32_t i = 0; op->action == ts_do_warp_wide && i < instruction->site_count; i++)
        if (module->sites[instruction->first_site + i].kind == TS_EVENT_WARP)
            return instruction->first_site + i;
    return TS_NONE;
}

flow_code *ts_flow_prepare(const ts_launch *launch, ts_error *error)
{
    if (launch->detail != TS_DETAIL_FULL) {
        ts_error_set(error, "the launch was not recorded in full detail");
        return NULL;
    }
    const ts_module *module = launch->module;
    sim_code *decoded = ts_sim_decode(module, launch->kernel, error);
    if (!decoded)
        return NULL;
    flow_code *code = ts_alloc(1, sizeof *code);
    code->launch = launch;
    code->decoded = decoded;
    decoded->has_alloca = false; // lanes come to the stack one address at a time
    code->listing = ts_sim_listing(decoded, TS_DETAIL_FULL);
    code->ops = ts_arena_alloc(&code->arena, code->listing->ops.count, sizeof *code->ops);
    code->site_ops = ts_arena_alloc(&code->arena, module->site_count, sizeof *code->site_ops);
    memset(code->site_ops, 0xff, module->site_count * sizeof *code->site_ops);
    for (uint32_t pc = 0; pc < code->listing->ops.count; pc++) {
        code->ops[pc].site = waypoint_of(module, &code->listing->ops.items[pc]);
        if (code->ops[pc].site != TS_NONE)
            code->site_ops[code->ops[pc].site] = pc;
    }
    code->rank = TS_NONE;
    return code;
}

void ts_flow_set_constants(flow_code *code, uint32_t rank)
{
    const sim_code *decoded = code->decoded;
    if (code->rank == rank)
        return;
    code->rank = rank;
    sim_row *rows = decoded->constant_rows;
    for (size_t i = 0; i < decoded->constants.count; i++) {
        sim_constant constant = decoded->constants.items[i];
        if (constant.symbol != TS_NONE)
            constant.value += sim_own_address(symbol_address(code->launch, constant.symbol, rank));
        ts_sim_fill(&rows[i], constant.value, SIM_ALL_LANES);
    }
    for (size_t i = 0; i < decoded->setup.count; i++) {
        const sim_op *op = &decoded->setup.items[i];
        const sim_row *in[] = {rows + SIM_INDEX(op->in[0]), rows + SIM_INDEX(op->in[1]),
                               rows + SIM_INDEX(op->in[2])};
        op->compute(&op->mode, rows + SIM_INDEX(op->out[0]), in[0], in[1], in[2], SIM_ALL_LANES);
    }
}

void ts_flow_code_free(flow_code *code)
{
    if (!code)
        return;
    ts_sim_code_free(code->decoded);
    ts_table_free(&code->rules);
    ts_arena_free(&code->arena);
    free(code);
}

typedef struct site_search {
    const flow_code *code;
    flow_next_sites found;
    uint32_t starts[MOST_OPS_LOOKED_AT], start_count;
} site_search;

static void look_from(site_search *search, uint32_t pc)
{
    for (uint32_t i = 0; i < search->start_count; i++)
        if (search->starts[i] == pc)
            return;
    search->starts[search->start_count++] = pc;
}

// Returns whether a thread can go on to the op after this one without having reported.
static bool look_at(site_search *search, uint32_t pc)
{
    const sim_op *op = &search->code->listing->ops.items[pc];
    uint32_t site = search->code->ops[pc].site;
    flow_next_sites *found = &search->found;
    if (site != TS_NONE) {
        if (found->count < FLOW_MAX_NEXT_SITES)
            found->sites[found->count++] = site;
        else
            found->is_open = true;
        ts_event_kind kind = search->code->launch->module->sites[site].kind;
        return kind == TS_EVENT_SYNC || (ACCESS_KINDS >> kind & 1 && op->space != TS_SPACE_GLOBAL &&
                                         op->space != TS_SPACE_SHARED);
    }
    if (sim_has_target(op))
        look_from(search, op->target);
    found->is_open |= op->action == ts_do_call || op->action == ts_do_return;
    return op->action != ts_do_jump && op->action != ts_do_exit;
}

static flow_next_sites next_sites(const flow_code *code, uint32_t from)
{
    site_search search = {.code = code, .starts = {from}, .start_count = 1};
    uint32_t looked = 0;
    for (uint32_t i = 0; i < search.start_count; i++) {
        for (uint32_t pc = search.starts[i]; !search.found.is_open; pc++) {
            if (++looked == MOST_OPS_LOOKED_AT || pc >= code->listing->ops.count)
                search.found.is_open = true;
            else if (!look_at(&search, pc))
                break;
        }
    }
    return search.found;
}

bool ts_flow_leads_to(flow_code *code, uint32_t pc, bool taken, uint32_t site)
{
    flow_op *known = &code->ops[pc];
    if (!known->ways) {
        known->ways = ts_arena_alloc(&code->arena, 2, sizeof *known->ways);
        known->ways[false] = next_sites(code, pc + 1);
        known->ways[true] = next_sites(code, code->listing->ops.items[pc].target);
    }
    const flow_next_sites *way = &known->ways[taken];
    bool leads = way->is_open;
    for (uint32_t i = 0; i < way->count; i++)
        leads |= way->sites[i] == site;
    return leads;
}
