// The user's folders, and finding or getting nvcc.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "toolchain/compile.h"

// Where pip puts NVIDIA's packages, under the data folder.
#define OWN_TOOLKIT "toolkit"
#define OWN_TOOLKIT_BIN OWN_TOOLKIT "/nvidia/cu13/bin"

static char *user_folder(const char *variable, const char *under_home)
{
    const char *folder = getenv(variable), *home = getenv("HOME");
    if (folder && *folder)
        return ts_format("%s/tilestep", folder);
    return ts_format("%s/%s/tilestep", home ? home : ".", under_home);
}

char *ts_cache_folder(void)
{
    return user_folder("XDG_CACHE_HOME", ".cache");
}

char *ts_data_folder(void)
{
    return user_folder("XDG_DATA_HOME", ".local/share");
}

char *ts_find_nvcc(void)
{
    const char *chosen = getenv("TILESTEP_NVCC"), *path = getenv("PATH");
    if (chosen)
        return access(chosen, X_OK) ? NULL : ts_copy_text(chosen);
    char *data = ts_data_folder();
    char *folders =
        ts_format("%s:%s/" OWN_TOOLKIT_BIN ":/usr/local/cuda/bin", path ? path : "", data);
    char *nvcc = NULL, *rest;
    for (char *folder = strtok_r(folders, ":", &rest); folder && !nvcc;
         folder = strtok_r(NULL, ":", &rest)) {
        nvcc = ts_format("%s/nvcc", folder);
        if (access(nvcc, X_OK)) {
            free(nvcc);
            nvcc = NULL;
        }
    }
    free(folders);
    free(data);
    return nvcc;
}

bool ts_get_nvcc(ts_error *error)
{
    char *data = ts_data_folder(), *target = ts_format("--target=%s/" OWN_TOOLKIT, data);
    // One release throughout, since a compiler writes PTX that an older assembler refuses; and the
    // oldest that PyPI has, since that suits the most drivers.
    const char *command[] = {"python3",
                             "-m",
                             "pip",
                             "install",
                             "--quiet",
                             "--upgrade",
                             "--only-binary=:all:",
                             target,
                             "nvidia-cuda-nvcc==13.0.*",
                             "nvidia-nvvm==13.0.*",
                             "nvidia-cuda-crt==13.0.*",
                             "nvidia-cuda-runtime==13.0.*",
                             "nvidia-cuda-cccl==13.0.*",
                             "nvidia-cuda-profiler-api==13.0.*",
                             NULL};
    ts_buffer output = {0};
    int status = ts_spawn(command, &output);
    if (status)
        ts_error_set(error,
                     "pip could not install the compiler. It needs Linux, python3 with pip (the "
                     "package python3-pip), and the network:\n%s",
                     status < 0 ? strerror(errno) : ts_buffer_text(&output));
    free(output.data);
    free(target);
    free(data);
    return status == 0;
}

bool ts_nvcc_is_present(void)
{
    char *nvcc = ts_find_nvcc();
    bool is_present = nvcc != NULL;
    free(nvcc);
    return is_present;
}
