// Copies that CUDA lets pass. `copy_faults variables` and `copy_faults heap` each make some of them
// too long by one. Their lines end in `// ! KIND WORD`, with a word of the message.
#include <memory>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

enum { N = 100 };

static char table[N];
static char *device;

__global__ void touch(char *bytes)
{
    bytes[threadIdx.x] = 1;
}

static cudaError_t fetch(void *to, size_t size)
{
    return cudaMemcpy(to, device, size, cudaMemcpyDeviceToHost);
}

static void fetch_for_caller(void *to, size_t size)
{
    cudaMemcpy(to, device, size, cudaMemcpyDeviceToHost); // ! out-of-bounds callers
}

static void use_variables(int extra)
{
    char rows[10][10], callers[N];
    int count;
    cudaMemcpy(device, table + 40, 60 + extra, cudaMemcpyDefault);       // ! out-of-bounds table
    cudaMemcpy(&count, device, sizeof count + extra, cudaMemcpyDefault); // ! out-of-bounds count
    cudaMemcpy2D(rows, 10, device, 8, 8, 10 + extra, cudaMemcpyDefault); // ! out-of-bounds rows
    cudaMemcpy(device + N, device, N + extra, cudaMemcpyDeviceToDevice); // ! data-race overlap
    cudaMemcpy2D(device + 8, 20, device, 20, 8 + extra, 5, cudaMemcpyDefault); // ! data-race row
    fetch_for_caller(callers, N + extra);
}

static void use_heap(int extra)
{
    std::unique_ptr<char, void (*)(void *)> block((char *)calloc(N, 1), free);
    std::vector<char> grown(2 * N);
    cudaMemcpyAsync(device, block.get(), N + extra, cudaMemcpyDefault); // ! out-of-bounds heap
    cudaMemcpy(&grown[N], device, N + extra, cudaMemcpyDeviceToHost);   // ! out-of-bounds heap
    const char *from = grown.data();
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddMemcpyNode1D(&node, graph, NULL, 0, device, from, N, cudaMemcpyHostToDevice);
    cudaGraphInstantiateWithFlags(&ready, graph, 0);
    grown.resize(grown.size() + extra);
    cudaMemcpy(device, from, N, cudaMemcpyHostToDevice); // ! out-of-bounds heap
    cudaGraphLaunch(ready, 0);                           // ! out-of-bounds heap
    cudaDeviceSynchronize();
}

// Bytes that were a smaller buffer's, or lie beside one.
static void reuse_memory()
{
    size_t size = N;
    char *line = (char *)malloc(size), text[3 * N];
    memset(text, 'a', sizeof text);
    FILE *file = fmemopen(text, sizeof text, "r");
    if (getline(&line, &size, file) > 0)
        fetch(line, size);
    fclose(file);
    free(line);
    std::unique_ptr<char, void (*)(void *)>((char *)malloc(N - 8), free).reset();
    text[N] = 0;
    fetch(line = strdup(text), N);
    free(line);
    {
        char small[N];
        fetch(small, sizeof small);
    }
    {
        char large[3 * N];
        fetch(large + 2 * N, N);
        fetch(large, sizeof large);
    }
    fetch(alloca(size), size);
    cudaMemcpy(device, device, N, cudaMemcpyDeviceToDevice);
}

int main(int count, char **words)
{
    cudaMalloc(&device, 10 * N);
    touch<<<1, 10 * N>>>(device);
    use_variables(count > 1 && !strcmp(words[1], "variables"));
    use_heap(count > 1 && !strcmp(words[1], "heap"));
    reuse_memory();
}
