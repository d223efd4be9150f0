// A lesson's stops: moving between them, and what each one says, asks and answers.
#include <stdlib.h>

#include "explorer/features/stops.h"
#include "explorer/panes/panes.h"

enum { COUNTER_WIDTH = sizeof "10/10", TITLE_PAGE = -1 };

stop_list stops_of(explorer *app)
{
    stop_list found = {0};
    ts_lesson *lesson = app->timeline ? run_lesson(app->run) : NULL;
    if (lesson)
        found.items = ts_lesson_stops(lesson, &found.count);
    return found;
}

static bool has_stops(explorer *app)
{
    return stops_of(app).count > 0;
}

// Negative if the stop lies before the view's moment, and 0 if it is that moment.
static int compare_with_now(const explorer *app, const ts_lesson_stop *stop)
{
    if (stop->moment.launch != app->view.launch)
        return stop->moment.launch < app->view.launch ? -1 : 1;
    return (stop->moment.step > app->view.step) - (stop->moment.step < app->view.step);
}

const ts_lesson_stop *current_stop(explorer *app)
{
    stop_list all = stops_of(app);
    if (app->view.stop < all.count && compare_with_now(app, &all.items[app->view.stop]) == 0)
        return &all.items[app->view.stop];
    return NULL;
}

// The stop on screen, else the last that the view has passed. A challenge goes back in time, so it
// is not passed but only ever chosen.
static int64_t latest_stop(explorer *app)
{
    stop_list all = stops_of(app);
    if (current_stop(app) || (app->view.stop < all.count && all.items[app->view.stop].task))
        return app->view.stop;
    int64_t passed = TITLE_PAGE;
    for (size_t i = 0; i < all.count && (app->view.launch || app->view.step); i++)
        if (!all.items[i].task && compare_with_now(app, &all.items[i]) < 0)
            passed = (int64_t)i;
    return passed;
}

void show_stop(explorer *app, size_t index, bool answered)
{
    stop_list all = stops_of(app);
    if (index >= all.count)
        return;
    const ts_lesson_stop *stop = &all.items[index];
    explorer_show_launch(app, app->view.run, stop->moment.launch);
    view_state view = app->view;
    const pane *wanted = pane_named(stop->stop->view.pane);
    view.stop = (uint32_t)index;
    view.answered = answered && stop->ask;
    view.step = stop->moment.step;
    view.block = stop->moment.block;
    view.thread = stop->moment.thread;
    view.thread_selected = stop->selects_thread;
    view.region = stop->region;
    view.offset = stop->offset;
    view.line = stop->line;
    view.paint = stop->stop->view.matrices;
    view.logical_order = stop->stop->view.is_logical;
    view.colour = (variable_part){stop->variable, 0};
    view.focus = wanted && wanted->kind == PANE_TILED ? wanted : NULL;
    view.overlay = view.focus ? NULL : wanted;
    view.tile_view = wanted == &tiles_pane || wanted == &computation_pane;
    view.follow = view.tile_view ? FOLLOW_BLOCK : view.follow;
    explorer_set_view(app, view);
    if (wanted && wanted == pane_named("fragments"))
        show_fragment_lanes(app, view.paint == TS_PAINT_THREADS);
}

static bool awaits_answer(explorer *app)
{
    const ts_lesson_stop *stop = current_stop(app);
    return stop && stop->ask && !app->view.answered;
}

bool advance_lesson(explorer *app, int direction)
{
    const ts_lesson_stop *stop = current_stop(app);
    if (stop && stop->ask && app->view.answered == (direction == BACKWARDS)) {
        app->view.answered = !app->view.answered;
        return true;
    }
    int64_t wanted = latest_stop(app) + (stop || direction == FORWARDS ? direction : 0);
    if (wanted >= (int64_t)stops_of(app).count)
        return false;
    if (wanted > TITLE_PAGE) {
        show_stop(app, (size_t)wanted, direction == BACKWARDS);
        return true;
    }
    bool moves = stop || app->view.launch || app->view.step;
    explorer_show_launch(app, app->view.run, 0);
    return moves;
}

// A clicker has two keys only, so while presenting they lead on through the variants.
static bool has_neighbour(explorer *app, int direction)
{
    const ts_scenario *scenario = ts_lesson_scenario(app->run->lesson);
    int64_t wanted = ts_lesson_variant(app->run->lesson) - scenario->variants + direction;
    return wanted >= 0 && wanted < scenario->variant_count;
}

static void move_to_stop(explorer *app, const request *asked)
{
    if (app->pending || advance_lesson(app, asked->preset))
        return;
    bool has_more = has_neighbour(app, asked->preset);
    const held_run *before = app->run;
    if (asked->preset == FORWARDS && has_more && app->is_presenting) {
        explorer_do(app, "next-variant");
    } else if (asked->preset == FORWARDS) {
        explorer_say(app, ROLE_TEXT, "That was the last stop. Press %sL for another lesson.",
                     has_more ? "v for the next variant, or " : "");
    } else if (has_more && app->is_presenting) {
        explorer_do(app, "previous-variant");
        if (app->run != before && has_stops(app))
            show_stop(app, stops_of(app).count - 1, true);
    }
}

static void add_sentence(ts_buffer *text, const char *sentence)
{
    if (sentence && *sentence)
        ts_buffer_printf(text, "%s%s", text->size ? " " : "", sentence);
}

// The first variant's own title might give away the answer to its question.
static void add_title(explorer *app, bool with_summary, ts_buffer *text)
{
    const ts_scenario *scenario = ts_lesson_scenario(app->run->lesson);
    const ts_variant *variant = ts_lesson_variant(app->run->lesson);
    bool is_first = variant == scenario->variants;
    ts_buffer_printf(text, "%s.", is_first ? scenario->title : variant->title);
    add_sentence(text, is_first && with_summary ? scenario->summary : NULL);
    add_sentence(text, app->is_presenting ? NULL : "Press n to begin.");
}

void stop_words(explorer *app, ts_buffer *text)
{
    const ts_lesson_stop *stop = current_stop(app);
    if (!stop && has_stops(app))
        add_title(app, true, text);
    if (stop && app->view.answered && stop->ask) {
        add_sentence(text, stop->answer);
    } else if (stop) {
        add_sentence(text, stop->say);
        add_sentence(text, stop->ask);
        add_sentence(text, stop->task);
    }
}

void stop_label(explorer *app, ts_buffer *text)
{
    ts_buffer_printf(text, "%s %u/%zu%s", run_record(app->run)->info.title, app->view.stop + 1,
                     stops_of(app).count, app->view.answered ? " answer" : "");
}

static int draw_labelled(area place, int y, const char *label, style look, const char *text)
{
    if (!text || !*text)
        return y;
    draw_text(place, 0, y, look, label);
    return y + draw_wrapped(area_from(place, COUNTER_WIDTH, 0), y, look, text);
}

// Returns the rows that it needs. The counter takes the place of the first label.
static int draw_stop(area place, const ts_lesson_stop *stop, bool is_here, bool answered)
{
    style question = is_here ? ROLE_KEY : ROLE_FAINT;
    int y = draw_labelled(place, 0, "", is_here ? ROLE_NARRATION : ROLE_FAINT, stop->say);
    y = draw_labelled(place, y, "  Q:", question, stop->ask);
    if (answered)
        y = draw_labelled(place, y, "  A:", is_here ? ROLE_GOOD : ROLE_FAINT, stop->answer);
    return draw_labelled(place, y, " Try:", question, stop->task);
}

static void draw_title(explorer *app, area place)
{
    ts_buffer text = {0};
    add_title(app, true, &text);
    if (wrapped_height(text.data, place.width - COUNTER_WIDTH) > place.height) {
        ts_buffer_clear(&text);
        add_title(app, false, &text);
    }
    draw_labelled(place, 0, "", ROLE_NARRATION, text.data);
    free(text.data);
}

// As many as the longest stop needs, so that the panes hold still.
static int status_rows(explorer *app, int width)
{
    stop_list all = stops_of(app);
    if (!all.count)
        return 0;
    canvas scratch = {0};
    area place = canvas_reset(&scratch, TS_MAX(width, 0), 1);
    ts_buffer title = {0};
    add_title(app, true, &title);
    int rows = draw_labelled(place, 0, "", ROLE_NARRATION, title.data);
    free(title.data);
    for (size_t i = 0; i < all.count; i++) {
        int needed = draw_stop(place, &all.items[i], true, true);
        rows = TS_MAX(rows, needed);
    }
    canvas_free(&scratch);
    return rows;
}

static bool status(explorer *app, area place)
{
    stop_list all = stops_of(app);
    if (!all.count)
        return false;
    int64_t latest = latest_stop(app);
    bool is_here = current_stop(app);
    if (latest == TITLE_PAGE)
        draw_title(app, place);
    else
        draw_stop(place, &all.items[latest], is_here,
                  app->view.answered && app->view.stop == latest);
    area_fill(area_part(place, 0, 0, COUNTER_WIDTH, 1), ROLE_TEXT, " ");
    draw_format(place, 0, 0, is_here ? ROLE_KEY : ROLE_FAINT, "%d/%zu", (int)latest + 1, all.count);
    area_on_click(place, (request){.action = "next-stop"});
    return true;
}

bool narrates_overlay(explorer *app)
{
    const ts_lesson_stop *stop = app->view.overlay ? current_stop(app) : NULL;
    return stop && app->view.overlay == pane_named(stop->stop->view.pane);
}

static bool can_move(explorer *app)
{
    const pane *overlay = app->view.overlay;
    return has_stops(app) && (!overlay || overlay->kind == PANE_SCREEN || narrates_overlay(app));
}

static bool can_answer(explorer *app)
{
    return can_move(app) && awaits_answer(app);
}

static bool presents(explorer *app)
{
    return app->is_presenting && can_move(app);
}

static bool presents_question(explorer *app)
{
    return presents(app) && awaits_answer(app);
}

static const action actions[] = {
    {"answer", "Space n PageDown", NULL, move_to_stop, FORWARDS, .hint = "space answer", .rank = 10,
     .when = presents_question, .anywhere = true},
    {"next-stop", "Space n PageDown", NULL, move_to_stop, FORWARDS, .hint = "space next stop",
     .rank = 10, .when = presents, .anywhere = true},
    {"answer", "n PageDown", NULL, move_to_stop, FORWARDS, .hint = "n answer", .rank = 10,
     .when = can_answer, .anywhere = true},
    {"next-stop", "n PageDown", "the lesson's next stop, or its answer", move_to_stop, FORWARDS,
     .hint = "n next stop", .rank = 10, .when = can_move, .anywhere = true},
    {"previous-stop", "N p PageUp", "its previous stop", move_to_stop, BACKWARDS, .when = can_move,
     .anywhere = true},
};

const feature narration_feature = {"Lessons", FEATURE_ACTIONS(actions), .status_rows = status_rows,
                                   .status = status};
