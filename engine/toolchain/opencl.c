#include "toolchain/opencl.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "toolchain/nvcc.h"

char *ts_find_libclc(void)
{
    static const char *const places[] = {"/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc"};
    for (size_t i = 0; i < TS_COUNT(places); i++) {
        char *path = ts_format("%s/nvptx64--nvidiacl.bc", places[i]);
        if (ts_is_file(path))
            return path;
        free(path);
    }
    return NULL;
}

static bool run_clang(const char *path, const ts_compile_options *options, bool optimizes,
                      ts_buffer *ptx, ts_error *error)
{
    char *library = ts_find_libclc(), *prelude = ts_shipped_path("kernels/opencl/prelude.h");
    char *source = realpath(path, NULL);
    ts_argv command = {0};
    TS_ADD_WORDS(&command, "clang", "-x", "cl", "-cl-std=CL1.2", "--target=nvptx64-nvidia-nvcl",
                 "-march=sm_70", "-Xclang", "-target-feature", "-Xclang", "+ptx63", "-Xclang",
                 "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics", "-w",
                 "-fno-dwarf-directory-asm", "-fdebug-compilation-dir=/", "-fno-color-diagnostics",
                 optimizes ? "-O2" : "-O0", optimizes ? "-gline-directives-only" : "-g", "-S", "-o",
                 "-", source ? source : path, "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
                 library, "-include", prelude);
    for (size_t i = 0; i < options->flag_count; i++)
        TS_PUSH(command, options->flags[i]);
    TS_PUSH(command, NULL);
    int status = library && prelude ? ts_spawn(command.items, ptx) : -1;
    if (status < 0)
        ts_error_set(error, "OpenCL C is compiled with clang and libclc: " TS_OPENCL_ADVICE);
    else if (status)
        ts_error_set(error, "%.*s", (int)ptx->size - (ptx->size > 0), ts_buffer_text(ptx));
    free(command.items);
    free(source);
    free(prelude);
    free(library);
    return !status;
}

// Some versions of clang put a label in the middle of a call.
static void blank_labels_in_calls(char *ptx)
{
    for (char *at = ptx; at && (at = strstr(at, "\tcall.uni")); at++) {
        char *next = at + strcspn(at, "\n");
        size_t length = *next ? strcspn(++next, "\n") : 0;
        if (length && next[length - 1] == ':')
            memset(next, ' ', length);
    }
}

// The debug information says kernel.tile, which PTX spells kernel_$_tile.
static void respell_local_arrays(ts_buffer *ptx)
{
    static const char lead[] = "\n.b64 ";
    ts_buffer changed = {0};
    const char *rest = ts_buffer_text(ptx);
    for (const char *at = rest; (at = strstr(at, lead));) {
        for (at += strlen(lead); *at && *at != '\n'; at++) {
            if (*at == '.' && at[-1] != ' ') {
                ts_buffer_printf(&changed, "%.*s_$_", (int)(at - rest), rest);
                rest = at + 1;
            }
        }
    }
    ts_buffer_printf(&changed, "%s", rest);
    free(ptx->data);
    *ptx = changed;
}

// CUDA cannot pass a buffer in constant memory, so all of that becomes global.
static void fit_to_cuda(ts_buffer *ptx)
{
    static const char *const changes[][2] = {{", texmode_independent", ""},
                                             {"\n.entry ", "\n.visible .entry "},
                                             {"ld.const.", "ld.global."},
                                             {"cvta.const.", "cvta.global."},
                                             {".const .", ".global ."}};
    for (size_t i = 0; i < TS_COUNT(changes); i++)
        ts_buffer_replace(ptx, changes[i][0], changes[i][1]);
    blank_labels_in_calls(ptx->data);
    respell_local_arrays(ptx);
    ts_buffer_printf(ptx, "\n//@ language opencl\n");
}

static bool local_bytes(const ts_compile_options *options, const char *name, uint64_t *size,
                        ts_error *error)
{
    *size = 1; // if none is given, the launch asks for it
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        char *end;
        if (strncmp(argument, name, strlen(name)) != 0 || argument[strlen(name)] != '=')
            continue;
        *size = strtoull(argument + strlen(name) + 1, &end, 10);
        if (*end || !*size || *size > TS_MAX_SHARED_BYTES)
            return ts_fail(error,
                           "%s is in local memory, so it takes a size in bytes from 1 to %u, as in "
                           "--arg %s=1024",
                           name, TS_MAX_SHARED_BYTES, name);
    }
    return true;
}

static const char *scalar_name(const ts_type *type)
{
    for (ts_scalar scalar = TS_U8; type && scalar <= TS_F64; scalar++)
        if (ts_scalar_kind(scalar) == type->kind && ts_scalar_size(scalar) == type->size)
            return ts_scalar_name(scalar);
    return NULL;
}

// A __local pointer gets an array of its own, and its parameter is left to hold the size.
static bool place_local_argument(const ts_symbol *parameter, const ts_compile_options *options,
                                 ts_buffer *ptx, ts_arena *arena, ts_error *error)
{
    const char *name = parameter->name, *shown = parameter->source_name;
    const char *load = ts_arena_format(arena, ", [%s];", name);
    uint64_t size;
    if (!local_bytes(options, shown, &size, error))
        return false;
    for (char *at = ptx->data; (at = strstr(at, load)); at++) {
        char *start = at;
        while (start[-1] != '\n')
            start--;
        memcpy(strstr(start, "ld.param.u64"), "mov.u64     ", strlen("ld.param.u64")); // NOLINT
    }
    ts_buffer_replace(ptx, load, ts_arena_format(arena, ", %s_local;", name));
    ts_buffer_replace(
        ptx, "\n.address_size 64\n",
        ts_arena_format(arena, "\n.address_size 64\n.shared .align 128 .b8 %s_local[%llu];\n", name,
                        (unsigned long long)size));
    const ts_type *element = parameter->type->element;
    const char *scalar = scalar_name(element);
    ts_buffer_printf(ptx, "//@ %s s64 %s\n//@ %s_local %s[%llu] %s\n", name, shown, name,
                     scalar ? scalar : "u8",
                     (unsigned long long)(scalar ? size / element->size : size), shown);
    return true;
}

static bool place_local_arguments(const ts_module *named, const ts_compile_options *options,
                                  ts_buffer *ptx, ts_error *error)
{
    ts_arena arena = {0};
    bool placed = true;
    for (const ts_symbol *each = named->symbols;
         placed && each < named->symbols + named->symbol_count; each++) {
        const char *declared = ts_arena_copy(&arena, named->code + each->span.begin,
                                             each->span.end - each->span.begin);
        if (each->space == TS_SPACE_PARAM && strstr(declared, ".ptr .shared"))
            placed = place_local_argument(each, options, ptx, &arena, error);
    }
    ts_buffer_replace(ptx, ".ptr .shared ", ".ptr .global ");
    ts_arena_free(&arena);
    return placed;
}

ts_module *ts_compile_opencl(const char *path, const ts_compile_options *options, ts_error *error)
{
    ts_buffer debug = {0}, optimized = {0}, *ptx = options->optimize ? &optimized : &debug;
    ts_module *named = NULL, *module = NULL;
    if (run_clang(path, options, false, &debug, error) &&
        (!options->optimize || run_clang(path, options, true, &optimized, error))) {
        fit_to_cuda(&debug);
        fit_to_cuda(&optimized);
        named = ts_module_from_ptx(path, debug.data, NULL, error);
    }
    if (named && place_local_arguments(named, options, ptx, error) &&
        (ptx == &debug || place_local_arguments(named, options, &debug, error)))
        module = ts_module_from_ptx(path, ptx->data, ptx == &debug ? NULL : debug.data, error);
    ts_module_free(named);
    free(debug.data);
    free(optimized.data);
    return module;
}
