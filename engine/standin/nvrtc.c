#include "standin/nvrtc.h"

#include <stdlib.h>
#include <string.h>

#include "standin/libraries.h"

typedef struct compilation {
    uintptr_t program;
    TS_VECTOR(ts_source) sources;
    char *ptx;
} compilation;

static TS_VECTOR(compilation) compilations;

static void add_source(compilation *owner, const char *name, const char *text)
{
    TS_PUSH(owner->sources, (ts_source){ts_copy_text(name), ts_copy_text(text), strlen(text)});
}

// (program, source, name, header count, headers, their names)
static void note_program(const uintptr_t *words)
{
    compilation created = {*(uintptr_t *)words[0]};
    const char *name = as_pointer(words[2]);
    add_source(&created, name && *name ? name : "default_program", as_pointer(words[1]));
    for (int i = 0; i < (int)words[3]; i++)
        add_source(&created, ((char **)words[5])[i], ((char **)words[4])[i]);
    TS_PUSH(compilations, created);
}

static void keep_ptx(library_call call)
{
    size_t size = 0, at = compilations.count;
    while (at && compilations.items[at - 1].program != call.words[0])
        at--;
    call.words[1] = (uintptr_t)&size;
    if (!at || (int)call_real_library_as(&call, "nvrtcGetPTXSize"))
        return;
    char *ptx = compilations.items[at - 1].ptx = ts_alloc(size + 1, 1);
    call.words[1] = (uintptr_t)ptx;
    call_real_library_as(&call, "nvrtcGetPTX");
}

// (program, option count, options)
static uintptr_t compile(library_call call)
{
    size_t count = (unsigned)call.words[1];
    const char **options = ts_alloc(count + 1, sizeof *options);
    bool is_debug = false;
    for (size_t i = 0; i < count; i++) {
        options[i] = ((const char **)call.words[2])[i];
        is_debug |= !strcmp(options[i], "-G") || !strcmp(options[i], "--device-debug");
    }
    options[count] = runtime.spec.target->options.optimize ? "-lineinfo" : "-G";
    call.words[1] = count + !is_debug;
    call.words[2] = (uintptr_t)options;
    uintptr_t result = call_real_library(&call);
    free(options);
    if (!(int)result)
        keep_ptx(call);
    return result;
}

uintptr_t serve_nvrtc_call(const library_call *call)
{
    if (!strcmp(call->name, "nvrtcCompileProgram"))
        return compile(*call);
    if (!strcmp(call->name, "nvrtcGetCUBINSize"))
        return call_real_library_as(call, "nvrtcGetPTXSize");
    if (!strcmp(call->name, "nvrtcGetCUBIN"))
        return call_real_library_as(call, "nvrtcGetPTX");
    uintptr_t result = call_real_library(call);
    if (!strcmp(call->name, "nvrtcCreateProgram") && !(int)result)
        note_program(call->words);
    return result;
}

const ts_source *nvrtc_sources_of(const char *ptx, size_t *count)
{
    *count = 0;
    for (size_t i = compilations.count; i--;) {
        const compilation *each = &compilations.items[i];
        if (each->ptx && !strcmp(each->ptx, ptx)) {
            *count = each->sources.count;
            return each->sources.items;
        }
    }
    return NULL;
}
