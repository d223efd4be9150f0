// Which variable a thread builds its result in, and when it last assigned to a part of one.
#include <stdlib.h>
#include <string.h>

#include "explorer/tiles/tile_view.h"

typedef struct register_queue {
    TS_VECTOR(uint32_t) waiting;
    bool *is_seen;
    uint32_t register_count;
} register_queue;

static void enqueue(register_queue *queue, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_REGISTER && !operand->is_address &&
        operand->index < queue->register_count && !queue->is_seen[operand->index]) {
        queue->is_seen[operand->index] = true;
        TS_PUSH(queue->waiting, operand->index);
    }
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        enqueue(queue, &operand->items[i]);
}

static void enqueue_sources(register_queue *queue, const ts_module *module,
                            const ts_function *function, uint32_t wanted)
{
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *each = &module->instructions[i];
        bool defines = each->operand_count && each->operands[0].kind == TS_OPERAND_REGISTER &&
                       !each->operands[0].is_address && each->operands[0].index == wanted;
        for (uint32_t k = 1; defines && k < each->operand_count; k++)
            enqueue(queue, &each->operands[k]);
    }
}

static uint32_t assignments(const ts_module *module, uint32_t variable)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < module->site_count; i++)
        count +=
            module->sites[i].kind == TS_EVENT_VARIABLE && module->sites[i].variable == variable;
    return count;
}

static uint32_t variable_in(const ts_module *module, uint32_t function, uint32_t wanted)
{
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++)
        if (site->kind == TS_EVENT_VARIABLE && site->function == function &&
            site->source_register == wanted && !module->variables[site->variable].is_parameter &&
            ts_leaf_count(module->variables[site->variable].type) == 1)
            return site->variable;
    return TS_NONE;
}

// The nearest variable that is assigned more than once, or else simply the nearest.
uint32_t stored_variable(const ts_module *module, uint32_t store_site)
{
    enum { MOST_REGISTERS = 64 };
    if (store_site == TS_NONE || !module->sites[store_site].value)
        return TS_NONE;
    const ts_site *store = &module->sites[store_site];
    const ts_function *function = &module->functions[store->function];
    register_queue queue = {.is_seen = ts_alloc(function->register_count + 1, sizeof(bool)),
                            .register_count = function->register_count};
    enqueue(&queue, store->value);
    uint32_t nearest = TS_NONE, summed = TS_NONE;
    for (size_t i = 0; i < TS_MIN(queue.waiting.count, MOST_REGISTERS) && summed == TS_NONE; i++) {
        uint32_t variable = variable_in(module, store->function, queue.waiting.items[i]);
        nearest = nearest == TS_NONE ? variable : nearest;
        if (variable != TS_NONE && assignments(module, variable) > 1)
            summed = variable;
        enqueue_sources(&queue, module, function, queue.waiting.items[i]);
    }
    free(queue.waiting.items);
    free(queue.is_seen);
    return summed != TS_NONE ? summed : nearest;
}

typedef struct assignment_search {
    const explorer *app;
    const ts_variable *variable;
    span bytes;     // of the variable
    uint64_t frame; // of its function's call
} assignment_search;

static bool enters_function(void *context, const ts_event *event)
{
    assignment_search *search = context;
    if (search->app->module->sites[event->site].function != search->variable->function)
        return false;
    search->frame =
        (uint64_t)ts_lane_offset(&event->offsets, search->app->view.thread % TS_WARP_SIZE);
    return true;
}

static bool assigns(void *context, const ts_event *event)
{
    const assignment_search *search = context;
    const ts_module *module = search->app->module;
    const ts_site *site = &module->sites[event->site];
    uint64_t offset = site->variable_offset;
    if (event->kind == TS_EVENT_STORE)
        offset =
            (uint64_t)ts_lane_offset(&event->offsets, search->app->view.thread % TS_WARP_SIZE) -
            search->frame - search->variable->frame_offset;
    bool is_its = event->kind == TS_EVENT_STORE
                      ? event->region == TS_REGION_LOCAL
                      : &module->variables[site->variable] == search->variable;
    return is_its && spans_meet((span){offset, offset + site->width}, search->bytes);
}

uint64_t last_assignment(const explorer *app, variable_part part)
{
    const ts_variable *variable = &app->module->variables[part.variable];
    ts_leaf leaf = ts_leaf_by_index(variable->type, part.leaf, NULL);
    assignment_search wanted = {app, variable, {leaf.offset, leaf.offset + leaf.type->size}};
    ts_search search = {true,        app->view.block, app->view.thread,
                        KIND(ENTER), enters_function, &wanted};
    uint64_t entered = ts_timeline_find(app->timeline, app->view.step + 1, &search);
    search.kinds = variable->frame_offset == TS_NONE ? KIND(VARIABLE) : KIND(STORE);
    search.matches = assigns;
    uint64_t step = ts_timeline_find(app->timeline, app->view.step + 1, &search);
    return step == TS_NO_STEP || (entered != TS_NO_STEP && step < entered) ? 0 : step;
}
