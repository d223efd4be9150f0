// Source files with a `main`, which are built against the stand-in and run as they are.
#include <stdlib.h>

#include "run/process.h"
#include "run/target_kind.h"
#include "toolchain/compile.h"
#include "toolchain/machine.h"

static bool claims(const ts_target *target)
{
    return ts_is_source_path(target->path) && !ts_has_suffix(target->path, ".ptx") &&
           !ts_describes_launch(&target->options.launch) &&
           (target->options.more_sources.count || ts_target_has_main(target));
}

ts_compile_options ts_target_compile_options(const ts_target *program)
{
    return ts_compile_options_of(program->options);
}

static char *build(const ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    ts_compile_options compile = ts_target_compile_options(target);
    TS_VECTOR(const char *) paths = {0};
    TS_PUSH(paths, target->source);
    for (size_t index = 0; index < options->more_sources.count; index++)
        TS_PUSH(paths, options->more_sources.items[index]);
    char *executable = ts_executable_build(paths.items, paths.count, &compile, error);
    free(paths.items);
    return executable;
}

// A schedule holds the sites of the build that it was made from.
static bool may_choose_build_for_gpu(const ts_run_spec *spec)
{
    return !spec->schedule &&
           (spec->on == TS_ON_GPU || (spec->on == TS_ON_ANY && ts_this_machine().arch));
}

static bool run_process(const ts_run_spec *spec, int descriptor, ts_error *error)
{
    ts_target target = *spec->target;
    ts_run_spec built = *spec;
    built.target = &target;
    char *executable = build(&target, error);
    if (executable && may_choose_build_for_gpu(spec) &&
        ts_executable_is_too_deep_for_gpu(executable)) {
        free(executable);
        target.options.optimize = built.is_optimized_for_gpu = true;
        executable = build(&target, error);
    }
    bool ran = executable && ts_run_process(executable, &built, descriptor, error);
    free(executable);
    return ran;
}

const ts_target_kind ts_program_kind = {
    .claims = claims, .open = ts_open_source, .run_process = run_process};
