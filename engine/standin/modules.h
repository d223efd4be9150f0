// The device code that a program registers or loads, and its kernels.
#ifndef TILESTEP_STANDIN_MODULES_H
#define TILESTEP_STANDIN_MODULES_H

#include "event/event.h"
#include "standin/device.h"

typedef struct registration {
    const void *fat_binary;
    const void *const *linked;   // the binaries of a device link, up to a NULL; else NULL
    ts_module *module;           // read when it is first needed
    uint32_t index[MAX_DEVICES]; // in the session; TS_NONE until it is loaded on that device
    bool may_have_twin;          // that has not been looked for
    char *twin;                  // as native_ptx_of gives it
} registration;

typedef struct kernel {
    const void *host_function; // its handle, and its key in a table
    const char *name;
    registration *registration;
    const ts_function *function; // NULL until find_kernel has been asked for it
    uint32_t static_shared;      // bytes
    int dynamic_shared_allowed;
    ts_dim3 required_cluster; // by __cluster_dims__ or cudaFuncSetAttribute; else zeros
    bool allows_large_clusters;
} kernel;

registration *add_registration(const void *fat_binary);
// For code that comes while the program runs; NULL if it cannot be read. `source` is its main file,
// and `texts` are files that are on no disk.
registration *add_ptx(const char *ptx, const char *source, const ts_source *texts,
                      size_t text_count, ts_error *error);
char *ptx_in_wrapper(const void *wrapper); // of what nvcc's code registers; the caller frees it
const void *kernel_named(registration *owner, const char *name); // its handle, or NULL
// The address of a __device__ or __constant__ variable of that PTX name, or NULL.
char *variable_named(registration *owner, const char *name, size_t *size);
void add_kernel(registration *owner, const char *name, const void *host_function);
kernel *find_kernel(const void *host_function); // NULL if it is none
cudaError_t refuse_kernel(ts_host_kind kind);
uint32_t load_module(registration *owner);      // on the current device; returns its index
const char *native_ptx_of(registration *owner); // see toolchain/native_ptx.h; may be NULL
// Nothing can be loaded on a GPU while a kernel waits. This heeds CUDA_MODULE_LOADING before one
// may.
void load_all_if_eager(const registration *launched);
void unload_modules(void); // likewise

#endif
