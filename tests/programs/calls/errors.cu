// Prints the code of each wrong call, and what it leaves behind for cudaGetLastError.
#include <stdio.h>
#include <stdlib.h>

#define SHOW(...) ((__VA_ARGS__), printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))

__device__ int table[4];
__constant__ int factor;

__global__ void idle() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void roomy()
{
    extern __shared__ char room[];
    room[threadIdx.x] = table[0] + factor;
}
void no_kernel() {}

static void memory_calls()
{
    int host[64] = {0}, *device, *other, *pinned;
    size_t size;
    SHOW(cudaMalloc(&device, 0));
    printf("empty allocation is null: %d\n", device == NULL);
    SHOW(cudaMalloc((void **)NULL, 4));
    SHOW(cudaMalloc(&device, (size_t)1 << 50));
    SHOW(cudaMallocManaged(&device, 0));
    SHOW(cudaMallocHost(&pinned, 0));
    cudaMalloc(&device, 64);
    cudaMalloc(&other, 64);
    cudaMallocHost(&pinned, 64);
    SHOW(cudaMemcpy(device, host, 68, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, device + 1, 64, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(other, device, 68, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(host, device, 64, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 64, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 64, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(device, other, 64, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, other, 64, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 64, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(pinned, device, 64, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, pinned, 64, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 64, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy(NULL, host, 64, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, NULL, 64, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(NULL, NULL, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 32, host, 16, 16, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(device, 0, 65));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(pinned, 0, 4));
    SHOW(cudaMemcpyToSymbol(table, host, 20));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 16));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyToSymbol("table", host, 4));
    SHOW(cudaGetSymbolSize(&size, host));
    SHOW(cudaFree(NULL));
    SHOW(cudaFree(host));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(device));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostGetDevicePointer(&other, host, 0));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaFree(device));
    SHOW(cudaFree(device));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToDevice));
}

static void launches()
{
    SHOW(idle<<<1, 1025>>>());
    SHOW(idle<<<0, 1>>>());
    SHOW(idle<<<1, 0>>>());
    SHOW(idle<<<1, dim3(1, 1, 65)>>>());
    SHOW(idle<<<dim3(1, 65536), 1>>>());
    SHOW(bounded<<<1, 65>>>());
    SHOW(roomy<<<1, 1, 49153>>>());
    SHOW(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    SHOW(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    SHOW(roomy<<<1, 1, 60000>>>());
    SHOW(cudaLaunchKernel((void *)no_kernel, 1, 1, NULL, 0, 0));
    SHOW(cudaLaunchCooperativeKernel((void *)idle, 100000, 1024, NULL, 0, 0));
    idle<<<1, 1025>>>();
    printf("a later call succeeds: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("and the error waits: %s\n", cudaGetErrorString(cudaPeekAtLastError()));
    cudaGetLastError();
}

static void other_calls()
{
    cudaEvent_t recorded, unrecorded, untimed;
    cudaDeviceProp properties;
    float milliseconds;
    int value;
    SHOW(cudaSetDevice(7));
    SHOW(cudaGetDeviceProperties(&properties, 7));
    SHOW(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    cudaEventCreate(&recorded);
    cudaEventCreate(&unrecorded);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    cudaEventRecord(recorded);
    cudaEventRecord(untimed);
    cudaDeviceSynchronize();
    SHOW(cudaEventElapsedTime(&milliseconds, recorded, unrecorded));
    SHOW(cudaEventElapsedTime(&milliseconds, recorded, untimed));
    SHOW(cudaEventQuery(unrecorded));
    SHOW(cudaEventRecord(NULL));
    SHOW(cudaStreamDestroy(NULL));
}

int main()
{
    memory_calls();
    launches();
    other_calls();
}
