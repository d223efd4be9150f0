// A variant of a scenario file: a built-in lesson, or a teacher's own.
#include <stdlib.h>
#include <string.h>

#include "run/target_kind.h"
#include "toolchain/compile.h"
#include "toolchain/machine.h"

static const ts_target_kind lesson_for_another_gpu;

// The file of the built-in scenario with that name, or NULL.
static const char *built_in_path(ts_arena *arena, const char *name)
{
    char *folder = strchr(name, '/') ? NULL : ts_shipped_path("scenarios");
    const char *path = folder ? ts_arena_format(arena, "%s/%s.yaml", folder, name) : NULL;
    free(folder);
    return path && ts_is_file(path) ? path : NULL;
}

// The scenario file that "FILE.yaml", "FILE.yaml:VARIANT" or "NAME:VARIANT" names, or NULL.
static const char *find_file(const ts_target *target, const char **variant)
{
    ts_arena *arena = &target->state->arena;
    const char *name = target->path, *colon = strrchr(name, ':');
    *variant = NULL;
    if (ts_is_scenario_path(name))
        return name;
    const char *stem = colon ? ts_arena_copy(arena, name, (size_t)(colon - name)) : name;
    const char *built_in = built_in_path(arena, stem);
    *variant = colon ? colon + 1 : NULL;
    return built_in || !ts_is_scenario_path(stem) ? built_in : stem;
}

static bool claims(const ts_target *target)
{
    const char *variant;
    return find_file(target, &variant);
}

static bool needs_another_gpu(const ts_variant *variant)
{
    uint32_t arch = variant->arch ? ts_this_machine().arch : 0;
    return arch && (variant->is_arch_exact ? arch != variant->arch : arch < variant->arch);
}

static bool open_lesson(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    const char *variant;
    target->path = find_file(target, &variant);
    target->scenario = ts_scenario_read(target->path, error);
    if (!target->scenario)
        return false;
    target->variant = ts_scenario_variant(
        target->scenario, target->options.variant ? target->options.variant : variant, error);
    if (!target->variant)
        return false;
    target->source = target->options.source ? target->options.source
                                            : ts_path_in(&state->arena, target->scenario->folder,
                                                         target->variant->source);
    target->title = target->scenario->name;
    if (target->scenario->variant_count > 1)
        target->title =
            ts_arena_format(&state->arena, "%s:%s", target->title, target->variant->name);
    state->scenario_text = target->scenario->text;
    state->variant_name = target->variant->name;
    if (target->options.on == TS_ON_ANY && needs_another_gpu(target->variant))
        target->kind = &lesson_for_another_gpu;
    return true;
}

// With no toolkit, the PTX comes from the lesson's recording.
static ts_job *make_job(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    const ts_module *module;
    if (!ts_nvcc_is_present() && !ts_asks_for_new_build(&target->options) &&
        ts_target_has_current_recording(target, error)) {
        module = ts_recording_run(state->recording, 0)->modules[0];
    } else {
        ts_error_clear(error);
        module = ts_target_compile(target, error);
    }
    if (!module)
        return NULL;
    ts_job *job =
        ts_job_from_spec(module, &target->variant->spec, &target->options.launch, NULL, error);
    if (!job)
        ts_error_set(error, "%s: %s", target->title, error->message);
    return job;
}

static ts_job *make_simulated_job(ts_target *target, ts_error *error)
{
    target->options.on = TS_ON_SIM; // which decides what it is compiled for
    return make_job(target, error);
}

static bool always(void)
{
    return true;
}

static bool lacks_nvcc(void)
{
    return !ts_nvcc_is_present();
}

// The narration is today's, whatever it was when the kernel was recorded.
static bool play(const ts_run_spec *spec, const ts_sink *sink, ts_error *why_not)
{
    ts_target *target = spec->target;
    if (!ts_target_has_current_recording(target, why_not)) {
        if (!target->state->recording) // a lesson need not have one
            ts_error_clear(why_not);
        return false;
    }
    ts_run_info info = ts_recording_run(target->state->recording, 0)->info;
    info.title = target->title;
    info.scenario = target->scenario->text;
    info.variant = target->variant->name;
    ts_sink rest = *sink;
    rest.run_begin = NULL;
    if (sink->run_begin)
        sink->run_begin(sink->context, &info);
    ts_recording_play(target->state->recording, 0, &rest);
    return true;
}

const ts_target_kind ts_lesson_kind = {.claims = claims,
                                       .open = open_lesson,
                                       .make_job = make_job,
                                       .avoids_gpu = lacks_nvcc,
                                       .play = play};

static const ts_target_kind lesson_for_another_gpu = {
    .make_job = make_simulated_job, .avoids_gpu = always, .play = play};
