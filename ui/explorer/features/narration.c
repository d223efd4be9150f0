// A scenario's stops: moving between them, and what each one says.
#include <stdlib.h>

#include "explorer/features/features.h"

enum { MOST_ROWS = 4, COUNTER_WIDTH = sizeof "10/10" };

typedef struct stops {
    const ts_lesson_stop *items;
    size_t count;
} stops;

static stops stops_of(explorer *app)
{
    stops found = {0};
    ts_lesson *lesson = run_lesson(app->run);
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

// The stop that the view is at, else the last that it has passed, else -1.
static int64_t current_stop(const explorer *app, stops all)
{
    if (app->view.stop < all.count && compare_with_now(app, &all.items[app->view.stop]) == 0)
        return app->view.stop;
    int64_t passed = -1;
    for (size_t i = 0; i < all.count; i++) {
        int order = compare_with_now(app, &all.items[i]);
        if (order == 0)
            return (int64_t)i;
        passed = order < 0 ? (int64_t)i : passed;
    }
    return passed;
}

static void show_stop(explorer *app, stops all, size_t index)
{
    const ts_lesson_stop *stop = &all.items[index];
    explorer_show_launch(app, app->view.run, stop->moment.launch);
    view_state view = app->view;
    const pane *wanted = pane_named(stop->stop->view.pane);
    view.stop = (uint32_t)index;
    view.step = stop->moment.step;
    view.block = stop->moment.block;
    view.thread = stop->moment.thread;
    view.thread_selected = stop->selects_thread;
    view.region = stop->region;
    view.offset = stop->offset;
    view.colour = (variable_part){stop->variable, 0};
    view.focus = wanted && wanted->kind == PANE_TILED ? wanted : NULL;
    explorer_set_view(app, view);
}

static void move_to_stop(explorer *app, const request *asked)
{
    stops all = stops_of(app);
    int64_t current = current_stop(app, all);
    bool between = current < 0 || compare_with_now(app, &all.items[current]) != 0;
    int64_t wanted = current + asked->preset + (between && asked->preset == BACKWARDS);
    if (wanted >= (int64_t)all.count)
        explorer_say(app, ROLE_TEXT, "That was the last stop. Press %sL for another lesson.",
                     ts_lesson_scenario(app->run->lesson)->variant_count > 1
                         ? "v for the next variant, or "
                         : "");
    else
        show_stop(app, all, (size_t)TS_MAX(wanted, 0));
}

static void add_words(const ts_lesson_stop *stop, ts_buffer *text)
{
    const char *parts[] = {stop->say, stop->ask, stop->answer, stop->task};
    for (size_t i = 0; i < TS_COUNT(parts); i++)
        if (parts[i] && *parts[i])
            ts_buffer_printf(text, "%s%s", text->size ? " " : "", parts[i]);
}

// As many as the longest stop needs, so that the panes hold still.
static int status_rows(explorer *app, int width)
{
    stops all = stops_of(app);
    ts_buffer text = {0};
    int rows = 0;
    for (size_t i = 0; i < all.count; i++) {
        ts_buffer_clear(&text);
        add_words(&all.items[i], &text);
        rows = TS_MAX(rows, wrapped_height(ts_buffer_text(&text), width - COUNTER_WIDTH));
    }
    free(text.data);
    return TS_MIN(rows, MOST_ROWS);
}

static bool status(explorer *app, area place)
{
    stops all = stops_of(app);
    if (!all.count)
        return false;
    int64_t current = current_stop(app, all);
    bool is_here = current >= 0 && compare_with_now(app, &all.items[current]) == 0;
    ts_buffer text = {0};
    if (current >= 0)
        add_words(&all.items[current], &text);
    else
        ts_buffer_printf(&text, "%s. Press n to begin.",
                         ts_lesson_variant(app->run->lesson)->title);
    draw_format(place, 0, 0, is_here ? ROLE_KEY : ROLE_FAINT, "%d/%zu", (int)current + 1,
                all.count);
    draw_wrapped(area_from(place, COUNTER_WIDTH, 0), 0,
                 is_here || current < 0 ? ROLE_NARRATION : ROLE_FAINT, ts_buffer_text(&text));
    area_on_click(place, (request){.action = "next-stop"});
    free(text.data);
    return true;
}

static const action actions[] = {
    {"next-stop", "n PageDown", "the lesson's next stop", move_to_stop, FORWARDS,
     .hint = "n next stop", .rank = 10, .when = has_stops},
    {"previous-stop", "N p PageUp", "its previous stop", move_to_stop, BACKWARDS,
     .when = has_stops},
};

const feature narration_feature = {"Lessons", FEATURE_ACTIONS(actions), .status_rows = status_rows,
                                   .status = status};
