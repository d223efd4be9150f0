// Graphs, captured and built by hand; their memory; pools; and what a capture forbids.
#include <stdio.h>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))
enum { N = 4 };

__device__ int offset;
__global__ void add(int *values, int amount) { values[threadIdx.x] += amount + offset; }
__global__ void sum(int *to, const int *a, const int *b)
{
    to[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

static int *a, *b, *pinned;
static cudaStream_t first, second;
static cudaEvent_t fork_point, join_point;

static void print(void *label)
{
    printf("%s: %d %d\n", (char *)label, pinned[0], pinned[N - 1]);
}

static void print_shape(cudaGraph_t graph)
{
    size_t nodes, roots;
    cudaGraphGetNodes(graph, NULL, &nodes);
    cudaGraphGetRootNodes(graph, NULL, &roots);
    printf("%zu nodes, %zu roots\n", nodes, roots);
}

static void run(cudaGraphExec_t exec)
{
    cudaGraphLaunch(exec, first);
    cudaStreamSynchronize(first);
}

static cudaGraph_t capture_diamond(int amount)
{
    cudaGraph_t graph;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(b, 0, N * sizeof *b, first);
    cudaEventRecord(fork_point, first);
    cudaStreamWaitEvent(second, fork_point);
    add<<<1, N, 0, first>>>(a, 1);
    add<<<1, N, 0, second>>>(b, amount);
    cudaEventRecord(join_point, second);
    cudaStreamWaitEvent(first, join_point);
    sum<<<1, N, 0, first>>>(b, a, b);
    cudaMemcpyAsync(pinned, b, N * sizeof *b, cudaMemcpyDeviceToHost, first);
    cudaLaunchHostFunc(first, print, (void *)"diamond");
    cudaStreamEndCapture(first, &graph);
    return graph;
}

static void captured()
{
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo outcome;
    cudaGraph_t graph = capture_diamond(10), empty;
    print_shape(graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(exec, second);
    run(exec); // launches of one graph follow each other, whatever their streams
    SHOW(cudaGraphExecUpdate(exec, capture_diamond(100), &outcome));
    run(exec);
    cudaGraphCreate(&empty, 0);
    SHOW(cudaGraphExecUpdate(exec, empty, &outcome));
    printf("topology changed: %d\n", outcome.result == cudaGraphExecUpdateErrorTopologyChanged);
    cudaGraphExecDestroy(exec);
}

static void by_hand()
{
    cudaGraph_t graph, outer, clone;
    cudaGraphNode_t set, symbol, kernel, copy, host, child, found;
    cudaGraphExec_t exec;
    int amount = 2, three = 3;
    void *arguments[] = {&a, &amount};
    cudaMemsetParams fill = {a, 0, 0x10001, sizeof(int), N, 1};
    cudaKernelNodeParams launch = {(void *)add, 1, N, 0, arguments}, read_back;
    cudaHostNodeParams call = {print, (void *)"by hand"};
    cudaGraphCreate(&graph, 0);
    cudaGraphAddHostNode(&host, graph, NULL, 0, &call);
    cudaGraphAddMemsetNode(&set, graph, NULL, 0, &fill);
    cudaGraphAddMemcpyNodeToSymbol(&symbol, graph, &set, 1, offset, &three, sizeof three, 0,
                                   cudaMemcpyHostToDevice);
    cudaGraphAddKernelNode(&kernel, graph, &symbol, 1, &launch);
    cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, pinned, a, N * sizeof *a, cudaMemcpyDefault);
#if CUDART_VERSION >= 13000
    cudaGraphAddDependencies(graph, &copy, &host, NULL, 1);
#else
    cudaGraphAddDependencies(graph, &copy, &host, 1);
#endif
    print_shape(graph);
    amount = 20; // the node has its own copy
    cudaGraphKernelNodeGetParams(kernel, &read_back);
    printf("kept: %d\n", *(int *)read_back.kernelParams[1]);
    cudaGraphInstantiate(&exec, graph, 0);
    run(exec);
    cudaGraphExecKernelNodeSetParams(exec, kernel, &launch);
    run(exec);
    cudaGraphNodeSetEnabled(exec, kernel, 0);
    run(exec);

    cudaGraphClone(&clone, graph);
    cudaGraphNodeFindInClone(&found, kernel, clone);
    amount = 200;
    cudaGraphKernelNodeSetParams(found, &launch);
    cudaGraphCreate(&outer, 0);
    cudaGraphAddChildGraphNode(&child, outer, NULL, 0, clone);
    cudaGraphAddChildGraphNode(&child, outer, &child, 1, graph);
    cudaGraphInstantiate(&exec, outer, 0);
    run(exec);
}

static void with_memory()
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaMemPool_t pool;
    int *scratch;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&scratch, N * sizeof *scratch, first);
    cudaMemcpyAsync(scratch, pinned, N * sizeof *scratch, cudaMemcpyDefault, first);
    add<<<1, N, 0, first>>>(scratch, 5);
    cudaMemcpyAsync(pinned, scratch, N * sizeof *scratch, cudaMemcpyDefault, first);
    cudaFreeAsync(scratch, first);
    cudaStreamEndCapture(first, &graph);
    print_shape(graph);
    cudaGraphInstantiate(&exec, graph, 0);
    run(exec);
    run(exec);
    print((void *)"with memory");

    unsigned long long used;
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaMallocFromPoolAsync(&scratch, 1024, pool, first);
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
    printf("pool: %llu\n", used);
    cudaFreeAsync(scratch, first);
}

#define WHILE_CAPTURING(call)                                                                      \
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);                                    \
    add<<<1, N, 0, first>>>(a, 1);                                                                 \
    cudaEventRecord(fork_point, first);                                                            \
    SHOW(call);                                                                                    \
    printf("  at its end: %s\n", cudaGetErrorName(cudaStreamEndCapture(first, &graph)))

static cudaError_t leave_unjoined()
{
    cudaStreamWaitEvent(second, fork_point);
    return cudaMemsetAsync(b, 0, 4, second);
}

static void mistakes()
{
    cudaGraph_t graph;
    int *more;
    cudaEventRecord(join_point, second);
    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(first, &graph));
    WHILE_CAPTURING(cudaStreamSynchronize(first));
    WHILE_CAPTURING(cudaDeviceSynchronize());
    WHILE_CAPTURING(cudaEventSynchronize(fork_point));
    WHILE_CAPTURING(cudaMalloc(&more, 4));
    WHILE_CAPTURING(cudaMemcpy(pinned, a, 4, cudaMemcpyDefault));
    WHILE_CAPTURING(cudaStreamWaitEvent(first, join_point));
    WHILE_CAPTURING(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    WHILE_CAPTURING(leave_unjoined());
}

int main(int count, char **)
{
    cudaMalloc(&a, N * sizeof *a);
    cudaMalloc(&b, N * sizeof *b);
    cudaMallocHost(&pinned, N * sizeof *pinned);
    cudaMemset(a, 0, N * sizeof *a);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&fork_point);
    cudaEventCreate(&join_point);
    if (count > 1) {
        mistakes();
        return 0;
    }
    captured();
    by_hand();
    with_memory();
    SHOW(cudaDeviceSynchronize());
}
