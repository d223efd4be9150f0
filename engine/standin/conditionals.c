#include "standin/conditionals.h"

#include <stdlib.h>

#include "standin/graph_run.h"
#include "standin/waiting.h"

// cudaGraphConditionalNodeType, whose last came with CUDA 12.8.
enum { KIND_IF, KIND_WHILE, KIND_SWITCH };

static void set_value(uint64_t address, unsigned value)
{
    ts_error error = {0};
    require(ts_session_write(runtime.live.session, address, &value, sizeof value, &error), &error);
}

#if CUDART_VERSION >= 12030
static TS_VECTOR(uint64_t) handles;

static cudaError_t create_value(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                unsigned value, unsigned flags)
{
    ts_error error = {0};
    uint64_t address;
    require(ts_session_allocate(runtime.live.session, sizeof value, "conditional value", 0,
                                &address, &error),
            &error);
    set_value(address, 0);
    TS_PUSH(handles, address);
    if (flags & cudaGraphCondAssignDefault)
        TS_PUSH(graph->defaults, (default_value){address, value});
    return ANSWER(handle, address);
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags)
{
    return GRAPH_CALL(graph, create_value(handle, graph, value, flags));
}

cudaError_t describe_conditional(operation *work, struct cudaConditionalNodeParams *given)
{
    static const unsigned most_bodies[] = {
        [KIND_IF] = 2, [KIND_WHILE] = 1, [KIND_SWITCH] = 1 << 16};
    bool is_known = false;
    for (size_t i = 0; i < handles.count; i++)
        is_known |= handles.items[i] == given->handle;
    if (!is_known)
        return refuse(cudaErrorInvalidValue, "the conditional's handle was never created");
    if (given->type >= TS_COUNT(most_bodies) || !given->size ||
        given->size > most_bodies[given->type])
        return refuse(cudaErrorInvalidValue, "no conditional node of type %d has %u bodies",
                      given->type, given->size);
    *work = new_operation(CONDITIONAL_NODE);
    given->phGraph_out = ts_alloc(given->size, sizeof(cudaGraph_t));
    for (unsigned i = 0; i < given->size; i++)
        given->phGraph_out[i] = new_graph();
    work->conditional =
        (conditional_node){given->handle, given->type, given->size, given->phGraph_out};
    return cudaSuccess;
}
#endif

void copy_bodies(conditional_node *node)
{
    node->bodies = ts_copy(node->bodies, node->body_count * sizeof(cudaGraph_t));
    for (unsigned i = 0; i < node->body_count; i++)
        node->bodies[i] = clone_graph(node->bodies[i]);
}

void free_bodies(conditional_node *node)
{
    for (unsigned i = 0; i < node->body_count; i++)
        destroy_graph(node->bodies[i]);
    free(node->bodies);
}

void assign_defaults(cudaGraph_t graph)
{
    for (size_t i = 0; i < graph->defaults.count; i++)
        set_value(graph->defaults.items[i].address, graph->defaults.items[i].value);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const operation *work = &graph->nodes.items[i]->work;
        for (unsigned k = 0; work->type == CONDITIONAL_NODE && k < work->conditional.body_count;
             k++)
            assign_defaults(work->conditional.bodies[k]);
    }
}

// It counts as work, so that a kernel which sets the value with no edge to the node is a race.
static unsigned read_value(const operation *work, agent *doer)
{
    ts_session *session = runtime.live.session;
    unsigned value;
    ts_error error = {0};
    require(ts_session_read(session, work->conditional.value, &value, sizeof value, &error),
            &error);
    ts_extent cell = {ts_session_region_at(session, work->conditional.value)->allocation,
                      .size = sizeof value, .pitch = sizeof value, .rows = 1};
    operation reading = {.call = "a conditional node", .place = work->place};
    report_operation(&reading, doer, TS_WORK_COPY, &cell, 1);
    return value;
}

// Returns whether the loop has ended; if not, its body has been set aside.
static bool loop(const operation *work, agent *doer, cudaError_t *status)
{
    const uint32_t unfinished = doer->unfinished;
    while (!*status && !runtime.pending_error && read_value(work, doer)) {
        *status = perform_graph(work->conditional.bodies[0], work->place, doer);
        if (doer->unfinished > unfinished)
            return false;
    }
    return true;
}

typedef struct waiting_loop {
    operation work;
    agent *doer;
} waiting_loop;

static progress go_on(void *state, ts_patience patience)
{
    (void)patience;
    waiting_loop *waiting = state;
    if (waiting->doer->unfinished > 1)
        return (progress){0};
    if (!loop(&waiting->work, waiting->doer, &runtime.pending_error))
        return (progress){.has_moved = true};
    free_operation(&waiting->work);
    free(waiting);
    return (progress){.has_ended = true};
}

cudaError_t perform_conditional(const operation *work, agent *doer)
{
    const conditional_node *node = &work->conditional;
    cudaError_t status = cudaSuccess;
    if (node->kind != KIND_WHILE) {
        unsigned value = read_value(work, doer), body = node->kind == KIND_IF ? !value : value;
        return body < node->body_count ? perform_graph(node->bodies[body], work->place, doer)
                                       : status;
    }
    if (!loop(work, doer, &status))
        set_aside(doer, go_on,
                  ts_copy(&(waiting_loop){copy_operation(work), doer}, sizeof(waiting_loop)),
                  false);
    return status;
}
