// Being the scheduler: each move makes a new run, and a lesson's challenge is checked against it.
#include <stdlib.h>

#include "explorer/features/schedules.h"
#include "explorer/features/stops.h"
#include "trace/scratch.h"

// Several runs share a file, since a process can keep only so many open.
enum { RUNS_PER_FILE = 32, LABEL_COLUMNS = sizeof "Solved!" };

static const double move_seconds = 10;

typedef struct driving {
    TS_VECTOR(view_state) before; // each move
    ts_scratch scratch;
    uint32_t task_line; // of the stop at which driving began; else 0
} driving;

static driving *state_of(explorer *app)
{
    return feature_state(app, &drive_feature);
}

static bool is_driving(explorer *app)
{
    return app->view.overlay == &drive_pane;
}

const ts_lesson_stop *challenge_of(explorer *app)
{
    stop_list all = stops_of(app);
    const ts_lesson_stop *found = NULL;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].task && (!found || all.items[i].stop->line == state_of(app)->task_line))
            found = &all.items[i];
    return found;
}

bool challenge_is_solved(explorer *app)
{
    const ts_lesson_stop *challenge = challenge_of(app);
    return challenge && run_has_order(app->run, TS_ORDER_DRIVEN) &&
           ts_lesson_goal_met(run_lesson(app->run), challenge->stop->goal);
}

static bool at_challenge(explorer *app)
{
    const ts_lesson_stop *stop = current_stop(app);
    return !is_driving(app) && stop && stop->task;
}

static bool can_drive(explorer *app)
{
    return !is_driving(app) && !app->run->worker && app->launch->traced_count;
}

static void take_over(explorer *app, const request *asked)
{
    (void)asked;
    driving *state = state_of(app);
    bool is_task = at_challenge(app);
    state->task_line = is_task ? current_stop(app)->stop->line : 0;
    if (!run_has_order(app->run, TS_ORDER_DRIVEN))
        state->before.count = 0;
    explorer_show_overlay(app, &drive_pane);
    if (is_task && !app->view.thread_selected)
        explorer_select_thread(app, app->launch->first_traced, 0);
    app->view.thread_selected = true;
}

// Returns the new run's index, or TS_NONE.
static uint32_t simulate_move(explorer *app, const ts_drive *drive, ts_drive_report *report,
                              ts_error *error)
{
    ts_scratch *scratch = &state_of(app)->scratch;
    ts_run_ref from = run_reference(app->run), made = {0};
    bool is_new_file = !scratch->writer;
    if (is_new_file && !ts_scratch_begin(scratch, error))
        return TS_NONE;
    bool ran = ts_drive_run(from, drive, &scratch->sink, report, error) &&
               ts_scratch_latest(scratch, &made, error);
    bool is_kept = ran && report->has_moved;
    if (!ran || made.index + 1 >= RUNS_PER_FILE || (is_new_file && !is_kept))
        ts_scratch_end(scratch);
    if (is_new_file && !is_kept)
        ts_recording_close(scratch->recording);
    return is_kept ? explorer_add_run(app, made.recording, made.index, is_new_file) : TS_NONE;
}

static void show_move(explorer *app, uint32_t run, uint64_t step)
{
    view_state view = app->view;
    TS_PUSH(state_of(app)->before, view);
    view.run = run;
    view.step = step;
    view.stop = TS_NONE;
    view.line = (ts_location){0};
    if (step == TS_NO_STEP && view.launch + 1 < run_record(app->runs.items[run])->launch_count) {
        view.launch++;
        view.step = 0;
        view.region = TS_NONE;
    }
    explorer_set_view(app, view);
}

static void advance(explorer *app, const request *asked)
{
    ts_drive drive = {app->view.launch, app->view.step, selected_threads(app), move_seconds};
    ts_drive_report report = {0};
    ts_error error = {0};
    drive.advance.unit = (ts_advance_unit)asked->preset;
    drive.advance.lag = chosen_lag(app);
    ts_buffer stale = {0};
    if (drive.advance.lag && drive.advance.unit == TS_ADVANCE_ACCESS)
        describe_chosen_value(app, &stale);
    uint32_t run = simulate_move(app, &drive, &report, &error);
    if (run != TS_NONE)
        show_move(app, run, report.step);
    if (error.message)
        explorer_say(app, ROLE_ERROR, "%s", error.message);
    else if (run == TS_NONE)
        explorer_say(app, ROLE_WARNING, "%s cannot move: it has ended, or waits for others.",
                     drive.advance.thread_count == 1 ? "That thread" : "That group of threads");
    else if (report.strayed)
        explorer_say(app, ROLE_WARNING,
                     "The simulator could not repeat all that came before, so values may differ.");
    if (run != TS_NONE)
        note_stale_read(app, ts_buffer_text(&stale));
    free(stale.data);
    ts_error_clear(&error);
}

static void undo(explorer *app, const request *asked)
{
    driving *state = state_of(app);
    (void)asked;
    if (state->before.count)
        explorer_set_view(app, state->before.items[--state->before.count]);
    else
        explorer_say(app, ROLE_TEXT, "There is no move to undo. " GLYPH_LEFT " goes further back.");
}

static void finish(explorer *app, const request *asked)
{
    view_state view = app->view;
    (void)asked;
    TS_PUSH(state_of(app)->before, view);
    view.launch = run_record(app->run)->launch_count - 1;
    view.step = TS_NO_STEP;
    explorer_set_view(app, view);
}

static void change_unit(explorer *app, const request *asked)
{
    app->view.row = (app->view.row + UNIT_COUNT + asked->preset) % UNIT_COUNT;
}

static void pick(explorer *app, const request *asked)
{
    explorer_select_thread(app, (uint32_t)asked->numbers[0], (uint32_t)asked->numbers[1]);
}

static int draw_verdict(explorer *app, area place)
{
    bool is_solved = challenge_is_solved(app);
    style look = is_solved ? ROLE_GOOD : ROLE_FAINT;
    const char *words =
        "Choose who moves with " GLYPH_ABOVE GLYPH_BELOW ", then press a, l or b. Esc leaves.";
    if (is_solved)
        words = "From here the usual order does it. Enter shows the end.";
    else if (run_has_order(app->run, TS_ORDER_DRIVEN))
        words = "From here the usual order would not do it. Drive on, or undo.";
    draw_text(place, 0, 0, look | STYLE_BOLD, is_solved ? "Solved!" : "Not yet");
    return draw_wrapped(area_from(place, LABEL_COLUMNS, 0), 0, look, words);
}

// Returns the rows that it needs.
static int draw_task(explorer *app, area place)
{
    const ts_lesson_stop *challenge = challenge_of(app);
    if (!challenge)
        return draw_wrapped(place, 0, ROLE_NARRATION,
                            "Choose who moves with " GLYPH_ABOVE GLYPH_BELOW
                            ". After your last move the rest runs as usual. Esc leaves.");
    draw_text(place, 0, 0, ROLE_KEY, "Try:");
    int rows = draw_wrapped(area_from(place, LABEL_COLUMNS, 0), 0, ROLE_KEY, challenge->task);
    return rows + draw_verdict(app, area_from(place, 0, rows));
}

static int status_rows(explorer *app, int width)
{
    canvas scratch = {0};
    int rows = is_driving(app) ? draw_task(app, canvas_reset(&scratch, TS_MAX(width, 0), 1)) : 0;
    canvas_free(&scratch);
    return rows;
}

static bool status(explorer *app, area place)
{
    return is_driving(app) && draw_task(app, place);
}

static void close_driving(explorer *app)
{
    ts_scratch_end(&state_of(app)->scratch);
    free(state_of(app)->before.items);
}

#define WHILE_DRIVING(words, place) .hint = (words), .rank = (place), .only_in = &drive_pane

static const action actions[] = {
    {"drive", "d", NULL, take_over, .hint = "d drive it yourself", .rank = 9, .when = at_challenge},
    {"drive", "d", "take over from here: you choose who moves", take_over, .hint = "d drive",
     .rank = 42, .when = can_drive},
    {"drive-access", "a", "while driving: move by one access", advance, TS_ADVANCE_ACCESS,
     WHILE_DRIVING("a access", 1)},
    {"drive-line", "l .", "by one line", advance, TS_ADVANCE_LINE, WHILE_DRIVING("l line", 2)},
    {"drive-barrier", "b ]", "up to the barrier or the end", advance, TS_ADVANCE_BARRIER,
     WHILE_DRIVING("b barrier", 3)},
    {"drive-unit", "Tab", "choose threads, warps or blocks", change_unit, FORWARDS,
     WHILE_DRIVING("tab group", 4)},
    {"drive-unit-back", "S-Tab", NULL, change_unit, BACKWARDS, .only_in = &drive_pane},
    {"drive-undo", "u Backspace", "undo a move", undo, WHILE_DRIVING("u undo", 5)},
    {"drive-finish", "Enter", "let the rest run", finish, WHILE_DRIVING("enter end", 6)},
    {"drive-pick", .run = pick, .only_in = &drive_pane},
};

static const pane *const panes[] = {&drive_pane, NULL};

const feature drive_feature = {
    "Schedules",
    FEATURE_ACTIONS(actions),
    .panes = panes,
    .state_size = sizeof(driving),
    .close = close_driving,
    .status_rows = status_rows,
    .status = status,
};
