// The calls that add each kind of node to a graph, change it, and read it back.
#include "standin/call.h"
#include "standin/clusters.h"
#include "standin/conditionals.h"
#include "standin/copy.h"
#include "standin/events.h"
#include "standin/graph.h"
#include "standin/graph_exec.h"
#include "standin/hints.h"
#include "standin/host_functions.h"
#include "standin/launch.h"
#include "standin/operation.h"
#include "standin/per_thread.h"
#include "standin/pools.h"
#include "standin/process.h"

static cudaError_t add(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                       size_t count, const operation *work)
{
    *node = add_node(graph, work, before, count);
    return cudaSuccess;
}

#define ADD(describe)                                                                              \
    __extension__({                                                                                \
        operation work = {0};                                                                      \
        CUDA_CALL(THEN(THEN(check_given(node), check_nodes_of(graph, before, count)),              \
                       THEN(describe, add(node, graph, before, count, &work))));                   \
    })

static cudaError_t check_type(cudaGraphNode_t node, enum cudaGraphNodeType type)
{
    return node->work.type == type ? cudaSuccess
                                   : refuse(cudaErrorInvalidValue, "the node is of another type");
}

// With no executable graph it changes the node itself. It takes over what `work` owns.
static cudaError_t change(const cudaGraphExec_t *exec, cudaGraphNode_t node, operation *work)
{
    cudaError_t status = THEN(exec ? find_exec_node(*exec, node, &node) : check_node(node),
                              check_type(node, work->type));
    if (status) {
        free_operation(work);
        return status;
    }
    work->device = node->work.device;
    if (work->type == cudaGraphNodeTypeKernel) { // its attributes stay
        work->launch.cooperative = node->work.launch.cooperative;
        if (!work->launch.cluster.x)
            work->launch.cluster = node->work.launch.cluster;
    }
    free_operation(&node->work);
    node->work = *work;
    return cudaSuccess;
}

#define CHANGE(exec, describe)                                                                     \
    __extension__({                                                                                \
        operation work = {0};                                                                      \
        CUDA_CALL(THEN(describe, change(exec, node, &work)));                                      \
    })

#define WHERE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before, size_t count

// cudaGraphAdd<kind>Node<form>, and the calls that change such a node. `describe` fills in `work`.
#define NODE_CALLS(kind, set, form, parameters, describe)                                          \
    cudaError_t cudaGraphAdd##kind##Node##form(WHERE, SPREAD parameters)                           \
    {                                                                                              \
        return ADD(describe);                                                                      \
    }                                                                                              \
    cudaError_t cudaGraph##kind##Node##set##form(cudaGraphNode_t node, SPREAD parameters)          \
    {                                                                                              \
        return CHANGE(NULL, describe);                                                             \
    }                                                                                              \
    cudaError_t cudaGraphExec##kind##Node##set##form(cudaGraphExec_t exec, cudaGraphNode_t node,   \
                                                     SPREAD parameters)                            \
    {                                                                                              \
        return CHANGE(&exec, describe);                                                            \
    }

#define READ_BACK(type, pointer, value)                                                            \
    NODE_CALL(node, THEN(check_type(node, cudaGraphNodeType##type), ANSWER(pointer, value)))

static cudaError_t describe_kernel(operation *work, const struct cudaKernelNodeParams *given)
{
    if (!given)
        return refuse_null();
    cudaLaunchConfig_t shape = {given->gridDim, given->blockDim, given->sharedMemBytes};
    return describe_launch(work, given->func, &shape, given->kernelParams, given->extra);
}

static cudaError_t describe_child(operation *work, cudaGraph_t child)
{
    *work = new_operation(cudaGraphNodeTypeGraph);
    return THEN(check_graph(child), (work->graph = clone_graph(child), cudaSuccess));
}

static cudaError_t describe_empty(operation *work)
{
    *work = new_operation(cudaGraphNodeTypeEmpty);
    return cudaSuccess;
}

// clang-format off
NODE_CALLS(Kernel, SetParams, , (const struct cudaKernelNodeParams *given),
           describe_kernel(&work, given))
NODE_CALLS(Memcpy, SetParams, , (const struct cudaMemcpy3DParms *given),
           describe_copy(&work, given))
NODE_CALLS(Memcpy, SetParams, 1D,
           (void *to, const void *from, size_t size, enum cudaMemcpyKind kind),
           describe_flat_copy(&work, to, from, size, kind))
NODE_CALLS(Memcpy, SetParams, ToSymbol,
           (const void *symbol, const void *from, size_t size, size_t offset,
            enum cudaMemcpyKind kind),
           describe_symbol_copy(&work, symbol, from, size, offset, kind, cudaMemcpyHostToDevice))
NODE_CALLS(Memcpy, SetParams, FromSymbol,
           (void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind),
           describe_symbol_copy(&work, symbol, to, size, offset, kind, cudaMemcpyDeviceToHost))
NODE_CALLS(Memset, SetParams, , (const struct cudaMemsetParams *given),
           describe_memset(&work, given))
NODE_CALLS(Host, SetParams, , (const struct cudaHostNodeParams *given),
           THEN(check_given(given), describe_host_function(&work, given->fn, given->userData)))
NODE_CALLS(EventRecord, SetEvent, , (cudaEvent_t event),
           describe_event(&work, cudaGraphNodeTypeEventRecord, event))
NODE_CALLS(EventWait, SetEvent, , (cudaEvent_t event),
           describe_event(&work, cudaGraphNodeTypeWaitEvent, event))
NODE_CALLS(ChildGraph, SetParams, , (cudaGraph_t child), describe_child(&work, child))
// clang-format on

cudaError_t cudaGraphAddEmptyNode(WHERE)
{
    return ADD(describe_empty(&work));
}

cudaError_t cudaGraphAddMemAllocNode(WHERE, struct cudaMemAllocNodeParams *memory)
{
    return ADD(describe_graph_allocation(&work, memory));
}

cudaError_t cudaGraphAddMemFreeNode(WHERE, void *pointer)
{
    return ADD(describe_free(&work, pointer));
}

#if CUDART_VERSION >= 12020
static cudaError_t describe_any(operation *work, struct cudaGraphNodeParams *given)
{
    if (!given)
        return refuse_null();
    switch (given->type) {
    case cudaGraphNodeTypeKernel:
        return describe_kernel(work, &(struct cudaKernelNodeParams){
                                         given->kernel.func, given->kernel.gridDim,
                                         given->kernel.blockDim, given->kernel.sharedMemBytes,
                                         given->kernel.kernelParams, given->kernel.extra});
    case cudaGraphNodeTypeMemcpy:
        return describe_copy(work, &given->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        return describe_memset(
            work, &(struct cudaMemsetParams){given->memset.dst, given->memset.pitch,
                                             given->memset.value, given->memset.elementSize,
                                             given->memset.width, given->memset.height});
    case cudaGraphNodeTypeHost:
        return describe_host_function(work, given->host.fn, given->host.userData);
    case cudaGraphNodeTypeGraph:
        return describe_child(work, given->graph.graph);
    case cudaGraphNodeTypeEmpty:
        return describe_empty(work);
    case cudaGraphNodeTypeWaitEvent:
        return describe_event(work, given->type, given->eventWait.event);
    case cudaGraphNodeTypeEventRecord:
        return describe_event(work, given->type, given->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc: {
        struct cudaMemAllocNodeParams memory = {given->alloc.poolProps, given->alloc.accessDescs,
                                                given->alloc.accessDescCount,
                                                given->alloc.bytesize};
        return THEN(describe_graph_allocation(work, &memory),
                    (given->alloc.dptr = memory.dptr, cudaSuccess));
    }
    case cudaGraphNodeTypeMemFree:
        return describe_free(work, given->free.dptr);
#if CUDART_VERSION >= 12030
    case cudaGraphNodeTypeConditional:
        return describe_conditional(work, &given->conditional);
#endif
    default:
        stop_at_uncovered("adds an external semaphore to a graph");
    }
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                             const cudaGraphNode_t *before,
                             EDGE_DATA(const cudaGraphEdgeData *edges) size_t count,
                             struct cudaGraphNodeParams *given)
{
    return ADD((EDGE_DATA((void)edges) describe_any(&work, given)));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *given)
{
    return CHANGE(NULL, describe_any(&work, given));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                       struct cudaGraphNodeParams *given)
{
    return CHANGE(&exec, describe_any(&work, given));
}
#endif

static struct cudaKernelNodeParams kernel_parameters(const kernel_launch *launch)
{
    return (struct cudaKernelNodeParams){(void *)launch->kernel->host_function, launch->grid,
                                         launch->block, (unsigned)launch->shared,
                                         launch->arguments};
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *given)
{
    return READ_BACK(Kernel, given, kernel_parameters(&node->work.launch));
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *given)
{
    return READ_BACK(Memcpy, given, node->work.copy);
}

static struct cudaMemsetParams memset_parameters(const memory_fill *fill)
{
    return (struct cudaMemsetParams){fill->to.ptr,
                                     fill->to.pitch,
                                     fill->value,
                                     fill->element_size,
                                     fill->extent.width / fill->element_size,
                                     fill->extent.height};
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *given)
{
    return READ_BACK(Memset, given, memset_parameters(&node->work.fill));
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *given)
{
    return READ_BACK(Host, given, node->work.host);
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child)
{
    return READ_BACK(Graph, child, node->work.graph);
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return READ_BACK(EventRecord, event, node->work.event);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event)
{
    return READ_BACK(WaitEvent, event, node->work.event);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                           struct cudaMemAllocNodeParams *memory)
{
    return READ_BACK(MemAlloc, memory, node->work.memory);
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer)
{
    return READ_BACK(MemFree, (void **)pointer, node->work.memory.dptr);
}

static cudaError_t set_attribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                 const cudaKernelNodeAttrValue *value)
{
    kernel_launch *launch = &node->work.launch;
    *hint_of(node->id, id) = *value;
    if (id == cudaLaunchAttributeCooperative)
        launch->cooperative = value->cooperative;
    if (id != cudaLaunchAttributeClusterDimension)
        return cudaSuccess;
    ts_dim3 cluster = {value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    return THEN(check_cluster(launch->kernel, cluster, launch->grid, TS_HOST_BAD_LAUNCH),
                (launch->cluster = cluster, cudaSuccess));
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue *value)
{
    return NODE_CALL(node, THEN(THEN(check_type(node, cudaGraphNodeTypeKernel), check_given(value)),
                                set_attribute(node, id, value)));
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue *value)
{
    return READ_BACK(Kernel, value, *hint_of(node->id, id));
}
