// Simulates one block of a kernel that takes an input and an output buffer, for test_opcodes.py.
// Usage: sim_run_forms KERNEL.ptx THREADS INPUT OUTPUT_BYTES > OUTPUT
#include <stdio.h>
#include <stdlib.h>

#include "session/session.h"
#include "sim/sim.h"
#include "testing.h"
#include "toolchain/compile.h"

static bool simulate(ts_session *session, const ts_module *module, uint32_t threads,
                     const ts_buffer *input, ts_buffer *output, ts_error *error)
{
    uint64_t buffers[2];
    ts_launch_request request = {.module_index = ts_session_load(session, module, error),
                                 .kernel = ts_find_kernel(module, NULL, error),
                                 .grid = {1, 1, 1},
                                 .block = {threads, 1, 1},
                                 .parameters = (const uint8_t *)buffers};
    if (error->message || !ts_session_allocate(session, input->size, NULL, 0, &buffers[0], error) ||
        !ts_session_allocate(session, output->size, NULL, 0, &buffers[1], error) ||
        !ts_session_write(session, buffers[0], input->data, input->size, error))
        return false;
    ts_status status = ts_session_launch(session, &request);
    if (status.ending != TS_END_FINISHED)
        return ts_fail(error, "%s", status.message);
    return ts_session_read(session, buffers[1], output->data, output->size, error);
}

int main(int count, char **arguments)
{
    assert_int_equal(count, 5);
    ts_error error = {0};
    ts_buffer input = {0}, output = {0};
    ts_buffer_extend(&output, strtoull(arguments[4], NULL, 10));
    ts_backend *backend = ts_sim_open(NULL);
    ts_session *session =
        ts_session_open(backend, &(ts_session_options){.detail = TS_DETAIL_OUTPUT}, &(ts_sink){0});
    ts_module *module = ts_compile(arguments[1], &(ts_compile_options){0}, &error);
    bool has_run = module && ts_read_file(arguments[3], TS_MAX_PTX_BYTES, &input, &error) &&
                   simulate(session, module, (uint32_t)strtoul(arguments[2], NULL, 10), &input,
                            &output, &error);
    if (has_run)
        fwrite(output.data, 1, output.size, stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    ts_session_close(session);
    backend->close(backend);
    ts_module_free(module);
    ts_error_clear(&error);
    free(input.data);
    free(output.data);
    return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}
