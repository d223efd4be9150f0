#include "toolchain/compile.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "toolchain/cache.h"
#include "toolchain/nvcc.h"
#include "toolchain/opencl.h"
#include "toolchain/without_pytorch.h"

ts_language ts_language_of(const char *path)
{
    static const struct {
        const char *suffix;
        ts_language language;
    } known[] = {{".cu", TS_CUDA}, {".cuh", TS_CUDA}, {".h", TS_CUDA},  {".hpp", TS_CUDA},
                 {".cpp", TS_CPP}, {".cc", TS_CPP},   {".cxx", TS_CPP}, {".c", TS_C},
                 {".ptx", TS_PTX}, {".cl", TS_OPENCL}};
    for (size_t i = 0; i < TS_COUNT(known); i++)
        if (ts_has_suffix(path, known[i].suffix))
            return known[i].language == TS_C && strchr(path, '\0')[-1] == 'C' ? TS_CPP
                                                                              : known[i].language;
    return TS_NO_LANGUAGE;
}

// A file in the cache, which takes over `text`.
static char *write_source(char *text, ts_error *error)
{
    char *folder = ts_cache_folder();
    ts_buffer path = {0};
    ts_buffer_printf(&path, "%s/", folder);
    ts_add_hash(&path, text, strlen(text));
    ts_buffer_printf(&path, ".cu");
    bool is_there =
        ts_cache_use(path.data) ||
        (ts_make_folders(folder, error) && ts_write_file(path.data, text, strlen(text), error));
    free(text);
    free(folder);
    if (is_there)
        return path.data;
    free(path.data);
    return NULL;
}

// `text` is compiled in the file's place, if it is not NULL.
static bool compile_text(const char *path, const char *text, const ts_compile_options *options,
                         const char *debug_flag, ts_buffer *ptx, ts_error *error)
{
    ts_buffer source = {0};
    char *real = realpath(path, NULL);
    const char *whole = real ? real : path;
    char *folder = ts_format("-I%.*s.", (int)(ts_file_name(whole) - whole), whole);
    if (text) {
        ts_buffer_printf(&source, "%s#line 1 \"", ts_pytorchs_includes());
        for (const char *at = whole; *at; at++)
            ts_buffer_printf(&source, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
        ts_buffer_printf(&source, "\"\n%s\n", text);
    }
    if (options->instance) // a use of it, so that the compiler has to make it
        ts_buffer_printf(&source, "const void *tilestep_instance = (const void *)%s;\n",
                         options->instance);
    bool is_own = source.data;
    char *own = is_own ? write_source(source.data, error) : NULL;
    const char *mode[] = {
        "-ptx", "--x=cu", debug_flag, text ? folder : own ? "-include" : NULL, text ? NULL : path,
        NULL};
    char *output =
        is_own && !own ? NULL : ts_nvcc_cached(own ? own : path, options, mode, ".ptx", error);
    bool compiled = output && ts_read_file(output, TS_MAX_PTX_BYTES, ptx, error);
    free(output);
    free(own);
    free(folder);
    free(real);
    return compiled;
}

static bool compile_to_ptx(const char *path, const ts_compile_options *options,
                           const char *debug_flag, ts_buffer *ptx, ts_error *error)
{
    if (compile_text(path, NULL, options, debug_flag, ptx, error))
        return true;
    ts_buffer text = {0};
    bool compiled = error->message && strstr(error->message, "No such file") &&
                    ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, error) && text.data &&
                    ts_remove_pytorch(text.data) &&
                    compile_text(path, ts_without_bom(text.data), options, debug_flag, ptx, error);
    if (compiled)
        ts_error_clear(error);
    free(text.data);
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
    } else if (is_readable && ts_language_of(path) == TS_OPENCL) {
        module = ts_compile_opencl(path, options, error);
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

char *ts_compile_native_ptx(const char *source, const ts_compile_options *options)
{
    ts_buffer ptx = {0};
    ts_error unused = {0};
    bool compiled = compile_to_ptx(source, options, "-lineinfo", &ptx, &unused);
    ts_error_clear(&unused);
    if (!compiled)
        free(ptx.data);
    return compiled ? ptx.data : NULL;
}

ts_module *ts_executable_module(const char *source, const ts_compile_options *options,
                                const char *ptx, bool wants_types, ts_error *error)
{
    ts_buffer debug = {0};
    ts_error unused = {0};
    if (options->optimize && wants_types && ts_language_of(source) == TS_CUDA)
        compile_to_ptx(source, options, "-G", &debug, &unused);
    ts_module *module = ts_module_from_ptx(source, ptx, debug.data, error);
    ts_error_clear(&unused);
    free(debug.data);
    return module;
}
