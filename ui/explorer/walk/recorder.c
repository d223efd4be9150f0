// Records a walk-through: a line for each change of scene.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output.h"
#include "explorer/features/stops.h"
#include "explorer/walk/walk_file.h"

#define GROWTH_SECONDS 0.5 // between saves of a run that is still being made

typedef struct recorder {
    char *path;      // NULL unless it records
    walk_file *file; // from the first scene on
    json_t *scene;   // the latest
    ts_buffer stop;  // the marker of the latest scene's stop, if it had one
    double started, saved_at;
} recorder;

static recorder *recorder_of(explorer *app)
{
    return feature_state(app, &recorder_feature);
}

static bool is_recording(explorer *app)
{
    return recorder_of(app)->path != NULL;
}

uint32_t saved_run(explorer *app, uint32_t run)
{
    walk_file *file = recorder_of(app)->file;
    return file ? walk_file_add_run(file, app->runs.items[run]) : run;
}

static void forget(recorder *state)
{
    if (state->file)
        walk_file_close(state->file);
    json_decref(state->scene);
    free(state->stop.data);
    free(state->path);
    *state = (recorder){0};
}

// Takes over the line.
static bool write_line(recorder *state, json_t *line, ts_error *error)
{
    state->saved_at = ts_seconds();
    json_t *timed =
        json_pack("{sf}", "time", round((state->saved_at - state->started) * 1e3) / 1e3);
    json_object_update_new(timed, line);
    bool written = walk_file_add_line(state->file, timed, error);
    json_decref(timed);
    return written;
}

static json_t *changes(const json_t *before, const json_t *after)
{
    json_t *changed = json_object();
    const char *name;
    for (size_t part = 0; (name = scene_part_name(part)); part++) {
        json_t *old = json_object_get(before, name), *new = json_object_get(after, name);
        if ((old || new) && !json_equal(old, new))
            json_object_set(changed, name, new ? new : json_null());
    }
    return changed;
}

static void add_marker(explorer *app, const request *asked, json_t *line)
{
    recorder *state = recorder_of(app);
    ts_buffer stop = {0};
    if (current_stop(app))
        stop_label(app, &stop);
    if (stop.size && strcmp(stop.data, ts_buffer_text(&state->stop)) != 0)
        json_object_set_new(line, "marker", scene_text(stop.data));
    if (asked && strcmp(asked->action, "set-note") == 0 && *asked->text)
        json_object_set_new(line, "marker", scene_text(asked->text));
    free(state->stop.data);
    state->stop = stop;
}

static bool write_scene(explorer *app, const request *asked, ts_error *error)
{
    recorder *state = recorder_of(app);
    if (!state->file) {
        state->file = walk_file_open(state->path, error);
        state->started = ts_seconds();
    }
    if (!state->file)
        return false;
    json_t *scene = scene_capture(app), *line = changes(state->scene, scene);
    json_decref(state->scene);
    state->scene = scene;
    add_marker(app, asked, line);
    bool is_due = app->run->worker && ts_seconds() - state->saved_at >= GROWTH_SECONDS;
    if (!json_object_size(line) && !is_due) {
        json_decref(line);
        return true;
    }
    if (asked)
        json_object_set_new(line, "action", json_string(asked->action));
    if (asked && asked->key)
        json_object_set_new(line, "key", scene_text(asked->key));
    return write_line(state, line, error);
}

static void record(explorer *app, const request *asked)
{
    bool is_in_gallery = app->view.overlay && app->view.overlay == pane_named("gallery");
    if (!is_recording(app) || !app->run || is_in_gallery)
        return;
    ts_error error = {0};
    if (!write_scene(app, asked, &error)) {
        explorer_say(app, ROLE_ERROR, "Recording has stopped: %s", error.message);
        forget(recorder_of(app));
    }
    ts_error_clear(&error);
}

static void record_frame(explorer *app)
{
    record(app, NULL);
}

static bool finish(explorer *app, ts_error *error)
{
    recorder *state = recorder_of(app);
    bool saved = !state->file || write_line(state, json_pack("{sb}", "end", true), error);
    forget(state);
    return saved;
}

char *unused_file_name(const explorer *app, const char *kind, const char *suffix)
{
    enum { LONGEST_STEM = 100 };
    const char *title = run_record(app->run)->info.title;
    char *stem = ts_copy(title, TS_MIN(strlen(title), LONGEST_STEM)), *name = NULL;
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = letter == stem ? '_' : '-';
    struct stat status;
    for (unsigned number = 1; !name || lstat(name, &status) == 0; number++) {
        free(name);
        name = ts_format("%s-%s%u.%s", stem, kind, number, suffix);
    }
    free(stem);
    return name;
}

static void start(explorer *app, const request *asked)
{
    (void)asked;
    recorder_of(app)->path = unused_file_name(app, "walk", "tstep");
    record(app, NULL);
}

static void stop(explorer *app, const request *asked)
{
    (void)asked;
    char *path = ts_copy_text(recorder_of(app)->path);
    ts_error error = {0};
    if (finish(app, &error))
        explorer_say(app, ROLE_GOOD, "Saved. To play it: tilestep replay %s", path);
    else
        explorer_say(app, ROLE_ERROR, "%s", error.message);
    ts_error_clear(&error);
    free(path);
}

static bool can_stop(explorer *app)
{
    return recorder_of(app)->file != NULL;
}

static style header(explorer *app, ts_buffer *text)
{
    if (is_recording(app))
        ts_buffer_printf(text, GLYPH_RUNNING "REC");
    return ROLE_ERROR | STYLE_REVERSE;
}

// A file that cannot be written is found out now, not after the class has begun.
static void take_options(explorer *app)
{
    const char *path = app->options.record;
    if (path && ts_output_is_possible(path, TS_OUTPUT_RECORDING, &app->failure))
        recorder_of(app)->path = ts_copy_text(path);
}

static void release(explorer *app)
{
    ts_error error = {0}; // all but the end mark is in the file already
    finish(app, &error);
    ts_error_clear(&error);
}

static const action actions[] = {
    {"stop-recording", "R", NULL, stop, .hint = "R end recording", .rank = 29, .when = can_stop,
     .anywhere = true},
    {"record", "R", "record a walk-through, or end it", start, .when = has_run, .anywhere = true},
};

const feature recorder_feature = {
    "Presenting",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(recorder),
    .open = take_options,
    .close = release,
    .after_action = record,
    .settled = record_frame,
    .header = header,
};
