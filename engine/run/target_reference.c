// What --reference names: a target that runs by itself, or a kernel on another run's inputs.
#include <string.h>

#include "job/parameters.h"
#include "run/comparison.h"
#include "run/target_kind.h"

static const ts_module *module_with_kernel(ts_run_ref run, const char *name)
{
    const ts_recorded_run *record = ts_recording_run(run.recording, run.index);
    for (uint32_t i = 0; i < record->module_count; i++)
        if (ts_kernel_named(record->modules[i], name) != TS_NONE)
            return record->modules[i];
    return NULL;
}

static ts_job *make_job(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    ts_launch_settings launch = target->options.launch;
    const ts_module *module = target->source ? ts_target_compile(target, error)
                                             : module_with_kernel(state->inputs, launch.kernel);
    if (!module)
        return NULL;
    if (state->instance)
        launch.kernel = state->instance;
    ts_job *job = ts_job_from_recording(state->inputs.recording, state->inputs.index, NULL, error);
    if (job && ts_job_use_reference(job, module, &launch, error))
        return job;
    ts_job_free(job);
    return NULL;
}

static const ts_target_kind reference_kind = {.make_job = make_job};

// `source` is NULL for a kernel that the run's own modules have.
static ts_target *kernel_reference(const ts_target *target, ts_run_ref run, const char *source,
                                   const char *kernel, ts_target_options options)
{
    options.launch = target->options.expectations.shape;
    options.launch.kernel = kernel;
    if (ts_target_is_recording(target) && options.on == TS_ON_ANY) // it may be a stranger's
        options.on = TS_ON_SIM;
    ts_target *reference = ts_new_target(source ? source : kernel, &options);
    reference->kind = &reference_kind;
    reference->source = source ? reference->path : NULL;
    reference->variant = source == target->source ? target->variant : NULL;
    reference->state->inputs = run;
    return reference;
}

static bool is_whole_program(const ts_target *target, ts_run_ref run)
{
    return ts_target_is_program(target) ||
           ts_recording_run(run.recording, run.index)->host_event_count;
}

static ts_target *file_reference(const ts_target *target, ts_run_ref run, ts_target_options options,
                                 ts_error *error)
{
    const char *name = target->options.expectations.reference;
    if (ts_has_suffix(name, ".tstep"))
        return ts_target_open(name, NULL, error);
    ts_target_options alone = options;
    alone.more_sources = alone.program_arguments = (ts_texts){0};
    ts_target *other = ts_target_open(name, &alone, error);
    if (!other || !(ts_is_source_path(name) || ts_target_is_program(other)))
        return other;
    bool runs_by_itself = ts_target_is_program(other) && is_whole_program(target, run);
    ts_target_close(other);
    return runs_by_itself || !ts_is_source_path(name)
               ? ts_target_open(name, &options, error)
               : kernel_reference(target, run, name, NULL, options);
}

static bool names_variant(const ts_target *target, const char *name)
{
    for (size_t i = 0; target->scenario && i < target->scenario->variant_count; i++)
        if (!strcmp(target->scenario->variants[i].name, name))
            return true;
    return false;
}

// The FILE of "FILE:KERNEL", or NULL.
static const char *file_before_kernel(const char *name, ts_arena *arena)
{
    for (const char *colon = name; (colon = strchr(colon, ':')); colon++) {
        const char *file = ts_arena_copy(arena, name, (size_t)(colon - name));
        if (ts_is_source_path(file) && ts_is_file(file))
            return file;
    }
    return NULL;
}

ts_target *ts_reference_target(const ts_target *target, ts_run_ref run, ts_error *error)
{
    const char *name = target->options.expectations.reference;
    ts_target_options options = target->options;
    options.expectations = (ts_expectations){0};
    options.launches = (ts_range){0};
    options.launch.kernel = options.variant = options.exercise = options.source = NULL;
    options.shows_progress = false;
    if (!options.skips_others)
        options.blocks = (ts_range){0};
    if (names_variant(target, name)) {
        options.variant = name;
        return ts_target_with(target, &options, error);
    }
    const char *file = file_before_kernel(name, &target->state->arena);
    if (file)
        return kernel_reference(target, run, file, name + strlen(file) + 1, options);
    if (module_with_kernel(run, name))
        return kernel_reference(target, run, NULL, name, options);
    if (strchr(name, '<') && target->source && !ts_target_is_command(target) && !ts_is_file(name))
        return kernel_reference(target, run, target->source, name, options);
    ts_target *reference = file_reference(target, run, options, error);
    if (!reference && !ts_is_file(name) && !strpbrk(name, "./:"))
        ts_error_set(error, "no kernel, file or scenario has that name");
    return reference;
}
