// Files, processes and the clock.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/output.h"

extern char **environ;

enum { READ_BYTES = 64 * 1024, SIGNAL_STATUS = 128 };

// Stops at the end, or once more than `limit` bytes are in.
static bool read_up_to(int descriptor, size_t limit, ts_buffer *contents)
{
    char piece[READ_BYTES];
    ts_buffer_add(contents, "", 0);
    while (contents->size <= limit) {
        ssize_t size = read(descriptor, piece, sizeof piece);
        if (size == 0)
            break;
        if (size > 0)
            ts_buffer_add(contents, piece, (size_t)size);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool ts_read_file(const char *path, size_t limit, ts_buffer *contents, ts_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return ts_fail(error, "cannot open %s: %s", path, strerror(errno));
    bool too_large = !fstat(descriptor, &status) && (uint64_t)status.st_size > limit;
    bool was_read = too_large || read_up_to(descriptor, limit, contents);
    int cause = errno;
    close(descriptor);
    if (!was_read)
        return ts_fail(error, "cannot read %s: %s", path, strerror(cause));
    if (too_large || contents->size > limit)
        return ts_fail(error, "%s is larger than the limit of %zu bytes", path, limit);
    return true;
}

bool ts_write_all(int descriptor, const void *bytes, size_t size)
{
    for (const char *next = bytes; size;) {
        ssize_t written = write(descriptor, next, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            next += written;
            size -= (size_t)written;
        }
    }
    return true;
}

bool ts_write_file(const char *path, const void *bytes, size_t size, ts_error *error)
{
    return ts_write_output(path, TS_OUTPUT_CACHED, bytes, size, error);
}

bool ts_make_folders(const char *path, ts_error *error)
{
    char *partial = ts_format("%s/", path);
    bool made = true;
    for (char *slash = partial; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, 0777) && errno != EEXIST)
            made = ts_fail(error, "cannot create %s: %s", partial, strerror(errno));
        *slash = '/';
    }
    free(partial);
    return made;
}

// The stand-in runs compilers from the user's process, whose loader settings are not for them.
static char **tool_environment(void)
{
    TS_VECTOR(char *) kept = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (strstr(*entry, "LD_PRELOAD=") != *entry && strstr(*entry, "LD_AUDIT=") != *entry)
            TS_PUSH(kept, *entry);
    TS_PUSH(kept, NULL);
    return kept.items;
}

int ts_spawn(const char *const *arguments, ts_buffer *output)
{
    int ends[2];
    if (pipe(ends))
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addclose(&actions, ends[0]);
    pid_t child;
    char **environment = tool_environment();
    int cause = posix_spawnp(&child, arguments[0], &actions, NULL, (char **)arguments, environment);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!cause)
        read_up_to(ends[0], SIZE_MAX, output);
    close(ends[0]);
    if (cause) {
        errno = cause;
        return -1;
    }
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

double ts_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

uint32_t ts_core_count(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (!sched_getaffinity(0, sizeof allowed, &allowed))
        return (uint32_t)CPU_COUNT(&allowed);
#endif
    return (uint32_t)TS_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}
