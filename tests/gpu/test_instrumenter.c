// ptxas must accept what the instrumenter makes of the tests' kernels. Needs no GPU.
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/instrument.h"
#include "testing.h"
#include "toolchain/compile.h"

#ifdef TILESTEP_HAS_GPU

static ts_module *compile(const char *path, bool optimize)
{
    ts_error error = {0};
    ts_module *module = ts_compile(
        path, &(ts_compile_options){.arch = 90, .arch_suffix = 'a', .optimize = optimize}, &error);
    assert_succeeded(module, &error);
    return module;
}

static const ts_function first_kernel; // as `filtered`

static void assert_module_assembles(const ts_module *module, ts_instrument_options options)
{
    ts_error error = {0};
    for (uint32_t i = 0; options.filtered == &first_kernel; i++)
        options.filtered = module->functions[i].is_kernel ? &module->functions[i] : &first_kernel;
    ts_instrumented instrumented;
    ts_instrument(module, &options, &instrumented);

    char *folder = ts_cache_folder(), *nvcc = ts_find_nvcc();
    char *file = ts_format("%s/instrumented.ptx", folder);
    char *ptxas = ts_format("%.*sptxas", (int)(strlen(nvcc) - strlen("nvcc")), nvcc);
    assert_succeeded(ts_write_file(file, instrumented.ptx.data, instrumented.ptx.size, &error),
                     &error);
    char *registers = ts_format("-maxrregcount=%u", instrumented.max_registers);
    const char *command[] = {ptxas, "-c", "-arch=sm_90a", registers, "-o", "/dev/null", file, NULL};
    ts_buffer messages = {0};
    if (ts_spawn(command, &messages))
        fail_msg("%s, instrumented into %s:\n%s", module->sources[0].path, file,
                 ts_buffer_text(&messages));
    unlink(file);
    free(messages.data);
    free(registers);
    free(ptxas);
    free(file);
    free(nvcc);
    free(folder);
    ts_instrumented_free(&instrumented);
}

static void assert_assembles(const char *path, bool optimize, ts_instrument_options options)
{
    ts_module *module = compile(path, optimize);
    assert_module_assembles(module, options);
    ts_module_free(module);
}

static void the_filters_watches_assemble(void **state)
{
    (void)state;
    ts_module *module = compile("tests/check/locals.cu", false);
    for (const ts_function *each = module->functions;
         each < module->functions + module->function_count; each++)
        if (each->is_kernel && !strstr(each->name, "heap"))
            assert_module_assembles(module,
                                    (ts_instrument_options){TS_DETAIL_CHECK, .filtered = each});
    ts_module_free(module);
}

static void every_mode_assembles(void **state)
{
    (void)state;
    const ts_instrument_options modes[] = {
        {TS_DETAIL_FULL, .is_held = true},
        {TS_DETAIL_CHECK, .is_forced = true},
        {TS_DETAIL_CHECK, .is_forced = false},
        {TS_DETAIL_OUTPUT, .is_forced = false},
    };
    for (size_t i = 0; i < TS_COUNT(modes); i++) {
        assert_assembles("tests/kernels/contract.cu", false, modes[i]);
        assert_assembles("tests/gpu/probed.cu", false, modes[i]);
    }
    assert_assembles("tests/kernels/contract.cu", true, modes[0]);
}

static void filtered_kernels_assemble(void **state)
{
    (void)state;
    const char *paths[] = {"tests/bench/pipelined_gemm.cu", "tests/bench/matmul.cu"};
    for (size_t i = 0; i < 2 * TS_COUNT(paths); i++)
        assert_assembles(paths[i / 2], i % 2,
                         (ts_instrument_options){TS_DETAIL_CHECK, .filtered = &first_kernel});
}

static void varied_kernels_assemble(void **state)
{
    (void)state;
    glob_t files;
    assert_int_equal(glob("tests/check/*.cu", 0, NULL, &files), 0);
    glob("tests/sim/kernels/*.cu", GLOB_APPEND, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_assembles(files.gl_pathv[i], false, (ts_instrument_options){0});
    globfree(&files);
}

int main(void)
{
    require_nvcc();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mode_assembles),
        cmocka_unit_test(the_filters_watches_assemble),
        cmocka_unit_test(filtered_kernels_assemble),
        cmocka_unit_test(varied_kernels_assemble),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    skip_module("this build has no GPU back end");
}

#endif
