// Works out what a TARGET names.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/descendants.h"
#include "run/target_kind.h"
#include "sim/sim.h"

// The first that claims a name gets it.
static const ts_target_kind *const kinds[] = {
    &ts_answer_kind, &ts_script_kind,     &ts_program_kind,   &ts_kernel_kind,
    &ts_lesson_kind, &ts_executable_kind, &ts_recording_kind,
};

static const char *keep_text(ts_arena *arena, const char *text)
{
    return text ? ts_arena_copy(arena, text, strlen(text)) : NULL;
}

static ts_texts keep_texts(ts_arena *arena, ts_texts texts)
{
    const char **items = ts_arena_alloc(arena, texts.count, sizeof *items);
    for (size_t index = 0; index < texts.count; index++)
        items[index] = keep_text(arena, texts.items[index]);
    return (ts_texts){items, texts.count};
}

static ts_target_options keep_options(ts_arena *arena, ts_target_options options)
{
    options.variant = keep_text(arena, options.variant);
    options.exercise = keep_text(arena, options.exercise);
    options.source = keep_text(arena, options.source);
    options.order = keep_text(arena, options.order);
    options.command = keep_text(arena, options.command);
    options.compiler_flags = keep_texts(arena, options.compiler_flags);
    options.more_sources = keep_texts(arena, options.more_sources);
    options.program_arguments = keep_texts(arena, options.program_arguments);
    options.launch.kernel = keep_text(arena, options.launch.kernel);
    options.launch.arguments = keep_texts(arena, options.launch.arguments);
    ts_expectations *expectations = &options.expectations;
    expectations->values = keep_texts(arena, expectations->values);
    expectations->reference = keep_text(arena, expectations->reference);
    expectations->buffers = keep_texts(arena, expectations->buffers);
    return options;
}

bool ts_describes_launch(const ts_launch_settings *launch)
{
    return launch->grid.x || launch->block.x || launch->has_shared || launch->cooperative ||
           launch->arguments.count;
}

bool ts_asks_for_new_build(const ts_target_options *options)
{
    return options->arch || options->optimize || options->debug || options->compiler_flags.count ||
           options->source;
}

bool ts_asks_for_new_run(const ts_target_options *options)
{
    return options->on != TS_ON_ANY || options->has_seed || options->order ||
           options->launch.kernel || ts_describes_launch(&options->launch) ||
           options->blocks.count || options->launches.count || options->max_events ||
           ts_asks_for_new_build(options);
}

static bool find_kind(ts_target *target, ts_error *error)
{
    for (size_t index = 0; index < TS_COUNT(kinds); index++) {
        target->kind = kinds[index];
        if (target->kind->claims(target))
            return true;
    }
    if (!access(target->path, F_OK))
        return ts_fail(error, "%s is a folder; name a file in it", target->path);
    return ts_fail(error,
                   "'%s' is no file, scenario or command; see 'tilestep list' and "
                   "'tilestep --help'",
                   target->path);
}

static bool check_options(const ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    ts_sim_order order;
    if (options->order && !ts_sim_order_named(options->order, &order))
        return ts_fail(error, "the orders are gpu-like, reversed, late, stale and random, not '%s'",
                       options->order);
    if (options->on == TS_ON_GPU && (options->order || options->has_seed))
        return ts_fail(error,
                       "--seed and --order are for the simulator; a GPU takes its own order");
    if (options->on == TS_ON_GPU && options->skips_others)
        return ts_fail(error, "--skip-others is for the simulator; a GPU runs every block");
    if (!ts_target_is_program(target) && options->more_sources.count)
        return ts_fail(error, "'%s' is one too many: only a whole program takes more files",
                       options->more_sources.items[0]);
    if (!ts_target_is_program(target) && options->stop_after)
        return ts_fail(error,
                       "--stop-after is for a whole program; here --launch chooses launches");
    if (!ts_target_is_program(target) && options->program_arguments.count)
        return ts_fail(error,
                       "only a whole program takes arguments after --; a kernel takes --arg");
    return true;
}

ts_target *ts_new_target(const char *name, const ts_target_options *options)
{
    ts_target *target = ts_alloc(1, sizeof *target);
    struct ts_target_state *state = target->state = ts_alloc(1, sizeof *state);
    target->path = state->name = keep_text(&state->arena, name);
    target->title = ts_file_name(target->path);
    state->spool = -1;
    if (options)
        target->options = keep_options(&state->arena, *options);
    return target;
}

static ts_target *open_target(const char *name, const ts_target_options *options, int spool,
                              ts_error *error)
{
    ts_target *target = ts_new_target(name, options);
    target->state->spool = spool < 0 ? -1 : dup(spool);
    if (find_kind(target, error) && target->kind->open(target, error) &&
        check_options(target, error))
        return target;
    ts_target_close(target);
    return NULL;
}

ts_target *ts_target_open(const char *name, const ts_target_options *options, ts_error *error)
{
    return open_target(name, options, -1, error);
}

ts_target *ts_target_with(const ts_target *target, const ts_target_options *options,
                          ts_error *error)
{
    ts_target *other = open_target(target->state->name, options, target->state->spool, error);
    if (other) { // only one may read the rest
        other->state->is_growing = target->state->is_growing;
        target->state->is_growing = false;
    }
    return other;
}

bool ts_target_is_program(const ts_target *target)
{
    return target->kind->run_process;
}

bool ts_target_is_command(const ts_target *target)
{
    return target->kind->run_process == ts_run_command;
}

bool ts_target_is_recording(const ts_target *target)
{
    return target->kind == &ts_recording_kind;
}

void ts_target_close(ts_target *target)
{
    if (!target)
        return;
    struct ts_target_state *state = target->state;
    ts_job_free(state->job);
    if (state->module)
        ts_module_free(state->module);
    ts_recording_close(state->recording);
    if (state->spool >= 0)
        close(state->spool);
    ts_scenario_free(target->scenario);
    ts_exercise_close(target->exercise);
    ts_arena_free(&state->arena);
    free(state);
    free(target);
}
