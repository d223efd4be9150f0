// The driver's calls, with a kernel that NVRTC compiles. Link with -lcuda -lnvrtc.
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string>
#include <vector>

static void show(const char *call, CUresult result)
{
    const char *name;
    cuGetErrorName(result, &name);
    printf("%s: %s\n", call, name);
}
#define SHOW(call) show(#call, call)

static const char source[] = R"(#include "factor.h"
__device__ int calls = 5;
extern "C" __global__ void scale(int *values, int more)
{
    values[threadIdx.x / SHARERS] = values[threadIdx.x] * FACTOR + more;
    atomicAdd(&calls, 1);
}
template <int amount> __global__ void add(int *values) { values[threadIdx.x] += amount; }
)";

int main(int count, char **)
{
    CUdevice device;
    CUcontext context, current;
    int major, minor;
    cuInit(0);
    cuDeviceGet(&device, 0);
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxSetCurrent(context);
    cuCtxGetCurrent(&current);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    printf("current: %d\n", current == context);

    nvrtcProgram program;
    const char *header = "#define FACTOR 3", *header_name = "factor.h", *lowered;
    std::string arch = "--gpu-architecture=sm_" + std::to_string(major * 10 + minor);
    const char *options[] = {arch.c_str(), count > 1 ? "-DSHARERS=2" : "-DSHARERS=1"};
    size_t size;
    nvrtcCreateProgram(&program, source, "scale.cu", 1, &header, &header_name);
    nvrtcAddNameExpression(program, "add<100>");
    printf("compiled: %d\n", nvrtcCompileProgram(program, 2, options));
    nvrtcGetLoweredName(program, "add<100>", &lowered);
    nvrtcGetCUBINSize(program, &size);
    std::vector<char> image(size);
    nvrtcGetCUBIN(program, image.data());

    CUmodule module;
    CUfunction scale, add, absent;
    SHOW(cuModuleLoadData(&module, image.data()));
    cuModuleGetFunction(&scale, module, "scale");
    cuModuleGetFunction(&add, module, lowered);
    nvrtcDestroyProgram(&program);

    CUdeviceptr values, calls;
    CUstream stream;
    CUevent event;
    int more = 1, host[4] = {1, 2, 3, 4}, threads;
    void *arguments[] = {&values, &more};
    size_t packed_size = sizeof values;
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &values, CU_LAUNCH_PARAM_BUFFER_SIZE,
                      &packed_size, CU_LAUNCH_PARAM_END};
    cuStreamCreate(&stream, CU_STREAM_DEFAULT);
    cuEventCreate(&event, CU_EVENT_DEFAULT);
    cuMemAlloc(&values, sizeof host);
    cuMemcpyHtoD(values, host, sizeof host);
    cuMemsetD32(values + 12, 1000, 1);
    cuLaunchKernel(scale, 1, 1, 1, 4, 1, 1, 0, stream, arguments, NULL);
    cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, stream, NULL, packed);
    cuEventRecord(event, stream);
    cuEventSynchronize(event);
    cudaMemcpy(host, (void *)values, sizeof host, cudaMemcpyDeviceToHost);
    printf("%d %d %d %d\n", host[0], host[1], host[2], host[3]);
    cuModuleGetGlobal(&calls, &size, module, "calls");
    cuMemcpyDtoH(host, calls, size);
    cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, scale);
    printf("%d calls, %d threads\n", host[0], threads);
    SHOW(cuModuleGetFunction(&absent, module, "absent"));
    SHOW(cuMemFree(values));
    SHOW(cuModuleUnload(module));
    SHOW(cuCtxSynchronize());
}
