#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for O_TMPFILE
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"

enum { MOST_LINKS = 40, SNIFFED_BYTES = 1024, WRITABLE = 0222, PERMISSIONS = 0777 };

static const struct {
    const char *noun, *start;
} kinds[] = {
    [TS_OUTPUT_RECORDING] = {"recording", "\x89TSTEP"},
    [TS_OUTPUT_SVG] = {"picture of a screen", "<svg xmlns=\"http://www.w3.org/2000/svg\" width="},
    [TS_OUTPUT_ASCIICAST] = {"asciicast", "{\"version\":"},
    [TS_OUTPUT_PAGE] = {"exported page", TS_PAGE_START},
    [TS_OUTPUT_SARIF] = {"SARIF report of tilestep's", TS_SARIF_START},
    [TS_OUTPUT_JUNIT] = {"JUnit report of tilestep's", TS_JUNIT_START},
    [TS_OUTPUT_EXTENDED] = {"", ""},
    [TS_OUTPUT_SCREEN] = {"text of a screen", NULL},
};

static bool cannot_write(const char *name, ts_error *error)
{
    return ts_fail(error, "cannot write %s: %s", name, strerror(errno));
}

static char *folder_of(const char *path)
{
    return ts_format("%.*s.", (int)(ts_file_name(path) - path), path);
}

// Unlike realpath, it follows a link to a file that is yet to be made.
static char *follow_links(const char *name)
{
    char *path = ts_copy_text(name), target[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t length = readlink(path, target, sizeof target);
        if (length < 0)
            break;
        int folder = *target == '/' ? 0 : (int)(ts_file_name(path) - path);
        char *next = ts_format("%.*s%.*s", folder, path, (int)length, target);
        free(path);
        path = next;
    }
    return path;
}

// A file's contents tell what it is, so this spares every source, header and array, input or not.
static bool is_of_kind(const char *path, ts_output_kind kind)
{
    char start[SNIFFED_BYTES] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, start, sizeof start - 1);
    close(descriptor);
    if (kinds[kind].start)
        return !strncmp(start, kinds[kind].start, strlen(kinds[kind].start));
    // A screen has no signature. It goes by its name, or by the lines around its panes.
    bool is_named = ts_has_suffix(path, ".txt") && !ts_has_suffix(path, "CMakeLists.txt") &&
                    !ts_has_suffix(path, "requirements.txt");
    return (ssize_t)strlen(start) == size && (is_named || strstr(start, "┌"));
}

static bool may_replace(const char *name, const struct stat *old, ts_output_kind kind,
                        ts_error *error)
{
    if (kind == TS_OUTPUT_CACHED)
        return true;
    if (kind == TS_OUTPUT_NEW)
        return ts_fail(error, "%s already exists", name);
    if (old->st_size && !is_of_kind(name, kind))
        return ts_fail(error,
                       "writing %s would overwrite a file that is no %s; choose another name, or "
                       "remove it first",
                       name, kinds[kind].noun);
    return (old->st_mode & WRITABLE) || ts_fail(error, "cannot write %s: it is read-only", name);
}

static char *temporary_name(const char *path)
{
    return ts_format("%.*s.tilestep-%ld.part", (int)(ts_file_name(path) - path), path,
                     (long)getpid());
}

// With no name it cannot be left behind, however the process ends. Some file systems need one.
static int create_beside(ts_output *output)
{
#ifdef O_TMPFILE
    char *folder = folder_of(output->path);
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    free(folder);
    if (descriptor >= 0)
        return descriptor;
#endif
    output->temporary = temporary_name(output->path);
    return open(output->temporary, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
}

static void forget(ts_output *output)
{
    if (output->descriptor >= 0)
        close(output->descriptor);
    free(output->path);
    free(output->temporary);
    *output = (ts_output){.descriptor = -1};
}

static bool inherit_permissions(int descriptor, const struct stat *old)
{
    // Only root can give a file away, but anybody can keep it in a group of theirs.
    bool keeps_group = !fchown(descriptor, old->st_uid, old->st_gid) ||
                       !fchown(descriptor, (uid_t)-1, old->st_gid);
    return !fchmod(descriptor, old->st_mode & PERMISSIONS & (keeps_group ? ~0U : ~(mode_t)S_IRWXG));
}

bool ts_output_open(ts_output *output, const char *name, ts_output_kind kind, ts_error *error)
{
    struct stat old;
    bool exists = !stat(name, &old);
    *output = (ts_output){.descriptor = -1, .name = name};
    if (!exists && (errno != ENOENT || !*name))
        return cannot_write(name, error);
    if (exists && !S_ISREG(old.st_mode)) {
        output->descriptor = open(name, O_WRONLY | O_CLOEXEC);
        return output->descriptor >= 0 || cannot_write(name, error);
    }
    if (exists && !may_replace(name, &old, kind, error))
        return false;
    output->path = follow_links(name);
    output->replaces = exists && old.st_size;
    output->descriptor = create_beside(output);
    if (output->descriptor < 0) {
        cannot_write(name, error);
        forget(output);
        return false;
    }
    if (exists) // a file system that refuses has no permissions to keep
        inherit_permissions(output->descriptor, &old);
    return true;
}

static bool put_in_place(ts_output *output)
{
    if (!output->temporary) {
        char nameless[sizeof "/proc/self/fd/2147483647"];
        snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", output->descriptor);
        output->temporary = temporary_name(output->path);
        unlink(output->temporary);
        if (linkat(AT_FDCWD, nameless, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW))
            return false;
    }
    return !rename(output->temporary, output->path);
}

bool ts_output_commit(ts_output *output, ts_error *error)
{
    bool is_stored = !output->path || !fsync(output->descriptor);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool committed =
        (is_stored && (!output->path || put_in_place(output))) || cannot_write(output->name, error);
    (committed ? forget : ts_output_discard)(output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return committed;
}

void ts_output_discard(ts_output *output)
{
    if (output->temporary)
        unlink(output->temporary);
    forget(output);
}

char *ts_output_commit_aside(ts_output *output, const char *word, ts_error *error)
{
    const char *path = output->path, *dot = strrchr(ts_file_name(path), '.');
    int stem = dot ? (int)(dot - path) : (int)strlen(path);
    char *aside = ts_format("%.*s.%s%s", stem, path, word, path + stem);
    struct stat status;
    for (unsigned number = 2; !lstat(aside, &status); number++) {
        free(aside);
        aside = ts_format("%.*s.%s%u%s", stem, path, word, number, path + stem);
    }
    free(output->path);
    output->path = ts_copy_text(aside);
    if (ts_output_commit(output, error))
        return aside;
    free(aside);
    return NULL;
}

bool ts_output_is_possible(const char *name, ts_output_kind kind, ts_error *error)
{
    struct stat status;
    if (!stat(name, &status) && S_ISFIFO(status.st_mode)) // closing it would end its reader
        return true;
    ts_output trial;
    bool is_possible = ts_output_open(&trial, name, kind, error);
    ts_output_discard(&trial);
    return is_possible;
}

bool ts_write_output(const char *name, ts_output_kind kind, const void *bytes, size_t size,
                     ts_error *error)
{
    ts_output output;
    if (!ts_output_open(&output, name, kind, error))
        return false;
    if (ts_write_all(output.descriptor, bytes, size))
        return ts_output_commit(&output, error);
    cannot_write(name, error);
    ts_output_discard(&output);
    return false;
}
