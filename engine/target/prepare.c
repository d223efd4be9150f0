// Turns a target into a job: compiled now, or with no toolkit from the PTX in a recording.
#include <stdlib.h>
#include <string.h>

#include "job/parameters.h"
#include "target/state.h"

bool ts_nvcc_is_present(void)
{
    char *nvcc = ts_find_nvcc();
    bool is_present = nvcc != NULL;
    free(nvcc);
    return is_present;
}

static ts_program *compile(const ts_target *target, uint32_t arch, ts_error *error)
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
    ts_program *program = ts_compile(target->source, &compile_options, error);
    free(flags.items);
    return program;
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
    if (options->on != TS_MACHINE_ANY)
        ts_buffer_printf(&text, " --on %s", options->on == TS_MACHINE_GPU ? "gpu" : "sim");
    if (options->optimize)
        ts_buffer_printf(&text, " --optimize");
    const char *command = ts_arena_copy(&target->state->arena, text.data, text.size);
    free(text.data);
    return command;
}

static ts_job *scenario_job(ts_target *target, uint32_t arch, ts_error *error)
{
    struct ts_target_state *state = target->state;
    const ts_program *program;
    if (!ts_nvcc_is_present() && !ts_asks_for_new_build(&target->options) &&
        ts_target_has_current_recording(target, error)) {
        program = ts_recording_run(state->recording, 0)->programs[0];
    } else {
        ts_error_clear(error);
        program = state->program = compile(target, arch, error);
    }
    if (!program)
        return NULL;
    ts_job *job =
        ts_job_from_plan(program, &target->variant->plan, &target->options.launch, NULL, error);
    if (!job)
        ts_error_set(error, "%s: %s", target->title, error->message);
    return job;
}

static ts_job *make_job(ts_target *target, uint32_t arch, ts_error *error)
{
    struct ts_target_state *state = target->state;
    const ts_launch_settings *changes = &target->options.launch;
    if (state->program)
        ts_program_free(state->program);
    state->program = NULL;
    switch (target->kind) {
    case TS_TARGET_SCENARIO:
        return scenario_job(target, arch, error);
    case TS_TARGET_RECORDING:
        return ts_job_from_recording(state->recording, target->options.run, changes, error);
    case TS_TARGET_KERNEL:
        state->program = compile(target, arch, error);
        return state->program ? ts_job_from_plan(state->program, &(ts_plan){0}, changes,
                                                 command_so_far(target), error)
                              : NULL;
    default:
        ts_error_set(error, "%s is a whole program; record it first, and use the recording",
                     target->title);
        return NULL;
    }
}

static bool narrow_tracing(ts_job *job, const ts_target_options *options, ts_error *error)
{
    uint32_t launches = 0;
    bool traces_any = false;
    for (size_t index = 0; index < job->steps.count; index++) {
        ts_launch_request *launch = &job->steps.items[index].launch;
        if (job->steps.items[index].kind != TS_JOB_LAUNCH)
            continue;
        if (options->blocks.count) {
            launch->first_traced = options->blocks.first;
            launch->traced_count = options->blocks.count;
        }
        if (options->launches.count &&
            launches - options->launches.first >= options->launches.count)
            launch->traced_count = 0;
        launches++;
        traces_any |= launch->traced_count && launch->first_traced < ts_volume(launch->grid);
    }
    return traces_any || !(options->blocks.count || options->launches.count) ||
           ts_fail(error, "--blocks and --launch leave nothing to trace");
}

const ts_job *ts_target_job(ts_target *target, uint32_t arch, ts_error *error)
{
    struct ts_target_state *state = target->state;
    if (state->job)
        return state->job;
    ts_job *job = make_job(target, arch, error);
    if (job && narrow_tracing(job, &target->options, error))
        return state->job = job;
    ts_job_free(job);
    return NULL;
}
