#include "toolchain/machine.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "toolchain/cache.h"
#include "toolchain/compile.h"

#define DRIVER "libcuda.so.1"
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 }; // as cuda.h numbers them

static ts_machine found;

static void ask_driver(void *driver)
{
    int (*start)(unsigned), (*get_version)(int *), (*get_attribute)(int *, int, int);
    *(void **)&start = dlsym(driver, "cuInit");
    *(void **)&get_version = dlsym(driver, "cuDriverGetVersion");
    *(void **)&get_attribute = dlsym(driver, "cuDeviceGetAttribute");
    int version, major, minor;
    if (!start || !get_version || !get_attribute || get_version(&version))
        return;
    found.driver = (uint32_t)version;
    if (!start(0) && !get_attribute(&major, CAPABILITY_MAJOR, 0) &&
        !get_attribute(&minor, CAPABILITY_MINOR, 0))
        found.arch = (uint32_t)(major * 10 + minor);
}

// CUDA is dead in the children of a process that has started it, so a child does the asking.
static void ask_through_child(void)
{
    int ends[2];
    if (pipe(ends))
        return;
    pid_t child = fork();
    if (!child) {
        void *driver = dlopen(DRIVER, RTLD_NOW);
        if (driver)
            ask_driver(driver);
        _exit(!ts_write_all(ends[1], &found, sizeof found));
    }
    close(ends[1]);
    if (read(ends[0], &found, sizeof found) != sizeof found)
        found = (ts_machine){0};
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
}

// Loading the driver makes its device files anew, so the answer lasts as long as these do.
static char *path_of_answer(const char *cache)
{
    ts_buffer key = {0}, path = {0};
    glob_t devices = {0};
    glob("/dev/nvidia[0-9]*", 0, NULL, &devices);
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        struct stat device;
        if (!stat(devices.gl_pathv[i], &device))
            ts_buffer_printf(&key, "%ju %jd\n", (uintmax_t)device.st_rdev,
                             (intmax_t)device.st_ctime);
    }
    globfree(&devices);
    if (!key.size)
        return NULL;
    static const char *const choosers[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                           "LD_LIBRARY_PATH"};
    for (size_t i = 0; i < TS_COUNT(choosers); i++) {
        const char *value = getenv(choosers[i]);
        ts_buffer_printf(&key, "%s\n", value ? value : "unset");
    }
    ts_buffer_printf(&path, "%s/", cache);
    ts_add_hash(&path, key.data, key.size);
    ts_buffer_printf(&path, ".machine");
    free(key.data);
    return path.data;
}

// Starting the driver only to ask would add a third to a short check's time.
static void recall_or_ask(void)
{
    char *cache = ts_cache_folder(), *path = path_of_answer(cache);
    ts_buffer kept = {0};
    ts_error ignored = {0};
    if (path && ts_cache_use(path) && ts_read_file(path, sizeof found, &kept, &ignored) &&
        kept.size == sizeof found) {
        memcpy(&found, kept.data, sizeof found);
    } else {
        ask_through_child();
        if (path && found.arch && ts_make_folders(cache, &ignored))
            ts_write_file(path, &found, sizeof found, &ignored);
    }
    ts_error_clear(&ignored);
    free(kept.data);
    free(path);
    free(cache);
}

static void find_out(void)
{
    void *started = dlopen(DRIVER, RTLD_NOW | RTLD_NOLOAD);
    if (started)
        ask_driver(started);
    else
        recall_or_ask();
}

ts_machine ts_this_machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_out);
    return found;
}
