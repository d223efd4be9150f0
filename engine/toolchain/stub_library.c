// The library that a built program gets when it asks for NVIDIA's. It has every one of that
// library's functions, each of which only names itself and stops the program. The stand-in is its
// auxiliary filter, so the loader takes from there whatever the stand-in has.
#include "toolchain/stub_library.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "toolchain/compile.h"
#include "toolchain/elf_file.h"

#define RUNTIME "libcudart.so."

char *ts_shared_runtime_in(const char *folder)
{
    ts_buffer pattern = {0};
    glob_t found = {0};
    for (const char *at = folder; *at; at++)
        ts_buffer_printf(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
    ts_buffer_printf(&pattern, "/" RUNTIME "[0-9][0-9]");
    char *real = glob(pattern.data, 0, NULL, &found) ? NULL : realpath(folder, NULL);
    char *path =
        real ? ts_format("%s/%s", real, ts_file_name(found.gl_pathv[found.gl_pathc - 1])) : NULL;
    globfree(&found);
    free(pattern.data);
    free(real);
    return path;
}

char *ts_find_shared_runtime(void)
{
    static const char *const folders[] = {"../lib64", "../lib", "../lib/x86_64-linux-gnu",
                                          "../lib/aarch64-linux-gnu"};
    char *nvcc = ts_find_nvcc(), *real = nvcc ? realpath(nvcc, NULL) : NULL, *found = NULL;
    for (size_t i = 0; real && !found && i < TS_COUNT(folders); i++) {
        char *folder = ts_format("%.*s%s", (int)(ts_file_name(real) - real), real, folders[i]);
        found = ts_shared_runtime_in(folder);
        free(folder);
    }
    free(real);
    free(nvcc);
    return found;
}

// A toolkit need not have the driver's library, but it has the header.
static void add_driver_names(const char *runtime, ts_buffer *names)
{
    static const char *const headers[] = {"../include/cuda.h", "../../include/cuda.h"};
    ts_buffer text = {0};
    ts_error unused = {0};
    for (size_t i = 0; !text.size && i < TS_COUNT(headers); i++) {
        char *path =
            ts_format("%.*s%s", (int)(ts_file_name(runtime) - runtime), runtime, headers[i]);
        ts_read_file(path, TS_MAX_PTX_BYTES, &text, &unused);
        free(path);
    }
    static const char lead[] = "CUDAAPI cu";
    for (const char *at = ts_buffer_text(&text); (at = strstr(at, lead));) {
        const char *name = at += strlen("CUDAAPI ");
        while (isalnum((unsigned char)*at) || *at == '_')
            at++;
        static const char *const forms[] = {"",      "_v2",      "_v3",      "_ptds",
                                            "_ptsz", "_v2_ptds", "_v2_ptsz", "_v3_ptsz"};
        for (size_t i = 0; i < TS_COUNT(forms); i++)
            ts_buffer_printf(names, "%.*s%s\n", (int)(at - name), name, forms[i]);
    }
    ts_error_clear(&unused);
    free(text.data);
}

void ts_stub_library_source(const char *runtime, ts_buffer *source)
{
    ts_buffer names = {0};
    ts_names seen = {0};
    ts_buffer_add(&names, "", 0);
    ts_elf_exports(runtime, &names);
    add_driver_names(runtime, &names);
    ts_buffer_printf(source, "void tilestep_not_covered(const char *name);\n");
    char *rest;
    for (char *name = strtok_r(names.data, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        if (ts_names_get(&seen, name, strlen(name)) == TS_NONE)
            ts_buffer_printf(source, "void %s(void) { tilestep_not_covered(__func__); }\n", name);
        ts_names_set(&seen, name, strlen(name), 0);
    }
    ts_names_free(&seen);
    free(names.data);
}
