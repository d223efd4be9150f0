// What the program's text says about a kernel and about each of its accesses.
#include <stdlib.h>

#include "check/analysis.h"

static void add_site_traits(kernel_traits *traits, const ts_site *site)
{
    bool is_fence = site->kind == TS_EVENT_FENCE;
    bool is_access = ACCESS_KINDS >> site->kind & 1;
    traits->has_chains |= is_fence || (is_access && site->memory_order >= TS_MEMORY_ACQUIRE) ||
                          (site->kind == TS_EVENT_ARRIVE && site->barrier_threads);
    traits->has_barriers |= site->kind == TS_EVENT_ARRIVE;
    traits->has_warp_operations |= site->kind == TS_EVENT_WARP;
    traits->has_atomics |= site->kind == TS_EVENT_ATOMIC;
    traits->has_compare_and_swap |= site->kind == TS_EVENT_ATOMIC && site_does(site, "cas");
    traits->has_block_fence |= is_fence && site->scope < TS_SCOPE_GPU;
    traits->has_wide_fence |= is_fence && site->scope >= TS_SCOPE_GPU;
    traits->has_strong_loads |=
        site->kind == TS_EVENT_LOAD && site->memory_order != TS_MEMORY_PLAIN;
}

static void add_instruction_traits(kernel_traits *traits, const ts_instruction *instruction)
{
    static const struct {
        const char *prefix;
        bool orders;
    } untraced[] = {
        {"mbarrier", true},    {"barrier.cluster", true}, {"cp.", false},      {"wmma.load", false},
        {"wmma.store", false}, {"ldmatrix", false},       {"stmatrix", false}, {"wgmma", false},
    };
    for (size_t i = 0; i < TS_COUNT(untraced); i++) {
        const char *prefix = untraced[i].prefix;
        if (*instruction->name != *prefix ||
            strncmp(instruction->name, prefix, strlen(prefix)) != 0)
            continue;
        traits->untraced = instruction->name;
        traits->has_untraced_ordering |= untraced[i].orders;
    }
}

kernel_traits ts_kernel_traits(const ts_launch *launch)
{
    const ts_module *module = launch->module;
    bool *reachable = ts_reachable_functions(module, launch->kernel);
    kernel_traits traits = {0};
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++)
        if (reachable[site->function])
            add_site_traits(&traits, site);
    for (uint32_t i = 0; i < module->instruction_count; i++)
        if (reachable[module->instructions[i].function])
            add_instruction_traits(&traits, &module->instructions[i]);
    free(reachable);
    return traits;
}

static bool is_float(ts_scalar scalar)
{
    if (scalar == TS_F16X2 || scalar == TS_BF16X2)
        return true;
    return scalar != TS_NO_SCALAR &&
           (ts_scalar_kind(scalar) == TS_TYPE_FLOAT || ts_scalar_kind(scalar) == TS_TYPE_BFLOAT);
}

// The first instruction of the innermost loop round an instruction, or the instruction itself.
static uint32_t loop_start(const ts_module *module, uint32_t inside)
{
    uint32_t end = module->functions[module->instructions[inside].function].end;
    for (uint32_t i = inside; i < end; i++) {
        const ts_instruction *branch = &module->instructions[i];
        if (!strcmp(branch->opcode, "bra") && branch->operand_count &&
            branch->operands[0].kind == TS_OPERAND_LABEL && branch->operands[0].index <= inside)
            return branch->operands[0].index;
    }
    return inside;
}

// A sum built from compare-and-swap adds anew each time it tries.
static bool retries_float_addition(const ts_module *module, const ts_site *origin)
{
    for (uint32_t i = loop_start(module, origin->instruction); i < origin->instruction; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        if (!strcmp(instruction->opcode, "add") && is_float(ts_instruction_scalar(instruction)))
            return true;
    }
    return false;
}

static bool adds_floats(const ts_launch *launch, const ts_event *event)
{
    const ts_site *site = &launch->module->sites[event->site];
    if (site->kind != TS_EVENT_ATOMIC)
        return false;
    if (site_does(site, "add"))
        return is_float(site->scalar);
    const ts_type *type = launch->regions[event->region].type;
    if (!site_does(site, "cas") || !type)
        return false;
    uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, first_lane(event->mask));
    return offset < type->size && ts_part_at(type, offset, 1, NULL).type->kind == TS_TYPE_FLOAT &&
           retries_float_addition(launch->module, &launch->module->sites[event->origin]);
}

accessor ts_describe_accessor(const ts_launch *launch, const ts_event *event)
{
    const ts_site *site = &launch->module->sites[event->site];
    accessor who = {.site = event->site,
                    .origin = event->origin,
                    .kind = site->kind,
                    .width = site->width,
                    .strength = STRENGTH_ATOMIC,
                    .scope = site->scope,
                    .writes = site->kind != TS_EVENT_LOAD,
                    .is_compare_and_swap = site->kind == TS_EVENT_ATOMIC && site_does(site, "cas"),
                    .adds_floats = adds_floats(launch, event)};
    if (site->kind == TS_EVENT_ATOMIC || site->memory_order > TS_MEMORY_VOLATILE)
        return who;
    who.scope = TS_SCOPE_SYSTEM;
    if (site->memory_order == TS_MEMORY_PLAIN)
        who.strength = STRENGTH_PLAIN;
    else if (site->location.line) // CUDA's own headers write volatile where they mean relaxed
        who.strength = STRENGTH_VOLATILE;
    return who;
}
