// A Python script, run by the python3 on the PATH, and so in the user's own environment.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "run/descendants.h"
#include "run/process.h"
#include "run/target_kind.h"
#include "toolchain/stub_library.h"

static bool claims(const ts_target *target)
{
    return ts_has_suffix(target->path, ".py");
}

static bool open_script(ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    if (!ts_is_file(target->path))
        return ts_fail(error, "there is no file %s", target->path);
    target->source = target->path;
    if (options->more_sources.count || options->compiler_flags.count ||
        ts_describes_launch(&options->launch))
        return ts_fail(error,
                       "%s makes its own launches, so it takes no other files, compiler flags, "
                       "--grid, --block or --arg; its own arguments go after --",
                       target->path);
    return true;
}

const ts_target_kind ts_script_kind = {
    .claims = claims, .open = open_script, .run_process = ts_run_command};

static void set_variable(const char *name, char *value)
{
    setenv(name, value ? value : "", 1);
    free(value);
}

void ts_hook_python(const ts_run_spec *spec, const ts_replacements *libraries)
{
    char *hooks = ts_shipped_path("runtime/python"), *runtime = ts_find_shared_runtime();
    const char *others = getenv("PYTHONPATH");
    if (hooks)
        set_variable("PYTHONPATH",
                     others && *others ? ts_format("%s:%s", hooks, others) : ts_copy_text(hooks));
    setenv("TILESTEP_PYTHON_ON", libraries->driver ? "sim" : "gpu", 1);
    setenv("TILESTEP_PYTHON_OPTIMIZE", spec->target->options.optimize ? "1" : "", 1);
    setenv("TILESTEP_PYTHON_STANDIN", libraries->front, 1);
    set_variable("TILESTEP_PYTHON_DRIVER", ts_copy_text(libraries->driver));
    set_variable("TILESTEP_PYTHON_HEADERS",
                 ts_format("%.*s../include", (int)(ts_file_name(runtime) - runtime), runtime));
    free(runtime);
    free(hooks);
}

void ts_execute_command(const ts_run_spec *spec, ts_error *error)
{
    const ts_target *target = spec->target;
    if (target->kind != &ts_script_kind) {
        ts_execute(target->path, target->path, spec, error);
        return;
    }
    ts_argv command = {0};
    TS_ADD_WORDS(&command, "python3", "--", target->path);
    for (size_t i = 0; i < target->options.program_arguments.count; i++)
        TS_PUSH(command, target->options.program_arguments.items[i]);
    TS_PUSH(command, NULL);
    execvp(*command.items, (char *const *)command.items);
    ts_error_set(error, "cannot start python3: %s", strerror(errno));
    free(command.items);
}
