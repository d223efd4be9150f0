// One kernel of a .cu or .ptx file, launched as the options say.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/parameters.h"
#include "run/target_kind.h"
#include "toolchain/machine.h"

enum { HOPPER = 90 };

bool ts_is_source_path(const char *path)
{
    return ts_language_of(path) != TS_NO_LANGUAGE;
}

void ts_settle_arch(ts_target_options *options)
{
    if (options->arch)
        return;
    bool is_simulated = options->on == TS_ON_SIM || options->order || options->has_seed;
    uint32_t arch = is_simulated ? 0 : ts_this_machine().arch;
    options->arch = arch ? arch : HOPPER;
    options->arch_suffix = options->arch == HOPPER ? 'a' : '\0';
}

ts_compile_options ts_compile_options_of(ts_target_options options)
{
    ts_settle_arch(&options);
    return (ts_compile_options){.arch = options.arch,
                                .arch_suffix = options.arch_suffix,
                                .optimize = options.optimize,
                                .flags = options.compiler_flags.items,
                                .flag_count = options.compiler_flags.count};
}

bool ts_target_has_main(const ts_target *target)
{
    if (ts_language_of(target->path) == TS_OPENCL)
        return false;
    if (ts_source_has_main(target->path))
        return true;
    ts_compile_options options = ts_compile_options_of(target->options);
    return ts_is_file(target->path) && ts_build_has_main(target->path, &options);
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

static bool has_kernel(const ts_module *module, const char *name)
{
    return ts_kernel_named(module, name) != TS_NONE;
}

// The compiler may spell the instance otherwise, with its default arguments for one, so it goes by
// the name of the kernel that was not there before.
static ts_module *instantiate(ts_target *target, ts_compile_options options, ts_module *without,
                              ts_error *error)
{
    options.instance = target->options.launch.kernel;
    ts_module *with = ts_compile(target->source, &options, error);
    for (uint32_t i = 0; with && i < with->function_count; i++)
        if (with->functions[i].is_kernel && !has_kernel(without, with->functions[i].name))
            target->state->instance = with->functions[i].name;
    ts_module_free(without);
    return with;
}

ts_module *ts_target_compile(ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    const ts_variant *variant = target->variant;
    ts_arena *arena = &target->state->arena;
    TS_VECTOR(const char *) flags = {0};
    for (size_t index = 0; variant && index < variant->defines.count; index++)
        TS_PUSH(flags, ts_arena_format(arena, "-D%s", variant->defines.items[index]));
    for (size_t index = 0; index < options->compiler_flags.count; index++)
        TS_PUSH(flags, options->compiler_flags.items[index]);
    ts_compile_options compile = ts_compile_options_of(*options);
    compile.optimize |= variant && variant->optimize && !options->debug;
    compile.arguments = options->launch.arguments.items;
    compile.argument_count = options->launch.arguments.count;
    compile.flags = flags.items;
    compile.flag_count = flags.count;
    if (target->state->module)
        ts_module_free(target->state->module);
    ts_module *module = ts_compile(target->source, &compile, error);
    const char *kernel = options->launch.kernel;
    if (module && !variant && kernel && strchr(kernel, '<') && !has_kernel(module, kernel))
        module = instantiate(target, compile, module, error);
    free(flags.items);
    return target->state->module = module;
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

static ts_job *make_job(ts_target *target, ts_error *error)
{
    const ts_module *module = ts_target_compile(target, error);
    ts_launch_settings launch = target->options.launch;
    if (target->state->instance)
        launch.kernel = target->state->instance;
    return module
               ? ts_job_from_spec(module, &(ts_job_spec){0}, &launch, command_so_far(target), error)
               : NULL;
}

const ts_target_kind ts_kernel_kind = {
    .claims = claims, .open = ts_open_source, .make_job = make_job};
