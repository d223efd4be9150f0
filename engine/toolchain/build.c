// Compiles a whole program's source files to objects whose device code is readable PTX.
#include "toolchain/build.h"

#include <stdlib.h>
#include <string.h>

#include "toolchain/host_hooks.h"

static bool check_source(const char *path, ts_error *error)
{
    ts_language language = ts_language_of(path);
    if (language == TS_NO_LANGUAGE || language == TS_PTX)
        return ts_fail(error, "%s is no .cu, .cpp or .c file; a program's arguments go after --",
                       path);
    ts_buffer text = {0};
    bool is_readable = ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, error);
    free(text.data);
    return is_readable;
}

// Without -rdc, nvcc gives each file a variable of its own for an `extern __device__` one.
#define EXTERN_AS_STATIC "is treated as a static definition"
#define REFUSE_EXTERN_AS_STATIC "-Xcudafe=--diag_error=20044"

static bool compile(const char *path, const ts_argv *more_flags, const ts_compile_options *options,
                    ts_argv *objects, ts_arena *arena, ts_error *error)
{
    static const char *const languages[] = {
        [TS_CUDA] = "--x=cu", [TS_CPP] = "--x=c++", [TS_C] = "--x=c"};
    ts_argv mode = {0};
    // -g is for the lines of calls that fail.
    TS_ADD_WORDS(&mode, "-c", languages[ts_language_of(path)], "-g", "--no-compress",
                 options->optimize ? "-lineinfo" : "-G", TS_HOST_HOOK_FLAGS);
    for (size_t i = 0; i < more_flags->count; i++)
        TS_PUSH(mode, more_flags->items[i]);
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
    const char *flag = REFUSE_EXTERN_AS_STATIC;
    for (size_t i = 0; i < paths->count; i++)
        if (!compile(paths->items[i], &(ts_argv){&flag, paths->count > 1}, options, objects, arena,
                     error))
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
    bool shares_variables = strstr(error->message, EXTERN_AS_STATIC);
    if (!shares_variables && (paths.count < 2 || !strstr(error->message, "Unresolved extern")))
        return false;
    ts_error_clear(error);
    objects->count = 0;
    ts_argv flags = {0};
    if (shares_variables)
        TS_PUSH(flags, "-rdc=true");
    for (size_t i = 1; i < paths.count; i++)
        TS_ADD_WORDS(&flags, "-include", paths.items[i]);
    bool compiled = compile(paths.items[0], &flags, options, objects, arena, error);
    free(flags.items);
    return compiled;
}

char *ts_executable_build(const char *const *paths, size_t path_count,
                          const ts_compile_options *options, ts_error *error)
{
    ts_arena arena = {0};
    ts_argv cuda = {0}, host = {0}, objects = {0};
    bool built = true;
    for (size_t i = 0; built && i < path_count; i++) {
        built = check_source(paths[i], error);
        if (ts_language_of(paths[i]) == TS_CUDA)
            TS_PUSH(cuda, paths[i]);
        else
            TS_PUSH(host, paths[i]);
    }
    built = built && compile_cuda(cuda, options, &objects, &arena, error) &&
            compile_each(&host, options, &objects, &arena, error);
    char *executable =
        built ? ts_copy_text(ts_link_program(&objects, options, &arena, error)) : NULL;
    free(cuda.items);
    free(host.items);
    free(objects.items);
    ts_arena_free(&arena);
    return executable;
}
