// One piece of work for a stream. It is performed at once, or kept as the node of a graph.
#ifndef TILESTEP_STANDIN_OPERATION_H
#define TILESTEP_STANDIN_OPERATION_H

#include "standin/agents.h"
#include "standin/call.h"
#include "standin/modules.h"

typedef struct kernel_launch {
    const kernel *kernel;
    dim3 grid, block;
    size_t shared;
    ts_dim3 cluster;
    bool cooperative;
    bool starts_early; // programmatic dependent launch
    uint8_t *parameters;
    void **arguments; // where each of them is
} kernel_launch;

typedef struct memory_fill {
    struct cudaPitchedPtr to;
    struct cudaExtent extent; // its width is in bytes
    unsigned value, element_size;
} memory_fill;

// A call of a library such as cuBLAS, which CUDA would make kernel nodes of.
#define LIBRARY_NODE cudaGraphNodeTypeCount
// The point in a kernel's run at which it queued the next node.
#define CHILD_START_NODE (cudaGraphNodeTypeCount + 1)

typedef struct child_start {
    uint64_t flag;         // the address of the one that the kernel set; 0 for the kernel's end
    uint32_t agent, until; // that end
} child_start;

typedef struct conditional_node {
    uint64_t value; // its address
    unsigned kind;  // a cudaGraphConditionalNodeType
    unsigned body_count;
    cudaGraph_t *bodies;
} conditional_node;

typedef struct operation {
    enum cudaGraphNodeType type;
    const char *call;   // that described it
    ts_host_line place; // of that call
    int device;
    bool blocks_host; // a copy or a memset that is not the Async form
    union {
        kernel_launch launch;
        struct cudaMemcpy3DParms copy;
        memory_fill fill;
        struct cudaHostNodeParams host;
        cudaEvent_t event;
        cudaGraph_t graph;                    // its own copy
        struct cudaMemAllocNodeParams memory; // to allocate or free
        conditional_node conditional;         // with its own copies
        child_start child;
        struct library_call *library; // its own copy
    };
} operation;

operation new_operation(enum cudaGraphNodeType type); // of the current call
operation copy_operation(const operation *original);
void free_operation(operation *work);

// Performs it in the stream, or adds it to the graph that the stream is capturing. It takes over
// what `work` owns, even if it fails.
cudaError_t submit(cudaStream_t stream, operation *work);
cudaError_t perform(const operation *work, agent *doer);
// Counts it as the agent's next work, and reports that.
void report_operation(const operation *work, agent *doer, ts_work_kind kind, const ts_extent *spans,
                      size_t span_count);

// The body of a call that submits what `describe` puts into a variable named `work`.
#define SUBMIT(stream, describe)                                                                   \
    __extension__({                                                                                \
        operation work;                                                                            \
        CUDA_CALL(THEN(describe, submit(stream, &work)));                                          \
    })

#endif
