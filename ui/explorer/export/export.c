// Puts an explorer with no terminal through a moment, a lesson or a walk-through.
#include "explorer/export/export.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "explorer/export/picture.h"
#include "explorer/features/stops.h"
#include "explorer/walk/script.h"

// How long a stop stays in an asciicast.
#define LOOKING_SECONDS 2.5
#define LETTERS_PER_SECOND 18.0
#define THINKING_SECONDS 3.0

#define MAX_CAST_BYTES (1024 * TS_MIB)

typedef struct exporter {
    const export_options *options;
    explorer *app;
    script walk;
    asciicast cast;
    ts_error *error;
} exporter;

static bool lacks(exporter *job, const char *what)
{
    return ts_fail(job->error, "%s has no %s", job->options->view.target->title, what);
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
                       "timeline, findings or cost",
                       job->options->pane);
    view->full_screen = true;
    view->overlay = wanted->kind == PANE_TILED ? NULL : wanted;
    view->focus = wanted->kind == PANE_TILED ? wanted : view->focus;
    return true;
}

static void draw(exporter *job)
{
    explorer_draw(job->app, job->options->width, job->options->height);
}

static bool export_moment(exporter *job, ts_buffer *output)
{
    static bool (*const go_to[])(exporter *) = {[MOMENT_KEY] = go_to_key_moment,
                                                [MOMENT_STOP] = go_to_stop,
                                                [MOMENT_STEP] = go_to_step,
                                                [MOMENT_TIME] = go_to_time};
    if (!go_to[job->options->moment](job) || (job->options->pane && !show_pane_alone(job)))
        return false;
    draw(job);
    if (job->options->format == EXPORT_SVG)
        canvas_svg(&job->app->page, job->app->palette, output);
    else
        canvas_text(&job->app->page, output);
    return true;
}

// Empties the label, which becomes a marker if it says anything.
static void add_frame(exporter *job, double time, ts_buffer *label)
{
    draw(job);
    asciicast_frame(&job->cast, time, &job->app->page);
    if (label->size)
        asciicast_marker(&job->cast, time, label->data);
    ts_buffer_clear(label);
}

// These two return how long it lasts.
static double cast_walk(exporter *job, ts_buffer *label)
{
    const script *walk = &job->walk;
    for (size_t i = 0; i < walk->lines.count && job->cast.output->size <= MAX_CAST_BYTES; i++) {
        script_show(job->app, walk, i);
        if (walk->lines.items[i].is_marked)
            script_marker(walk, i, label);
        add_frame(job, walk->lines.items[i].time, label);
    }
    return walk->seconds;
}

static double cast_stops(exporter *job, ts_buffer *text)
{
    explorer *app = job->app;
    double time = 0;
    do {
        const ts_lesson_stop *stop = current_stop(app);
        if (stop && !app->view.answered)
            stop_label(app, text);
        add_frame(job, time, text);
        stop_words(app, text);
        time += LOOKING_SECONDS + (double)text->size / LETTERS_PER_SECOND;
        time += stop && stop->ask && !app->view.answered ? THINKING_SECONDS : 0;
        ts_buffer_clear(text);
    } while (advance_lesson(app, FORWARDS));
    return time;
}

static bool export_cast(exporter *job, ts_buffer *output)
{
    bool has_walk = job->walk.lines.count > 0;
    if (!has_walk && !stops_of(job->app).count)
        return ts_fail(job->error,
                       "%s has no %sstops to play; record a walk-through with --record FILE, or "
                       "export a moment as .svg or .txt",
                       job->options->view.target->title,
                       job->options->of_stops ? "" : "walk-through and no ");
    job->cast = (asciicast){output, job->app->palette};
    asciicast_begin(&job->cast, job->options->width, job->options->height,
                    run_record(job->app->run)->info.title);
    ts_buffer scratch = {0};
    asciicast_end(&job->cast, has_walk ? cast_walk(job, &scratch) : cast_stops(job, &scratch));
    free(scratch.data);
    return output->size <= MAX_CAST_BYTES ||
           ts_fail(job->error, "the asciicast would pass the limit of %llu MiB",
                   MAX_CAST_BYTES / TS_MIB);
}

static bool open_run(exporter *job, ts_error *warning)
{
    explorer *app = job->app;
    const export_options *options = job->options;
    const ts_target *given = options->view.target;
    ts_target *target =
        app->failure.message ? NULL : ts_target_with(given, &given->options, &app->failure);
    if (target) {
        explorer_start(app, target);
        explorer_wait(app);
    }
    if (app->failure.message)
        return ts_fail(job->error, "%s", app->failure.message);
    if (app->message.size)
        ts_error_set(warning, "%s", app->message.data);
    ts_buffer_clear(&app->message);
    if (options->format == EXPORT_CAST ? options->of_stops : options->moment != MOMENT_TIME)
        return true;
    bool has_walk = script_read(&job->walk, app->run->recording);
    if (job->walk.flaw.message)
        ts_error_set(has_walk ? warning : job->error, "%s", job->walk.flaw.message);
    return has_walk || !job->walk.flaw.message;
}

bool explorer_export(const export_options *options, ts_buffer *output, ts_error *warning,
                     ts_error *error)
{
    canvas_set_locale();
    exporter job = {.options = options, .app = explorer_new(&options->view), .error = error};
    bool exported = open_run(&job, warning) &&
                    (options->format == EXPORT_CAST ? export_cast : export_moment)(&job, output);
    script_free(&job.walk);
    explorer_free(job.app);
    return exported;
}
