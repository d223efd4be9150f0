// Streams, events, callbacks, host threads, a cooperative launch, and when device printf appears.
#include <cooperative_groups.h>
#include <stdio.h>
#include <thread>

__global__ void say(int number) { printf("device %d\n", number); }
__global__ void add(int *sum, int amount) { atomicAdd(sum, amount); }
__global__ void rotate(int *values)
{
    int next = values[(blockIdx.x + 1) % gridDim.x];
    cooperative_groups::this_grid().sync();
    values[blockIdx.x] = next;
}

static void announce(void *text) { printf("%s\n", (char *)text); }
static void report(cudaStream_t, cudaError_t status, void *sum)
{
    printf("callback %d, sum %d\n", status, *(int *)sum);
}

int main()
{
    say<<<1, 1>>>(1);
    printf("host 1\n");
    cudaDeviceSynchronize();
    printf("host 2\n");

    int *sum, *pinned;
    cudaStream_t first, second;
    cudaEvent_t start, stop;
    cudaStreamCreate(&first);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaMallocHost(&pinned, sizeof *pinned);
    cudaMallocAsync(&sum, sizeof *sum, first);
    cudaEventRecord(start, first);
    cudaMemsetAsync(sum, 0, sizeof *sum, first);
    add<<<2, 4, 0, first>>>(sum, 1);
    cudaEventRecord(stop, first);
    cudaStreamWaitEvent(second, stop);
    add<<<1, 1, 0, second>>>(sum, 100);
    cudaMemcpyAsync(pinned, sum, sizeof *sum, cudaMemcpyDeviceToHost, second);
    cudaStreamAddCallback(second, report, pinned, 0);
    cudaLaunchHostFunc(second, announce, (void *)"host function");
    cudaStreamSynchronize(second);
    float milliseconds = -1;
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("time passed: %d, idle: %d\n", milliseconds > 0, cudaStreamQuery(second));

    std::thread threads[3];
    for (std::thread &thread : threads)
        thread = std::thread([=] { add<<<1, 2, 0, cudaStreamPerThread>>>(sum, 1000); });
    for (std::thread &thread : threads)
        thread.join();
    cudaDeviceSynchronize();
    cudaMemcpy(pinned, sum, sizeof *sum, cudaMemcpyDeviceToHost);
    printf("after the threads: %d\n", *pinned);

    int host[3] = {1, 2, 3}, *values, resident = 0;
    void *arguments[] = {&values};
    cudaMalloc(&values, sizeof host);
    cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, rotate, 1, 0);
    cudaLaunchCooperativeKernel((void *)rotate, 3, 1, arguments);
    say<<<1, 1>>>(2);
    cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
    printf("rotated: %d %d %d, fits: %d\n", host[0], host[1], host[2], resident > 0);

    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    printf("warp %d, block %d, shared %zu, grid y %d\n", properties.warpSize,
           properties.maxThreadsPerBlock, properties.sharedMemPerBlock, properties.maxGridSize[1]);
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
