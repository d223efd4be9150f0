// The stand-in for the CUDA runtime, which lives in the user's process and drives a session.
//
// These sources ship with tilestep and are compiled against the user's own toolkit, whose structs
// and function names change between releases. CUDA's calls carry no handle, so this is the one part
// of the engine that has process-wide state. All work is done before a call returns.
#ifndef TILESTEP_STANDIN_RUNTIME_H
#define TILESTEP_STANDIN_RUNTIME_H

#include <cuda_runtime_api.h>

#include "run/live.h"

typedef struct runtime_state {
    ts_run_spec spec;
    ts_live live;
    ts_sink recording;         // zeroed if there is none
    uint32_t launches;         // that the session has begun
    cudaError_t pending_error; // a kernel's, until the host waits for the device
    cudaError_t sticky_error;
    volatile sig_atomic_t cancelled;
} runtime_state;
extern runtime_state runtime;
// Set while the thread holds the lock and follows pointers that the program gave it.
extern _Thread_local volatile sig_atomic_t is_copying;

// process.c: the start and the end of the run, and the lock around everything else.

void runtime_start(void);
void runtime_lock(void);
bool runtime_try_lock(void);
void runtime_unlock(void);
// Whether a hook may take the lock: the run is under way, and this is none of tilestep's own code.
bool can_enter_runtime(void);
// Closes the recording. `outcome` replaces the session's own if it is not NULL.
void runtime_finish(const ts_status *status);
// Ends the process, since tilestep cannot go on.
_Noreturn void runtime_stop(ts_ending ending, const char *format, ...) TS_PRINTF(2);
void require(bool succeeded, const ts_error *error); // stops unless it did
void runtime_record(ts_host_kind kind, const char *text, size_t size);
// Tells the user something: through the recording, or else on standard error.
void runtime_notice(const char *format, ...) TS_PRINTF(1);
// Likewise, and no check of the run is complete. It takes a sentence.
void runtime_unchecked(const char *format, ...) TS_PRINTF(1);

// errors.c: how a call begins and ends.

// The body of a CUDA call. `work` runs under the lock, unless a kernel has failed for good.
#define CUDA_CALL(work) call_end(call_begin(__func__) ? (work) : runtime.sticky_error)
// Likewise for the driver's calls, whose codes have the same numbers.
#define DRIVER_CALL(work)                                                                          \
    (CUresult) driver_call_end(call_begin(__func__) ? (work) : runtime.sticky_error)
cudaError_t driver_call_end(cudaError_t status);
bool call_begin(const char *name);
cudaError_t call_end(cudaError_t status);
const char *call_name(void);
// Reports why the current call fails, and returns `status`.
cudaError_t refuse_as(ts_host_kind kind, cudaError_t status, const char *format, ...) TS_PRINTF(3);
#define refuse(...) refuse_as(TS_HOST_FAILED_CALL, __VA_ARGS__)
cudaError_t refuse_null(void);
// Stores a call's result through the caller's pointer.
#define ANSWER(pointer, value) ((pointer) ? (*(pointer) = (value), cudaSuccess) : refuse_null())

// call_site.c

typedef struct host_stack {
    void *frames[32];
    int depth;
} host_stack;
void take_stack(host_stack *stack); // safe in a signal handler from its second call on
// The innermost line of the user's host code. Its strings last.
ts_host_line find_user_line(const host_stack *stack);
ts_host_line line_of_call(void); // likewise, of the caller's own stack, if a recording needs it
bool is_in_executable(const void *code);

// watcher.c: a thread that takes the program's output and its crashes.

void watcher_start(void);
void watcher_flush_streams(void); // not under the lock: it may wait for the watcher
void watcher_collect(void);       // under the lock: records the output so far
// Appends the last lines of standard error, or else of standard output, if there are any.
void watcher_quote_output(ts_buffer *text);

// observer.c: what the stand-in itself takes from a launch's events.

ts_sink observer_sink(void);
void observer_end_run_with(const ts_status *status);
cudaError_t observer_fault(void);            // what CUDA would make of the last launch
ts_status observer_status(ts_status status); // a launch's, with the time limit applied
bool observer_budget_spent(void);
// What every call that waits for the device does: prints, and reveals a kernel's failure.
cudaError_t reveal_device_results(void);
void warn_of_lost_output(void);

// tracing.c

void choose_traced_blocks(const ts_function *function, ts_launch_request *request);
bool check_anything_traced(ts_error *error);

// modules.c: the kernels and variables that the program registers.

typedef struct registration {
    const void *fat_binary;
    ts_module *module; // read when it is first needed
    uint32_t index;    // in the session; TS_NONE until it is loaded
} registration;

typedef struct kernel {
    const void *host_function;
    const char *name;
    registration *registration;
    const ts_function *function; // NULL until find_kernel has been asked for it
    uint32_t static_shared;      // bytes
    int dynamic_shared_allowed;
    ts_dim3 required_cluster; // by __cluster_dims__ or cudaFuncSetAttribute; else zeros
    bool allows_large_clusters;
} kernel;

kernel *find_kernel(const void *host_function); // NULL if it is none
void load_module(registration *owner);
void unload_modules(void);

// variables.c

bool find_variable(const void *host_variable, char **address, size_t *size);
cudaError_t refuse_symbol(ts_host_kind kind);
void place_variables(const registration *owner);
void send_managed_variables(uint8_t *parameters, uint32_t size);
void fetch_managed_variables(void);

// memory.c

typedef enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_VARIABLE, // __device__ or __constant__
    MEMORY_MANAGED,
    MEMORY_MANAGED_VARIABLE, // the host's copy of one
    MEMORY_PINNED,
    MEMORY_REGISTERED,
} memory_kind;

typedef struct allocation {
    char *start;
    size_t size;
    memory_kind kind;
    unsigned flags;
    bool is_stream_ordered; // from cudaMallocAsync
    char *on_device;        // of a managed variable: the device's copy
} allocation;

// Pointers to allocations last until memory is next allocated or freed.
allocation *allocation_at(const void *pointer);
// The allocation that holds an address, or else NULL, and the bounds of it or of the gap.
const allocation *stretch_at(uintptr_t address, uintptr_t *low, uintptr_t *size);
// Sets a span's allocation and offset. False for memory that the device does not reach.
bool locate_span(const void *start, ts_extent *span);
bool is_on_device(const allocation *memory);       // the host cannot touch it; false for NULL
const char *memory_name(const allocation *memory); // "pinned host memory"; NULL is the host's
void add_allocation(void *start, size_t size, memory_kind kind, unsigned flags);
void free_all_memory(void);

static inline void *as_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

// handles.c

typedef struct handle_set {
    const char *noun;
    void *tree;
} handle_set;
cudaError_t check_handle(const handle_set *set, const void *handle);
void *create_handle(handle_set *set, const void *value, size_t size); // a copy of the value
void destroy_handle(handle_set *set, void *handle);

// launch.c

cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream);

// device.c

int device_attribute(enum cudaDeviceAttr attribute);
size_t device_memory_bytes(void);
uint32_t stack_limit(void); // 0 unless the program has set one

// occupancy.c

int resident_blocks(const kernel *launched, int block_threads, size_t dynamic_shared);
// The cluster that a launch asks for, by attribute or by its kernel; zeros if there is none.
ts_dim3 cluster_of(const kernel *launched, const cudaLaunchConfig_t *given);
cudaError_t check_cluster(const kernel *launched, ts_dim3 cluster, dim3 grid, ts_host_kind kind);
cudaError_t refuse_kernel(ts_host_kind kind);

// streams.c

cudaError_t check_stream(cudaStream_t stream);
#define STREAM_CALL(stream, work)                                                                  \
    CUDA_CALL(check_stream(stream) ? cudaErrorInvalidResourceHandle : (work))

#endif
