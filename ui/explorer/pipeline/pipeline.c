// The pipeline view: the current block's chart, above the source if there is room.
#include "explorer/features/features.h"
#include "explorer/panes/panes.h"
#include "explorer/pipeline/chart.h"

enum { FEWEST_SOURCE_ROWS = 4 };

typedef struct kept_pipeline {
    const ts_launch *launch;
    uint32_t block;
    uint64_t last_step;
    ts_pipeline pipeline;
    int hidden_rows; // in the latest frame
} kept_pipeline;

static kept_pipeline *kept_of(explorer *app)
{
    return feature_state(app, &pipeline_feature);
}

static void forget(explorer *app)
{
    ts_pipeline_free(&kept_of(app)->pipeline);
    kept_of(app)->launch = NULL;
}

static const ts_pipeline *current_pipeline(explorer *app)
{
    kept_pipeline *kept = kept_of(app);
    uint32_t block = app->view.block;
    uint64_t last_step = ts_timeline_block(app->timeline, block).last_step;
    if (kept->launch != app->launch || kept->block != block || kept->last_step != last_step) {
        forget(app);
        *kept =
            (kept_pipeline){app->launch, block, last_step, ts_pipeline_of(app->timeline, block)};
    }
    return &kept->pipeline;
}

static void draw(explorer *app, area body, area caption)
{
    const ts_pipeline *pipeline = current_pipeline(app);
    int x = draw_format(caption, 0, 0, ROLE_TEXT, " of block %u ", app->view.block);
    area place = area_part(body, 1, 0, body.width - 1, body.height - 1);
    int rows = draw_pipeline_chart(app, pipeline, area_part(place, 0, 0, place.width, 0), 0);
    int hidden = kept_of(app)->hidden_rows = TS_MAX(rows - place.height, 0);
    int first = (int)TS_MIN(app->view.row, (uint32_t)hidden);
    draw_pipeline_chart(app, pipeline, place, first);
    draw_scroll_marks(caption, first > 0, first < hidden);
    if (pipeline->stages.count)
        draw_text(caption, x, 0, ROLE_FAINT, "(stages inferred, time not to scale) ");
    if (!rows)
        rows = draw_wrapped(place, 0, ROLE_TEXT,
                            "This block fills no shared memory and has no mbarrier.");
    area sentence = area_row(body, body.height - 1);
    area_fill(sentence, ROLE_RULE, GLYPH_RULE);
    draw_step_sentence(app, area_from(sentence, 1, 0));
    if (place.height - rows >= FEWEST_SOURCE_ROWS)
        draw_pane(app, &source_pane, area_part(body, 0, rows, body.width, place.height - rows));
}

static void move(explorer *app, int across, int down)
{
    explorer_move_row(app, down, (size_t)kept_of(app)->hidden_rows + 1);
    if (!across)
        return;
    const ts_pipeline *pipeline = current_pipeline(app);
    const uint64_t *moments = pipeline->moments.items;
    size_t now = current_moment(app, pipeline);
    if (across > 0 && moments[now] <= app->view.step)
        now += now + 1 < pipeline->moments.count;
    else if (across < 0 && moments[now] == app->view.step)
        now -= now > 0;
    // A step of another block of the cluster leaves the view on this one.
    uint32_t block = app->view.block, thread = app->view.thread;
    explorer_go(app, moments[now]);
    view_state view = app->view;
    view.thread = view.block == block ? view.thread : thread;
    view.block = block;
    explorer_set_view(app, view);
}

static const pane pipeline_pane = {"pipeline", "Pipeline", PANE_SCREEN, draw, move};

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, app->view.overlay == &pipeline_pane ? NULL : &pipeline_pane);
}

static void go_on(explorer *app, const request *asked)
{
    move(app, asked->preset, 0);
}

static bool is_asynchronous(explorer *app)
{
    for (uint32_t i = 0; app->module && i < app->module->site_count; i++)
        if (app->module->sites[i].kind == TS_EVENT_SYNC)
            return true;
    return false;
}

static const action actions[] = {
    {"pipeline", "|", NULL, toggle, .hint = "| pipeline", .rank = 35, .when = is_asynchronous},
    {"pipeline", "|", "the pipeline: stages, producers, consumers and mbarriers", .run = toggle},
    {"next-change", "Right", NULL, go_on, FORWARDS, GLYPH_LEFT GLYPH_RIGHT " next change", 5,
     &pipeline_pane},
    {"previous-change", "Left", NULL, go_on, BACKWARDS, .only_in = &pipeline_pane},
};

static const pane *const panes[] = {&pipeline_pane, NULL};

const feature pipeline_feature = {"Looking around", FEATURE_ACTIONS(actions),
                                  .panes = panes,   .state_size = sizeof(kept_pipeline),
                                  .close = forget,  .run_changed = forget};
