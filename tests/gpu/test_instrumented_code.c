// What the instrumenter writes in line does what it should. It runs on the simulator, beside a
// probe and a filter that allow everything, so this needs no GPU.
#include <stdlib.h>
#include <string.h>

#include "gpu/instrument.h"
#include "simulate.h"
#include "toolchain/compile.h"

#ifdef TILESTEP_HAS_GPU

// Of tests/check/locals.cu: those whose faults the code in line must see by itself.
static const char *const kernels[] = {"scalar_sum",
                                      "set_on_one_path",
                                      "past_a_passed_array",
                                      "ended_scope",
                                      "stale_from_the_last_trip",
                                      "scope_that_opens_with_a_loop",
                                      "past_an_array_two_calls_away",
                                      "round_arrays_by_reference",
                                      "past_a_row_by_reference",
                                      "path_with_no_return",
                                      "accumulator_filled_once",
                                      "fragment_by_thread"};

typedef struct outcome {
    float cells[SIMULATED_CELLS];
    bool has_finished;
} outcome;

static outcome run(const ts_module *module, const char *kernel, int bug)
{
    outcome result;
    for (size_t i = 0; i < SIMULATED_CELLS; i++)
        result.cells[i] = (float)i;
    ts_error error = {0};
    ts_backend *backend = ts_sim_open(&(ts_sim_options){0});
    ts_session *session = ts_session_open(backend, &(ts_session_options){0}, &(ts_sink){0});
    uint64_t parameters[] = {0, (uint64_t)bug};
    ts_launch_request launch = {.module_index = ts_session_load(session, module, &error),
                                .kernel = ts_find_kernel(module, kernel, &error),
                                .grid = {1, 1, 1},
                                .block = {TS_WARP_SIZE, 1, 1},
                                .parameters = (const uint8_t *)parameters,
                                .traced_count = TS_NONE};
    assert_succeeded(
        !error.message &&
            ts_session_allocate(session, sizeof result.cells, NULL, 0, parameters, &error) &&
            ts_session_write(session, parameters[0], result.cells, sizeof result.cells, &error),
        &error);
    result.has_finished = ts_session_launch(session, &launch).ending == TS_END_FINISHED;
    if (result.has_finished)
        assert_succeeded(
            ts_session_read(session, parameters[0], result.cells, sizeof result.cells, &error),
            &error);
    ts_session_close(session);
    backend->close(backend);
    return result;
}

// Each function returns 1, but a doubt or a failed assertion traps.
static void define_declared(const char *declarations, ts_buffer *ptx)
{
    for (const char *at = declarations; (at = strstr(at, ".extern"));) {
        at += strlen(".extern");
        char *head = ts_copy(at, strcspn(at, ";"));
        bool traps = strstr(head, "own_doubt") || strstr(head, "give_up") || strstr(head, "abort");
        const char *body =
            !strstr(head, ".func")             ? ";"
            : traps                            ? "{ trap; }"
            : strstr(head, "b64 func_retval0") ? "{ st.param.b64 [func_retval0], 1; ret; }"
            : strstr(head, "func_retval0")     ? "{ st.param.b32 [func_retval0], 1; ret; }"
                                               : "{ ret; }";
        ts_buffer_printf(ptx, "%s%s\n", head, body);
        free(head);
    }
}

static ts_module *instrument(const ts_module *module, ts_instrument_options options)
{
    ts_instrumented instrumented;
    ts_instrument(module, &options, &instrumented);
    const char *text = instrumented.ptx.data;
    const char *declarations = options.filtered ? ts_filter_declarations : ts_probe_declarations;
    const char *declared = strstr(text, declarations);
    assert_non_null(declared);
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, "%.*s\n", (int)(declared - text), text);
    define_declared(declarations, &ptx);
    ts_buffer_printf(&ptx, "%s", declared + strlen(declarations));
    ts_error error = {0};
    ts_module *read = ts_module_read(&(ts_module_input){ptx.data, ptx.size, .toolkit = ""}, &error);
    assert_succeeded(read, &error);
    free(ptx.data);
    ts_instrumented_free(&instrumented);
    return read;
}

static const ts_function *kernel_named(const ts_module *module, const char *name)
{
    ts_error error = {0};
    uint32_t kernel = ts_find_kernel(module, name, &error);
    assert_succeeded(kernel != TS_NONE, &error);
    return &module->functions[kernel];
}

static void assert_alike(const char *kernel, outcome found, outcome wanted)
{
    if (found.has_finished != wanted.has_finished ||
        memcmp((const uint8_t *)found.cells, (const uint8_t *)wanted.cells, sizeof found.cells) !=
            0)
        fail_msg("%s has another result once it is instrumented", kernel);
}

// With a fault the result shows the filler, so it is put in the same places.
static void probed_code_gives_the_simulators_results(void **state)
{
    const ts_module *module = *state;
    ts_module *probed = instrument(module, (ts_instrument_options){TS_DETAIL_CHECK});
    for (size_t i = 0; i < 2 * TS_COUNT(kernels); i++) {
        const char *name = kernel_named(module, kernels[i / 2])->name;
        assert_alike(name, run(probed, name, i % 2), run(module, name, i % 2));
    }
    ts_module_free(probed);
}

static void filtered_code_doubts_only_a_fault(void **state)
{
    const ts_module *module = *state;
    for (size_t i = 0; i < TS_COUNT(kernels); i++) {
        const ts_function *kernel = kernel_named(module, kernels[i]);
        ts_module *filtered =
            instrument(module, (ts_instrument_options){TS_DETAIL_CHECK, .filtered = kernel});
        outcome right = run(filtered, kernel->name, 0);
        assert_true(right.has_finished);
        assert_alike(kernels[i], right, run(module, kernel->name, 0));
        if (run(filtered, kernel->name, 1).has_finished)
            fail_msg("the filter clears the fault in %s", kernels[i]);
        ts_module_free(filtered);
    }
}

static int compile(void **state)
{
    ts_error error = {0};
    *state = ts_compile("tests/check/locals.cu",
                        &(ts_compile_options){.arch = 90, .arch_suffix = 'a'}, &error);
    assert_succeeded(*state, &error);
    return 0;
}

static int free_module(void **state)
{
    ts_module_free(*state);
    return 0;
}

int main(void)
{
    require_nvcc();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probed_code_gives_the_simulators_results),
        cmocka_unit_test(filtered_code_doubts_only_a_fault),
    };
    return cmocka_run_group_tests(tests, compile, free_module);
}

#else

int main(void)
{
    skip_module("this build has no GPU back end");
}

#endif
