// Simulates any PTX, as running a stranger's recording again does. Whatever the kernel does, its
// events must make a valid recording.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sample.h"
#include "session/session.h"
#include "sim/sim.h"

enum { BUFFER_BYTES = 1024, MAX_EVENTS = 500, MAX_VARIABLE_BYTES = 64 * 1024, THREADS = 34 };
#define MAX_SECONDS 0.1

// TS_NONE if there is none, or if the program's variables would make the run slow.
static uint32_t first_kernel(const ts_module *module)
{
    for (uint32_t i = 0; i < module->symbol_count; i++)
        if (module->symbols[i].size > MAX_VARIABLE_BYTES)
            return TS_NONE;
    for (uint32_t i = 0; i < module->function_count; i++)
        if (module->functions[i].is_kernel && module->functions[i].is_defined)
            return i;
    return TS_NONE;
}

// Every eight bytes of the parameters point to one buffer.
static void launch(ts_session *session, const ts_module *module, uint32_t kernel)
{
    static uint64_t parameters[TS_MAX_PARAMETER_BYTES / sizeof(uint64_t) + 1];
    ts_error error = {0};
    if (ts_session_load(session, module, &error) != TS_NONE &&
        ts_session_allocate(session, BUFFER_BYTES, NULL, 0, parameters, &error)) {
        for (size_t i = 1; i * sizeof *parameters < module->functions[kernel].parameter_bytes; i++)
            parameters[i] = parameters[0];
        ts_session_launch(session, &(ts_launch_request){.kernel = kernel,
                                                        .grid = {2, 1, 1},
                                                        .block = {THREADS, 1, 1},
                                                        .parameters = (const uint8_t *)parameters,
                                                        .traced_count = TS_NONE});
    }
    ts_error_clear(&error);
}

static void record(const ts_module *module, uint32_t kernel, ts_sim_order order, int descriptor)
{
    ts_writer *writer = ts_writer_open(descriptor);
    ts_sink sink = ts_writer_sink(writer);
    ts_backend *simulator = ts_sim_open(&(ts_sim_options){.order = order});
    ts_session *session = ts_session_open(
        simulator, &(ts_session_options){.max_events = MAX_EVENTS, .max_seconds = MAX_SECONDS},
        &sink);
    launch(session, module, kernel);
    ts_session_close(session);
    simulator->close(simulator);
    if (!ts_writer_close(writer, &(ts_error){0}))
        abort();
}

static void ignore_event(void *context, const ts_event *event)
{
    (void)context;
    (void)event;
}

static void check_recording(int descriptor)
{
    ts_recording *recording = ts_recording_follow(descriptor);
    ts_recording_play(recording, 0, &(ts_sink){.event = ignore_event});
    if (ts_recording_damage(recording)) {
        fprintf(stderr, "%s\n", ts_recording_damage(recording));
        abort();
    }
    ts_recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ts_error error = {0};
    ts_module *module =
        ts_module_read(&(ts_module_input){.ptx = (const char *)bytes, .ptx_size = size}, &error);
    uint32_t kernel = module ? first_kernel(module) : TS_NONE;
    FILE *scratch = kernel == TS_NONE ? NULL : tmpfile();
    if (scratch) {
        record(module, kernel, (ts_sim_order)(size % (TS_SIM_RANDOM + 1)), fileno(scratch));
        check_recording(dup(fileno(scratch)));
        fclose(scratch);
    }
    ts_module_free(module);
    ts_error_clear(&error);
    return 0;
}
