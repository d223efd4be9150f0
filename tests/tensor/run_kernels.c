// Simulates kernels that take an input and an output buffer, for test_matrices.py.
// Usage: tensor_run_kernels KERNELS.ptx < LAUNCHES > OUTPUTS
// A launch is five 32-bit numbers, as in `job`, and then its input. Its kernel is formNUMBER.
#include <stdio.h>
#include <stdlib.h>

#include "session/session.h"
#include "sim/sim.h"
#include "testing.h"
#include "toolchain/compile.h"

typedef struct job {
    uint32_t number, blocks, threads, input_size, output_size;
} job;

static void simulate(ts_session *session, const ts_module *module, uint32_t module_index, job next)
{
    ts_error error = {0};
    uint64_t buffers[2];
    char *name = ts_format("form%u", next.number);
    uint8_t *bytes = ts_alloc(TS_MAX(next.input_size, next.output_size), 1);
    assert_int_equal(fread(bytes, 1, next.input_size, stdin), next.input_size);
    assert_true(ts_session_allocate(session, next.input_size, NULL, 0, &buffers[0], &error));
    assert_true(ts_session_allocate(session, next.output_size, NULL, 0, &buffers[1], &error));
    assert_true(ts_session_write(session, buffers[0], bytes, next.input_size, &error));
    ts_launch_request request = {.module_index = module_index,
                                 .kernel = ts_find_kernel(module, name, &error),
                                 .grid = {next.blocks, 1, 1},
                                 .block = {next.threads, 1, 1},
                                 .parameters = (const uint8_t *)buffers};
    ts_status status = ts_session_launch(session, &request);
    if (status.ending != TS_END_FINISHED) {
        fprintf(stderr, "%s\n", status.message);
        exit(EXIT_FAILURE);
    }
    assert_true(ts_session_read(session, buffers[1], bytes, next.output_size, &error));
    fwrite(bytes, 1, next.output_size, stdout);
    free(bytes);
    free(name);
}

int main(int count, char **arguments)
{
    assert_int_equal(count, 2);
    ts_error error = {0};
    ts_module *module = ts_compile(arguments[1], &(ts_compile_options){0}, &error);
    assert_string_equal(module ? "" : error.message, "");
    ts_backend *backend = ts_sim_open(NULL);
    ts_session *session =
        ts_session_open(backend, &(ts_session_options){.detail = TS_DETAIL_OUTPUT}, &(ts_sink){0});
    uint32_t module_index = ts_session_load(session, module, &error);
    for (job next; fread(&next, sizeof next, 1, stdin) == 1;)
        simulate(session, module, module_index, next);
    ts_session_close(session);
    backend->close(backend);
    ts_module_free(module);
    return EXIT_SUCCESS;
}
