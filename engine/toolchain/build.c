// Compiles a whole program's source files to objects whose device code is readable PTX.
#include "toolchain/build.h"

#include <stdlib.h>
#include <string.h>

#include "ptx/deep_frames.h"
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
#define RDC "-rdc=true"
#define LAUNCH_NEEDS_RDC "requires separate compilation mode"
#define REFUSE_EXTERN_AS_STATIC "-Xcudafe=--diag_error=20044"

// `flag` may be NULL.
static ts_argv mode_for(const char *path, const char *flag, const ts_compile_options *options)
{
    static const char *const languages[] = {
        [TS_CUDA] = "--x=cu", [TS_CPP] = "--x=c++", [TS_C] = "--x=c"};
    ts_argv mode = {0};
    // -g is for the lines of calls that fail.
    TS_ADD_WORDS(&mode, "-c", languages[ts_language_of(path)], "-g", "--no-compress",
                 options->optimize ? "-lineinfo" : "-G");
    TS_PUSH(mode, TS_HOST_HOOK_FLAGS);
    TS_PUSH(mode, flag);
    TS_PUSH(mode, NULL);
    return mode;
}

static bool compile(const char *path, const char *flag, const ts_compile_options *options,
                    ts_argv *objects, ts_arena *arena, ts_error *error)
{
    ts_argv mode = mode_for(path, flag, options);
    char *object = ts_nvcc_cached(path, options, mode.items, ".o", error);
    bool compiled = object;
    if (compiled)
        TS_PUSH(*objects, ts_arena_format(arena, "%s", object));
    free(object);
    free(mode.items);
    return compiled;
}

static bool compile_each(const ts_argv *paths, const char *flag, const ts_compile_options *options,
                         ts_argv *objects, ts_arena *arena, ts_error *error)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!compile(paths->items[i], flag, options, objects, arena, error))
            return false;
    return true;
}

// An object or an executable holds its PTX as text.
static bool holds_text(const char *path, bool (*matches)(const char *text))
{
    ts_buffer bytes = {0};
    ts_error unused = {0};
    ts_read_file(path, TS_MAX_PTX_BYTES, &bytes, &unused);
    bool holds = false;
    for (size_t at = 0; !holds && at < bytes.size; at += strlen(bytes.data + at) + 1)
        holds = matches(bytes.data + at);
    ts_error_clear(&unused);
    free(bytes.data);
    return holds;
}

bool ts_executable_is_too_deep_for_gpu(const char *executable)
{
    return holds_text(executable, ts_is_too_deep_for_gpu);
}

// CUDA supplies a few functions itself.
static bool calls_other_file(const char *ptx)
{
    static const char mark[] = ".extern .func";
    static const char *const supplied[] = {"vprintf", "malloc", "free", "cuda", "__"};
    bool calls = false;
    for (const char *name = ptx; !calls && (name = strstr(name, mark));) {
        name += strlen(mark) + strspn(name + strlen(mark), " ");
        name += *name == '(' ? strcspn(name, ")") : 0;
        name += strspn(name, ") \n");
        calls = true;
        for (size_t i = 0; i < TS_COUNT(supplied); i++)
            calls &= strncmp(name, supplied[i], strlen(supplied[i])) != 0;
    }
    return calls;
}

// Failures are not cached, so this spares nvcc finding out again.
static bool took_rdc_before(const ts_argv *paths, const ts_compile_options *options)
{
    bool took = paths->count;
    for (size_t i = 0; took && i < paths->count; i++) {
        ts_argv mode = mode_for(paths->items[i], RDC, options);
        took = ts_nvcc_has_cached(paths->items[i], options, mode.items, ".o");
        free(mode.items);
    }
    return took;
}

// Where device code reaches across files or launches kernels it takes -rdc, as natively. The
// stand-in links the PTX.
static bool compile_cuda(const ts_argv *paths, const ts_compile_options *options, ts_argv *objects,
                         ts_arena *arena, ts_error *error)
{
    if (took_rdc_before(paths, options))
        return compile_each(paths, RDC, options, objects, arena, error);
    bool are_several = paths->count > 1;
    bool compiled = compile_each(paths, are_several ? REFUSE_EXTERN_AS_STATIC : NULL, options,
                                 objects, arena, error);
    bool reaches_across = !compiled && (strstr(error->message, EXTERN_AS_STATIC) ||
                                        strstr(error->message, LAUNCH_NEEDS_RDC));
    for (size_t i = 0; compiled && are_several && !reaches_across && i < objects->count; i++)
        reaches_across = holds_text(objects->items[i], calls_other_file);
    if (!reaches_across)
        return compiled;
    ts_error_clear(error);
    objects->count = 0;
    return compile_each(paths, RDC, options, objects, arena, error);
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
    built = built && compile_cuda(&cuda, options, &objects, &arena, error) &&
            compile_each(&host, NULL, options, &objects, &arena, error);
    char *executable =
        built ? ts_copy_text(ts_link_program(&objects, options, &arena, error)) : NULL;
    free(cuda.items);
    free(host.items);
    free(objects.items);
    ts_arena_free(&arena);
    return executable;
}
