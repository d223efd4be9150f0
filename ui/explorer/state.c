// The view, and keeping it true to the run that it shows.
#include "explorer/state.h"

#include <stdlib.h>

#include "explorer/activity.h"
#include "explorer/arrays.h"
#include "explorer/panes/panes.h"

view_state fresh_view(void)
{
    return (view_state){.region = TS_NONE,
                        .variable.variable = TS_NONE,
                        .colour.variable = TS_NONE,
                        .stop = TS_NONE,
                        .open_fold = TS_NONE,
                        .focus = &source_pane};
}

explorer *explorer_new(const explorer_options *options)
{
    explorer *app = ts_alloc(1, sizeof *app);
    app->options = *options;
    app->view = fresh_view();
    app->palette = &terminal_theme;
    app->shelf = shelf_new();
    app->feature_states = ts_alloc(feature_count, sizeof *app->feature_states);
    for (size_t i = 0; i < feature_count; i++)
        app->feature_states[i] = ts_alloc(1, features[i]->state_size + 1);
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->open)
            features[i]->open(app);
    return app;
}

void explorer_free(explorer *app)
{
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->close)
            features[i]->close(app);
    for (size_t i = 0; i < feature_count; i++)
        free(app->feature_states[i]);
    run_free(app->pending);
    // Backwards, since the first run of a recording owns it.
    while (app->runs.count)
        run_free(app->runs.items[--app->runs.count]);
    activity_forget(app);
    shelf_free(app->shelf);
    canvas_free(&app->page);
    ts_error_clear(&app->failure);
    free(app->feature_states);
    free(app->runs.items);
    free(app->placed.items);
    free(app->message.data);
    free(app->report.data);
    free(app->prompt.label.data);
    free(app->prompt.text.data);
    free(app);
}

void explorer_tell_run_changed(explorer *app)
{
    activity_forget(app);
    arrays_forget(app);
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->run_changed)
            features[i]->run_changed(app);
}

// Points the explorer at the view's launch, and returns whether that is another one.
static bool attach(explorer *app)
{
    view_state *view = &app->view;
    view->run = TS_MIN(view->run, (uint32_t)app->runs.count - 1);
    held_run *run = app->runs.items[view->run];
    const ts_recorded_run *record = run_record(run);
    view->launch = view->launch < record->launch_count ? view->launch : 0;
    const ts_launch *launch = record->launch_count ? &record->launches[view->launch]->launch : NULL;
    if (run == app->run && launch == app->launch)
        return false;
    if (run->timeline && &ts_timeline_launch(run->timeline)->launch != launch) {
        ts_timeline_close(run->timeline);
        ts_tiles_close(run->tiles);
        run->timeline = NULL;
        run->tiles = NULL;
    }
    if (launch && !run->timeline)
        run->timeline = ts_timeline_open(run->recording, run->index, view->launch);
    app->run = run;
    app->timeline = run->timeline;
    app->launch = launch;
    app->module = launch ? launch->module : NULL;
    return true;
}

static void correct_part(const ts_module *module, variable_part *part)
{
    if (part->variable >= module->variable_count ||
        part->leaf >= ts_leaf_count(module->variables[part->variable].type))
        *part = (variable_part){TS_NONE, 0};
}

static void correct_selection(explorer *app)
{
    view_state *view = &app->view;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a launch is shown by now
    if (view->block - app->launch->first_traced >= traced_blocks(app))
        view->block = app->launch->first_traced;
    if (view->thread >= block_threads(app))
        view->thread = 0;
    if (view->region >= app->launch->region_count ||
        view->offset >= app->launch->regions[view->region].size)
        view->region = TS_NONE;
    if (view->line.source >= app->module->source_count)
        view->line = (ts_location){0};
    correct_part(app->module, &view->variable);
    correct_part(app->module, &view->colour);
}

bool explorer_look_at(explorer *app, view_state wanted)
{
    app->view = wanted;
    if (!wanted.focus)
        app->view.focus = &source_pane;
    if (!app->runs.count)
        return false;
    bool changed = attach(app);
    if (app->timeline) {
        ts_timeline_seek(app->timeline, wanted.step);
        app->view.step = ts_timeline_step(app->timeline);
        correct_selection(app);
    }
    return changed;
}

void explorer_set_view(explorer *app, view_state wanted)
{
    if (explorer_look_at(app, wanted))
        explorer_tell_run_changed(app);
}

void explorer_show_launch(explorer *app, uint32_t run, uint32_t launch)
{
    view_state view = fresh_view();
    view.run = run;
    view.launch = launch;
    view.focus = app->view.focus;
    view.side = app->view.side;
    view.hex = app->view.hex;
    view.tile_view = app->view.tile_view;
    view.full_screen = app->view.full_screen;
    explorer_set_view(app, view);
    // Among many blocks, nearly every step would otherwise land in another one.
    if (app->timeline && (traced_blocks(app) > FEW_BLOCKS || shows_tiles(app)))
        app->view.follow = FOLLOW_BLOCK;
}

void explorer_go(explorer *app, uint64_t step)
{
    view_state view = app->view;
    view.step = TS_MIN(step, ts_timeline_last_step(app->timeline));
    view.line = (ts_location){0};
    ts_event event;
    if (!view.thread_selected && view.step && ts_timeline_event(app->timeline, view.step, &event)) {
        view.block = event.block;
        if (event.mask && !event_has_thread(&event, view.thread))
            view.thread = event.warp * TS_WARP_SIZE + (uint32_t)__builtin_ctz(event.mask);
    }
    explorer_set_view(app, view);
}

void explorer_select_thread(explorer *app, uint32_t block, uint32_t thread)
{
    view_state view = app->view;
    view.block = block;
    view.thread = thread;
    view.thread_selected = true;
    view.line = (ts_location){0};
    explorer_set_view(app, view);
}

void explorer_select_cell(explorer *app, uint32_t region, uint64_t offset)
{
    view_state view = app->view;
    view.region = region;
    view.offset = offset;
    explorer_set_view(app, view);
}

void explorer_show_overlay(explorer *app, const pane *overlay)
{
    app->view.overlay = overlay;
    app->view.row = 0;
}

void explorer_move_row(explorer *app, int down, size_t count)
{
    int64_t row = TS_MIN((int64_t)app->view.row + down, (int64_t)count - 1);
    app->view.row = (uint32_t)TS_MAX(row, 0);
}

bool has_run(explorer *app)
{
    return app->run != NULL;
}

const pane *active_pane(const explorer *app)
{
    return app->view.overlay ? app->view.overlay : app->view.focus;
}

bool shows_tiles(const explorer *app)
{
    const view_state *view = &app->view;
    return view->focus == &tiles_pane || view->overlay == &computation_pane ||
           (view->tile_view && (view->focus == &source_pane || view->focus == &timeline_pane));
}

bool selected_cell(const explorer *app, memory_cell *cell)
{
    if (!app->launch || app->view.region == TS_NONE)
        return false;
    ts_leaf leaf = part_of_array(app, app->view.region, (int64_t)app->view.offset, 1, NULL);
    *cell = (memory_cell){app->view.region, app->view.block, leaf.offset, leaf.type->size};
    return true;
}

uint32_t block_threads(const explorer *app)
{
    // A refused launch may ask for any number.
    return (uint32_t)TS_MAX(1, TS_MIN(ts_volume(app->launch->block), TS_MAX_BLOCK_THREADS));
}

uint32_t traced_blocks(const explorer *app)
{
    return TS_MAX(app->launch->traced_count, 1);
}

uint32_t shown_blocks(const explorer *app, uint32_t *first)
{
    bool few = traced_blocks(app) <= FEW_BLOCKS && !shows_tiles(app);
    *first = few ? app->launch->first_traced : app->view.block;
    return few ? traced_blocks(app) : 1;
}

ts_location site_location(const explorer *app, uint32_t site)
{
    return site < app->module->site_count ? app->module->sites[site].location : (ts_location){0};
}

ts_location current_line(const explorer *app)
{
    ts_thread thread = ts_timeline_thread(app->timeline, app->view.block, app->view.thread);
    ts_location line = site_location(app, thread.site);
    return line.line ? line : app->module->functions[app->launch->kernel].location;
}

ts_location selected_line(const explorer *app)
{
    return app->view.line.line ? app->view.line : current_line(app);
}
