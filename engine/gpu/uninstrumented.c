// Runs a kernel as it was compiled, to see what the hardware does when nothing watches it.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/device.h"

static uint32_t first_print_site(const ts_module *module)
{
    for (uint32_t i = 0; i < module->site_count; i++)
        if (module->sites[i].kind == TS_EVENT_PRINT)
            return i;
    return TS_NONE;
}

static ts_status launch_alone(ts_gpu *gpu, const ts_launch *launch, const ts_reporter *reporter)
{
    if (!ts_gpu_begin_launch(gpu, ts_gpu_module_of(gpu, launch), launch, &gpu->message))
        return (ts_status){TS_END_REFUSED, gpu->message.message};
    return ts_gpu_await(gpu, ts_gpu_module_of(gpu, launch), reporter);
}

// Traffic through the caches makes a GPU likelier to reorder the kernel's own accesses.
static ts_status launch_and_wait(ts_gpu *gpu, const ts_launch *launch, const ts_reporter *reporter)
{
    enum { COPIED_BYTES = 32 * TS_MIB, COPIES = 16 };
    CUdeviceptr buffer;
    CUstream stream;
    if (!gpu->options.is_stressed)
        return launch_alone(gpu, launch, reporter);
    if (!TS_TRY(gpu, "stress the GPU", &gpu->message, cuMemAlloc, &buffer, 2ULL * COPIED_BYTES) ||
        !TS_TRY(gpu, "stress the GPU", &gpu->message, cuStreamCreate, &stream,
                CU_STREAM_NON_BLOCKING))
        return (ts_status){TS_END_FAULT, gpu->message.message};
    for (int i = 0; i < COPIES; i++)
        gpu->driver.cuMemcpyAsync(buffer, buffer + COPIED_BYTES, COPIED_BYTES, stream);
    ts_status status = launch_alone(gpu, launch, reporter);
    if (!gpu->is_lost) {
        gpu->driver.cuStreamSynchronize(stream);
        gpu->driver.cuStreamDestroy(stream);
        gpu->driver.cuMemFree(buffer);
    }
    return status;
}

static void report_lines(FILE *printed, uint32_t site, const ts_reporter *reporter)
{
    char *line = NULL;
    size_t capacity = 0;
    rewind(printed);
    for (ssize_t length; (length = getline(&line, &capacity, printed)) > 0;)
        if (!reporter->report(reporter->context, &(ts_event){.kind = TS_EVENT_PRINT,
                                                             .site = site,
                                                             .mask = 1,
                                                             .region = TS_NONE,
                                                             .data = (const uint8_t *)line,
                                                             .size = (uint32_t)length}))
            break;
    free(line);
}

// The driver prints to this process's standard output, so that is borrowed for the launch.
ts_status ts_gpu_run_uninstrumented(ts_backend *backend, const ts_launch *launch,
                                    const ts_reporter *reporter)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    uint32_t site = first_print_site(launch->module);
    if (site == TS_NONE)
        return launch_and_wait(gpu, launch, reporter);
    FILE *printed = tmpfile();
    if (!printed) {
        ts_error_set(&gpu->message, "cannot keep what the kernel prints: %s", strerror(errno));
        return (ts_status){TS_END_REFUSED, gpu->message.message};
    }
    fflush(stdout);
    int output = dup(STDOUT_FILENO);
    dup2(fileno(printed), STDOUT_FILENO);
    ts_status status = launch_and_wait(gpu, launch, reporter);
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
    report_lines(printed, site, reporter);
    fclose(printed);
    return status;
}
