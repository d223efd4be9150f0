// The library that a built program gets when it asks for NVIDIA's. It has every one of that
// library's functions, each of which only names itself to standin/libraries.c. The stand-in is its
// auxiliary filter, so the loader takes from there whatever the stand-in has.
#include "toolchain/stub_library.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "toolchain/compile.h"
#include "toolchain/elf_file.h"

static char *newest_library(const char *folder, const char *name)
{
    ts_buffer pattern = {0};
    glob_t found = {0};
    for (const char *at = folder; *at; at++)
        ts_buffer_printf(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
    ts_buffer_printf(&pattern, "/lib%s.so.[0-9]", name);
    glob(pattern.data, 0, NULL, &found);
    ts_buffer_printf(&pattern, "[0-9]");
    glob(pattern.data, GLOB_APPEND, NULL, &found);
    char *real = found.gl_pathc ? realpath(folder, NULL) : NULL;
    char *path =
        real ? ts_format("%s/%s", real, ts_file_name(found.gl_pathv[found.gl_pathc - 1])) : NULL;
    globfree(&found);
    free(pattern.data);
    free(real);
    return path;
}

char *ts_shared_runtime_in(const char *folder)
{
    return newest_library(folder, "cudart");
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

// NVIDIA's libraries whose calls the stand-in takes first, and passes on or serves.
static const char *const libraries[] = {"cublas",   "cublasLt", "cufft", "curand", "cusparse",
                                        "cusolver", "cudnn",    "nccl",  "nvrtc"};

ts_argv ts_fronted_libraries(const char *runtime, ts_arena *arena)
{
    ts_argv paths = {0};
    char *folder = ts_copy(runtime, (size_t)(ts_file_name(runtime) - runtime));
    for (size_t i = 0; i < TS_COUNT(libraries); i++) {
        char *path = newest_library(folder, libraries[i]);
        if (path)
            TS_PUSH(paths, ts_arena_format(arena, "%s", path));
        free(path);
    }
    free(folder);
    return paths;
}

// A stub leaves every argument where it is, and adds the address of its name and its library's
// path as an eighth floating-point one, which no call of CUDA's has.
static const char stub_macro[] =
    "#ifdef __aarch64__\n"
    "#define JUMP \"adr x16, 1f; fmov d7, x16; b tilestep_other_call\"\n"
    "#else\n"
    "#define JUMP \"lea 1f(%rip), %rax; movq %rax, %xmm7; jmp tilestep_other_call@PLT\"\n"
    "#endif\n"
    "#define STUB(name, library) __asm__(\".text; .balign 4; .globl \" #name \"; .type \" #name "
    "\", %function; \" #name \": \" JUMP \"; 1: .asciz \\\"\" #name \"\\\"; .byte \" library "
    "\"0\");\n";

static void add_stubs(ts_buffer *names, const char *library, ts_names *seen, ts_arena *arena,
                      ts_buffer *source)
{
    ts_buffer_printf(source, "#undef PATH\n#define PATH \"");
    for (const char *at = library; *at; at++)
        ts_buffer_printf(source, "%d,", (unsigned char)*at);
    ts_buffer_printf(source, "\"\n");
    char *rest;
    char *kept = ts_arena_copy(arena, ts_buffer_text(names), names->size);
    for (char *name = strtok_r(kept, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        bool is_public =
            !*library || !strncmp(name, ts_file_name(library) + strlen("lib"), strlen("nccl"));
        if (is_public && ts_names_get(seen, name, strlen(name)) == TS_NONE)
            ts_buffer_printf(source, "STUB(%s, PATH)\n", name);
        ts_names_set(seen, name, strlen(name), 0);
    }
    ts_buffer_clear(names);
}

void ts_stub_library_source(const char *runtime, bool has_libraries, ts_buffer *source)
{
    ts_buffer names = {0};
    ts_names seen = {0};
    ts_arena arena = {0};
    ts_buffer_printf(source, "%s", stub_macro);
    ts_elf_exports(runtime, &names);
    add_driver_names(runtime, &names);
    add_stubs(&names, "", &seen, &arena, source);
    ts_argv paths = has_libraries ? ts_fronted_libraries(runtime, &arena) : (ts_argv){0};
    for (size_t i = 0; i < paths.count; i++) {
        ts_elf_exports(paths.items[i], &names);
        add_stubs(&names, paths.items[i], &seen, &arena, source);
    }
    free(paths.items);
    free(names.data);
    ts_names_free(&seen);
    ts_arena_free(&arena);
}
