// Checks a launch on the device. See docs/gpu.md.
#ifndef TILESTEP_GPU_FILTER_FILTER_H
#define TILESTEP_GPU_FILTER_FILTER_H

#include "gpu/device.h"
#include "probe/filter/protocol.h"

// How a kernel was last found to use a region. One that is not listed is taken as untouched.
typedef struct ts_region_use {
    uint64_t key; // its allocation, or else its symbol
    uint32_t needs, cell_shift;
} ts_region_use;

// A kernel, built apart from its module with calls to the filter.
typedef struct ts_filtered_kernel {
    uint32_t module_index, kernel;
    bool is_hopeless; // it does what the filter does not know
    ts_gpu_module loaded;
    CUdeviceptr control;
    uint32_t access_sites;
    bool has_copies;
    TS_VECTOR(ts_region_use) uses;
} ts_filtered_kernel;

// Where a region's tables lie in the workspace. 0 is none.
typedef struct ts_region_tables {
    uint64_t loaded, stored, written, cells, backup;
} ts_region_tables;

// One attempt at a launch. All but `control` is as offsets into the workspace.
typedef struct ts_filter_layout {
    filter_control control;
    ts_region_tables *tables; // per region
    uint64_t needs, doubts, tallies, end_of_answers;
    uint64_t size;
} ts_filter_layout;

typedef struct ts_filter {
    TS_VECTOR(ts_filtered_kernel *) kernels;
    CUdeviceptr workspace;
    uint64_t workspace_size;
    ts_filter_layout layout; // of the latest attempt
    bool holds_results;      // memory has been put back, and the results are in place of the cells
} ts_filter;

// kernels.c: NULL if the kernel cannot be filtered.
ts_filtered_kernel *ts_filtered_kernel_for(ts_gpu *gpu, const ts_launch *launch);
ts_region_use *ts_use_of_region(ts_filtered_kernel *kernel, const ts_launch *launch,
                                uint32_t region);

// prepare.c: lays the tables out, fills them and backs up what the launch may write. `launch` has
// the addresses that the filtered kernel sees.
bool ts_prepare_filter(ts_gpu *gpu, ts_filtered_kernel *kernel, const ts_launch *launch,
                       const uint8_t *const *written, ts_error *error);

// results.c: `answers` is the workspace up to `end_of_answers`. False if the launch's stores are
// too scattered to list.
bool ts_gather_results(ts_gpu *gpu, const ts_launch *launch, const uint8_t *answers,
                       ts_arena *arena, ts_filter_result *result);

#endif
