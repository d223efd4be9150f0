#include "toolchain/nvcc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "toolchain/cache.h"
#include "toolchain/inputs.h"

// A cache entry is a list of the files that went in, and an output named after their contents.
typedef struct entry {
    char *stem; // the folder, and a hash of the command
    const char *suffix;
    const ts_argv *command;
} entry;

const char *const ts_nvcc_settings[] = {
    "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",   "CPATH",
    "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH",    "LIBRARY_PATH", NULL};

void ts_nvcc_identity(const char *nvcc, ts_buffer *key)
{
    struct stat compiler = {0};
    stat(nvcc, &compiler);
    ts_buffer_printf(key, " %lld %lld", (long long)compiler.st_size, (long long)compiler.st_mtime);
    for (const char *const *name = ts_nvcc_settings; *name; name++)
        if (getenv(*name))
            ts_buffer_printf(key, "\n%s=%s", *name, getenv(*name));
}

static char *command_stem(const char *folder, const ts_argv *command)
{
    ts_buffer key = {0}, stem = {0};
    char *here = getcwd(NULL, 0);
    ts_buffer_printf(&key, "%s", here ? here : "");
    ts_nvcc_identity(command->items[0], &key);
    for (size_t i = 0; i < command->count; i++)
        ts_buffer_printf(&key, "\n%s", command->items[i]);
    ts_buffer_printf(&stem, "%s/", folder);
    ts_add_hash(&stem, key.data, key.size);
    free(here);
    free(key.data);
    return stem.data;
}

// The output's name for the files as they are now. `newest` gets their latest change.
static char *output_for(const entry *entry, const char *rule, struct timespec *newest)
{
    ts_buffer hash = {0};
    char *output = ts_hash_inputs(rule, entry->command, &hash, newest)
                       ? ts_format("%s-%s%s", entry->stem, hash.data, entry->suffix)
                       : NULL;
    free(hash.data);
    return output;
}

void ts_explain_nvcc_failure(ts_error *error)
{
    if (strstr(error->message, "/tmpxft_"))
        ts_blame_temporary_folder(error);
    if (strstr(error->message, "Unsupported gpu architecture"))
        ts_error_set(error,
                     "%s\nThis nvcc cannot build for it. Give an --arch that `nvcc "
                     "--list-gpu-code` lists, or set TILESTEP_NVCC to another.",
                     error->message);
    else if (strstr(error->message, "requires .target sm_") ||
             strstr(error->message, "not supported on .target"))
        ts_error_set(error,
                     "%s\nThe code needs a newer GPU than it was built for. With --on sim "
                     "and no --arch it runs as on an H100.",
                     error->message);
}

static bool run_nvcc(const ts_argv *given, const char *output, const char *rule, ts_error *error)
{
    ts_argv command = {0};
    for (size_t i = 0; i < given->count; i++)
        TS_PUSH(command, given->items[i]);
    TS_ADD_WORDS(&command, "-MD", "-MT", "output", "-MF", rule, "-o", output);
    TS_PUSH(command, NULL);
    ts_buffer messages = {0};
    int status = ts_spawn(command.items, &messages);
    while (messages.size && messages.data[messages.size - 1] == '\n')
        messages.data[--messages.size] = '\0';
    if (status < 0)
        ts_error_set(error, "cannot run %s: %s", command.items[0], strerror(errno));
    else if (status && messages.size)
        ts_error_set(error, "%s", messages.data);
    else if (status)
        ts_error_set(error, "nvcc ended with status %d", status);
    if (status)
        ts_explain_nvcc_failure(error);
    free(messages.data);
    free(command.items);
    return status == 0;
}

// Files appear in the cache by rename only, so any number of processes can share it.
static char *build(const entry *entry, const char *rule, ts_error *error)
{
    struct timespec started, newest = {0};
    clock_gettime(CLOCK_REALTIME, &started);
    char *fresh = ts_format("%s.%ld%s", entry->stem, (long)getpid(), entry->suffix);
    char *fresh_rule = ts_format("%s.d", fresh), *output = NULL;
    if (run_nvcc(entry->command, fresh, fresh_rule, error)) {
        output = output_for(entry, fresh_rule, &newest);
        // A file saved during the build may not be what was compiled: use the output just once.
        if (!output || ts_is_later(newest, started) || rename(fresh, output) ||
            rename(fresh_rule, rule)) {
            free(output);
            output = ts_copy_text(fresh);
        }
        ts_cache_trim();
    } else {
        unlink(fresh);
    }
    unlink(fresh_rule);
    free(fresh_rule);
    free(fresh);
    return output;
}

// nvcc hands its arguments to a shell, in double quotes.
static bool check_arguments(const ts_argv *command, ts_error *error)
{
    for (size_t i = 1; i < command->count; i++)
        if (strpbrk(command->items[i], "`$\n") ||
            (command->items[i][0] != '-' && strpbrk(command->items[i], "\"\\")))
            return ts_fail(error,
                           "nvcc cannot safely take %s: it holds a quote, ` $ \\ or a newline",
                           command->items[i]);
    return true;
}

static char *look_up_or_build(const ts_argv *command, const char *suffix, bool may_build,
                              ts_error *error)
{
    char *folder = ts_cache_folder(), *output = NULL;
    if (ts_make_folders(folder, error)) {
        entry entry = {command_stem(folder, command), suffix, command};
        char *rule = ts_format("%s.d", entry.stem);
        output = output_for(&entry, rule, &(struct timespec){0});
        if (!output || !ts_cache_use(output) || !ts_cache_use(rule)) {
            free(output);
            output = may_build ? build(&entry, rule, error) : NULL;
        }
        free(rule);
        free(entry.stem);
    }
    free(folder);
    return output;
}

void ts_add_words(ts_argv *command, const char *const *words)
{
    for (; *words; words++)
        TS_PUSH(*command, *words);
}

static bool make_command(const char *source, const ts_compile_options *options,
                         const char *const *mode, ts_argv *command, ts_arena *arena,
                         ts_error *error)
{
    char *nvcc = ts_find_nvcc();
    if (!nvcc)
        return ts_fail(error,
                       "compiling %s needs nvcc, which was not found; `tilestep doctor` says how "
                       "to get it",
                       source);
    // Only the PTX is used, and ptxas still checks it. Machine code for a -G build of CuTe would
    // take minutes and gigabytes.
    const char *arch =
        ts_arena_format(arena, "%u%.1s", options->arch ? options->arch : 80, &options->arch_suffix);
    TS_ADD_WORDS(command, ts_arena_format(arena, "%s", nvcc),
                 ts_arena_format(arena, "-gencode=arch=compute_%s,code=compute_%s", arch, arch));
    // These two only allow more, and most real projects build with them.
    TS_ADD_WORDS(command, "--extended-lambda", "--expt-relaxed-constexpr");
    for (size_t i = 0; i < options->flag_count; i++)
        TS_PUSH(*command, options->flags[i]);
    ts_add_words(command, mode);
    TS_PUSH(*command, ts_arena_format(arena, "%s%s", source[0] == '-' ? "./" : "", source));
    free(nvcc);
    return check_arguments(command, error);
}

static char *cached_output(const char *source, const ts_compile_options *options,
                           const char *const *mode, const char *suffix, bool may_build,
                           ts_error *error)
{
    ts_argv command = {0};
    ts_arena arena = {0};
    char *output = make_command(source, options, mode, &command, &arena, error)
                       ? look_up_or_build(&command, suffix, may_build, error)
                       : NULL;
    free(command.items);
    ts_arena_free(&arena);
    return output;
}

char *ts_nvcc_cached(const char *source, const ts_compile_options *options, const char *const *mode,
                     const char *suffix, ts_error *error)
{
    return cached_output(source, options, mode, suffix, true, error);
}

bool ts_nvcc_has_cached(const char *source, const ts_compile_options *options,
                        const char *const *mode, const char *suffix)
{
    ts_error unused = {0};
    char *output = cached_output(source, options, mode, suffix, false, &unused);
    bool is_there = output;
    ts_error_clear(&unused);
    free(output);
    return is_there;
}

bool ts_nvcc_preprocess(const char *source, const ts_compile_options *options, ts_buffer *text)
{
    static const char *const mode[] = {"-E", "--x=cu", "-U__CUDA_ARCH__", "-w", NULL};
    ts_argv command = {0};
    ts_arena arena = {0};
    ts_error unused = {0};
    bool is_made = make_command(source, options, mode, &command, &arena, &unused);
    TS_PUSH(command, NULL);
    is_made = is_made && !ts_spawn(command.items, text);
    ts_error_clear(&unused);
    free(command.items);
    ts_arena_free(&arena);
    return is_made;
}
