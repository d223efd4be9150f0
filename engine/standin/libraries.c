#include "standin/libraries.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/table.h"
#include "standin/streams.h"

typedef struct library_handle {
    uintptr_t handle; // the key
    cudaStream_t stream;
    int pointer_mode;
} library_handle;

static ts_table handles;

// clang-format off
#define EIGHT(X, n) X(n##0), X(n##1), X(n##2), X(n##3), X(n##4), X(n##5), X(n##6), X(n##7)
#define EACH_WORD(X) EIGHT(X, 00), EIGHT(X, 01), EIGHT(X, 02), EIGHT(X, 03)
#define EACH_FLOAT(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6)
// clang-format on
#define WORD_PARAMETER(n) uintptr_t word##n
#define FLOAT_PARAMETER(n) double float##n
#define WORD_GIVEN(n) word##n
#define FLOAT_GIVEN(n) float##n
#define WORD_KEPT(n) call->words[n]
#define FLOAT_KEPT(n) call->floats[n]

typedef uintptr_t any_function(EACH_WORD(WORD_PARAMETER), EACH_FLOAT(FLOAT_PARAMETER));

static uintptr_t forward(const library_call *call)
{
    // The program may have brought its own copy.
    void *library = dlopen(ts_file_name(call->library), RTLD_LAZY | RTLD_NOLOAD)
                        ?: dlopen(call->library, RTLD_LAZY);
    any_function *function = library ? dlsym(library, call->name) : NULL;
    if (!function)
        runtime_stop(TS_END_FAULT, "cannot call %s: %s", call->name, dlerror());
    return function(EACH_WORD(WORD_KEPT), EACH_FLOAT(FLOAT_KEPT));
}

uintptr_t call_real_library(const library_call *call)
{
    library_call passed = *call;
    for (size_t i = 0; i < CALL_WORDS; i++)
        if (is_created_stream(as_pointer(passed.words[i])))
            passed.words[i] = 0;
    if (is_on_gpu())
        ts_session_enter_context(runtime.live.session);
    is_in_library = true;
    uintptr_t result = forward(&passed);
    is_in_library = false;
    return result;
}

uintptr_t call_real_library_as(const library_call *call, const char *name)
{
    library_call other = *call;
    other.name = name;
    return call_real_library(&other);
}

static void wait_for_real_kernels(const library_call *call)
{
    int (*synchronize)(void) = driver_function("cuCtxSynchronize");
    if (synchronize && synchronize())
        runtime_stop(TS_END_FAULT, "a kernel of %s failed", call->name);
}

static library_handle *handle_of(const library_call *call)
{
    uintptr_t handle = call->words[0];
    if (strstr(call->name, "cufft") == call->name) // its handles are ints
        handle = (unsigned)handle;
    return ts_table_entry(&handles, &handle, sizeof handle, sizeof(library_handle));
}

static void set_pointer_mode(library_call call, int mode)
{
    call.words[1] = (uintptr_t)mode;
    call_real_library_as(&call, "cublasSetPointerMode_v2");
}

// By the time that a graph runs, the program may have changed the handle's mode.
cudaError_t run_real_library(const library_call *call)
{
    int mode = handle_of(call)->pointer_mode;
    if (mode != call->pointer_mode)
        set_pointer_mode(*call, call->pointer_mode);
    int status = (int)call_real_library(call);
    if (mode != call->pointer_mode)
        set_pointer_mode(*call, mode);
    wait_for_real_kernels(call);
    return status ? refuse(cudaErrorInvalidValue, "the library answered with status %d", status)
                  : cudaSuccess;
}

cudaError_t submit_library_call(const library_call *call)
{
    operation work = new_operation(LIBRARY_NODE);
    work.library = ts_copy(call, sizeof *call);
    work.library->pointer_mode = handle_of(call)->pointer_mode;
    return submit(handle_of(call)->stream, &work);
}

static bool says_any(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}
#define SAYS(name, ...) says_any(name, (const char *[]){__VA_ARGS__, NULL})

static bool only_sets_up(const char *name)
{
    return SAYS(name, "Create", "Destroy", "Get", "Set", "Plan", "ufferSize") &&
           !SAYS(name, "etMatrix", "etVector") && strcmp(name, "cudnnSetTensor") != 0;
}

// What it touches is unknown, so afterwards no byte counts as unwritten.
static cudaError_t perform_unknown(const operation *work, agent *doer)
{
    static ts_names named;
    const char *name = work->library->name;
    if (ts_names_get(&named, name, strlen(name)) == TS_NONE)
        runtime_unchecked("%s ran on the GPU, and tilestep does not know what it reads and writes.",
                          name);
    ts_names_set(&named, name, strlen(name), 0);
    report_operation(work, doer, TS_WORK_COPY, NULL, 0);
    ts_error error = {0};
    require(ts_session_expose_all(runtime.live.session, &error), &error);
    cudaError_t status = run_real_library(work->library);
    ts_session_note_unknown_writes(runtime.live.session);
    return status;
}

static uintptr_t serve(library_call *call)
{
    uintptr_t result = 0;
    if (SAYS(call->name, "nvrtc"))
        return serve_nvrtc_call(call);
    if (SAYS(call->name, "GetStream")) {
        *(cudaStream_t *)call->words[1] = handle_of(call)->stream;
        return 0;
    }
    if (SAYS(call->name, "SetStream")) {
        handle_of(call)->stream = as_pointer(call->words[1]);
        return 0;
    }
    if (SAYS(call->name, "Destroy"))
        *handle_of(call) = (library_handle){handle_of(call)->handle};
    if (SAYS(call->name, "cublasSetPointerMode"))
        handle_of(call)->pointer_mode = (int)call->words[1];
    if (serve_blas_call(call, &result) || serve_random_call(call, &result))
        return result;
    if (SAYS(call->name, "GetStatus", "GetErrorString", "GetProperty"))
        return call_real_library(call);
    if (!is_on_gpu())
        stop_at_uncovered(ts_format("calls %s on the simulator", call->name));
    if (only_sets_up(call->name))
        return call_real_library(call);
    call->perform = perform_unknown;
    return submit_library_call(call) != cudaSuccess;
}

// Every call that the stand-in does not define jumps here: see toolchain/stub_library.c.
uintptr_t tilestep_other_call(EACH_WORD(WORD_PARAMETER), EACH_FLOAT(FLOAT_PARAMETER), double name)
{
    library_call call = {NULL, NULL, {EACH_WORD(WORD_GIVEN)}, {EACH_FLOAT(FLOAT_GIVEN)}};
    memcpy(&call.name, &name, sizeof call.name);
    call.library = call.name + strlen(call.name) + 1;
    if (is_in_library) // one library may call another
        return *call.library ? forward(&call) : cudaErrorNoDevice;
    driver_call_begin(call.name);
    bool may_work = call_begin(call.name);
    if (!*call.library)
        stop_at_uncovered(ts_format("calls %s", call.name));
    uintptr_t result = may_work || only_sets_up(call.name) ? serve(&call) : 1;
    driver_call_end(call_end(cudaSuccess));
    return result;
}
