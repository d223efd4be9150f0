// What the kernel's text says about each of its accesses.
#include <stdlib.h>

#include "check/analysis.h"
#include "ptx/address_base.h"
#include "ptx/async.h"
#include "ptx/read_only.h"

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

static bool holds_marked(const ts_operand *operand, const bool *marked)
{
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        if (holds_marked(&operand->items[i], marked))
            return true;
    return operand->kind == TS_OPERAND_REGISTER && !operand->is_address && marked[operand->index];
}

static bool reads_marked(const ts_instruction *instruction, const bool *marked)
{
    for (uint32_t i = 1; i < instruction->operand_count; i++)
        if (holds_marked(&instruction->operands[i], marked))
            return true;
    return false;
}

// Returns whether that marked a new register.
static bool mark_results(const ts_instruction *instruction, bool *marked)
{
    uint32_t count;
    const ts_operand *results = ts_destinations(instruction, &count);
    bool is_new = false;
    for (uint32_t i = 0; i < count; i++) {
        if (results[i].kind != TS_OPERAND_REGISTER)
            continue;
        is_new |= !marked[results[i].index];
        marked[results[i].index] = true;
    }
    return is_new;
}

// Whether a load's value can reach a comparison, as a flag's does. One that passes to another
// function may.
static bool is_tested(const ts_module *module, const ts_site *load)
{
    const ts_function *function = &module->functions[load->function];
    bool *marked = ts_alloc(function->register_count, sizeof *marked), tested = false;
    for (bool grew = mark_results(&module->instructions[load->instruction], marked);
         grew && !tested;) {
        grew = false;
        for (uint32_t i = function->first; i < function->end && !tested; i++) {
            const ts_instruction *user = &module->instructions[i];
            if (!reads_marked(user, marked))
                continue;
            tested = !strcmp(user->opcode, "setp") || ts_has_modifier(user, "param");
            grew |= mark_results(user, marked);
        }
    }
    free(marked);
    return tested;
}

static strength strength_of(const ts_site *site)
{
    if (site->kind == TS_EVENT_ATOMIC || site->memory_order > TS_MEMORY_VOLATILE)
        return STRENGTH_ATOMIC;
    if (site->memory_order == TS_MEMORY_PLAIN)
        return STRENGTH_PLAIN;
    // CUDA's own headers write volatile where they mean relaxed.
    return site->location.line ? STRENGTH_VOLATILE : STRENGTH_ATOMIC;
}

// A vector, or a pair of halves, is atomic element by element.
static uint32_t atomic_width(const ts_site *site)
{
    bool is_pair = site->scalar == TS_F16X2 || site->scalar == TS_BF16X2;
    return is_pair ? 2 : ts_scalar_size(site->scalar);
}

accessor ts_describe_accessor(const ts_launch *launch, const ts_event *event)
{
    const ts_module *module = launch->module;
    const ts_site *site = &module->sites[event->site];
    bool is_atomic = site->kind == TS_EVENT_ATOMIC, is_load = site->kind == TS_EVENT_LOAD;
    strength strength = strength_of(site);
    return (accessor){
        .site = event->site,
        .origin = event->origin,
        .kind = site->kind,
        .width = site->width,
        .atomic_width = atomic_width(site),
        .strength = strength,
        .scope =
            is_atomic || site->memory_order > TS_MEMORY_VOLATILE ? site->scope : TS_SCOPE_SYSTEM,
        .agent = site->agent,
        .is_signalled =
            site->agent && ts_copy_site(module, &module->instructions[site->instruction],
                                        TS_COPY_SIGNAL) != TS_NONE,
        .is_matrix = site->is_matrix && !site->agent,
        .writes = !is_load,
        .is_compare_and_swap = is_atomic && site_does(site, "cas"),
        .adds_floats = adds_floats(launch, event),
        .is_tested = is_load && strength == STRENGTH_VOLATILE && is_tested(module, site),
        .is_read_only = is_load && !site->agent && strength == STRENGTH_PLAIN &&
                        ts_is_read_only_load(module, site)};
}
