// Races beyond one launch. `waits NAME` lacks a wait, and `waits NAME fixed` has it.
// The lines that a finding must name end in `// ! NAME`.
#include <stdio.h>
#include <string.h>
#include <thread>

enum { N = 32, BYTES = N * sizeof(int) };

__global__ void produce(int *values)
{
    values[threadIdx.x] = 1;
}
__global__ void consume(const int *values, int *out)
{
    out[threadIdx.x] = values[threadIdx.x];
}
__global__ void count(int *total)
{
    atomicAdd(total, 1);
}

static int *values, *out, *managed, *pinned, seen;
static cudaStream_t first, second, apart;
static cudaEvent_t event;
static bool fixed;

static void follow(cudaStream_t later, cudaStream_t earlier)
{
    cudaEventRecord(event, earlier);
    if (fixed)
        cudaStreamWaitEvent(later, event);
}

static void streams()
{
    produce<<<1, N, 0, first>>>(values); // ! streams
    follow(second, first);
    consume<<<1, N, 0, second>>>(values, out); // ! streams
}

static void legacy()
{
    produce<<<1, N>>>(values);                                // ! legacy
    consume<<<1, N, 0, fixed ? first : apart>>>(values, out); // ! legacy
}

static void per_thread()
{
    produce<<<1, N, 0, first>>>(values); // ! per_thread
    cudaStream_t stream = fixed ? cudaStreamLegacy : cudaStreamPerThread;
    consume<<<1, N, 0, stream>>>(values, out); // ! per_thread
}

static void early_event()
{
    cudaEventRecord(event, first);
    produce<<<1, N, 0, first>>>(values); // ! early_event
    if (fixed)
        cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    cudaMemcpyAsync(pinned, values, BYTES, cudaMemcpyDeviceToHost, second); // ! early_event
}

static void overlap()
{
    cudaMemsetAsync(values, 0, BYTES / 2 + !fixed, first); // ! overlap
    produce<<<1, N / 2, 0, second>>>(values + N / 2);      // ! overlap
    count<<<1, N, 0, first>>>(out);
    count<<<1, N, 0, second>>>(out);
}

static void host_reads()
{
    produce<<<1, N, 0, first>>>(managed); // ! host_reads
    cudaStreamSynchronize(fixed ? first : second);
    seen = managed[3]; // ! host_reads
}

static void host_refills()
{
    cudaMemcpyAsync(values, pinned, BYTES, cudaMemcpyHostToDevice, first); // ! host_refills
    while (cudaStreamQuery(first) == cudaErrorNotReady && fixed) {
    }
    memset(pinned, 1, BYTES); // ! host_refills
}

static void look(void *)
{
    seen = pinned[0]; // ! host_function
}

static void host_function()
{
    cudaMemcpyAsync(pinned, values, BYTES, cudaMemcpyDeviceToHost, first); // ! host_function
    cudaLaunchHostFunc(fixed ? first : second, look, NULL);
}

static void look_in_thread(void *)
{
    std::thread([] {
        seen = pinned[1]; // ! callback_thread
    }).join();
}

static void callback_thread()
{
    cudaMemcpyAsync(pinned, values, BYTES, cudaMemcpyDeviceToHost, first); // ! callback_thread
    cudaLaunchHostFunc(fixed ? first : second, look_in_thread, NULL);
}

static void threads()
{
    std::thread producer([] {
        produce<<<1, N, 0, cudaStreamPerThread>>>(values); // ! threads
        if (fixed)
            cudaStreamSynchronize(cudaStreamPerThread);
    });
    producer.join();
    consume<<<1, N, 0, cudaStreamPerThread>>>(values, out); // ! threads
}

static void early_free()
{
    int *scratch;
    cudaMallocAsync(&scratch, BYTES, first);
    cudaStreamSynchronize(first);
    produce<<<1, N, 0, first>>>(scratch); // ! early_free
    follow(second, first);
    cudaFreeAsync(scratch, second); // ! early_free
}

static void graph_edge()
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t writer, reader;
    void *arguments[] = {&values, &out};
    cudaKernelNodeParams writes = {(void *)produce, 1, N, 0, arguments}, reads = writes;
    reads.func = (void *)consume;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&writer, graph, NULL, 0, &writes);       // ! graph_edge
    cudaGraphAddKernelNode(&reader, graph, &writer, fixed, &reads); // ! graph_edge
    cudaGraphInstantiate(&exec, graph, 0);
    for (int round = 0; round < 3; round++)
        cudaGraphLaunch(exec, first);
}

static void after_graph()
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    produce<<<1, N, 0, first>>>(values); // ! after_graph
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, second);
    consume<<<1, N, 0, fixed ? second : first>>>(values, out); // ! after_graph
}

static void early_start()
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = !fixed;
    cudaLaunchConfig_t shape = {1, N, 0, first, &early, 1};
    produce<<<1, N, 0, first>>>(values);              // ! early_start
    cudaLaunchKernelEx(&shape, consume, values, out); // ! early_start
}

__global__ void consume_after_wait(const int *values, int *out, bool waits_first)
{
    int ready = out[threadIdx.x];
    if (!waits_first)
        ready += values[threadIdx.x]; // ! late_wait
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    out[threadIdx.x] = ready + values[threadIdx.x];
}

static void late_wait()
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = true;
    cudaLaunchConfig_t shape = {1, N, 0, first, &early, 1};
    produce<<<1, N, 0, first>>>(values); // ! late_wait
    cudaLaunchKernelEx(&shape, consume_after_wait, values, out, fixed);
}

static void devices()
{
    produce<<<1, N>>>(values); // ! devices
    cudaSetDevice(!fixed);
    cudaDeviceSynchronize();
    cudaSetDevice(1);
    cudaDeviceEnablePeerAccess(0, 0);
    consume<<<1, N>>>(values, out); // ! devices
}

static void peer_copy()
{
    int *near, *result;
    produce<<<1, N>>>(values);
    cudaSetDevice(1);
    cudaMalloc(&near, BYTES);
    cudaMallocManaged(&result, BYTES);
    cudaMemcpyPeer(near, 1, values, 0, BYTES);
    consume<<<1, N>>>(fixed ? near : values, result); // ! peer_copy
    cudaDeviceSynchronize();
    printf("%d\n", result[N - 1]);
}

static void half_filled()
{
    int *later;
    produce<<<1, N>>>(values);
    cudaMallocManaged(&later, BYTES);
    produce<<<1, N>>>(values);
    for (int i = 0; i < (fixed ? N : N / 2); i++)
        later[i] = 0;
    consume<<<1, N>>>(later, out);
}

static void left_out()
{
    int *fresh;
    cudaMalloc(&fresh, BYTES);
    produce<<<1, fixed ? N : N / 2>>>(fresh);
    consume<<<1, N>>>(fresh, out);
}

static void gives_up()
{
    produce<<<1, N>>>(values);
    fprintf(stderr, "no input file\n");
    exit(3);
}

int main(int count, char **words)
{
    fixed = count > 2;
    cudaMalloc(&values, BYTES);
    cudaMalloc(&out, BYTES);
    cudaMallocManaged(&managed, BYTES);
    cudaMallocHost(&pinned, BYTES);
    memset(pinned, 0, BYTES);
    cudaMemset(values, 0, BYTES);
    cudaMemset(out, 0, BYTES);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    if (!strcmp(words[1], "nothing"))
        return 0;
    produce<<<1, N>>>(out);
    cudaDeviceSynchronize();
#define WAY(name)                                                                                  \
    if (!strcmp(words[1], #name))                                                                  \
    name()
    WAY(streams);
    WAY(legacy);
    WAY(per_thread);
    WAY(early_event);
    WAY(overlap);
    WAY(host_reads);
    WAY(host_refills);
    WAY(host_function);
    WAY(callback_thread);
    WAY(threads);
    WAY(early_free);
    WAY(graph_edge);
    WAY(after_graph);
    WAY(early_start);
    WAY(late_wait);
    WAY(devices);
    WAY(peer_copy);
    WAY(half_filled);
    WAY(left_out);
    WAY(gives_up);
    cudaDeviceSynchronize();
}
