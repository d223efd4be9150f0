// Source files with a `main`, which are built against the stand-in and run as they are.
#include <stdlib.h>

#include "run/process.h"
#include "run/target_kind.h"
#include "toolchain/compile.h"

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

static bool run_process(const ts_run_spec *spec, int descriptor, ts_error *error)
{
    const ts_target *target = spec->target;
    const ts_target_options *options = &target->options;
    ts_compile_options compile = ts_target_compile_options(target);
    TS_VECTOR(const char *) paths = {0};
    TS_PUSH(paths, target->source);
    for (size_t index = 0; index < options->more_sources.count; index++)
        TS_PUSH(paths, options->more_sources.items[index]);
    char *executable = ts_executable_build(paths.items, paths.count, &compile, error);
    bool ran = executable && ts_run_process(executable, spec, descriptor, error);
    free(executable);
    free(paths.items);
    return ran;
}

const ts_target_kind ts_program_kind = {
    .claims = claims, .open = ts_open_source, .run_process = run_process};
