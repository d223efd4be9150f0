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
    CUmodule plain; // with no probes, once a launch has wanted that; may be NULL
    bool has_tried_plain;
} ts_gpu_module;

// Mapped into the device.
typedef struct ts_host_page {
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
    ts_ring ring; // mapped too, once a launch is traced
    CUdeviceptr heap, heap_state;
    CUdeviceptr tables; // of the latest launch
    uint32_t launch_count;
    size_t tables_size;
    struct ts_filter *filter;
    const bool *chosen_blocks; // if only some of the next launch's are to run
    bool is_lost; // a kernel faulted or cannot be stopped: only ending the process frees the GPU
    ts_error message;
} ts_gpu;

static inline const ts_gpu_module *ts_gpu_module_of(const ts_gpu *gpu, const ts_launch *launch)
{
    return &gpu->modules.items[launch->module_index];
}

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
// False, with nothing run, unless the launch can do without probes and gains by it.
bool ts_gpu_run_untraced(ts_gpu *gpu, const ts_launch *launch, const ts_reporter *reporter,
                         ts_status *status);

// The steps of those, for a module that may be a filtered kernel's.
bool ts_gpu_assemble(ts_gpu *gpu, const ts_module *module, const char *linked,
                     ts_gpu_module *loaded, ts_error *error);
void ts_gpu_unload(ts_gpu *gpu, ts_gpu_module *loaded);
bool ts_gpu_find_kernel(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                        CUfunction *kernel, ts_error *error);
bool ts_gpu_ask_for_placements(ts_gpu *gpu, const ts_gpu_module *loaded, ts_launch *launch,
                               ts_error *error);
bool ts_gpu_start_kernel(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                         ts_dim3 grid, ts_error *error);
// For a kernel that writes no log.
ts_status ts_gpu_await(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_reporter *reporter);

// In filter/.
ts_status ts_gpu_filter(ts_backend *backend, const ts_launch *launch,
                        const ts_filter_request *request, ts_filter_result *result);
ts_status ts_gpu_retrace(ts_backend *backend, const ts_launch *launch, const bool *blocks,
                         const ts_reporter *reporter);
void ts_gpu_end_filter(ts_backend *backend, const ts_launch *launch, bool keeps_results);
void ts_gpu_close_filter(ts_gpu *gpu);

// The probe's tables for a forced schedule. The caller frees both.
bool ts_plan_turns(const ts_gpu_options *options, const ts_launch *launch, ts_buffer *turns,
                   ts_buffer *threads, ts_error *error);

#endif
