// An executable or a script, by its path or on the PATH. Any process that it starts may use CUDA.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "run/descendants.h"
#include "run/target_kind.h"

// A file's mode is not enough: some disks give it to every file.
static bool is_executable(const char *path)
{
    char start[4] = "";
    FILE *file = ts_is_file(path) && !access(path, X_OK) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return size == sizeof start && (!memcmp(start, "\177ELF", size) || !memcmp(start, "#!", 2));
}

// As in a shell the PATH comes first, but a program in the current folder needs no "./".
static const char *find_executable(const ts_target *target)
{
    const char *name = target->path, *folders = getenv("PATH");
    bool is_here = ts_is_file(name);
    if (is_here && !is_executable(name))
        return NULL;
    for (; folders && *folders && !strchr(name, '/'); folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        const char *path = ts_arena_format(&target->state->arena, "%.*s/%s", length, folders, name);
        if (length && is_executable(path))
            return path;
        folders += length;
    }
    return is_here ? name : NULL;
}

static bool claims(const ts_target *target)
{
    return find_executable(target);
}

static bool open_executable(ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    if (options->more_sources.count)
        return ts_fail(error, "arguments go after --, as in: %s -- %s", target->path,
                       options->more_sources.items[0]);
    if (options->compiler_flags.count || options->optimize || ts_describes_launch(&options->launch))
        return ts_fail(error,
                       "%s is already built and makes its own launches, so it takes no compiler "
                       "flags, --grid, --block or --arg; its own arguments go after --",
                       target->path);
    target->path = find_executable(target);
    return ts_can_be_entered(target->path, error);
}

const ts_target_kind ts_executable_kind = {
    .claims = claims, .open = open_executable, .run_process = ts_run_command};
