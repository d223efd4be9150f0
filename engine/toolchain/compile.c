#include "toolchain/compile.h"

#include <stdlib.h>

#include "toolchain/nvcc.h"

static bool compile_to_ptx(const char *path, const ts_compile_options *options,
                           const char *debug_flag, ts_buffer *ptx, ts_error *error)
{
    const char *mode[] = {"-ptx", debug_flag, NULL};
    char *output = ts_nvcc_cached(path, options, mode, ".ptx", error);
    bool compiled = output && ts_read_file(output, TS_MAX_PTX_BYTES, ptx, error);
    free(output);
    return compiled;
}

ts_module *ts_compile(const char *path, const ts_compile_options *options, ts_error *error)
{
    ts_buffer source = {0}, debug = {0}, optimized = {0};
    ts_module *module = NULL;
    bool is_ptx = ts_has_suffix(path, ".ptx");
    bool is_readable =
        ts_read_file(path, is_ptx ? TS_MAX_PTX_BYTES : TS_MAX_SOURCE_BYTES, &source, error);
    if (is_readable && is_ptx) {
        module = ts_module_from_ptx(path, ts_without_bom(source.data), NULL, error);
        if (!module)
            ts_error_set(error, "%s: %s", path, error->message);
    } else if (is_readable && compile_to_ptx(path, options, "-G", &debug, error)) {
        if (!options->optimize)
            module = ts_module_from_ptx(path, debug.data, NULL, error);
        else if (compile_to_ptx(path, options, "-lineinfo", &optimized, error))
            module = ts_module_from_ptx(path, optimized.data, debug.data, error);
    }
    free(source.data);
    free(debug.data);
    free(optimized.data);
    return module;
}

ts_module *ts_executable_module(const char *source, const ts_compile_options *options,
                                const char *ptx, bool wants_types, ts_error *error)
{
    ts_buffer debug = {0};
    ts_error unused = {0};
    if (options->optimize && wants_types && ts_has_suffix(source, ".cu"))
        compile_to_ptx(source, options, "-G", &debug, &unused);
    ts_module *module = ts_module_from_ptx(source, ptx, debug.data, error);
    ts_error_clear(&unused);
    free(debug.data);
    return module;
}
