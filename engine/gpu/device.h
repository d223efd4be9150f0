// The GPU back end's state, shared by the files that open it, set launches up and watch them.
#ifndef TILESTEP_GPU_DEVICE_H
#define TILESTEP_GPU_DEVICE_H

#include "gpu/decode.h"
#include "gpu/driver.h"
#include "gpu/gpu.h"
#include "gpu/instrument.h"
#include "gpu/ring.h"

typedef struct ts_gpu_module {
    CUmodule handle;
    CUdeviceptr controls;
    uint32_t controls_in_use; // a bit for each that a waiting launch has
    ts_instrumented instrumented;
    CUmodule plain;              // with no probes, once a launch has wanted that; may be NULL
    struct ts_gpu_module *quick; // likewise: optimised, and with bounds tests alone
    bool has_tried_plain, has_tried_quick;
} ts_gpu_module;

// Mapped into the device.
typedef struct ts_host_page {
    volatile probe_mailbox mailbox;
    volatile uint32_t phases_allowed[TS_MAX_HELD_BLOCKS];
} ts_host_page;

// What a running launch needs to itself. One that is set aside takes it along.
typedef struct ts_channel {
    CUstream stream;
    ts_host_page *page;
    ts_ring ring;                // mapped too, once a launch is traced
    CUdeviceptr tables, control; // of its latest launch
    size_t tables_size;
} ts_channel;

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
    ts_channel channel;
    TS_VECTOR(ts_channel) spare_channels;
    uint32_t waiting_count;
    bool may_poll;                  // some module's kernel may
    size_t deepest_stack;           // of all modules' kernels
    TS_VECTOR(CUdeviceptr) unfreed; // freeing would wait for the launches that are set aside
    CUdeviceptr heap, heap_state;
    uint32_t launch_count;
    struct ts_filter *filter;
    const bool *chosen_blocks;             // if only some of the next launch's are to run
    uint32_t first_skipped, skipped_count; // likewise, as in probe_control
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

void ts_gpu_free(ts_gpu *gpu, CUdeviceptr address);

// In channel.c.
bool ts_gpu_open_channel(ts_gpu *gpu, ts_channel *channel, ts_error *error);
void ts_gpu_close_channel(ts_gpu *gpu, ts_channel *channel);
// The launch's own, or a few bytes more if that leads to a control that is in use.
uint32_t ts_gpu_dynamic_shared(const ts_gpu_module *loaded, const ts_launch *launch);
bool ts_gpu_upload_control(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                           const probe_control *control, ts_error *error);
void ts_gpu_set_flag(ts_gpu *gpu, size_t offset, bool value); // of the running launch's control

bool ts_gpu_load(ts_backend *backend, const ts_module *module, ts_detail detail,
                 uint64_t *addresses, ts_error *error);
bool ts_gpu_place(ts_backend *backend, ts_launch *launch, ts_error *error);
bool ts_gpu_begin_launch(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                         ts_error *error);
ts_status ts_gpu_run(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter);
ts_status ts_gpu_run_spell(ts_backend *backend, const ts_launch *launch,
                           const ts_reporter *reporter, ts_patience patience,
                           ts_suspension *suspension);
ts_status ts_gpu_run_uninstrumented(ts_backend *backend, const ts_launch *launch,
                                    const ts_reporter *reporter);
// False, with nothing run, unless the launch has many untraced blocks that can do without probes.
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
ts_status ts_gpu_run_logged(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                            const ts_reporter *reporter);
// Returns once the kernel has ended, or been stopped, or `lets_go` says so, which may be NULL.
ts_status ts_gpu_watch(ts_gpu *gpu, ts_decoder *decoder, bool (*lets_go)(void *context),
                       void *context);
void ts_gpu_stop_kernel(ts_gpu *gpu);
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
