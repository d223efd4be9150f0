// One kernel of a .cu or .ptx file, launched as the options say.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/parameters.h"
#include "run/target_kind.h"
#include "toolchain/compile.h"

bool ts_is_source_path(const char *path)
{
    static const char *const suffixes[] = {".cu", ".cuh", ".ptx", ".cpp", ".cc", ".c"};
    for (size_t index = 0; index < TS_COUNT(suffixes); index++)
        if (ts_has_suffix(path, suffixes[index]))
            return true;
    return false;
}

static bool claims(const ts_target *target)
{
    return ts_is_source_path(target->path);
}

bool ts_open_source(ts_target *target, ts_error *error)
{
    target->source = target->path;
    return !access(target->path, R_OK) ||
           ts_fail(error, "cannot open %s: %s", target->path, strerror(errno));
}

ts_module *ts_target_compile(ts_target *target, uint32_t arch, ts_error *error)
{
    const ts_target_options *options = &target->options;
    const ts_variant *variant = target->variant;
    ts_arena *arena = &target->state->arena;
    TS_VECTOR(const char *) flags = {0};
    for (size_t index = 0; variant && index < variant->defines.count; index++)
        TS_PUSH(flags, ts_arena_format(arena, "-D%s", variant->defines.items[index]));
    for (size_t index = 0; index < options->compiler_flags.count; index++)
        TS_PUSH(flags, options->compiler_flags.items[index]);
    ts_compile_options compile_options = {
        .arch = options->arch ? options->arch : arch,
        .optimize = options->optimize || (variant && variant->optimize && !options->debug),
        .flags = flags.items,
        .flag_count = flags.count,
    };
    if (target->state->module)
        ts_module_free(target->state->module);
    target->state->module = ts_compile(target->source, &compile_options, error);
    free(flags.items);
    return target->state->module;
}

// The start of a command line that repeats this one, for advice on what to add to it.
static const char *command_so_far(const ts_target *target)
{
    const ts_target_options *options = &target->options;
    ts_buffer text = {0};
    ts_buffer_printf(&text, "tilestep%s%s", options->command ? " " : "",
                     options->command ? options->command : "");
    ts_add_shell_word(&text, target->path);
    for (size_t index = 0; index < options->compiler_flags.count; index++)
        ts_add_shell_word(&text, options->compiler_flags.items[index]);
    if (options->on != TS_ON_ANY)
        ts_buffer_printf(&text, " --on %s", options->on == TS_ON_GPU ? "gpu" : "sim");
    if (options->optimize)
        ts_buffer_printf(&text, " --optimize");
    const char *command = ts_arena_copy(&target->state->arena, text.data, text.size);
    free(text.data);
    return command;
}

static ts_job *make_job(ts_target *target, uint32_t arch, ts_error *error)
{
    const ts_module *module = ts_target_compile(target, arch, error);
    return module ? ts_job_from_spec(module, &(ts_job_spec){0}, &target->options.launch,
                                     command_so_far(target), error)
                  : NULL;
}

const ts_target_kind ts_kernel_kind = {
    .claims = claims, .open = ts_open_source, .make_job = make_job};
