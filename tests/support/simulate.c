// Wraps a kernel's body in a module, runs it on the simulator and sums up its events.
#include "simulate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char ptx_template[] =
    ".version 8.1\n.target sm_80\n.address_size 64\n%s\n"
    ".visible .entry kernel(.param .u64 data) {\n"
    ".reg .b32 %%t, %%r<8>; .reg .b64 %%data, %%own, %%d<4>;"
    ".reg .pred %%p<4>; ld.param.u64 %%data, [data];"
    "mov.u32 %%r0, %%ctaid.x; mov.u32 %%r1, %%ntid.x; mov.u32 %%t, %%tid.x;"
    "mad.lo.u32 %%t, %%r0, %%r1, %%t; mad.wide.u32 %%own, %%t, 4, %%data;\n"
    "%s\nret;\n}\n";

static void take_event(void *context, const ts_event *event)
{
    simulated *result = context;
    result->lanes[event->kind] += (uint64_t)__builtin_popcount(event->mask);
    const uint32_t parts[] = {event->kind, event->site, event->block, event->warp, event->mask};
    for (size_t i = 0; i < TS_COUNT(parts); i++)
        result->history = result->history * 1000003 + parts[i];
}

static void launch(ts_session *session, const ts_module *module, const simulation *request,
                   simulated *result)
{
    ts_error error = {0};
    uint64_t address = 0;
    ts_launch_request launch = {
        .module_index = ts_session_load(session, module, &error),
        .kernel = ts_find_kernel(module, "kernel", &error),
        .grid = {TS_MAX(request->blocks, 1), 1, 1},
        .block = {TS_MAX(request->threads, 1), 1, 1},
        .cluster = {request->cluster, !!request->cluster, !!request->cluster},
        .stack_limit = request->stack_limit,
        .cooperative = request->cooperative,
        .parameters = (const uint8_t *)&address,
        .first_traced = request->first_traced,
        .traced_count = request->traced_count ? request->traced_count : TS_NONE};
    assert_succeeded(!error.message && ts_session_allocate(session, sizeof result->data, NULL, 0,
                                                           &address, &error),
                     &error);
    ts_status status = ts_session_launch(session, &launch);
    result->ending = status.ending;
    snprintf(result->message, sizeof result->message, "%s", status.message);
    if (status.ending == TS_END_FINISHED)
        assert_succeeded(
            ts_session_read(session, address, result->data, sizeof result->data, &error), &error);
}

simulated simulate_ptx(simulation request)
{
    simulated result = {.ending = TS_END_REFUSED};
    ts_error error = {0};
    char *ptx =
        ts_format(ptx_template, request.declarations ? request.declarations : "", request.body);
    ts_module *module = ts_module_read(
        &(ts_module_input){.ptx = ptx, .ptx_size = strlen(ptx), .toolkit = ""}, &error);
    free(ptx);
    if (!module) {
        snprintf(result.message, sizeof result.message, "%s", error.message);
        ts_error_clear(&error);
        return result;
    }
    ts_backend *backend = ts_sim_open(&request.sim);
    ts_session *session = ts_session_open(backend, &request.session,
                                          &(ts_sink){.context = &result, .event = take_event});
    launch(session, module, &request, &result);
    ts_session_close(session);
    backend->close(backend);
    ts_module_free(module);
    return result;
}
