// Virtual memory, memory that processes share, and the driver's arrays and managed variables.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ((call) ? (printf("line %d failed\n", __LINE__), exit(1)) : (void)0)

static size_t granule;
static const CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                         CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                         {CU_MEM_LOCATION_TYPE_DEVICE}};

__global__ void adds(CUdeviceptr cells, int amount)
{
    ((int *)cells)[threadIdx.x] += amount;
}

__global__ void samples(cudaTextureObject_t texture, float *value)
{
#ifndef WITHOUT_SAMPLING // which takes nvcc at run time, where a preloaded sanitizer would crash it
    *value = tex2D<float>(texture, 1, 1);
#endif
}

static void print_pair(CUdeviceptr cells)
{
    int pair[2];
    MUST(cuMemcpyDtoH(pair, cells, sizeof pair));
    printf("%d %d\n", pair[0], pair[1]);
}

static void map(CUdeviceptr address, CUmemGenericAllocationHandle memory)
{
    CUmemAccessDesc grant = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(cuMemMap(address, granule, 0, memory, 0));
    MUST(cuMemSetAccess(address, granule, &grant, 1));
}

// A pair of cells lies across two mappings, which then move to another range.
static void grows(const char *fault)
{
    CUmemGenericAllocationHandle low, high;
    CUdeviceptr range, wider;
    MUST(cuMemAddressReserve(&range, 2 * granule, 0, 0, 0));
    MUST(cuMemCreate(&low, granule, &kind, 0) || cuMemCreate(&high, granule, &kind, 0));
    map(range, low);
    MUST(cuMemsetD32(range + granule - 4, 10, 1));
    map(range + granule, high);
    MUST(cuMemsetD32(range + granule, 20, strcmp(fault, "unwritten") != 0));
    MUST(cuMemUnmap(range, 2 * granule) || cuMemAddressFree(range, 2 * granule));
    MUST(cuMemAddressReserve(&wider, 64ULL << 30, 0, 0, 0));
    map(wider, low);
    if (strcmp(fault, "unmapped"))
        map(wider + granule, high);
    MUST(cuMemRelease(low) || cuMemRelease(high));
    adds<<<1, 2>>>(wider + granule - 4, 1);
    if (!*fault)
        print_pair(wider + granule - 4);
}

static void run_child(const char *self, const char *way, int descriptor)
{
    char number[16];
    snprintf(number, sizeof number, "%d", descriptor);
    if (!vfork())
        _exit(execl(self, self, way, number, NULL));
    wait(NULL);
}

static void shares(const char *self)
{
    int *cells, ends[2];
    cudaIpcMemHandle_t handle;
    MUST(cudaMalloc(&cells, 8) || cuMemsetD32((CUdeviceptr)cells, 5, 2));
    MUST(cudaIpcGetMemHandle(&handle, cells) || pipe(ends));
    MUST(write(ends[1], &handle, sizeof handle) < 0);
    run_child(self, "opens", ends[0]);
    adds<<<1, 1>>>((CUdeviceptr)cells, 10);
    print_pair((CUdeviceptr)cells);
}

static void exports(const char *self)
{
    int descriptor;
    CUmemGenericAllocationHandle memory;
    CUdeviceptr range;
    MUST(cuMemAddressReserve(&range, granule, 0, 0, 0) || cuMemCreate(&memory, granule, &kind, 0));
    map(range, memory);
    MUST(cuMemsetD32(range, 7, 2));
    MUST(cuMemExportToShareableHandle(&descriptor, memory, kind.requestedHandleTypes, 0));
    run_child(self, "imports", descriptor);
    print_pair(range);
}

static void opens(int descriptor)
{
    void *cells;
    cudaIpcMemHandle_t handle;
    MUST(read(descriptor, &handle, sizeof handle) < 0);
    MUST(cudaIpcOpenMemHandle(&cells, handle, cudaIpcMemLazyEnablePeerAccess));
    adds<<<1, 2>>>((CUdeviceptr)cells, 1);
    MUST(cudaIpcCloseMemHandle(cells));
}

static void imports(intptr_t descriptor)
{
    CUmemGenericAllocationHandle memory;
    CUdeviceptr range;
    MUST(cuMemImportFromShareableHandle(&memory, (void *)descriptor, kind.requestedHandleTypes));
    MUST(cuMemAddressReserve(&range, granule, 0, 0, 0));
    map(range, memory);
    adds<<<1, 1>>>(range, 2);
    MUST(cudaDeviceSynchronize());
}

static void texture()
{
    float texels[] = {1, 2, 3, 6}, *value;
    CUDA_ARRAY_DESCRIPTOR shape = {2, 2, CU_AD_FORMAT_FLOAT, 1};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
    CUDA_TEXTURE_DESC how = {.filterMode = CU_TR_FILTER_MODE_LINEAR};
    CUtexObject made;
    MUST(cuArrayCreate(&resource.res.array.hArray, &shape));
    CUDA_MEMCPY2D rows = {
        0,    0, CU_MEMORYTYPE_HOST,        texels, 0, NULL, 8, 0, 0, CU_MEMORYTYPE_ARRAY,
        NULL, 0, resource.res.array.hArray, 0,      8, 2};
    MUST(cuMemcpy2D(&rows) || cuTexObjectCreate(&made, &resource, &how, NULL));
    MUST(cudaMallocManaged(&value, sizeof *value));
    samples<<<1, 1>>>(made, value);
    MUST(cudaDeviceSynchronize());
    printf("%g\n", *value);
}

static void managed()
{
    CUmodule module;
    CUfunction doubles;
    CUdeviceptr count;
    MUST(cuModuleLoadData(&module, ".version 7.0\n.target sm_70\n.address_size 64\n"
                                   ".visible .global .attribute(.managed) .u32 count = 20;\n"
                                   ".visible .entry doubles() { .reg .u32 %r;\n"
                                   "ld.global.u32 %r, [count]; add.u32 %r, %r, %r;\n"
                                   "st.global.u32 [count], %r; ret; }\n"));
    MUST(cuModuleGetFunction(&doubles, module, "doubles"));
    MUST(cuModuleGetGlobal(&count, NULL, module, "count"));
    ++*(int *)count;
    MUST(cuLaunchKernel(doubles, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) || cuCtxSynchronize());
    printf("%d\n", *(int *)count);
}

int main(int, char **words)
{
    MUST(cudaFree(NULL) || cuMemGetAllocationGranularity(&granule, &kind, {}));
#define WAY(name) if (!strcmp(words[1], #name))
    WAY(grows) grows("");
    WAY(unmapped) grows("unmapped");
    WAY(unwritten) grows("unwritten");
    WAY(shares) shares(words[0]);
    WAY(exports) exports(words[0]);
    WAY(opens) opens(atoi(words[2]));
    WAY(imports) imports(atoi(words[2]));
    WAY(texture) texture();
    WAY(managed) managed();
}
