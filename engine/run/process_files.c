// The folder through which a command's processes hand over their recordings.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "run/descendants.h"
#include "run/process.h"

char *ts_process_file_path(const char *folder, uint32_t number, ts_process_file which)
{
    static const char *const suffixes[] = {"name", "tstep", "error"};
    return ts_format("%s/%u.%s", folder, number, suffixes[which]);
}

static int create(const char *folder, uint32_t number, ts_process_file which)
{
    char *path = ts_process_file_path(folder, number, which);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    free(path);
    int high = ts_high_descriptor(descriptor);
    if (high != descriptor) // now, since closing any copy would give up a lock
        close(descriptor);
    return high;
}

bool ts_open_process_files(const char *folder, const char *name, int *recording, int *error_file,
                           ts_error *error)
{
    uint32_t number = 0;
    while ((*recording = create(folder, number, TS_PROCESS_RUN)) < 0 && errno == EEXIST)
        number++;
    bool is_open = *recording >= 0 &&
                   !fcntl(*recording, F_SETLK, &(struct flock){.l_type = F_WRLCK}) &&
                   (*error_file = create(folder, number, TS_PROCESS_ERROR)) >= 0;
    int named = is_open ? create(folder, number, TS_PROCESS_NAME) : -1;
    is_open = named >= 0 && ts_write_all(named, name, strlen(name));
    if (!is_open)
        ts_error_set(error,
                     "cannot record in %s: %s. TMPDIR must be a folder that every process "
                     "of the command can write to.",
                     folder, strerror(errno));
    if (named >= 0)
        close(named);
    return is_open;
}

bool ts_names_process(const char *pattern)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] == 'p' || (at[1] == 'q' && at[2] == '{'))
            return true;
    return false;
}

static bool add_variable(const char **at, ts_buffer *name, ts_error *error)
{
    const char *start = *at + strlen("%q{"), *end = strchr(start, '}');
    if (!end)
        return ts_fail(error, "%s lacks its closing }", *at);
    char *variable = ts_copy(start, (size_t)(end - start));
    const char *value = getenv(variable);
    if (value)
        ts_buffer_printf(name, "%s", value);
    else
        ts_error_set(error, "the output's name has %%q{%s}, and %s is not set", variable, variable);
    free(variable);
    *at = end;
    return value;
}

char *ts_expand_process_name(const char *pattern, ts_error *error)
{
    if (!ts_names_process(pattern))
        return ts_copy_text(pattern);
    ts_buffer name = {0};
    for (const char *at = pattern; *at; at++) {
        if (!strncmp(at, "%p", strlen("%p"))) {
            ts_buffer_printf(&name, "%ld", (long)getpid());
            at++;
        } else if (strncmp(at, "%q{", strlen("%q{")) != 0) {
            at += !strncmp(at, "%%", strlen("%%"));
            ts_buffer_add(&name, at, 1);
        } else if (!add_variable(&at, &name, error)) {
            free(name.data);
            return NULL;
        }
    }
    ts_buffer_add(&name, "", 0);
    return name.data;
}

static _Noreturn void remove_after(int lifeline, const char *path)
{
    setsid(); // out of reach of a signal to the whole group
    for (char byte; read(lifeline, &byte, 1) < 0 && errno == EINTR;)
        continue;
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    _exit(rmdir(path) ? EXIT_FAILURE : EXIT_SUCCESS);
}

bool ts_passing_folder_open(ts_passing_folder *folder, ts_error *error)
{
    char *pattern = ts_format("%s/tilestep-XXXXXX", ts_temporary_folder());
    int ends[2];
    *folder = (ts_passing_folder){mkdtemp(pattern) ? realpath(pattern, NULL) : NULL};
    free(pattern);
    if (!folder->path || pipe(ends)) {
        free(folder->path);
        return ts_fail(error, "cannot create a folder in %s (TMPDIR): %s", ts_temporary_folder(),
                       strerror(errno));
    }
    folder->remover = fork();
    if (!folder->remover) {
        close(ends[1]);
        remove_after(ends[0], folder->path);
    }
    close(ends[0]);
    folder->lifeline = ends[1];
    fcntl(folder->lifeline, F_SETFD, FD_CLOEXEC);
    return true;
}

void ts_passing_folder_close(ts_passing_folder *folder)
{
    close(folder->lifeline);
    if (folder->remover > 0)
        waitpid(folder->remover, NULL, 0);
    free(folder->path);
}
