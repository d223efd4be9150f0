#include "toolchain/nvcc.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

typedef TS_VECTOR(const char *) argument_list;

// A cache entry is a list of the files that went in, and an output named after their contents.
typedef struct entry {
    char *stem; // the folder, and a hash of the command
    const char *suffix;
} entry;

static void add_hash(ts_buffer *text, const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    ts_buffer_printf(text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

void ts_nvcc_identity(const char *nvcc, ts_buffer *key)
{
    static const char *const settings[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                           "CPATH"};
    struct stat compiler = {0};
    stat(nvcc, &compiler);
    ts_buffer_printf(key, " %lld %lld", (long long)compiler.st_size, (long long)compiler.st_mtime);
    for (size_t i = 0; i < TS_COUNT(settings); i++)
        if (getenv(settings[i]))
            ts_buffer_printf(key, "\n%s=%s", settings[i], getenv(settings[i]));
}

static char *command_stem(const char *folder, const argument_list *command)
{
    ts_buffer key = {0}, stem = {0};
    char *here = getcwd(NULL, 0);
    ts_buffer_printf(&key, "%s", here ? here : "");
    ts_nvcc_identity(command->items[0], &key);
    for (size_t i = 0; i < command->count; i++)
        ts_buffer_printf(&key, "\n%s", command->items[i]);
    ts_buffer_printf(&stem, "%s/", folder);
    add_hash(&stem, key.data, key.size);
    free(here);
    free(key.data);
    return stem.data;
}

// Takes the next file name of a make rule, in which a backslash protects a space.
static bool next_dependency(const char **rule, ts_buffer *name)
{
    const char *at = *rule;
    ts_buffer_clear(name);
    while (*at == ' ' || *at == '\n' || (at[0] == '\\' && at[1] == '\n'))
        at++;
    for (; *at && *at != ' ' && *at != '\n'; at++) {
        at += at[0] == '\\' && (at[1] == ' ' || at[1] == '#');
        ts_buffer_add(name, at, 1);
    }
    *rule = at;
    return name->size;
}

static bool is_later(struct timespec one, struct timespec other)
{
    return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

// The output's name for the files as they are now. `newest` gets their latest change.
static char *output_for(const entry *entry, const char *rule_path, struct timespec *newest)
{
    ts_buffer rule = {0}, name = {0}, contents = {0}, hashes = {0}, output = {0};
    ts_error error = {0};
    bool readable = ts_read_file(rule_path, TS_MAX_SOURCE_BYTES, &rule, &error);
    const char *at = readable ? strchr(rule.data, ':') : NULL;
    for (at = at ? at + 1 : ""; readable && next_dependency(&at, &name);) {
        struct stat status;
        ts_buffer_clear(&contents);
        readable = !stat(name.data, &status) &&
                   ts_read_file(name.data, TS_MAX_PTX_BYTES, &contents, &error);
        add_hash(&hashes, contents.data, contents.size);
        if (readable && is_later(status.st_mtim, *newest))
            *newest = status.st_mtim;
    }
    if (readable && hashes.size) {
        ts_buffer_printf(&output, "%s-", entry->stem);
        add_hash(&output, hashes.data, hashes.size);
        ts_buffer_printf(&output, "%s", entry->suffix);
    }
    ts_error_clear(&error);
    free(rule.data);
    free(name.data);
    free(contents.data);
    free(hashes.data);
    return output.data;
}

static bool run_nvcc(argument_list *command, const char *output, const char *rule, ts_error *error)
{
    const char *outputs[] = {"-MD", "-MT", "output", "-MF", rule, "-o", output, NULL};
    for (size_t i = 0; i < TS_COUNT(outputs); i++)
        TS_PUSH(*command, outputs[i]);
    ts_buffer messages = {0};
    int status = ts_spawn(command->items, &messages);
    while (messages.size && messages.data[messages.size - 1] == '\n')
        messages.data[--messages.size] = '\0';
    if (status < 0)
        ts_error_set(error, "cannot run %s: %s", command->items[0], strerror(errno));
    else if (status && messages.size)
        ts_error_set(error, "%s", messages.data);
    else if (status)
        ts_error_set(error, "nvcc ended with status %d", status);
    free(messages.data);
    return status == 0;
}

// Files appear in the cache by rename only, so any number of processes can share it.
static char *build(const entry *entry, argument_list *command, const char *rule, ts_error *error)
{
    struct timespec started, newest = {0};
    clock_gettime(CLOCK_REALTIME, &started);
    char *fresh = ts_format("%s.%ld%s", entry->stem, (long)getpid(), entry->suffix);
    char *fresh_rule = ts_format("%s.d", fresh), *output = NULL;
    if (run_nvcc(command, fresh, fresh_rule, error)) {
        output = output_for(entry, fresh_rule, &newest);
        // A file saved during the build may not be what was compiled: use the output just once.
        if (!output || is_later(newest, started) || rename(fresh, output) ||
            rename(fresh_rule, rule)) {
            free(output);
            output = ts_copy_text(fresh);
        }
    }
    unlink(fresh_rule);
    free(fresh_rule);
    free(fresh);
    return output;
}

// nvcc hands its arguments to a shell, in double quotes.
static bool check_arguments(const argument_list *command, ts_error *error)
{
    for (size_t i = 1; i < command->count; i++)
        if (strpbrk(command->items[i], "`$\n") ||
            (command->items[i][0] != '-' && strpbrk(command->items[i], "\"\\")))
            return ts_fail(error,
                           "nvcc cannot safely take %s: it holds a quote, ` $ \\ or a newline",
                           command->items[i]);
    return true;
}

static char *look_up_or_build(argument_list *command, const char *suffix, ts_error *error)
{
    char *folder = ts_cache_folder(), *output = NULL;
    if (check_arguments(command, error) && ts_make_folders(folder, error)) {
        entry entry = {command_stem(folder, command), suffix};
        char *rule = ts_format("%s.d", entry.stem);
        output = output_for(&entry, rule, &(struct timespec){0});
        if (!output || access(output, R_OK)) {
            free(output);
            output = build(&entry, command, rule, error);
        }
        free(rule);
        free(entry.stem);
    }
    free(folder);
    return output;
}

char *ts_nvcc_cached(const char *source, const ts_compile_options *options, const char *const *mode,
                     const char *suffix, ts_error *error)
{
    char *nvcc = ts_find_nvcc();
    if (!nvcc) {
        ts_error_set(error,
                     "compiling %s needs nvcc, which was not found; `tilestep doctor` says how to "
                     "get it",
                     source);
        return NULL;
    }
    char *arch = ts_format("-arch=sm_%u", options->arch);
    char *file = ts_format("%s%s", source[0] == '-' ? "./" : "", source);
    argument_list command = {0};
    TS_PUSH(command, nvcc);
    TS_PUSH(command, arch);
    for (size_t i = 0; i < options->flag_count; i++)
        TS_PUSH(command, options->flags[i]);
    for (; *mode; mode++)
        TS_PUSH(command, *mode);
    TS_PUSH(command, file);
    char *output = look_up_or_build(&command, suffix, error);
    free(command.items);
    free(file);
    free(arch);
    free(nvcc);
    return output;
}
