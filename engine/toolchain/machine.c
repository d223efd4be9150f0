#include "toolchain/machine.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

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

static void find_out(void)
{
    void *started = dlopen(DRIVER, RTLD_NOW | RTLD_NOLOAD);
    if (started)
        ask_driver(started);
    else
        ask_through_child();
}

ts_machine ts_this_machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_out);
    return found;
}
