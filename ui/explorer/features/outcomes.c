// A histogram of what many schedules lead to, from which any outcome can be opened.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "explorer/features/schedules.h"
#include "schedule/explore.h"

#define TABLE "outcomes"

enum { MOST_ROWS = 500, COUNT_COLUMNS = 6, DETAIL_ROWS = 3, LONGEST_BAR = 24 };

typedef struct outcomes {
    json_t *table;       // as add_table writes it
    ts_recording *turns; // the schedules of outcomes that have no seed, attached under their rows
    uint32_t runs[2];    // the one that was explored, and the one last opened
    bool on_gpu;
} outcomes;

static const pane outcomes_pane;

static outcomes *state_of(explorer *app)
{
    return feature_state(app, &outcomes_feature);
}

static json_t *rows_of(explorer *app)
{
    return json_object_get(state_of(app)->table, "rows");
}

static json_int_t number_in(const json_t *object, const char *key)
{
    return TS_MAX(json_integer_value(json_object_get(object, key)), 0);
}

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void add_table(const ts_exploration *found, ts_buffer *json)
{
    ts_buffer text = {0};
    ts_exploration_describe(found, &text);
    ts_json_open(json, NULL, '{');
    ts_json_number(json, "runs", found->runs);
    ts_json_number(json, "gpu_runs", found->gpu_runs);
    ts_json_sized_text(json, "heading", text.data, text.size - 1);
    ts_json_open(json, "rows", '[');
    for (size_t i = 0; i < TS_MIN(found->outcomes.count, MOST_ROWS); i++) {
        const ts_outcome_group *group = &found->outcomes.items[i];
        ts_buffer_clear(&text);
        ts_outcome_describe(found, i, &text);
        ts_json_open(json, NULL, '{');
        ts_json_number(json, "runs", group->count);
        ts_json_number(json, "gpu_runs", group->gpu_count);
        ts_json_number(json, "printf_orders", group->print_orders);
        ts_json_number(json, "seed", group->seed);
        ts_json_sized_text(json, "text", text.data, text.size);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    free(text.data);
}

static void attach_exploration(const ts_exploration *found, ts_writer *output)
{
    ts_buffer json = {0};
    add_table(found, &json);
    ts_writer_attach(output, TABLE, json.data, json.size);
    free(json.data);
    for (size_t i = 0; i < TS_MIN(found->outcomes.count, MOST_ROWS); i++) {
        const ts_schedule *schedule = &found->outcomes.items[i].schedule;
        char *name = ts_format("%zu", i);
        if (!found->outcomes.items[i].has_seed && schedule->count)
            ts_writer_attach(output, name, schedule->items, schedule->count * sizeof(ts_turn));
        free(name);
    }
}

static bool explore_run(explorer *app, ts_writer *output, const volatile sig_atomic_t *cancel,
                        ts_error *error)
{
    ts_explore_options options = {
        .first_seed = 1, .on_gpu = state_of(app)->on_gpu, .cancel = cancel};
    ts_exploration found = {0};
    ts_target *launches = ts_target_of_run(run_reference(app->run), error);
    bool explored = launches && ts_explore(launches, &options, &found, error);
    if (explored)
        attach_exploration(&found, output);
    ts_exploration_free(&found);
    ts_target_close(launches);
    return explored;
}

static void forget(explorer *app)
{
    outcomes *state = state_of(app);
    json_decref(state->table);
    ts_recording_close(state->turns);
    state->table = NULL;
    state->turns = NULL;
}

static void show_table(explorer *app, ts_recording *output)
{
    outcomes *state = state_of(app);
    ts_buffer json = {0};
    forget(app);
    ts_recording_attachment(output, TABLE, &json);
    state->table = json_loadb(ts_buffer_text(&json), json.size, 0, NULL);
    state->turns = output;
    free(json.data);
    if (app->view.run != state->runs[0])
        explorer_show_launch(app, state->runs[0], 0);
    explorer_show_overlay(app, &outcomes_pane);
}

static void explore(explorer *app, const request *asked)
{
    static const background_task search = {"Running many schedules", explore_run, show_table};
    outcomes *state = state_of(app);
    if (!asked->preset && state->turns &&
        (app->view.run == state->runs[0] || app->view.run == state->runs[1])) {
        explorer_show_overlay(app, &outcomes_pane);
        return;
    }
    if (app->view.overlay != &outcomes_pane)
        forget(app);
    state->on_gpu = asked->preset;
    state->runs[0] = state->runs[1] = app->view.run;
    start_background_task(app, &search);
}

static bool simulate_outcome(explorer *app, ts_writer *output, const volatile sig_atomic_t *cancel,
                             ts_error *error)
{
    const json_t *row = json_array_get(rows_of(app), app->view.row);
    ts_outcome_group group = {.seed = (uint64_t)number_in(row, "seed")};
    ts_buffer turns = {0};
    char *name = ts_format("%u", app->view.row);
    group.has_seed = group.seed > 0;
    if (state_of(app)->turns && ts_recording_attachment(state_of(app)->turns, name, &turns))
        group.schedule = (ts_schedule){(ts_turn *)turns.data, turns.size / sizeof(ts_turn)};
    ts_sink sink = ts_writer_sink(output);
    ts_target *launches = ts_target_of_run(run_reference(app->run), error);
    bool ran = launches && ts_outcome_run(launches, &group, &sink, cancel, error);
    char *words = ts_format("Outcome %u: %s", app->view.row + 1, text_in(row, "text"));
    hand_back_run(output, NULL, (ts_moment){run_record(app->run)->launch_count - 1, TS_NO_STEP},
                  words);
    ts_target_close(launches);
    free(words);
    free(name);
    free(turns.data);
    return ran;
}

static void show_outcome(explorer *app, ts_recording *output)
{
    show_handed_run(app, output);
    state_of(app)->runs[1] = app->view.run;
}

static void choose(explorer *app)
{
    static const background_task opening = {"Simulating that outcome", simulate_outcome,
                                            show_outcome};
    if (can_start_background_task(app))
        start_background_task(app, &opening);
}

static void open_outcome(explorer *app, const request *asked)
{
    (void)asked;
    choose(app);
}

static void move(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, json_array_size(rows_of(app)));
}

// A column of the histogram: the runs under one key, on the GPU or on the simulator.
typedef struct bars {
    const char *key, *title;
    style look;
} bars;

static void draw_bars(explorer *app, area heading, area list, const bars *column, int length)
{
    const json_t *rows = rows_of(app);
    size_t count = json_array_size(rows);
    json_int_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = TS_MAX(most, number_in(json_array_get(rows, i), column->key));
    draw_text(heading, 1, 0, ROLE_FAINT, column->title);
    size_t first = (size_t)page_start(app->view.row, (int64_t)count, list.height);
    for (int y = 0; y < list.height && first + y < count; y++) {
        json_int_t runs = number_in(json_array_get(rows, first + y), column->key);
        int filled = runs ? 1 + (int)((double)runs / (double)most * (length - 1)) : 0;
        draw_format(list, 0, y, runs ? ROLE_TEXT : ROLE_FAINT, "%*lld", COUNT_COLUMNS - 1,
                    (long long)runs);
        area_fill(area_part(list, COUNT_COLUMNS, y, filled, 1), column->look,
                  heat_glyph(HEAT_LEVELS - 2));
    }
}

static void draw_details(const json_t *row, area place)
{
    int y = draw_wrapped(area_part(place, 0, 0, place.width, DETAIL_ROWS - 1), 0, ROLE_STRONG,
                         text_in(row, "text"));
    y = TS_MIN(y, DETAIL_ROWS - 1);
    int x = number_in(row, "seed")
                ? draw_format(place, 0, y, ROLE_FAINT, "--seed %lld gives it.",
                              (long long)number_in(row, "seed"))
                : draw_text(place, 0, y, ROLE_FAINT,
                            number_in(row, "runs") ? "Only the systematic search found it."
                                                   : "Only the GPU gave it.");
    if (number_in(row, "printf_orders") > 1)
        draw_format(place, x + 1, y, ROLE_FAINT, "Its lines were printed in %lld different orders.",
                    (long long)number_in(row, "printf_orders"));
}

static void draw(explorer *app, area body, area caption)
{
    static const bars columns[] = {{"gpu_runs", "GPU runs", ROLE_GOOD},
                                   {"runs", "simulated", ROLE_KEY}};
    const json_t *table = state_of(app)->table, *rows = rows_of(app);
    size_t count = json_array_size(rows);
    (void)caption;
    body = area_part(body, 1, 0, body.width - 2, body.height);
    int top = draw_wrapped(body, 0, ROLE_NARRATION, text_in(table, "heading")) + 1;
    area list = area_part(body, 0, top + 1, body.width, body.height - top - DETAIL_ROWS - 2);
    int x = 2, length = TS_MIN(body.width / 8, LONGEST_BAR);
    for (size_t i = 0; i < TS_COUNT(columns); i++) {
        if (!number_in(table, columns[i].key))
            continue;
        draw_bars(app, area_from(body, x, top), area_from(list, x, 0), &columns[i], length);
        x += COUNT_COLUMNS + length + 1;
    }
    draw_text(body, x, top, ROLE_FAINT, "what differs");
    for (size_t i = 0; i < count; i++)
        draw_fitted(list_row(app, list, i, count), x - 2, 0,
                    i == app->view.row ? ROLE_STRONG : ROLE_TEXT,
                    text_in(json_array_get(rows, i), "text"));
    if (app->view.row < count)
        draw_details(json_array_get(rows, app->view.row),
                     area_from(body, 0, body.height - DETAIL_ROWS));
}

static const pane outcomes_pane = {"outcomes", "Outcomes", PANE_PAGE, draw, move, choose};

static json_t *save(explorer *app)
{
    return app->view.overlay == &outcomes_pane ? json_incref(state_of(app)->table) : NULL;
}

static void restore(explorer *app, const json_t *saved)
{
    forget(app);
    state_of(app)->table = json_deep_copy(saved);
}

static const action actions[] = {
    {"explore", "x", "run many schedules, and list their outcomes", explore, false,
     .hint = "x outcomes", .rank = 44, .when = can_start_background_task},
    {"explore-gpu", "X", "likewise, beside real runs on the GPU", explore, true,
     .when = can_start_background_task},
    {"open-outcome", "Enter", NULL, open_outcome, .hint = "enter open", .only_in = &outcomes_pane},
    {"explore-gpu", "X", NULL, explore, true, .hint = "X add real GPU runs", .rank = 9,
     .only_in = &outcomes_pane, .when = can_start_background_task},
};

static const pane *const panes[] = {&outcomes_pane, NULL};

const feature outcomes_feature = {
    "Schedules",     FEATURE_ACTIONS(actions), .panes = panes, .state_size = sizeof(outcomes),
    .close = forget, .saved_as = TABLE,        .save = save,   .restore = restore,
};
