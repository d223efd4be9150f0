// The GPU back end's state, shared by the files that open it, set launches up and watch them.
#ifndef TILESTEP_GPU_DEVICE_H
#define TILESTEP_GPU_DEVICE_H

#include "gpu/driver.h"
#include "gpu/gpu.h"
#include "gpu/instrument.h"
#include "gpu/ring.h"

typedef struct ts_gpu_module {
    CUmodule handle;
    CUdeviceptr control;
    ts_instrumented instrumented;
} ts_gpu_module;

// Mapped into the device.
typedef struct ts_host_page {
    uint64_t ring[PROBE_RING_SLOTS];
    volatile probe_mailbox mailbox;
    volatile uint32_t phases_allowed[TS_MAX_HELD_BLOCKS];
} ts_host_page;

typedef struct ts_gpu {
    ts_backend backend;
    ts_gpu_options options;
    ts_driver driver;
    CUcontext context;
    CUstream side_stream; // reaches the device while a kernel runs
    char name[128], driver_version[24];
    int cuda_version; // that the driver serves: 12040
    TS_VECTOR(ts_gpu_module) modules;
    TS_VECTOR(void *) shared_with_host;
    ts_host_page *page;
    ts_ring ring;
    CUdeviceptr heap, heap_state;
    CUdeviceptr tables; // of the latest launch
    uint32_t launch_count;
    size_t tables_size;
    bool is_lost; // a kernel faulted or cannot be stopped: only ending the process frees the GPU
    ts_error message;
} ts_gpu;

// Host threads come and go in a whole program, so every operation begins here.
ts_gpu *ts_gpu_enter(ts_backend *backend);
#define TS_TRY(gpu, action, error, function, ...)                                                  \
    ts_driver_check(&(gpu)->driver, (gpu)->driver.function(__VA_ARGS__), action, error)
bool ts_gpu_is_usable(const ts_gpu *gpu, ts_error *error);
int ts_gpu_attribute(const ts_gpu *gpu, CUdevice_attribute attribute);

bool ts_gpu_load(ts_backend *backend, const ts_module *module, ts_detail detail,
                 uint64_t *addresses, ts_error *error);
bool ts_gpu_place(ts_backend *backend, ts_launch *launch, ts_error *error);
bool ts_gpu_begin_launch(ts_gpu *gpu, const ts_launch *launch, ts_error *error);
ts_status ts_gpu_run(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter);
ts_status ts_gpu_run_uninstrumented(ts_backend *backend, const ts_launch *launch,
                                    const ts_reporter *reporter);
ts_status ts_gpu_fault(ts_gpu *gpu, CUresult result);
void ts_gpu_nap(void);

// The probe's tables for a forced schedule. The caller frees both.
bool ts_plan_turns(const ts_gpu_options *options, const ts_launch *launch, ts_buffer *turns,
                   ts_buffer *threads, ts_error *error);

#endif
