#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

static char *executable_folder(void)
{
#ifdef __APPLE__
    char link[PATH_MAX];
    uint32_t size = sizeof link;
    if (_NSGetExecutablePath(link, &size))
        return NULL;
#else
    const char *link = "/proc/self/exe";
#endif
    char *path = realpath(link, NULL);
    if (path)
        *strrchr(path, '/') = '\0';
    return path;
}

char *ts_shipped_path(const char *name)
{
    // From PREFIX/bin, from the build folder, and from the tests inside that.
    static const char *const places[] = {"../share/tilestep", ".", "..", "../.."};
    char *folder = executable_folder(), *found = NULL;
    for (size_t place = 0; folder && !found && place < TS_COUNT(places); place++) {
        char *path = ts_format("%s/%s/%s", folder, places[place], name);
        found = realpath(path, NULL);
        free(path);
    }
    free(folder);
    return found;
}

const char *ts_path_in(ts_arena *arena, const char *folder, const char *path)
{
    if (!folder || *path == '/' || !strcmp(folder, "."))
        return path;
    return ts_arena_format(arena, "%s/%s", folder, path);
}

const char *ts_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool ts_is_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

bool ts_is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

const char *ts_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

bool ts_blame_temporary_folder(ts_error *error)
{
    static const int causes[] = {ENOSPC, EDQUOT, EFBIG};
    for (size_t i = 0; i < TS_COUNT(causes) && !strstr(error->message, "TMPDIR"); i++)
        if (strstr(error->message, strerror(causes[i])))
            ts_error_set(error,
                         "%s\nThe temporary folder %s is full; set TMPDIR to one with more room.",
                         error->message, ts_temporary_folder());
    return false;
}

int ts_unlinked_file(ts_error *error)
{
    char *path = ts_format("%s/tilestep-XXXXXX", ts_temporary_folder());
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        ts_error_set(error, "cannot create a file in %s (TMPDIR): %s", ts_temporary_folder(),
                     strerror(errno));
    } else {
        unlink(path);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    free(path);
    return descriptor;
}
