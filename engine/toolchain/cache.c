#include "toolchain/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "toolchain/compile.h"

enum {
    DEFAULT_MIB = 1024,
    HASH_DIGITS = 32,
    IN_USE_SECONDS = 600, // another process may be between compiling a file and linking it
};

typedef struct kept_file {
    const char *name;
    time_t used;
    uint64_t size;
} kept_file;

void ts_add_hash(ts_buffer *text, const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    ts_buffer_printf(text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

bool ts_cache_use(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
    return !access(path, R_OK);
}

static int by_use(const void *a, const void *b)
{
    time_t left = ((const kept_file *)a)->used, right = ((const kept_file *)b)->used;
    return (left > right) - (left < right);
}

static void trim(DIR *folder, uint64_t limit)
{
    TS_VECTOR(kept_file) files = {0};
    ts_arena names = {0};
    uint64_t total = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strspn(entry->d_name, "0123456789abcdef") < HASH_DIGITS ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        TS_PUSH(files, (kept_file){ts_arena_format(&names, "%s", entry->d_name), status.st_mtime,
                                   (uint64_t)status.st_size});
        total += (uint64_t)status.st_size;
    }
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, by_use);
    time_t idle_since = time(NULL) - IN_USE_SECONDS;
    for (size_t i = 0; i < files.count && total > limit && files.items[i].used < idle_since; i++)
        if (!unlinkat(dirfd(folder), files.items[i].name, 0))
            total -= files.items[i].size;
    free(files.items);
    ts_arena_free(&names);
}

void ts_cache_trim(void)
{
    const char *given = getenv("TILESTEP_CACHE_MIB");
    uint64_t limit = given && *given ? strtoull(given, NULL, 10) : DEFAULT_MIB;
    char *path = ts_cache_folder();
    DIR *folder = opendir(path);
    if (folder) {
        trim(folder, TS_MIN(limit, UINT32_MAX) * TS_MIB);
        closedir(folder);
    }
    free(path);
}
