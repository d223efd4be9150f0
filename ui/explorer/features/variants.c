// Other runs of the same thing: variants, running again, a new seed, the other build.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"

static const ts_scenario *scenario_of(held_run *run)
{
    if (run->target && run->target->scenario)
        return run->target->scenario;
    return run_lesson(run) ? ts_lesson_scenario(run->lesson) : NULL;
}

static void start_with(explorer *app, const ts_target *base, const ts_target_options *options)
{
    ts_error error = {0};
    ts_target *target = ts_target_with(base, options, &error);
    if (target)
        explorer_start(app, target);
    else
        explorer_report(app, error.message);
    ts_error_clear(&error);
}

static bool can_run(explorer *app)
{
    return app->run->target != NULL;
}

static bool has_variants(explorer *app)
{
    const ts_scenario *scenario = scenario_of(app->run);
    return scenario && scenario->variant_count > 1;
}

// A variant that has been seen is shown again as it came out then.
static bool show_held_variant(explorer *app, const char *name)
{
    const ts_run_info *now = &run_record(app->run)->info;
    for (size_t i = app->runs.count; i-- > 0;) {
        const ts_run_info *info = &run_record(app->runs.items[i])->info;
        if (strcmp(info->variant, name) == 0 && strcmp(info->scenario, now->scenario) == 0 &&
            info->backend == now->backend && info->seed == now->seed &&
            strcmp(info->order, now->order) == 0) {
            explorer_show_launch(app, (uint32_t)i, 0);
            return true;
        }
    }
    return false;
}

static const held_run *nearest_with_target(const explorer *app)
{
    size_t index = app->view.run;
    while (index > 0 && !app->runs.items[index]->target)
        index--;
    return app->runs.items[index];
}

static void change_variant(explorer *app, const request *asked)
{
    const ts_scenario *scenario = scenario_of(app->run);
    const char *now = run_record(app->run)->info.variant;
    if (app->pending && app->pending->target->scenario && app->pending->target->variant)
        now = app->pending->target->variant->name;
    int64_t count = scenario->variant_count, index = 0;
    while (index < count - 1 && strcmp(scenario->variants[index].name, now) != 0)
        index++;
    const char *name = scenario->variants[(index + count + asked->preset) % count].name;
    const ts_target *base = nearest_with_target(app)->target;
    if (show_held_variant(app, name)) {
        explorer_drop_pending(app);
    } else if (base && base->scenario) {
        ts_target_options options = base->options;
        options.variant = name;
        options.source = NULL;
        options.optimize = app->options.target && app->options.target->options.optimize;
        options.debug = app->options.target && app->options.target->options.debug;
        start_with(app, base, &options);
    } else {
        explorer_say(app, ROLE_WARNING, "This recording does not hold the variant %s.", name);
    }
}

// A recording would only come out the same, so it is simulated; and so would the simulator, but
// for a new seed.
static void run_again(explorer *app, const request *asked)
{
    const ts_run_info *info = &run_record(app->run)->info;
    ts_target_options options = app->run->target->options;
    if (asked->preset || info->backend == TS_BACKEND_SIM || !app->run->origin.is_live) {
        options.on = TS_ON_SIM;
        options.order = NULL;
        options.has_seed = true;
        options.seed = info->seed + 1;
    }
    start_with(app, app->run->target, &options);
}

static bool is_optimised(const ts_recorded_run *record)
{
    return record->module_count && !record->modules[0]->is_debug;
}

static void switch_build(explorer *app, const request *asked)
{
    (void)asked;
    const ts_recorded_run *now = run_record(app->run);
    for (size_t i = app->runs.count; i-- > 0;) {
        const ts_recorded_run *held = run_record(app->runs.items[i]);
        if (strcmp(held->info.title, now->info.title) == 0 && held->info.seed == now->info.seed &&
            is_optimised(held) != is_optimised(now) && now->info.scenario[0]) {
            explorer_show_launch(app, (uint32_t)i, 0);
            return;
        }
    }
    ts_target_options options = app->run->target->options;
    options.optimize = app->module->is_debug;
    options.debug = !options.optimize;
    if (ts_target_is_recording(app->run->target))
        explorer_say(app, ROLE_WARNING, "A recording holds one build. Open its source to switch.");
    else
        start_with(app, app->run->target, &options);
}

static void draw_runs(explorer *app, area body, area caption)
{
    (void)caption;
    ts_buffer origin = {0};
    for (size_t i = 0; i < app->runs.count; i++) {
        const ts_recorded_run *record = run_record(app->runs.items[i]);
        area row = list_row(app, body, i, app->runs.count);
        ts_buffer_clear(&origin);
        run_origin(app->runs.items[i], &origin);
        if (is_optimised(record))
            ts_buffer_printf(&origin, ", optimised");
        int x = draw_format(row, 0, 0, i == app->view.row ? ROLE_STRONG : ROLE_TEXT, "%-32s ",
                            record->info.title);
        draw_format(row, x, 0, ROLE_FAINT, "%s%s", origin.data,
                    i == app->view.run ? " (shown)" : "");
    }
    free(origin.data);
}

static void move_in_runs(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, app->runs.count);
}

static void choose_run(explorer *app)
{
    explorer_show_launch(app, app->view.row, 0);
}

static void measure_runs(explorer *app, int *width, int *height)
{
    enum { LIST_WIDTH = 74 };
    *width = LIST_WIDTH;
    *height = (int)app->runs.count;
}

static const pane runs_pane = {"runs",       "Runs",     PANE_DIALOG,  draw_runs,
                               move_in_runs, choose_run, measure_runs, .row_is_run = true};

static void list_runs(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, &runs_pane);
    app->view.row = app->view.run;
}

static void show_chosen(explorer *app, const request *asked)
{
    (void)asked;
    choose_run(app);
}

static const action actions[] = {
    {"next-variant", "v", "the scenario's next variant", change_variant, FORWARDS,
     .hint = "v variant", .rank = 30, .when = has_variants},
    {"previous-variant", "V", "its previous one", change_variant, BACKWARDS, .when = has_variants},
    {"run-again", "r", "run again: on the GPU, or simulated with a new seed", run_again,
     .hint = "r run again", .rank = 70, .when = can_run},
    {"simulate", "S", "simulate with a new seed", run_again, true, .when = can_run},
    {"switch-build", "O", "switch between the debug and optimised builds", switch_build,
     .hint = "O build", .rank = 95, .when = can_run},
    {"list-runs", "u", "the runs so far", .run = list_runs},
    {"show-run", "Enter", NULL, show_chosen, .hint = "enter show", .only_in = &runs_pane},
};

static const pane *const panes[] = {&runs_pane, NULL};

const feature variants_feature = {"Runs", FEATURE_ACTIONS(actions), .panes = panes};
