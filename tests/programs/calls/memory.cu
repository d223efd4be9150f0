// Every kind of memory goes through a kernel, and the results are printed.
#include <stdio.h>
#include <stdlib.h>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int counter = 40;
static __device__ int hidden = 9;

struct node {
    node *next;
    int value;
};

__global__ void twice(int *values) { values[threadIdx.x] *= 2; }
__global__ void scale() { table[threadIdx.x] *= factor + hidden; }
__global__ void count() { atomicAdd(&counter, 1); }
__global__ void number(char *rows, size_t pitch)
{
    ((int *)(rows + threadIdx.y * pitch))[threadIdx.x] += 10 * threadIdx.y + threadIdx.x;
}
__global__ void total(node *list)
{
    for (node *at = list->next; at; at = at->next)
        list->value += at->value;
}

static void show(const char *name, const int *values, int length)
{
    printf("%s:", name);
    for (int i = 0; i < length; i++)
        printf(" %d", values[i]);
    printf("\n");
}

static void in_place(const char *name, int *values)
{
    for (int i = 0; i < 4; i++)
        values[i] = i;
    twice<<<1, 4>>>(values);
    cudaDeviceSynchronize();
    values[0] = 7;
    twice<<<1, 4>>>(values);
    cudaDeviceSynchronize();
    show(name, values, 4);
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, values + 1);
    printf("  type %d\n", attributes.type);
}

static void host_memory()
{
    int *managed, *pinned, *registered = (int *)malloc(16), *alias;
    cudaMallocManaged(&managed, 16);
    in_place("managed", managed);
    cudaHostAlloc(&pinned, 16, cudaHostAllocMapped);
    in_place("pinned", pinned);
    cudaHostRegister(registered, 16, cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&alias, registered, 0);
    in_place("registered", alias);
    cudaMemset(managed, 0, 8);
    cudaMemcpy(pinned, managed, 16, cudaMemcpyDefault);
    show("copied", pinned, 4);
    cudaHostUnregister(registered);
    free(registered);
    cudaFreeHost(pinned);
    cudaFree(managed);

    node *list = NULL, *added;
    for (int i = 1; i <= 3; i++, list = added) {
        cudaMallocManaged(&added, sizeof *added);
        *added = {list, i};
    }
    total<<<1, 1>>>(list);
    cudaDeviceSynchronize();
    show("list", &list->value, 1);
}

static void symbols()
{
    int host[4], one = 1, *address;
    size_t size;
    cudaMemcpyToSymbol(factor, &one, sizeof one);
    cudaMemcpyToSymbol(table, &one, sizeof one, 3 * sizeof one);
    scale<<<1, 4>>>();
    cudaGetSymbolAddress((void **)&address, table);
    cudaGetSymbolSize(&size, table);
    twice<<<1, 2>>>(address);
    cudaMemcpyFromSymbol(host, table, size);
    show("table", host, 4);
    counter++;
    count<<<2, 3>>>();
    cudaDeviceSynchronize();
    twice<<<1, 1>>>(&counter);
    cudaDeviceSynchronize();
    show("counter", &counter, 1);
}

static void pitched()
{
    int host[2][2][3];
    char *rows;
    size_t pitch;
    cudaMallocPitch(&rows, &pitch, 12, 2);
    cudaMemset2D(rows, pitch, 0, 12, 2);
    number<<<1, dim3(3, 2)>>>(rows, pitch);
    cudaMemcpy2D(host, 12, rows, pitch, 12, 2, cudaMemcpyDeviceToHost);
    printf("pitch %zu\n", pitch);
    show("rows", host[0][0], 6);

    cudaMemcpy3DParms copy = {0};
    copy.extent = make_cudaExtent(12, 2, 2);
    cudaMalloc3D(&copy.srcPtr, copy.extent);
    cudaMemset3D(copy.srcPtr, 0, copy.extent);
    number<<<1, dim3(3, 4)>>>((char *)copy.srcPtr.ptr, copy.srcPtr.pitch);
    copy.dstPtr = make_cudaPitchedPtr(host, 12, 3, 2);
    copy.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&copy);
    show("box", host[0][0], 12);
}

int main()
{
    host_memory();
    symbols();
    pitched();
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    cudaDeviceReset();
    int host[4];
    cudaMemcpyFromSymbol(host, table, sizeof host);
    show("table after a reset", host, 4);
}
