// Finds a variant's stops in one run, and narrates them from it.
#include <stdlib.h>
#include <string.h>

#include "lesson/evaluate.h"

// In events looked at and operators applied: a second or so.
#define MAX_WORK 20000000

struct ts_lesson {
    ts_evaluator evaluator;
    ts_scenario *scenario;
    const ts_variant *variant;
    TS_VECTOR(ts_lesson_stop) stops;
    TS_VECTOR(const char *) problems;
    ts_arena arena;
};

static void add_parts(ts_evaluator *evaluator, const ts_context *context,
                      const ts_template_part *part, ts_buffer *text)
{
    for (; part && !evaluator->failed; part = part->next) {
        if (part->literal)
            ts_buffer_printf(text, "%s", part->literal);
        else if (part->value)
            ts_evaluated_text(evaluator, ts_evaluate(evaluator, context, part->value), false, text);
        else if (ts_evaluate_truth(evaluator, context, part->condition))
            add_parts(evaluator, context, part->if_true, text);
        else
            add_parts(evaluator, context, part->if_false, text);
    }
}

static void narrate(ts_evaluator *evaluator, ts_moment moment, const char *template,
                    ts_buffer *text)
{
    ts_template_part *first;
    if (evaluator->failed)
        return;
    evaluator->failed =
        !ts_template_parse(template, &evaluator->scratch, &first, &evaluator->error);
    add_parts(evaluator, &(ts_context){moment, NULL}, first, text);
}

static const char *narration(ts_lesson *lesson, ts_moment moment, const char *template)
{
    if (!template)
        return NULL;
    ts_buffer text = {0};
    narrate(&lesson->evaluator, moment, template, &text);
    const char *kept = ts_arena_copy(&lesson->arena, text.data, text.size);
    free(text.data);
    return kept;
}

static bool holds(ts_evaluator *evaluator, ts_moment moment, const char *expression)
{
    return ts_evaluated_truth(evaluator, ts_evaluate_text(evaluator, moment, expression));
}

// In the kernel's file, the first from the kernel on, or else the last before it.
static ts_location line_holding(const ts_launch *launch, const char *text)
{
    ts_location kernel = launch->module->functions[launch->kernel].location,
                found = {kernel.source};
    const char *at = kernel.line ? launch->module->sources[kernel.source].text : NULL;
    uint32_t line = 1;
    for (const char *match;
         at && found.line < kernel.line && (match = strstr(at, text)) && *match;) {
        for (; at <= match; at++)
            line += *at == '\n';
        found.line = line;
    }
    return found;
}

static void resolve_view(ts_evaluator *evaluator, const ts_view *view, ts_lesson_stop *resolved)
{
    ts_moment *moment = &resolved->moment;
    const ts_launch *launch = ts_launch_of(evaluator, moment->launch);
    if (view->block)
        moment->block =
            ts_evaluated_index(evaluator, ts_evaluate_text(evaluator, *moment, view->block),
                               ts_volume(launch->grid), "block");
    if (view->thread)
        moment->thread =
            ts_evaluated_index(evaluator, ts_evaluate_text(evaluator, *moment, view->thread),
                               ts_volume(launch->block), "thread");
    resolved->selects_thread = view->thread || resolved->stop->at.thread != TS_NONE;
    if (view->cell) {
        ts_evaluated cell = ts_evaluate_text(evaluator, *moment, view->cell);
        if (cell.kind != TS_EVALUATED_MEMORY) {
            ts_evaluation_fail(evaluator, "'%s' is no cell or array in memory", view->cell);
            return;
        }
        resolved->region = cell.index;
        resolved->offset = cell.offset;
        resolved->size = cell.type->size;
    }
    if (view->line) {
        resolved->line = line_holding(launch, view->line);
        if (!resolved->line.line)
            ts_evaluation_fail(evaluator, "no line of the source holds '%s'", view->line);
    }
    if (view->variable) {
        resolved->variable = ts_variable_named(evaluator, *moment, view->variable);
        if (resolved->variable == TS_NONE)
            ts_evaluation_fail(evaluator, "there is no variable '%s'", view->variable);
    }
}

// False if the stop does not belong in this run.
static bool resolve(ts_lesson *lesson, const ts_stop *stop, ts_lesson_stop *resolved)
{
    ts_evaluator *evaluator = &lesson->evaluator;
    *resolved = (ts_lesson_stop){.stop = stop, .region = TS_NONE, .variable = TS_NONE};
    bool was_found = ts_find_anchor(evaluator, &stop->at, &resolved->moment);
    if (!was_found)
        resolved->moment = ts_lesson_end(lesson);
    if (stop->condition && !holds(evaluator, resolved->moment, stop->condition))
        return false;
    if (!was_found)
        ts_evaluation_fail(evaluator, "this stop's moment never comes in the run");
    resolve_view(evaluator, &stop->view, resolved);
    for (size_t index = 0; index < stop->claims.count; index++)
        if (!holds(evaluator, resolved->moment, stop->claims.items[index]))
            ts_evaluation_fail(evaluator, "the claim '%s' is false in this run",
                               stop->claims.items[index]);
    if (stop->goal)
        holds(evaluator, ts_lesson_end(lesson), stop->goal);
    resolved->say = narration(lesson, resolved->moment, stop->say);
    resolved->ask = narration(lesson, resolved->moment, stop->ask);
    resolved->answer = narration(lesson, resolved->moment, stop->answer);
    resolved->task = narration(lesson, resolved->moment, stop->task);
    return true;
}

// Says whether the evaluation went well, and clears the way for the next.
static bool conclude(ts_evaluator *evaluator, ts_error *error)
{
    bool failed = evaluator->failed;
    if (failed)
        ts_error_set(error, "%s", evaluator->error.message);
    evaluator->failed = false;
    ts_arena_free(&evaluator->scratch);
    return !failed;
}

static void resolve_stops(ts_lesson *lesson)
{
    ts_error problem = {0};
    for (uint32_t index = 0; index < lesson->variant->stop_count; index++) {
        const ts_stop *stop = &lesson->variant->stops[index];
        ts_lesson_stop resolved;
        bool belongs = resolve(lesson, stop, &resolved);
        bool is_sound = conclude(&lesson->evaluator, &problem);
        const char *flaw = is_sound ? lesson->evaluator.doubt.message : problem.message;
        if (flaw)
            TS_PUSH(lesson->problems, ts_arena_format(&lesson->arena, "%s.yaml:%u: %s",
                                                      lesson->scenario->name, stop->line, flaw));
        if (is_sound && belongs)
            TS_PUSH(lesson->stops, resolved);
        ts_error_clear(&lesson->evaluator.doubt);
    }
    ts_error_clear(&problem);
}

static void read_scenario(ts_lesson *lesson, const ts_run_info *info)
{
    ts_error problem = {0};
    const char *file =
        ts_arena_format(&lesson->arena, "%.*s.yaml", (int)strcspn(info->title, ":"), info->title);
    lesson->scenario = ts_scenario_parse(file, info->scenario, &problem);
    if (lesson->scenario)
        lesson->variant = ts_scenario_variant(lesson->scenario, info->variant, &problem);
    if (!lesson->variant) {
        TS_PUSH(lesson->problems, ts_arena_format(&lesson->arena, "%s", problem.message));
        ts_scenario_free(lesson->scenario);
        lesson->scenario = NULL;
    }
    ts_error_clear(&problem);
}

ts_lesson *ts_lesson_open(ts_recording *recording, uint32_t run)
{
    ts_lesson *lesson = ts_alloc(1, sizeof *lesson);
    const ts_recorded_run *recorded = ts_recording_run(recording, run);
    lesson->evaluator = (ts_evaluator){
        .recording = recording, .run_index = run, .run = recorded, .work_left = MAX_WORK};
    if (*recorded->info.scenario)
        read_scenario(lesson, &recorded->info);
    if (lesson->variant && recorded->launch_count)
        resolve_stops(lesson);
    return lesson;
}

void ts_lesson_close(ts_lesson *lesson)
{
    if (!lesson)
        return;
    if (lesson->evaluator.timeline)
        ts_timeline_close(lesson->evaluator.timeline);
    ts_error_clear(&lesson->evaluator.error);
    ts_error_clear(&lesson->evaluator.doubt);
    ts_scenario_free(lesson->scenario);
    ts_arena_free(&lesson->arena);
    free(lesson->stops.items);
    free(lesson->problems.items);
    free(lesson);
}

const ts_scenario *ts_lesson_scenario(const ts_lesson *lesson)
{
    return lesson->scenario;
}

const ts_variant *ts_lesson_variant(const ts_lesson *lesson)
{
    return lesson->variant;
}

const ts_lesson_stop *ts_lesson_stops(const ts_lesson *lesson, size_t *count)
{
    *count = lesson->stops.count;
    return lesson->stops.items;
}

ts_texts ts_lesson_problems(const ts_lesson *lesson)
{
    return (ts_texts){lesson->problems.items, lesson->problems.count};
}

ts_moment ts_lesson_end(ts_lesson *lesson)
{
    uint32_t launches = lesson->evaluator.run->launch_count;
    return launches ? ts_launch_end(&lesson->evaluator, (ts_moment){.launch = launches - 1})
                    : (ts_moment){0};
}

static ts_evaluator *begin(ts_lesson *lesson, ts_moment moment)
{
    lesson->evaluator.work_left = MAX_WORK;
    if (moment.launch >= lesson->evaluator.run->launch_count)
        ts_evaluation_fail(&lesson->evaluator, "the run has no such launch");
    return &lesson->evaluator;
}

bool ts_lesson_evaluate(ts_lesson *lesson, ts_moment moment, const char *expression, double *value,
                        ts_error *error)
{
    ts_evaluator *evaluator = begin(lesson, moment);
    *value = ts_evaluated_number(evaluator, ts_evaluate_text(evaluator, moment, expression));
    return conclude(evaluator, error);
}

bool ts_lesson_narrate(ts_lesson *lesson, ts_moment moment, const char *template, ts_buffer *text,
                       ts_error *error)
{
    ts_evaluator *evaluator = begin(lesson, moment);
    narrate(evaluator, moment, template, text);
    return conclude(evaluator, error);
}

bool ts_lesson_goal_met(ts_lesson *lesson, const char *goal)
{
    ts_error ignored = {0};
    ts_evaluator *evaluator = begin(lesson, ts_lesson_end(lesson));
    bool is_met = holds(evaluator, ts_lesson_end(lesson), goal);
    is_met &= conclude(evaluator, &ignored);
    ts_error_clear(&ignored);
    return is_met && evaluator->run->status.ending == TS_END_FINISHED;
}
