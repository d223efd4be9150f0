#include "standin/capture.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/call.h"
#include "standin/device.h"
#include "standin/graph.h"
#include "standin/hints.h"
#include "standin/host_threads.h"
#include "standin/streams.h"

typedef struct capture {
    uint64_t id;
    cudaGraph_t graph;
    bool owns_graph, is_spoilt;
    enum cudaStreamCaptureMode mode;
    const host_thread *thread;
    TS_VECTOR(cudaStream_t) streams; // the first began it
} capture;

static TS_VECTOR(capture) captures; // under way
static _Thread_local enum cudaStreamCaptureMode thread_mode;

static capture *capture_at(const capture_point *point)
{
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i].id == point->capture)
            return &captures.items[i];
    return NULL;
}

bool is_capturing(const capture_point *point)
{
    return capture_at(point);
}

static cudaError_t spoil(capture *spoilt, cudaError_t status, const char *why)
{
    spoilt->is_spoilt = true;
    return refuse(status, "%s", why);
}

void copy_capture_point(capture_point *point, const capture_point *other)
{
    point->capture = other->capture;
    point->after.count = 0;
    for (size_t i = 0; i < other->after.count; i++)
        TS_PUSH(point->after, other->after.items[i]);
}

// What spoilt a capture has been reported, so the calls that fail for it are not.
cudaError_t capture_operation(cudaStream_t stream, operation *work)
{
    capture *under_way = capture_at(&stream->captured);
    node_list *after = &stream->captured.after;
    if (under_way->is_spoilt)
        return cudaErrorStreamCaptureInvalidated;
    if (work->blocks_host)
        return spoil(under_way, cudaErrorStreamCaptureUnsupported,
                     "a stream that is capturing takes only the Async form");
    cudaGraphNode_t node = add_node(under_way->graph, work, after->items, after->count);
    work->type = cudaGraphNodeTypeEmpty;
    after->count = 0;
    TS_PUSH(*after, node);
    return cudaSuccess;
}

static bool is_legacy(cudaStream_t stream)
{
    return stream->agent == legacy_agent(stream->agent->device);
}

cudaError_t capture_wait(cudaStream_t stream, const capture_point *event)
{
    capture *own = capture_at(&stream->captured), *joined = capture_at(event);
    if (!joined)
        return spoil(own, cudaErrorStreamCaptureIsolation,
                     "the stream is capturing, and the event was recorded outside the capture");
    if (own && own != joined)
        return spoil(own, cudaErrorStreamCaptureMerge, "the event belongs to another capture");
    if (is_legacy(stream))
        return spoil(joined, cudaErrorStreamCaptureImplicit,
                     "the legacy default stream cannot join a capture");
    if (!own) {
        TS_PUSH(joined->streams, stream);
        copy_capture_point(&stream->captured, event);
    }
    for (size_t i = 0; own && i < event->after.count; i++)
        add_once(&stream->captured.after, event->after.items[i]);
    return cudaSuccess;
}

cudaError_t check_not_captured(const capture_point *point, cudaError_t refusal)
{
    capture *under_way = capture_at(point);
    return under_way ? spoil(under_way, refusal,
                             "that work is being captured into a graph, and is not running")
                     : cudaSuccess;
}

cudaError_t check_legacy_use(cudaStream_t stream)
{
    for (size_t i = 0; i < captures.count && is_legacy(stream); i++) {
        capture *each = &captures.items[i];
        for (size_t j = 0; j < each->streams.count; j++) {
            const agent *captured = each->streams.items[j]->agent;
            if (captured->is_blocking && captured->device == stream->agent->device)
                return spoil(each, cudaErrorStreamCaptureImplicit,
                             "it uses the legacy default stream, which would have to wait for a "
                             "stream that is capturing");
        }
    }
    return cudaSuccess;
}

cudaError_t check_unsafe_call(void)
{
    for (size_t i = 0; i < captures.count && thread_mode != cudaStreamCaptureModeRelaxed; i++) {
        capture *each = &captures.items[i];
        if (each->thread == this_thread() ? each->mode != cudaStreamCaptureModeRelaxed
                                          : each->mode == cudaStreamCaptureModeGlobal &&
                                                thread_mode == cudaStreamCaptureModeGlobal)
            return spoil(
                each, cudaErrorStreamCaptureUnsupported,
                "a stream is capturing; allocate and free before or after, or in stream order");
    }
    return cudaSuccess;
}

cudaError_t check_device_wait(void)
{
    for (size_t i = 0; i < captures.count; i++)
        if (captures.items[i].streams.items[0]->agent->device == current_device)
            return spoil(&captures.items[i], cudaErrorStreamCaptureUnsupported,
                         "a stream is capturing, so there is no running work to wait for");
    return cudaSuccess;
}

static cudaError_t set_dependencies(cudaStream_t stream, const cudaGraphNode_t *after, size_t count,
                                    bool replaces)
{
    const capture *under_way = capture_at(&stream->captured);
    if (!under_way)
        return refuse(cudaErrorIllegalState, "the stream is not capturing");
    if (check_nodes_of(under_way->graph, after, count))
        return cudaErrorInvalidValue;
    // `after` may be the stream's own list, which then keeps its order.
    stream->captured.after.count *= !replaces;
    for (size_t i = 0; i < count; i++)
        add_once(&stream->captured.after, after[i]);
    return cudaSuccess;
}

// With no graph, it makes one.
static cudaError_t begin_capture(cudaStream_t stream, cudaGraph_t graph,
                                 enum cudaStreamCaptureMode mode)
{
    if (is_legacy(stream))
        return refuse(cudaErrorStreamCaptureUnsupported,
                      "the legacy default stream cannot be captured");
    if (is_capturing(&stream->captured))
        return refuse(cudaErrorIllegalState, "the stream is capturing already");
    capture fresh = {new_id(), graph ? graph : new_graph(), !graph, .mode = mode,
                     .thread = this_thread()};
    TS_PUSH(fresh.streams, stream);
    TS_PUSH(captures, fresh);
    copy_capture_point(&stream->captured, &(capture_point){fresh.id});
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return STREAM_CALL(stream, begin_capture(resolve_stream(stream), NULL, mode));
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *after,
                                          const cudaGraphEdgeData *edges, size_t count,
                                          enum cudaStreamCaptureMode mode)
{
    (void)edges;
    return STREAM_CALL(
        stream, THEN(THEN(check_graph(graph), begin_capture(resolve_stream(stream), graph, mode)),
                     set_dependencies(resolve_stream(stream), after, count, true)));
}
#endif

// Whether the stream that began a capture comes after the latest nodes of all that joined it.
static bool is_joined(const capture *ended)
{
    bool *is_reached = ts_alloc(ended->graph->nodes.count + 1, sizeof *is_reached), joined = true;
    const node_list *last = &ended->streams.items[0]->captured.after;
    node_list order = sort_nodes(ended->graph);
    for (size_t i = 0; i < last->count; i++)
        is_reached[last->items[i]->index] = true;
    for (size_t i = order.count; i--;)
        for (size_t j = 0; is_reached[order.items[i]->index] && j < order.items[i]->before.count;
             j++)
            is_reached[order.items[i]->before.items[j]->index] = true;
    for (size_t i = 1; i < ended->streams.count; i++) {
        last = &ended->streams.items[i]->captured.after;
        for (size_t j = 0; j < last->count; j++)
            joined &= is_reached[last->items[j]->index];
    }
    free(order.items);
    free(is_reached);
    return joined;
}

static void drop_capture(capture *ended, bool drops_graph)
{
    if (drops_graph && ended->owns_graph)
        destroy_graph(ended->graph);
    free(ended->streams.items);
    *ended = captures.items[--captures.count];
}

void leave_capture(cudaStream_t stream)
{
    capture *left = capture_at(&stream->captured);
    if (left && left->streams.items[0] == stream) {
        drop_capture(left, true);
        return;
    }
    for (size_t i = 1; left && i < left->streams.count; i++)
        if (left->streams.items[i] == stream)
            left->streams.items[i] = left->streams.items[--left->streams.count];
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph)
{
    capture *ended = capture_at(&stream->captured);
    OFFER(graph, NULL);
    if (!ended)
        return refuse(cudaErrorIllegalState, "the stream is not capturing");
    if (ended->streams.items[0] != stream)
        return spoil(ended, cudaErrorStreamCaptureUnmatched, "another stream began the capture");
    cudaError_t status = cudaSuccess;
    if (ended->is_spoilt)
        status = cudaErrorStreamCaptureInvalidated;
    else if (ended->mode != cudaStreamCaptureModeRelaxed && ended->thread != this_thread())
        status = refuse(cudaErrorStreamCaptureWrongThread, "another thread began the capture");
    else if (!is_joined(ended))
        status = refuse(
            cudaErrorStreamCaptureUnjoined,
            "this stream does not wait for the last work of another that joined its capture");
    if (!status)
        OFFER(graph, ended->graph);
    drop_capture(ended, status);
    return status;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return STREAM_CALL(stream, end_capture(resolve_stream(stream), graph));
}

static enum cudaStreamCaptureStatus status_of(cudaStream_t stream)
{
    const capture *under_way = capture_at(&stream->captured);
    if (!under_way)
        return cudaStreamCaptureStatusNone;
    return under_way->is_spoilt ? cudaStreamCaptureStatusInvalidated
                                : cudaStreamCaptureStatusActive;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return STREAM_CALL(stream, ANSWER(status, status_of(resolve_stream(stream))));
}

static cudaError_t describe_capture(cudaStream_t stream, unsigned long long *id, cudaGraph_t *graph,
                                    const cudaGraphNode_t **after, size_t *count)
{
    const capture *under_way = capture_at(&stream->captured);
    OFFER(id, under_way ? under_way->id : 0);
    OFFER(graph, under_way ? under_way->graph : NULL);
    OFFER(after, stream->captured.after.items);
    OFFER(count, under_way ? stream->captured.after.count : 0);
    return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **after,
                                     EDGE_DATA(const cudaGraphEdgeData **edges) size_t *count)
{
    return STREAM_CALL(stream, THEN(ANSWER(status, status_of(resolve_stream(stream))),
                                    (EDGE_DATA(OFFER(edges, NULL)) describe_capture(
                                        resolve_stream(stream), id, graph, after, count))));
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *after,
                                                EDGE_DATA(const cudaGraphEdgeData *edges)
                                                    size_t count,
                                                unsigned flags)
{
    return STREAM_CALL(stream, (EDGE_DATA((void)edges)
                                    set_dependencies(resolve_stream(stream), after, count,
                                                     flags & cudaStreamSetCaptureDependencies)));
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    enum cudaStreamCaptureMode former = thread_mode;
    thread_mode = mode ? *mode : former;
    return CUDA_CALL(ANSWER(mode, former));
}
