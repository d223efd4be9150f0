// Kernels that wait for the host or for later work. `polling NAME` is right, and `polling NAME bug`
// lacks some order. The lines that the finding must then name end in `// ! NAME`.
#include <cuda/atomic>
#include <stdio.h>
#include <string.h>
#include <thread>
#include <unistd.h>

enum { ROUNDS = 20 };
struct mailbox {
    int request, answer, asked, answered;
};

static bool bug;
static mailbox *pinned, *device;
static cudaStream_t first, second;
__managed__ volatile int go;

__global__ void doubles(mailbox *box, int rounds, bool acquires, bool releases)
{
    for (int round = 1; round <= rounds; round++) {
        while (*(volatile int *)&box->asked < round) {
        }
        if (acquires)
            __threadfence_system();
        int request = box->request; // ! kernels, host, late_payload, no_barrier, graph
        box->answer = 2 * request;  // ! rounds
        if (releases)
            __threadfence_system();
        *(volatile int *)&box->answered = round;
    }
}

__global__ void asks(mailbox *box, int request, bool is_late)
{
    if (!is_late)
        box->request = request; // ! kernels, graph
    __threadfence();
    atomicExch(&box->asked, 1);
    if (is_late)
        box->request = request; // ! late_payload
}

// Its last warp has the request, and its first sets the flag.
__global__ void asks_together(mailbox *box, bool has_barrier)
{
    if (blockIdx.x)
        return;
    if (threadIdx.x == blockDim.x - 1)
        box->request = 21; // ! no_barrier
    __threadfence();
    if (has_barrier)
        __syncthreads();
    for (int i = 0; i < 8 && threadIdx.x == 0; i++) {
        __threadfence();
        atomicExch(&box->asked, i == 7);
    }
}

// It counts its tries, so no two trips are alike.
__global__ void takes_turns(mailbox *box, int parity, bool is_relaxed)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> turn(box->asked);
    for (int round = parity; round < 4; round += 2) {
        for (long long tries = 0; turn.load(cuda::memory_order_acquire) != round; tries++)
            if (tries == 1LL << 40)
                return;
        box->answer += round + 1; // ! turns
        turn.store(round + 1, is_relaxed ? cuda::memory_order_relaxed : cuda::memory_order_release);
    }
}

__global__ void gate(volatile int *flag)
{
    while (!(flag ? *flag : go)) {
    }
}

__global__ void adds(mailbox *box, int amount)
{
    box->answer = box->answer * 10 + amount; // ! behind
}

static void print_from(const mailbox *box)
{
    mailbox copy;
    cudaDeviceSynchronize();
    cudaMemcpy(&copy, box, sizeof copy, cudaMemcpyDefault);
    printf("%d\n", copy.answer);
}

static void kernels()
{
    doubles<<<1, 1, 0, first>>>(device, 1, !bug, true);
    asks<<<1, 1, 0, second>>>(device, 21, false);
    print_from(device);
}

static void late_payload()
{
    doubles<<<1, 1, 0, first>>>(device, 1, true, true);
    asks<<<1, 1, 0, second>>>(device, 21, bug);
    print_from(device);
}

static void no_barrier()
{
    doubles<<<1, 1, 0, first>>>(device, 1, true, true);
    asks_together<<<1, 64, 0, second>>>(device, !bug);
    print_from(device);
}

static void many_blocks()
{
    doubles<<<1, 1, 0, first>>>(device, 1, true, true);
    asks_together<<<40, 64, 0, second>>>(device, false);
    print_from(device);
}

static void turns()
{
    takes_turns<<<1, 1, 0, first>>>(device, 1, bug);
    takes_turns<<<1, 1, 0, second>>>(device, 0, bug);
    print_from(device);
}

static void host()
{
    doubles<<<1, 1, 0, first>>>(pinned, 1, !bug, true);
    pinned->request = 21; // ! host
    __atomic_store_n(&pinned->asked, 1, __ATOMIC_RELEASE);
    print_from(pinned);
}

// The host makes no CUDA call while it polls.
static void rounds()
{
    int sum = 0;
    doubles<<<1, 1, 0, first>>>(pinned, ROUNDS, true, !bug);
    for (int round = 1; round <= ROUNDS; round++) {
        pinned->request = round;
        *(volatile int *)&pinned->asked = round;
        while (*(volatile int *)&pinned->answered < round) {
        }
        sum += pinned->answer; // ! rounds
    }
    cudaDeviceSynchronize();
    printf("%d\n", sum);
}

static void graph()
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    doubles<<<1, 1, 0, first>>>(device, 1, !bug, true);
    adds<<<1, 1, 0, first>>>(device, 1);
    gate<<<1, 1, 0, second>>>(&pinned->asked);
    asks<<<1, 1, 0, second>>>(device, 21, false);
    cudaEventRecord(event, second);
    cudaStreamWaitEvent(first, event);
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, first);
    cudaGraphExecDestroy(exec);
    *(volatile int *)&pinned->asked = 1;
    print_from(device);
}

// All that is queued behind the gate keeps its order, and the arguments of its call.
static void behind()
{
    cudaEvent_t event;
    int start = 1;
    cudaEventCreate(&event);
    gate<<<1, 1, 0, first>>>(NULL);
    cudaMemcpyAsync(&device->answer, &start, sizeof start, cudaMemcpyHostToDevice, first);
    start = 9;
    if (bug)
        cudaEventRecord(event, first);
    adds<<<1, 1, 0, first>>>(device, 2);
    if (!bug)
        cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    adds<<<1, 1, 0, second>>>(device, 3);
    printf("%d %d ", cudaEventQuery(event), cudaStreamQuery(second));
    cudaEventDestroy(event);
    cudaStreamDestroy(first);
    go = 1;
    while (cudaStreamQuery(second) == cudaErrorNotReady) {
    }
    print_from(device);
}

static void by_copy()
{
    mailbox sent = {21, 0, 1};
    doubles<<<1, 1, 0, first>>>(device, 1, true, true);
    cudaMemcpyAsync(&device->request, &sent.request, sizeof(int), cudaMemcpyDefault, second);
    cudaMemcpyAsync(&device->asked, &sent.asked, sizeof(int), cudaMemcpyDefault, second);
    print_from(device);
}

// So many threads that they would be checked in parts.
static void by_thread()
{
    gate<<<8, 256, 0, first>>>(&pinned->asked);
    adds<<<1, 1, 0, first>>>(device, 7);
    std::thread opener([] {
        usleep(100 * 1000);
        *(volatile int *)&pinned->asked = 1;
    });
    print_from(device);
    opener.join();
}

static void same_stream()
{
    doubles<<<1, 1, 0, first>>>(device, 1, true, true);
    asks<<<1, 1, 0, first>>>(device, 21, false);
    print_from(device);
}

static void each_other()
{
    gate<<<1, 1, 0, first>>>(&device->answered);
    doubles<<<1, 1, 0, second>>>(device, 1, true, true);
}

int main(int count, char **words)
{
    bug = count > 2;
    cudaMallocHost(&pinned, sizeof *pinned);
    cudaMalloc(&device, sizeof *device);
    memset(pinned, 0, sizeof *pinned);
    cudaMemset(device, 0, sizeof *device);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
#define WAY(name)                                                                                  \
    if (!strcmp(words[1], #name))                                                                  \
    name()
    WAY(kernels);
    WAY(late_payload);
    WAY(no_barrier);
    WAY(many_blocks);
    WAY(turns);
    WAY(host);
    WAY(rounds);
    WAY(graph);
    WAY(behind);
    WAY(by_copy);
    WAY(by_thread);
    WAY(same_stream);
    WAY(each_other);
}
