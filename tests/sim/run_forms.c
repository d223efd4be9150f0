// Simulates one block of a kernel that takes an input and an output buffer, for test_opcodes.py.
// Usage: sim_run_forms KERNEL.ptx THREADS INPUT OUTPUT_BYTES > OUTPUT
#include <stdio.h>
#include <stdlib.h>

#include "testing.h"
#include "tilestep/compile.h"
#include "tilestep/session.h"
#include "tilestep/sim.h"

static bool simulate(ts_session *session, const ts_program *program, uint32_t threads,
                     const ts_buffer *input, ts_buffer *output, ts_error *error)
{
    uint64_t buffers[2];
    ts_launch_request request = {.program_index = ts_session_load(session, program, error),
                                 .kernel = ts_find_kernel(program, NULL, error),
                                 .grid = {1, 1, 1},
                                 .block = {threads, 1, 1},
                                 .parameters = (const uint8_t *)buffers};
    if (error->message || !ts_session_allocate(session, input->size, NULL, 0, &buffers[0], error) ||
        !ts_session_allocate(session, output->size, NULL, 0, &buffers[1], error) ||
        !ts_session_write(session, buffers[0], input->data, input->size, error))
        return false;
    ts_outcome outcome = ts_session_launch(session, &request);
    if (outcome.ending != TS_END_FINISHED)
        return ts_fail(error, "%s", outcome.message);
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
    ts_program *program = ts_compile(arguments[1], &(ts_compile_options){0}, &error);
    bool has_run = program && ts_read_file(arguments[3], TS_MAX_PTX_BYTES, &input, &error) &&
                   simulate(session, program, (uint32_t)strtoul(arguments[2], NULL, 10), &input,
                            &output, &error);
    if (has_run)
        fwrite(output.data, 1, output.size, stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    ts_session_close(session);
    backend->close(backend);
    ts_program_free(program);
    ts_error_clear(&error);
    free(input.data);
    free(output.data);
    return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}
