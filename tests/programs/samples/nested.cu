// Work that kernels start or steer. `nested NAME` is right, and `nested NAME bug` lacks some order.
// The lines that the finding must then name end in `// ! NAME`.
#include <stdio.h>
#include <string.h>

enum { N = 64 };
static bool bug;
static int *cells;

__global__ void sums(int *cells)
{
    atomicAdd(&cells[N], cells[threadIdx.x]); // ! barrier, late_store
}

__global__ void fills(int *cells, bool has_barrier, bool stores_late)
{
    cells[threadIdx.x] = threadIdx.x; // ! barrier
    if (has_barrier)
        __syncthreads();
    if (threadIdx.x == 0)
        sums<<<1, N>>>(cells);
    if (threadIdx.x == 0 && stores_late)
        cells[0] = 1; // ! late_store
}

__global__ void appends(int *cells, int digit)
{
    cells[N] = cells[N] * 10 + digit; // ! siblings, tail
}

__global__ void in_two_streams(int *cells, bool waits)
{
    cudaStream_t first, second;
    cudaEvent_t event;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaMemsetAsync(cells, 1, 1, first);
    cudaMemcpyAsync(cells + N, cells, sizeof *cells, cudaMemcpyDeviceToDevice, first);
    appends<<<1, 1, 0, first>>>(cells, 2);
    cudaEventRecord(event, first);
    if (waits)
        cudaStreamWaitEvent(second, event, 0);
    appends<<<1, 1, 0, second>>>(cells, 3);
}

__global__ void descends(int *cells, int depth, bool in_tail)
{
    appends<<<1, 1, 0, in_tail ? cudaStreamTailLaunch : cudaStreamFireAndForget>>>(cells, depth);
    if (depth < 3)
        descends<<<1, 1>>>(cells, depth + 1, in_tail);
}

__global__ void too_wide(int *cells)
{
    appends<<<1, 2048>>>(cells, 1);
}

__global__ void counts_down(int *cells, cudaGraphConditionalHandle more)
{
    cudaGraphSetConditional(more, ++cells[0] % 3);
}

__global__ void chooses(cudaGraphConditionalHandle choice, unsigned value)
{
    cudaGraphSetConditional(choice, value); // ! choice
}

static cudaStream_t capturing(cudaGraph_t graph)
{
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaStreamBeginCaptureToGraph(stream, graph, NULL, NULL, 0, cudaStreamCaptureModeRelaxed);
    return stream;
}

// Body number i appends the digit i + 1.
static void conditional(cudaGraphConditionalNodeType type, unsigned size, unsigned value)
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t setter, node;
    cudaGraphNodeParams given = {cudaGraphNodeTypeConditional};
    cudaGraphConditionalHandle &handle = given.conditional.handle;
    bool loops = type == cudaGraphCondTypeWhile;
    cudaGraphCreate(&graph, 0);
    cudaGraphConditionalHandleCreate(&handle, graph, value, loops ? cudaGraphCondAssignDefault : 0);
    void *arguments[] = {&handle, &value};
    cudaKernelNodeParams sets = {(void *)chooses, 1, 1, 0, arguments};
    if (!loops)
        cudaGraphAddKernelNode(&setter, graph, NULL, 0, &sets);
    given.conditional.type = type;
    given.conditional.size = size;
#if CUDART_VERSION >= 13000
    cudaGraphAddNode(&node, graph, &setter, NULL, !loops && !bug, &given);
#else
    cudaGraphAddNode(&node, graph, &setter, !loops && !bug, &given);
#endif
    for (unsigned i = 0; i < size; i++) {
        cudaStream_t body = capturing(given.conditional.phGraph_out[i]);
        appends<<<1, 1, 0, body>>>(cells, i + 1);
        if (loops)
            counts_down<<<1, 1, 0, body>>>(cells, handle);
        cudaStreamEndCapture(body, NULL);
    }
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(exec, 0);
    cudaGraphLaunch(exec, 0);
}

// Together their shared memory would be more than a block may have.
__global__ void stages(int *cells)
{
    __shared__ int staged[10000];
    staged[9999] = 5;
    cells[N] = staged[9999];
}

__global__ void stages_and_launches(int *cells)
{
    __shared__ int own[10000];
    own[0] = 1;
    stages<<<own[0], 1>>>(cells);
}

__global__ void speaks(int *cells)
{
    int sum;
    printf("%s, ", "one");
    printf("%s: ", cudaGetErrorString(cudaGetLastError()));
    if (cells[0] == 0)
        cells[N] = 1;
    else
        cells[N] = sum + 1;
}

int main(int count, char **words)
{
    int result;
    bug = count > 2;
    cudaMalloc(&cells, (N + 1) * sizeof *cells);
    cudaMemset(cells, 0, (N + 1) * sizeof *cells);
#define WAY(name) if (!strcmp(words[1], #name))
    WAY(barrier) fills<<<1, N>>>(cells, !bug, false);
    WAY(late_store) fills<<<1, N>>>(cells, true, bug);
    WAY(siblings) in_two_streams<<<1, 1>>>(cells, !bug);
    WAY(tail) descends<<<1, 1>>>(cells, 1, !bug);
    WAY(refused) too_wide<<<1, 1>>>(cells);
    WAY(staged) stages_and_launches<<<1, 1>>>(cells);
    WAY(texts) speaks<<<1, 1>>>(cells);
    WAY(unset) cudaMemset(cells, 1, 1), speaks<<<1, 1>>>(cells);
    WAY(choice) conditional(cudaGraphCondTypeIf, 1, 7);
    WAY(skipped) conditional(cudaGraphCondTypeIf, 1, 0);
    WAY(otherwise) conditional(cudaGraphCondTypeIf, 2, 0);
    WAY(cases) conditional((cudaGraphConditionalNodeType)2, 4, 2);
    WAY(loop) conditional(cudaGraphCondTypeWhile, 1, 1);
    cudaMemcpy(&result, cells + N, sizeof result, cudaMemcpyDeviceToHost);
    printf("%d\n", result);
}
