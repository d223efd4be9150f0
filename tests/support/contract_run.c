// Runs one kernel of contract.cu and sums up its events.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "contract.h"
#include "toolchain/compile.h"

typedef struct watcher {
    const contract_launch *request;
    const ts_launch *launch;
    contract_result *result;
} watcher;

static void begin_launch(void *context, const ts_launch *launch)
{
    ((watcher *)context)->launch = launch;
}

static void take_event(void *context, const ts_event *event)
{
    watcher *watcher = context;
    contract_result *result = watcher->result;
    result->events[event->kind]++;
    result->lanes[event->kind] += (uint64_t)__builtin_popcount(event->mask);
    size_t used = event->kind == TS_EVENT_PRINT ? strlen(result->printed) : 0;
    if (event->kind == TS_EVENT_PRINT)
        snprintf(result->printed + used, sizeof result->printed - used, "%.*s", (int)event->size,
                 event->data);
    if (watcher->request->observe)
        watcher->request->observe(watcher->request->context, watcher->launch, event);
}

static void launch_in(ts_session *session, const ts_module *module, const contract_launch *launch,
                      contract_result *result)
{
    ts_error error = {0};
    uint64_t address = 0;
    for (int i = 0; i < CONTRACT_CELLS; i++)
        result->data[i] = i;
    ts_launch_request request = {.module_index = ts_session_load(session, module, &error),
                                 .kernel = ts_find_kernel(module, launch->kernel, &error),
                                 .grid = {TS_MAX(launch->blocks, 1), 1, 1},
                                 .block = {launch->threads, 1, 1},
                                 .dynamic_shared = launch->dynamic_shared,
                                 .cooperative = launch->cooperative,
                                 .parameters = (const uint8_t *)&address,
                                 .traced_count = launch->traces_first_block_only ? 1 : TS_NONE};
    assert_succeeded(
        !error.message &&
            ts_session_allocate(session, sizeof result->data, NULL, 0, &address, &error) &&
            ts_session_write(session, address, result->data, sizeof result->data, &error),
        &error);
    ts_status status = ts_session_launch(session, &request);
    result->ending = status.ending;
    snprintf(result->message, sizeof result->message, "%s", status.message);
    if (status.ending == TS_END_FINISHED)
        assert_succeeded(
            ts_session_read(session, address, result->data, sizeof result->data, &error), &error);
}

void run_contract_kernel(ts_backend *backend, const contract_launch *launch,
                         contract_result *result)
{
    require_nvcc();
    ts_error error = {0};
    ts_compile_options options = {.arch = backend->arch, .optimize = launch->optimize};
    ts_module *module = ts_compile("tests/kernels/contract.cu", &options, &error);
    assert_succeeded(module, &error);

    *result = (contract_result){0};
    watcher watcher = {.request = launch, .result = result};
    ts_sink sink = {.context = &watcher, .launch_begin = begin_launch, .event = take_event};
    ts_session_options limits = launch->options;
    limits.max_seconds = limits.max_seconds > 0 ? limits.max_seconds : 20;
    ts_session *session = ts_session_open(backend, &limits, &sink);
    launch_in(session, module, launch, result);
    ts_session_close(session);
    backend->close(backend);
    ts_module_free(module);
}
