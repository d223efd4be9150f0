#include "standin/device_code.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "standin/call.h"
#include "toolchain/fat_binary.h"
#include "toolchain/nvcc.h"

char *with_own_code(const char *file, const char *ptx)
{
    ts_error error = {0};
    ts_buffer own = {0};
    ts_compile_options options = ts_target_compile_options(runtime.spec.target);
    options.flag_count = 0;
    Dl_info engine; // whose library lies beside the stand-in's sources
    dladdr((void *)ts_link_ptx, &engine);
    char *source =
        ts_format("%.*sstandin/%s", (int)(ts_file_name(engine.dli_fname) - engine.dli_fname),
                  engine.dli_fname, file);
    char *compiled = ts_nvcc_cached(source, &options, (const char *[]){"-ptx", "-rdc=true", NULL},
                                    ".ptx", &error);
    require(compiled && ts_read_file(compiled, TS_MAX_PTX_BYTES, &own, &error), &error);
    ts_buffer_replace(&own, "tilestep_cdp_", "__cudaCDP2");
    ts_buffer_replace(&own, "tilestep_cuda_", "cuda");
    char *linked = ts_link_ptx((const char *[]){own.data, ptx}, 2);
    free(own.data);
    free(compiled);
    free(source);
    return linked;
}

char *with_device_runtime(char *ptx)
{
    if (!strstr(ptx, "__cudaCDP2") && !strstr(ptx, "cudaLaunchDeviceV2") &&
        !strstr(ptx, "cudaGraphSetConditional"))
        return ptx;
    char *linked = with_own_code("device_runtime.cu", ptx);
    free(ptx);
    return linked;
}

bool is_replaced_unit(const char *ptx)
{
    return strstr(ptx, "__cuda_syscall_cnp");
}
