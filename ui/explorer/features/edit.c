// Edit and look again: `e` opens an editor at the current line, and a saved change runs anew.
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/inotify.h>
#endif

#include "base/output.h"
#include "explorer/features/features.h"
#include "run/comparison.h"

#define SETTLE_SECONDS 0.1 // an editor may save in several steps

extern char **environ;

typedef struct watched_file {
    char *path;
    ts_buffer text; // as it was last run
} watched_file;

typedef struct editing {
    TS_VECTOR(watched_file) files; // the target's own source is the first
    int notices;                   // readable when a file in their folders is saved; or -1
    double look_at;                // when to compare the files; 0 for never
    // Where the user stood, to go back there in the new run.
    const held_run *awaited;
    uint32_t launch;
    ts_location line;
} editing;

// A recording may come from a stranger, so the files that it names are never opened.
static bool is_editable(explorer *app)
{
    return app->run && app->run->target && app->run->target->source;
}

// A source is named from the working folder, or else from the main file's.
static char *find_source(const ts_target *target, const char *name)
{
    const char *slash = strrchr(target->source, '/');
    char *beside =
        ts_format("%.*s%s", slash ? (int)(slash + 1 - target->source) : 0, target->source, name);
    char *path = realpath(beside, NULL);
    free(beside);
    return path ? path : realpath(name, NULL);
}

static bool read_anew(watched_file *file)
{
    ts_buffer text = {0};
    ts_error unused = {0};
    bool changed = ts_read_file(file->path, TS_MAX_SOURCE_BYTES, &text, &unused) &&
                   strcmp(text.data, ts_buffer_text(&file->text)) != 0;
    ts_error_clear(&unused);
    free(changed ? file->text.data : text.data);
    if (changed)
        file->text = text;
    return changed;
}

// Editors replace a file as often as they rewrite it, so it is the folder that is watched.
static void watch_folder(editing *state, const char *path)
{
#ifdef __linux__
    if (state->files.count == 1)
        state->notices = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    char *folder = ts_copy(path, (size_t)(strrchr(path, '/') + 1 - path));
    inotify_add_watch(state->notices, folder, IN_CLOSE_WRITE | IN_MOVED_TO);
    free(folder);
#else
    (void)state, (void)path;
#endif
}

// Takes over `path`, a real path or NULL.
static void watch_file(editing *state, char *path)
{
    bool is_new = path;
    for (size_t i = 0; is_new && i < state->files.count; i++)
        is_new = strcmp(state->files.items[i].path, path) != 0;
    if (!is_new) {
        free(path);
        return;
    }
    TS_PUSH(state->files, (watched_file){.path = path});
    read_anew(&state->files.items[state->files.count - 1]);
    watch_folder(state, path);
}

static void stop_watching(explorer *app)
{
    editing *state = feature_state(app, &edit_feature);
    if (state->files.count)
        close(state->notices);
    for (size_t i = 0; i < state->files.count; i++) {
        free(state->files.items[i].path);
        free(state->files.items[i].text.data);
    }
    free(state->files.items);
    *state = (editing){.notices = -1};
}

static void watch_target(explorer *app, editing *state)
{
    const ts_target *target = app->run->target;
    char *source = realpath(target->source, NULL);
    if (state->files.count && (!source || strcmp(source, state->files.items[0].path) != 0))
        stop_watching(app);
    watch_file(state, source);
    watch_file(state, realpath(target->path, NULL));
    for (size_t i = 0; i < target->options.more_sources.count; i++)
        watch_file(state, realpath(target->options.more_sources.items[i], NULL));
    for (uint32_t i = 0; app->module && i < app->module->source_count; i++)
        watch_file(state, find_source(target, app->module->sources[i].path));
}

static void return_to_line(explorer *app, editing *state)
{
    state->awaited = NULL;
    if (ts_has_expectations(&app->run->target->options.expectations)) // it opens at its fault
        return;
    if (app->view.step || app->view.launch || state->launch >= run_record(app->run)->launch_count)
        return;
    explorer_show_launch(app, app->view.run, state->launch);
    if (state->line.line && state->line.source < app->module->source_count)
        go_to_line(app, state->line);
    explorer_say(app, ROLE_GOOD, "Ran again with your change.");
}

static void run_changed(explorer *app)
{
    editing *state = feature_state(app, &edit_feature);
    if (!app->screen || !is_editable(app)) {
        stop_watching(app);
        return;
    }
    watch_target(app, state);
    if (app->run == state->awaited && !app->run->worker)
        return_to_line(app, state);
}

static void run_again(explorer *app, const ts_target_options *options)
{
    editing *state = feature_state(app, &edit_feature);
    ts_error error = {0};
    ts_target *target = ts_target_with(app->run->target, options, &error);
    if (!target) {
        explorer_report(app, error.message);
        ts_error_clear(&error);
        return;
    }
    state->launch = app->view.launch;
    state->line = app->timeline && app->view.step ? current_line(app) : (ts_location){0};
    explorer_show_overlay(app, NULL);
    explorer_start(app, target);
    state->awaited = app->pending;
}

static void run_again_if_changed(explorer *app)
{
    editing *state = feature_state(app, &edit_feature);
    bool changed = false;
    state->look_at = 0;
    for (size_t i = 0; i < state->files.count; i++)
        changed |= read_anew(&state->files.items[i]);
    if (changed)
        run_again(app, &app->run->target->options);
}

// The editor's setting may hold arguments, so a shell splits it. The file's name stays a word.
static bool run_editor(const char *path, uint32_t line, int keyboard)
{
    const char *editor = getenv("EDITOR");
    if (!editor || !*editor)
        editor = getenv("VISUAL");
    if (!editor || !*editor)
        editor = "vi";
    bool is_vs_code = strstr(editor, "code") == editor;
    char *script = ts_format("%s %s", editor, is_vs_code ? "-g \"$2:$1\"" : "\"+$1\" \"$2\"");
    char *number = ts_format("%u", line);
    const char *arguments[] = {"sh", "-c", script, "sh", number, path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, keyboard, STDIN_FILENO);
    pid_t child;
    int status = -1;
    if (!posix_spawnp(&child, "sh", &actions, NULL, (char **)arguments, environ))
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    posix_spawn_file_actions_destroy(&actions);
    free(number);
    free(script);
    return status == 0;
}

// nvcc writes "k.cu(12): error".
static char *first_error(const ts_target *target, const char *report, uint32_t *line)
{
    const char *end = strstr(report, "): error"), *start = end, *bracket = NULL;
    for (; end && start > report && start[-1] != '\n'; start--)
        if (!bracket && *start == '(')
            bracket = start;
    if (!bracket)
        return NULL;
    char *name = ts_copy(start, (size_t)(bracket - start)), *path = find_source(target, name);
    *line = (uint32_t)strtoul(bracket + 1, NULL, 10);
    free(name);
    return path;
}

static char *place_to_edit(explorer *app, uint32_t *line)
{
    const ts_target *target = app->run->target;
    char *path = NULL;
    if (app->view.overlay && app->view.overlay == pane_named("report"))
        path = first_error(target, ts_buffer_text(&app->report), line);
    ts_location place = app->timeline ? selected_line(app) : (ts_location){0};
    if (!path && place.line) {
        path = find_source(target, app->module->sources[place.source].path);
        *line = place.line;
    }
    return path ? path : realpath(target->source, NULL);
}

static bool is_installed(const char *path)
{
    char *folder = ts_shipped_path("kernels"), *real = folder ? realpath(folder, NULL) : NULL;
    bool is_inside = real && !strncmp(path, real, strlen(real)) && path[strlen(real)] == '/';
    free(folder);
    free(real);
    return is_inside;
}

// A lesson's kernel is edited in the working folder. A copy from an earlier day is taken up again.
static char *own_copy(explorer *app)
{
    const ts_target *lesson = app->run->target;
    char *path = ts_format("%s-%s", lesson->scenario->name, ts_file_name(lesson->source));
    ts_buffer text = {0};
    ts_error error = {0};
    if (!ts_is_file(path) &&
        !(ts_read_file(lesson->source, TS_MAX_SOURCE_BYTES, &text, &error) &&
          ts_write_output(path, TS_OUTPUT_NEW, text.data, text.size, &error))) {
        explorer_say(app, ROLE_ERROR, "No copy of the lesson could be made: %s", error.message);
        free(path);
        path = NULL;
    }
    ts_error_clear(&error);
    free(text.data);
    return path;
}

static void edit(explorer *app, const request *asked)
{
    (void)asked;
    uint32_t line = 1;
    char *path = place_to_edit(app, &line);
    if (!path) {
        explorer_say(app, ROLE_ERROR, "%s is gone.", app->run->target->source);
        return;
    }
    bool needs_copy = app->run->target->scenario && is_installed(path);
    if (needs_copy) {
        free(path);
        path = own_copy(app);
    }
    if (!path)
        return;
    terminal_leave(app->screen);
    bool succeeded = run_editor(path, line, terminal_key_descriptor(app->screen));
    terminal_enter(app->screen);
    if (!succeeded)
        explorer_say(app, ROLE_WARNING, "The editor failed. $EDITOR chooses one.");
    ts_target_options options = app->run->target->options;
    options.source = path;
    if (needs_copy)
        run_again(app, &options);
    else
        run_again_if_changed(app);
    free(path);
}

static bool can_edit(explorer *app)
{
    return app->screen && is_editable(app) &&
           (!app->view.overlay || app->view.overlay != pane_named("gallery"));
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    const editing *state = feature_state(app, &edit_feature);
    if (state->look_at)
        alarm->at = state->look_at;
    else if (state->files.count)
        alarm->descriptor = state->notices;
}

static void wake(explorer *app)
{
    editing *state = feature_state(app, &edit_feature);
    char notices[4096];
    while (read(state->notices, notices, sizeof notices) > 0)
        continue;
    if (state->look_at)
        run_again_if_changed(app);
    else
        state->look_at = ts_seconds() + SETTLE_SECONDS;
}

static const action actions[] = {
    {"edit", "e", "edit the source at this line; saving runs it again", edit, .hint = "e edit",
     .rank = 72, .when = can_edit, .anywhere = true},
};

const feature edit_feature = {
    "Runs",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(editing),
    .open = stop_watching,
    .close = stop_watching,
    .run_changed = run_changed,
    .set_alarm = set_alarm,
    .wake = wake,
};
