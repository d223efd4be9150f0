// With `early`, the host reads a pinned buffer before the copy into it was waited for; with `graph`
// that copy is a graph's, and with `branches` it has no edge from the kernel. Otherwise it copies a
// racy result out and overwrites it, so that only the host's copy tells.
#include <stdio.h>
#include <string.h>

__global__ void mark(int *cell)
{
    *cell = 1 + blockIdx.x;
}

static void launch_graph(int *cell, int *pinned, bool forks)
{
    cudaStream_t stream, side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamCreate(&stream);
    cudaStreamCreate(&side);
    cudaEventCreate(&event);
    cudaMemset(cell, 0, sizeof *cell);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side, event);
    mark<<<1, 1, 0, stream>>>(cell);
    cudaMemcpyAsync(pinned, cell, sizeof *cell, cudaMemcpyDeviceToHost, forks ? side : stream);
    cudaEventRecord(event, side);
    cudaStreamWaitEvent(stream, event);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, stream);
    if (forks)
        cudaStreamSynchronize(stream);
}

int main(int argc, char **argv)
{
    int *cell, *pinned;
    cudaMalloc(&cell, sizeof *cell);
    cudaMallocHost(&pinned, sizeof *pinned);
    *pinned = 0;
    if (argc > 1 && strcmp(argv[1], "early")) {
        launch_graph(cell, pinned, !strcmp(argv[1], "branches"));
        printf("%d\n", *pinned);
    } else if (argc > 1) {
        mark<<<1, 1>>>(cell);
        cudaMemcpyAsync(pinned, cell, sizeof *cell, cudaMemcpyDeviceToHost);
        printf("%d\n", *pinned);
    } else {
        mark<<<2, 1>>>(cell);
        cudaMemcpy(pinned, cell, sizeof *cell, cudaMemcpyDeviceToHost);
        mark<<<1, 1>>>(cell);
    }
    cudaDeviceSynchronize();
}
