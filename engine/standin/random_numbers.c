// cuRAND. On the simulator a generator is one of the library's own for the host.
#include <stdlib.h>
#include <string.h>

#include "standin/libraries.h"

enum { LAUNCH_FAILURE = 201 }; // a curandStatus_t

// Each takes a generator, a buffer and a count. 0 for any other call.
static size_t element_size(const char *name)
{
    static const char *const wide[] = {"LongLong", "UniformDouble", "NormalDouble",
                                       "LogNormalDouble"};
    static const char *const narrow[] = {"", "Uniform", "Normal", "LogNormal", "Poisson"};
    const char *prefix = "curandGenerate";
    for (size_t i = 0; strstr(name, prefix) == name && i < TS_COUNT(narrow); i++) {
        if (!strcmp(name + strlen(prefix), narrow[i]))
            return sizeof(float);
        if (i < TS_COUNT(wide) && !strcmp(name + strlen(prefix), wide[i]))
            return sizeof(double);
    }
    return 0;
}

static cudaError_t perform_generation(const operation *work, agent *doer)
{
    library_call call = *work->library;
    size_t size = call.words[2] * element_size(call.name);
    operand output = {"the output", as_pointer(call.words[1]), size, size, 1, .is_written = true};
    cudaError_t status = use_operands(work, doer, &output, 1);
    void *numbers = status || is_on_gpu() ? NULL : ts_alloc(size, 1);
    if (numbers)
        call.words[1] = (uintptr_t)numbers;
    status = THEN(status, run_real_library(&call));
    if (!status)
        write_operand(&output, numbers);
    free(numbers);
    return status;
}

bool serve_random_call(library_call *call, uintptr_t *result)
{
    static TS_VECTOR(uintptr_t) host_generators;
    if (strstr(call->name, "curand") != call->name)
        return false;
    bool is_for_host = false;
    for (size_t i = 0; i < host_generators.count; i++) {
        if (host_generators.items[i] != call->words[0])
            continue;
        is_for_host = true;
        if (!strcmp(call->name, "curandDestroyGenerator"))
            host_generators.items[i] = 0;
    }
    call->perform = perform_generation;
    if (element_size(call->name) && !is_for_host)
        *result = submit_library_call(call) ? LAUNCH_FAILURE : 0;
    else if (!is_on_gpu() && !strcmp(call->name, "curandCreateGenerator"))
        *result = call_real_library_as(call, "curandCreateGeneratorHost");
    else
        *result = call_real_library(call);
    if (!strcmp(call->name, "curandCreateGeneratorHost") && !(int)*result)
        TS_PUSH(host_generators, *(uintptr_t *)call->words[0]);
    return true;
}
