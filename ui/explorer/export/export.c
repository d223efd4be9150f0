// Puts an explorer with no terminal through a moment, a lesson or a walk-through.
#include "explorer/export/export.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/export/page.h"
#include "explorer/export/picture.h"
#include "explorer/features/stops.h"

#define MAX_PLAYED_BYTES (1024 * TS_MIB)
#define MOST_PHASE_FRAMES 200

typedef struct exporter {
    const export_options *options;
    explorer *app; // for the target in hand, as is the walk-through
    script walk;
    playback player;
    asciicast cast;
    web_page page;
    ts_error *warning, *error;
} exporter;

static bool lacks(exporter *job, const char *what)
{
    return ts_fail(job->error, "%s has no %s", job->app->options.target->title, what);
}

static bool go_to_stop(exporter *job)
{
    size_t count = stops_of(job->app).count;
    if (job->options->number >= count)
        return count ? ts_fail(job->error, "there are only %zu stops", count) : lacks(job, "stops");
    show_stop(job->app, job->options->number, job->options->answered);
    return true;
}

static bool go_to_step(exporter *job)
{
    explorer *app = job->app;
    uint32_t launches = run_record(app->run)->launch_count;
    if (job->options->launch >= launches)
        return ts_fail(job->error, "there %s only %u launch%s", launches == 1 ? "is" : "are",
                       launches, launches == 1 ? "" : "es");
    explorer_show_launch(app, app->view.run, job->options->launch);
    if (job->options->number > ts_timeline_last_step(app->timeline))
        return ts_fail(job->error, "the last step of launch %u is %" PRIu64, app->view.launch + 1,
                       ts_timeline_last_step(app->timeline));
    explorer_go(app, job->options->number);
    return true;
}

static bool go_to_time(exporter *job)
{
    if (!job->walk.lines.count)
        return lacks(job, "walk-through");
    if (job->options->seconds > ceil(job->walk.seconds))
        return ts_fail(job->error, "the walk-through lasts only %.1f seconds", job->walk.seconds);
    script_show(job->app, &job->walk, script_line_at(&job->walk, job->options->seconds));
    return true;
}

static bool go_to_key_moment(exporter *job)
{
    explorer *app = job->app;
    stop_list stops = stops_of(app);
    for (size_t i = 0; i < stops.count; i++)
        if (stops.items[i].stop->is_key) {
            show_stop(app, i, job->options->answered);
            return true;
        }
    if (app->timeline) {
        explorer_show_launch(app, app->view.run, run_record(app->run)->launch_count - 1);
        explorer_go(app, TS_NO_STEP);
    }
    return true;
}

static bool show_pane_alone(exporter *job)
{
    const pane *wanted = pane_named(job->options->pane);
    view_state *view = &job->app->view;
    if (!wanted || wanted->kind == PANE_DIALOG || wanted == pane_named("gallery"))
        return ts_fail(job->error,
                       "there is no pane '%s'; choose source, threads, variables, memory, printf, "
                       "timeline, tiles, findings or cost",
                       job->options->pane);
    view->full_screen = true;
    view->overlay = wanted->kind == PANE_TILED ? NULL : wanted;
    view->focus = wanted->kind == PANE_TILED ? wanted : view->focus;
    return true;
}

static bool export_moment(exporter *job, ts_buffer *output)
{
    static bool (*const go_to[])(exporter *) = {[MOMENT_KEY] = go_to_key_moment,
                                                [MOMENT_STOP] = go_to_stop,
                                                [MOMENT_STEP] = go_to_step,
                                                [MOMENT_TIME] = go_to_time};
    if (!go_to[job->options->moment](job) || (job->options->pane && !show_pane_alone(job)))
        return false;
    explorer_draw(job->app, job->options->width, job->options->height);
    if (job->options->format == EXPORT_SVG)
        canvas_svg(&job->app->page, job->app->palette, output);
    else
        canvas_text(&job->app->page, output);
    return true;
}

static bool has_room(const exporter *job)
{
    return job->cast.output->size + page_size(&job->page) <= MAX_PLAYED_BYTES;
}

static bool add_frame(void *context, const played_frame *frame)
{
    exporter *job = context;
    if (job->options->format == EXPORT_HTML) {
        page_frame(&job->page, frame);
    } else {
        asciicast_frame(&job->cast, frame->time, frame->page);
        if (*frame->marker)
            asciicast_marker(&job->cast, frame->time, frame->marker);
    }
    return has_room(job);
}

static void begin_run(exporter *job)
{
    explorer *app = job->app;
    const char *name = run_record(app->run)->info.title;
    ts_lesson *lesson = run_lesson(app->run);
    const ts_variant *variant = job->walk.lines.count ? NULL : ts_lesson_variant(lesson);
    job->cast.palette = job->page.palette = app->palette;
    // A variant's title might give away the answer to its question.
    if (job->options->format == EXPORT_HTML)
        page_chapter(&job->page, name, variant ? ts_lesson_scenario(lesson)->title : "",
                     variant ? variant->name : name);
    else if (!job->cast.rows.count)
        asciicast_begin(&job->cast, job->options->width, job->options->height, name);
}

static bool play_run(exporter *job)
{
    explorer *app = job->app;
    if (!job->walk.lines.count && !app->timeline)
        return lacks(job, "launch to play");
    begin_run(job);
    if (job->walk.lines.count)
        play_walk(&job->player, app, &job->walk);
    else if (stops_of(app).count)
        play_stops(&job->player, app);
    else if (!play_phases(&job->player, app, MOST_PHASE_FRAMES))
        ts_error_set(job->warning,
                     "only the first %d steps of %s are played; to choose others, record a "
                     "walk-through with --record FILE",
                     MOST_PHASE_FRAMES, app->options.target->title);
    if (!job->player.time)
        return lacks(job, "traced launch to play");
    return has_room(job) || ts_fail(job->error, "the output would pass the limit of %llu MiB",
                                    MAX_PLAYED_BYTES / TS_MIB);
}

static bool open_run(exporter *job)
{
    explorer *app = job->app;
    const export_options *options = job->options;
    const ts_target *given = app->options.target;
    ts_target *target =
        app->failure.message ? NULL : ts_target_with(given, &given->options, &app->failure);
    if (target) {
        explorer_start(app, target);
        explorer_wait(app);
    }
    if (app->failure.message)
        return ts_fail(job->error, "%s", app->failure.message);
    if (app->message.size)
        ts_error_set(job->warning, "%s", app->message.data);
    ts_buffer_clear(&app->message);
    if (export_plays(options) ? options->of_stops : options->moment != MOMENT_TIME)
        return true;
    bool has_walk = script_read(&job->walk, app->run->recording);
    if (job->walk.flaw.message)
        ts_error_set(has_walk ? job->warning : job->error, "%s", job->walk.flaw.message);
    return has_walk || !job->walk.flaw.message;
}

static bool export_target(exporter *job, const ts_target *target, ts_buffer *output)
{
    explorer_options view = job->options->view;
    view.target = target;
    job->app = explorer_new(&view);
    bool exported =
        open_run(job) && (export_plays(job->options) ? play_run(job) : export_moment(job, output));
    script_free(&job->walk);
    explorer_free(job->app);
    return exported;
}

static const char *title_of(const export_options *options)
{
    const ts_target *first = options->targets[0],
                    *last = options->targets[options->target_count - 1];
    if (!first->scenario)
        return first->title;
    return strcmp(first->path, last->path) == 0 ? first->scenario->title : "Lessons";
}

bool explorer_export(const export_options *options, ts_buffer *output, ts_error *warning,
                     ts_error *error)
{
    canvas_set_locale();
    exporter job = {options, .player = {options->width, options->height, add_frame, &job},
                    .cast.output = output, .warning = warning, .error = error};
    bool exported = true;
    for (size_t i = 0; exported && i < (export_plays(options) ? options->target_count : 1); i++)
        exported = export_target(&job, options->targets[i], output);
    if (job.cast.rows.count)
        asciicast_end(&job.cast, job.player.time);
    if (job.page.chapters.size)
        page_end(&job.page, title_of(options), job.player.time, output);
    return exported;
}
