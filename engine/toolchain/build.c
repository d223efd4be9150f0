// Compiles a whole program's source files to objects whose device code is readable PTX.
#include "toolchain/build.h"

#include <stdlib.h>
#include <string.h>

#include "toolchain/nvcc.h"

static bool check_source(const char *path, ts_error *error)
{
    static const char *const suffixes[] = {".cu", ".cpp", ".cc", ".cxx", ".c"};
    for (size_t i = 0; i < TS_COUNT(suffixes); i++) {
        if (!ts_has_suffix(path, suffixes[i]))
            continue;
        ts_buffer text = {0};
        bool is_readable = ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, error);
        free(text.data);
        return is_readable;
    }
    return ts_fail(error, "%s is no .cu, .cpp or .c file; a program's arguments go after --", path);
}

// `included` files are compiled as if they stood at the top of this one.
static bool compile(const char *path, const ts_argv *included, const ts_compile_options *options,
                    ts_argv *objects, ts_arena *arena, ts_error *error)
{
    ts_argv mode = {0};
    TS_PUSH(mode, "-c");
    TS_PUSH(mode, "-g"); // for the lines of calls that fail
    TS_PUSH(mode, "--no-compress");
    TS_PUSH(mode, options->optimize ? "-lineinfo" : "-G");
    TS_PUSH(mode, "--extended-lambda");
    TS_PUSH(mode, "--expt-relaxed-constexpr");
    for (size_t i = 0; i < included->count; i++) {
        TS_PUSH(mode, "-include");
        TS_PUSH(mode, included->items[i]);
    }
    TS_PUSH(mode, NULL);
    char *object = ts_nvcc_cached(path, options, mode.items, ".o", error);
    bool compiled = object;
    if (compiled)
        TS_PUSH(*objects, ts_arena_format(arena, "%s", object));
    free(object);
    free(mode.items);
    return compiled;
}

static bool compile_each(const ts_argv *paths, const ts_compile_options *options, ts_argv *objects,
                         ts_arena *arena, ts_error *error)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!compile(paths->items[i], &(ts_argv){0}, options, objects, arena, error))
            return false;
    return true;
}

// A kernel and all that it calls must be in one PTX module. So where device code reaches across
// files, which takes -rdc natively, the files are compiled as one.
static bool compile_cuda(ts_argv paths, const ts_compile_options *options, ts_argv *objects,
                         ts_arena *arena, ts_error *error)
{
    if (compile_each(&paths, options, objects, arena, error))
        return true;
    if (paths.count < 2 || !strstr(error->message, "Unresolved extern"))
        return false;
    ts_error_clear(error);
    objects->count = 0;
    ts_argv others = {paths.items + 1, paths.count - 1, 0};
    return compile(paths.items[0], &others, options, objects, arena, error);
}

char *ts_executable_build(const char *const *paths, size_t path_count,
                          const ts_compile_options *options, ts_error *error)
{
    ts_compile_options settled = *options;
    settled.arch = ts_program_arch(options);
    ts_arena arena = {0};
    ts_argv cuda = {0}, host = {0}, objects = {0};
    bool built = true;
    for (size_t i = 0; built && i < path_count; i++) {
        built = check_source(paths[i], error);
        if (ts_has_suffix(paths[i], ".cu"))
            TS_PUSH(cuda, paths[i]);
        else
            TS_PUSH(host, paths[i]);
    }
    built = built && compile_cuda(cuda, &settled, &objects, &arena, error) &&
            compile_each(&host, &settled, &objects, &arena, error);
    char *executable =
        built ? ts_copy_text(ts_link_program(&objects, &settled, &arena, error)) : NULL;
    free(cuda.items);
    free(host.items);
    free(objects.items);
    ts_arena_free(&arena);
    return executable;
}
