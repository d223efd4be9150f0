// An answer to an exercise. It runs on the first case that it fails, or else on the first of all,
// so a run with no finding means that it passes.
#include <stdlib.h>

#include "run/marking.h"
#include "run/target_kind.h"

// Events, not seconds, cut a loop off, so that a busy machine changes no mark.
enum { MAX_EVENTS = 3000000 };

// The path in an answer's mark is as seen from the answer.
static const char *exercise_name(const ts_target *target)
{
    ts_arena *arena = &target->state->arena;
    if (target->options.exercise)
        return target->options.exercise;
    if (ts_language_of(target->path) != TS_CUDA || ts_describes_launch(&target->options.launch))
        return NULL;
    const char *name = ts_exercise_answered_by(target->path, arena);
    size_t folder = (size_t)(ts_file_name(target->path) - target->path);
    return name && ts_is_scenario_path(name) && folder
               ? ts_path_in(arena, ts_arena_copy(arena, target->path, folder - 1), name)
               : name;
}

static bool claims(const ts_target *target)
{
    return exercise_name(target);
}

static bool open_answer(ts_target *target, ts_error *error)
{
    if (!ts_open_source(target, error))
        return false;
    const ts_exercise *exercise = target->exercise = ts_exercise_open(exercise_name(target), error);
    if (!exercise)
        return ts_fail(error, "%s answers an exercise: %s", target->path, error->message);
    ts_target_options *options = &target->options;
    options->on = options->on == TS_ON_ANY ? TS_ON_SIM : options->on;
    options->blocks = options->blocks.count ? options->blocks : (ts_range){0, TS_NONE};
    options->max_events = options->max_events ? options->max_events : MAX_EVENTS;
    options->expectations = (ts_expectations){.reference = exercise->reference,
                                              .buffers = exercise->compared,
                                              .has_rtol = exercise->has_rtol,
                                              .has_atol = exercise->has_atol,
                                              .rtol = exercise->rtol,
                                              .atol = exercise->atol,
                                              .are_fixed = true};
    return true;
}

static const ts_exercise_case *choose_case(const ts_target *target, ts_error *error)
{
    const ts_exercise *exercise = target->exercise;
    const ts_exercise_case *named =
        target->options.variant ? ts_exercise_case_named(exercise, target->options.variant) : NULL;
    if (named)
        return named;
    ts_answer_key *key = ts_answer_key_make(exercise, error);
    if (!key)
        return NULL;
    ts_buffer reasons = {0};
    const ts_exercise_case *failed =
        ts_mark_answer(key, target->source, target->options.compiler_flags, &reasons);
    free(reasons.data);
    ts_answer_key_free(key);
    return failed ? failed : &exercise->cases.items[0];
}

static ts_job *make_job(ts_target *target, ts_error *error)
{
    const ts_module *module = ts_target_compile(target, error);
    const ts_exercise_case *tried = module ? choose_case(target, error) : NULL;
    if (!tried)
        return NULL;
    target->state->variant_name = tried->name;
    return ts_job_from_spec(module, &tried->spec, &target->options.launch, NULL, error);
}

const ts_target_kind ts_answer_kind = {.claims = claims, .open = open_answer, .make_job = make_job};
