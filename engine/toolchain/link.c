// Builds the stand-in runtime with the user's toolkit, and links programs against it.
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "toolchain/build.h"
#include "toolchain/cache.h"
#include "toolchain/host_hooks.h"
#include "toolchain/stub_library.h"

typedef struct linker {
    const char *nvcc, *cache;
    ts_arena *arena;
    ts_error *error;
} linker;

// The stand-in takes the place of these, since they would reach the GPU behind its back.
static const char *const cuda_libraries[] = {"cuda",     "cublas", "cufft", "curand", "cusparse",
                                             "cusolver", "cudnn",  "nccl",  "nvrtc"};

static bool names_cuda_library(const char *name)
{
    for (size_t i = 0; i < TS_COUNT(cuda_libraries); i++)
        if (!strncmp(name, cuda_libraries[i], strlen(cuda_libraries[i])))
            return true;
    return false;
}

// The driver's calls are named like cuInit.
static bool is_cuda_call(const char *name)
{
    return names_cuda_library(name) || (!strncmp(name, "cu", 2) && isupper((unsigned char)name[2]));
}

static const char *keep(const linker *linker, char *text)
{
    const char *kept = text ? ts_arena_format(linker->arena, "%s", text) : NULL;
    free(text);
    return kept;
}

static ts_argv link_command(const linker *linker)
{
    ts_argv command = {0};
    TS_ADD_WORDS(&command, linker->nvcc, "--cudart=none", "--cudadevrt=none", "--no-device-link");
#ifdef TILESTEP_SANITIZED // then so is the engine's library, which needs their runtimes
    TS_ADD_WORDS(&command, "-Xcompiler=-fsanitize=address,-fsanitize=undefined,-g");
#endif
    return command;
}

// A place in the cache for what `command` makes of inputs that `key` stands for.
static const char *product_path(const linker *linker, const ts_argv *command, ts_buffer *key,
                                const char *suffix)
{
    ts_nvcc_identity(linker->nvcc, key);
    for (size_t i = 0; i < command->count; i++)
        ts_buffer_printf(key, "\n%s", command->items[i]);
    ts_buffer hash = {0};
    ts_add_hash(&hash, key->data, key->size);
    const char *path = ts_arena_format(linker->arena, "%s/%s%s", linker->cache, hash.data, suffix);
    free(hash.data);
    return path;
}

// The product appears by rename, so any number of processes can share the cache.
static bool make(const linker *linker, ts_argv *command, const char *product)
{
    const char *fresh = ts_arena_format(linker->arena, "%s.%ld.part", product, (long)getpid());
    size_t length = command->count;
    TS_ADD_WORDS(command, "-o", fresh);
    TS_PUSH(*command, NULL);
    ts_buffer messages = {0};
    int status = ts_spawn(command->items, &messages);
    command->count = length;
    bool made = status == 0 && !rename(fresh, product);
    if (status > 0)
        ts_error_set(linker->error, "%.*s", (int)messages.size - (messages.size > 0),
                     ts_buffer_text(&messages));
    else if (!made)
        ts_error_set(linker->error, "cannot make %s: %s", product, strerror(errno));
    if (made)
        ts_cache_trim();
    else
        ts_explain_nvcc_failure(linker->error);
    free(messages.data);
    return made;
}

// Adds the runtime's sources to the command, and those and the headers to the key.
static bool add_runtime_files(const linker *linker, const char *folder, ts_argv *command,
                              ts_buffer *key)
{
    ts_buffer pattern = {0};
    glob_t files = {0};
    for (const char *at = folder; *at; at++)
        ts_buffer_printf(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
    glob(ts_arena_format(linker->arena, "%s/*/*.[ch]", pattern.data), 0, NULL, &files);
    bool is_readable = true;
    for (size_t i = 0; is_readable && i < files.gl_pathc; i++) {
        is_readable = ts_read_file(files.gl_pathv[i], TS_MAX_SOURCE_BYTES, key, linker->error);
        if (ts_has_suffix(files.gl_pathv[i], ".c"))
            TS_PUSH(*command, ts_arena_format(linker->arena, "%s", files.gl_pathv[i]));
    }
    globfree(&files);
    free(pattern.data);
    return is_readable;
}

// Neither library has a soname, so what links to it finds it by its path.
static const char *build_runtime(const linker *linker)
{
    const char *folder = keep(linker, ts_shipped_path("runtime")), *library = NULL;
    if (!folder) {
        ts_error_set(linker->error,
                     "this tilestep lacks the runtime folder that whole programs need");
        return NULL;
    }
    ts_argv command = link_command(linker);
    ts_buffer key = {0};
    TS_ADD_WORDS(&command, "--shared", "-O1", "-D_GNU_SOURCE", "-Xcompiler=-fPIC",
                 "-Xlinker=-Bsymbolic", "-I", folder);
    // It defines each call under both names, whatever NVCC_APPEND_FLAGS says of default streams.
    TS_ADD_WORDS(&command, "-Xcompiler=-Xpreprocessor,-UCUDA_API_PER_THREAD_DEFAULT_STREAM");
    if (add_runtime_files(linker, folder, &command, &key)) {
        TS_ADD_WORDS(&command, ts_arena_format(linker->arena, "%s/libtilestep.so", folder));
        library = product_path(linker, &command, &key, ".so");
        if (!ts_cache_use(library) && !make(linker, &command, library))
            library = NULL;
    }
    free(key.data);
    free(command.items);
    return library;
}

static const char *build_stubs(const linker *linker, const char *runtime, const char *name,
                               const char *standin)
{
    ts_argv command = link_command(linker);
    ts_buffer source = {0}, key = {0};
    ts_stub_library_source(runtime, !name, &source);
    ts_buffer_add(&key, source.data, source.size);
    if (name) // NVIDIA's runtime gives its symbols its own name for a version
        TS_ADD_WORDS(&command,
                     ts_arena_format(linker->arena, "-Xlinker=-soname=%s,--default-symver", name));
    TS_ADD_WORDS(&command, "--shared", "-Xcompiler=-fPIC", "-Xlinker",
                 ts_arena_format(linker->arena, "\"--auxiliary=%s\"", standin));
    const char *library = product_path(linker, &command, &key, ".so");
    const char *file = ts_arena_format(linker->arena, "%s.%ld.c", library, (long)getpid());
    TS_PUSH(command, file);
    bool is_there =
        ts_cache_use(library) || (ts_write_file(file, source.data, source.size, linker->error) &&
                                  make(linker, &command, library));
    unlink(file);
    free(source.data);
    free(key.data);
    free(command.items);
    return is_there ? library : NULL;
}

char *ts_stub_library_build(const char *runtime, const char *name, ts_error *error)
{
    ts_arena arena = {0};
    linker linker = {.arena = &arena, .error = error};
    linker.nvcc = keep(&linker, ts_find_nvcc());
    linker.cache = keep(&linker, ts_cache_folder());
    const char *standin = ts_make_folders(linker.cache, error) ? build_runtime(&linker) : NULL;
    char *library = standin ? ts_copy_text(build_stubs(&linker, runtime, name, standin)) : NULL;
    ts_arena_free(&arena);
    return library;
}

// Writes a function for each CUDA call that the linker missed, which stops the program and names
// the call. A program that only mentions one, as Thrust and many samples do, still runs.
static const char *write_missing_calls(const linker *linker, const char *product)
{
    ts_buffer source = {0};
    ts_names seen = {0};
    ts_buffer_printf(&source, "void tilestep_not_covered(const char *name);\n"
                              "void tilestep_register(void *callback, void *binary);\n");
    for (const char *at = linker->error->message; (at = strchr(at, '`')); at++) {
        const char *name = at + 1;
        int length = 0;
        while (isalnum((unsigned char)name[length]) || name[length] == '_')
            length++;
        bool registers = strstr(name, "__cudaRegisterLinkedBinary") == name; // code built with -rdc
        if (name[length] != '\'' || !(registers || is_cuda_call(name)) ||
            ts_names_get(&seen, name, (size_t)length) != TS_NONE)
            continue;
        ts_names_set(&seen, name, (size_t)length, 0);
        ts_buffer_printf(&source, "__attribute__((weak)) void %.*s(void *a, void *b) { %s; }\n",
                         length, name,
                         registers ? "tilestep_register(a, b)" : "tilestep_not_covered(__func__)");
    }
    const char *path = ts_arena_format(linker->arena, "%s.%ld.c", product, (long)getpid());
    if (!seen.count || !ts_write_file(path, source.data, source.size, linker->error))
        path = NULL;
    ts_names_free(&seen);
    free(source.data);
    return path;
}

static bool link_executable(const linker *linker, ts_argv *command, const char *product)
{
    if (make(linker, command, product))
        return true;
    const char *missing = write_missing_calls(linker, product);
    if (!missing)
        return false;
    ts_error_clear(linker->error);
    TS_PUSH(*command, missing);
    bool linked = make(linker, command, product);
    unlink(missing);
    return linked;
}

const char *ts_link_program(const ts_argv *objects, const ts_compile_options *options,
                            ts_arena *arena, ts_error *error)
{
    linker linker = {.arena = arena, .error = error};
    linker.nvcc = keep(&linker, ts_find_nvcc());
    linker.cache = keep(&linker, ts_cache_folder());
    const char *runtime = build_runtime(&linker);
    if (!runtime)
        return NULL;
    ts_argv command = link_command(&linker);
    for (size_t i = 0; i < objects->count; i++)
        TS_PUSH(command, objects->items[i]);
    // A program with no CUDA call must still load the stand-in, which writes its recording.
    TS_ADD_WORDS(&command, runtime, "-Xlinker=--undefined=tilestep_not_covered",
                 TS_HOST_HOOK_LINK_FLAGS);
    const char *real = keep(&linker, ts_find_shared_runtime());
    const char *stubs = real ? build_stubs(&linker, real, NULL, runtime) : NULL;
    if (stubs)
        TS_PUSH(command, stubs);
    bool has_own_libraries = false; // which the cache does not watch
    for (size_t i = 0; i < options->flag_count; i++) {
        const char *flag = options->flags[i];
        if (strstr(flag, "-L") == flag ||
            (strstr(flag, "-l") == flag && !names_cuda_library(flag + 2))) {
            has_own_libraries |= strcmp(flag, "-lm") != 0 && strcmp(flag, "-lpthread") != 0;
            TS_PUSH(command, flag);
        } else if (strstr(flag, "-Xcompiler") == flag || strstr(flag, "-Xlinker") == flag) {
            TS_PUSH(command, flag); // -fopenmp, for one, is for the linker too
        }
    }
    ts_buffer key = {0};
    const char *executable = product_path(&linker, &command, &key, ".program");
    if ((has_own_libraries || !ts_cache_use(executable)) &&
        !link_executable(&linker, &command, executable))
        executable = NULL;
    free(key.data);
    free(command.items);
    return executable;
}
