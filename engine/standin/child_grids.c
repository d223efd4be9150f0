#include "standin/child_grids.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "standin/call_site.h"
#include "standin/child_queue.h"
#include "standin/copy.h"
#include "standin/graph_run.h"
#include "standin/launch.h"

enum { MAX_NESTING = 1000 }; // each level takes some of the host thread's stack

struct parent_grid {
    registration *owner;
    const char *name;
    ts_host_line place;
    int device;
    agent *doer;
    work_clock before; // its stream's, as it started
    child_queue head;
    uint64_t address, pointer; // of the queue, and of the variable that leads to it
    ts_host_line *places;      // of each call, as far as the trace has shown them
};

static const parent_grid *running;

// The nodes that the next call has to follow.
typedef struct last_nodes {
    uint64_t handle; // of a stream or an event; its key
    node_list nodes;
} last_nodes;

typedef struct child_graph {
    const parent_grid *parent;
    cudaGraph_t graph;
    ts_table lasts;
    ts_host_line place; // of the call that is being added
} child_graph;

static bool queues_work(const kernel *launched)
{
    static const char *const calls[] = {"__cuda_syscall_cnp", "__cudaCDP2", "cudaLaunchDevice"};
    const ts_module *module = launched->registration->module;
    bool *reached = NULL, found = false;
    for (uint32_t i = 0; i < module->function_count; i++) {
        const char *name = module->functions[i].name;
        for (size_t k = 0; k < TS_COUNT(calls); k++) {
            if (strncmp(name, calls[k], strlen(calls[k])) != 0 || strstr(name, "CDP2Malloc") ||
                strstr(name, "CDP2Free"))
                continue;
            if (!reached)
                reached = ts_reachable_functions(
                    module, (uint32_t)(launched->function - module->functions));
            found |= reached[i];
        }
    }
    free(reached);
    return found;
}

static size_t queue_bytes(const child_queue *head, size_t calls)
{
    return CHILD_QUEUE_UNIT + calls * head->call_bytes;
}

parent_grid *open_child_queue(const operation *launch, agent *doer)
{
    const kernel *launched = launch->launch.kernel;
    if (!queues_work(launched))
        return NULL;
    parent_grid parent = {launched->registration, launched->function->source_name, launch->place,
                          launch->device, doer};
    parent.pointer = (uintptr_t)variable_named(parent.owner, "tilestep_child_queue", NULL);
    if (!parent.pointer)
        stop_at_uncovered(ts_format("launches kernels from %s (dynamic parallelism)", parent.name));
    join_clock(&parent.before, &enter_stream(doer)->clock);
    const ts_module *module = parent.owner->module;
    uint32_t parameter_bytes = 0;
    for (uint32_t i = 0; i < module->function_count; i++)
        if (module->functions[i].is_kernel)
            parameter_bytes = TS_MAX(parameter_bytes, module->functions[i].parameter_bytes);
    parent.head = (child_queue){pending_launch_limit(),
                                ts_round_up(CHILD_QUEUE_UNIT + parameter_bytes, CHILD_QUEUE_UNIT)};
    ts_session *session = runtime.live.session;
    ts_error error = {0};
    require(ts_session_allocate(session, queue_bytes(&parent.head, parent.head.capacity + 1ULL),
                                TS_CHILD_QUEUE, 0, &parent.address, &error) &&
                ts_session_write(session, parent.address, &parent.head, sizeof parent.head, &error),
            &error);
    parent.places = ts_alloc(parent.head.capacity, sizeof *parent.places);
    return ts_copy(&parent, sizeof parent);
}

void use_child_queue(const parent_grid *parent)
{
    ts_error error = {0};
    running = parent;
    require(!parent || ts_session_write(runtime.live.session, parent->pointer, &parent->address,
                                        sizeof parent->address, &error),
            &error);
}

static ts_host_line place_of(const ts_module *module, ts_location location)
{
    static ts_table texts;
    const ts_source *source = &module->sources[location.source];
    size_t length = 0;
    const char *text = ts_source_line(source, location.line, &length);
    for (; length && (*text == ' ' || *text == '\t'); length--)
        text++;
    return (ts_host_line){source->path,
                          length ? ts_table_entry(&texts, text, length, length + 1) : "",
                          location.line};
}

void note_child_call(const ts_launch *launch, const ts_event *event)
{
    if (!running || event->kind != TS_EVENT_STORE || event->region >= launch->region_count ||
        launch->regions[event->region].address != running->address)
        return;
    ts_location location = launch->module->sites[event->origin].location;
    TS_EACH_LANE (lane, location.line ? event->mask : 0) {
        uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, lane) - CHILD_QUEUE_UNIT;
        if (offset % running->head.call_bytes == offsetof(child_call, is_made) &&
            offset / running->head.call_bytes < running->head.capacity)
            running->places[offset / running->head.call_bytes] = place_of(launch->module, location);
    }
}

cudaError_t perform_child_start(const operation *work, agent *doer)
{
    const child_start *start = &work->child;
    if (!start->flag) {
        work_clock end = {ts_alloc(start->agent + 1, sizeof *end.items), start->agent + 1};
        end.items[start->agent] = start->until;
        stream_waits_for(doer, &end);
        free(end.items);
        return cudaSuccess;
    }
    const ts_region *queue = ts_session_region_at(runtime.live.session, start->flag);
    ts_extent flag = {queue->allocation, false, start->flag - queue->address, sizeof(unsigned),
                      sizeof(unsigned),  1};
    report_operation(work, doer, TS_WORK_CHILD_START, &flag, 1);
    return cudaSuccess;
}

static cudaError_t describe_child(operation *work, const parent_grid *parent,
                                  const child_call *call)
{
    if (call->kind == CHILD_COPY)
        return describe_flat_copy(work, as_pointer(call->to), as_pointer(call->from), call->size,
                                  cudaMemcpyDeviceToDevice);
    if (call->kind == CHILD_FILL)
        return describe_memset(work,
                               &(struct cudaMemsetParams){as_pointer(call->to), 0,
                                                          (uint8_t)call->from, 1, call->size, 1});
    const ts_module *module = parent->owner->module;
    uint64_t function = call->to - TS_FUNCTION_BASE;
    const void *handle = function < module->function_count
                             ? kernel_named(parent->owner, module->functions[function].name)
                             : NULL;
    cudaLaunchConfig_t shape = {{call->grid[0], call->grid[1], call->grid[2]},
                                {call->block[0], call->block[1], call->block[2]},
                                call->size};
    return describe_packed_launch(work, handle, &shape, (const uint8_t *)call + CHILD_QUEUE_UNIT);
}

static node_list *last_of(child_graph *children, uint64_t handle)
{
    last_nodes *last = ts_table_entry(&children->lasts, &handle, sizeof handle, sizeof *last);
    return &last->nodes;
}

static void append(const child_graph *children, node_list *last, operation work, const char *call)
{
    work.call = call;
    work.place = children->place;
    work.device = children->parent->device;
    cudaGraphNode_t node = add_node(children->graph, &work, last->items, last->count);
    last->count = 0;
    TS_PUSH(*last, node);
}

static void add_call(child_graph *children, const child_call *call, uint64_t address)
{
    static const char *const names[] = {"a launch", "cudaMemcpyAsync", "cudaMemsetAsync"};
    node_list *last = last_of(children, call->stream);
    last->count *= call->stream != CHILD_OWN_STREAM;
    operation work = {CHILD_START_NODE, .child = {address + offsetof(child_call, is_made)}};
    append(children, last, work, "");
    if (call->kind == CHILD_RECORD || call->kind == CHILD_WAIT) {
        node_list *event = last_of(children, call->to);
        node_list *to = call->kind == CHILD_WAIT ? last : event, *from = to == last ? event : last;
        to->count *= call->kind == CHILD_WAIT;
        for (size_t i = 0; i < from->count; i++)
            add_once(to, from->items[i]);
    } else if (call->kind < TS_COUNT(names)) {
        set_line_of_call(&children->place);
        if (!describe_child(&work, children->parent, call))
            append(children, last, work, names[call->kind]);
        set_line_of_call(NULL);
    }
}

// The tail stream starts once the parent and all its other children have ended.
static void begin_tail(child_graph *children)
{
    const agent *doer = children->parent->doer;
    node_list *last = last_of(children, CHILD_TAIL_STREAM);
    for (size_t i = 0; i < children->graph->nodes.count; i++)
        TS_PUSH(*last, children->graph->nodes.items[i]);
    append(children, last,
           (operation){CHILD_START_NODE, .child = {0, doer->index, doer->clock.items[doer->index]}},
           "");
}

static cudaGraph_t graph_of_calls(const parent_grid *parent, const uint8_t *queue, unsigned count)
{
    child_graph children = {parent, new_graph()};
    for (int is_tail = 0; is_tail < 2; is_tail++) {
        for (unsigned i = 0, added = 0; i < count; i++) {
            size_t offset = queue_bytes(&parent->head, i);
            const child_call *call = (const child_call *)(queue + offset);
            if (!call->is_made || (call->stream == CHILD_TAIL_STREAM) != is_tail)
                continue;
            children.place = parent->places[i].line ? parent->places[i] : parent->place;
            if (is_tail && !added++)
                begin_tail(&children);
            add_call(&children, call, parent->address + offset);
        }
    }
    for (size_t i = 0; i < children.lasts.entries.count; i++)
        free(((last_nodes *)children.lasts.entries.items[i])->nodes.items);
    ts_table_free(&children.lasts);
    return children.graph;
}

static cudaGraph_t read_calls(const parent_grid *parent)
{
    ts_session *session = runtime.live.session;
    ts_error error = {0};
    child_queue head;
    require(ts_session_read(session, parent->address, &head, sizeof head, &error), &error);
    if (head.count > parent->head.capacity)
        runtime_stop(TS_END_FAULT,
                     "%s queued %u launches, and cudaLimitDevRuntimePendingLaunchCount allows %u",
                     parent->name, head.count, parent->head.capacity);
    size_t size = queue_bytes(&parent->head, head.count);
    uint8_t *queue = ts_alloc(size, 1);
    require(ts_session_read(session, parent->address, queue, size, &error), &error);
    cudaGraph_t graph = graph_of_calls(parent, queue, head.count);
    free(queue);
    return graph;
}

cudaError_t perform_children(parent_grid *parent)
{
    static unsigned depth;
    if (!parent)
        return cudaSuccess;
    running = NULL;
    if (++depth > MAX_NESTING)
        runtime_stop(TS_END_FAULT,
                     "%s launches grids that are nested more than the limit of %d deep",
                     parent->name, MAX_NESTING);
    cudaGraph_t graph = runtime.pending_error ? new_graph() : read_calls(parent);
    agent model = {.clock = parent->before,
                   .name = ts_format("a stream of %s", parent->name),
                   .device = parent->device};
    const uint32_t unfinished = parent->doer->unfinished;
    cudaError_t status = perform_graph_from(graph, model, parent->doer);
    ts_error error = {0};
    if (parent->doer->unfinished == unfinished) // else some have yet to read their flags
        require(ts_session_free(runtime.live.session, parent->address, &error), &error);
    destroy_graph(graph);
    free(parent->places);
    free(parent);
    depth--;
    return status;
}
