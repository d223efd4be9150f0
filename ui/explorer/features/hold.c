// A kernel that really waits on the GPU, whose blocks the user releases one phase at a time.
#include "explorer/features/schedules.h"
#include "schedule/force.h"

enum { BANNER_ROWS = 2, BLOCK_COLUMNS = 20 };

typedef struct holding {
    ts_hold *hold;
    const ts_recording *recording; // of the held run
    uint32_t launches;             // seen so far, and the steps of the last
    uint64_t steps;
} holding;

static holding *state_of(explorer *app)
{
    return feature_state(app, &hold_feature);
}

static bool is_holding(explorer *app)
{
    return app->timeline && app->run->worker && app->run->recording == state_of(app)->recording &&
           run_has_order(app->run, TS_ORDER_HELD);
}

static void close_hold(explorer *app)
{
    ts_hold_close(state_of(app)->hold);
    *state_of(app) = (holding){0};
}

static ts_worker *start_worker(explorer *app, held_run *run, ts_error *error)
{
    holding *state = state_of(app);
    close_hold(app);
    state->hold = ts_hold_open();
    ts_worker *worker = ts_hold_start(state->hold, run->target, &run->recording, error);
    state->recording = run->recording;
    return worker;
}

void start_held(explorer *app, ts_target *target)
{
    explorer_start_with(app, target, start_worker);
}

static bool can_hold(explorer *app)
{
    return can_start_background_task(app) && origin_target(app);
}

static void hold(explorer *app, const request *asked)
{
    const ts_target *origin = origin_target(app);
    ts_error error = {0};
    ts_target *target = ts_target_with(origin, &origin->options, &error);
    (void)asked;
    if (target)
        start_held(app, target);
    else
        explorer_report(app, error.message);
    ts_error_clear(&error);
}

static void release(explorer *app, const request *asked)
{
    uint32_t block = asked->preset ? (uint32_t)asked->numbers[0] : app->view.block;
    explorer_select_thread(app, block, 0);
    app->view.thread_selected = false;
    if (!ts_hold_release(state_of(app)->hold, block))
        explorer_say(app, ROLE_TEXT, "Block %u is not waiting. J and K choose another.", block);
}

static void release_all(explorer *app, const request *asked)
{
    (void)asked;
    ts_hold_release_all(state_of(app)->hold);
}

// The view goes to what was read back last, and stays wherever the user moves it meanwhile.
static bool has_news(explorer *app)
{
    const holding *state = state_of(app);
    if (!app->timeline || app->run->recording != state->recording ||
        !run_has_order(app->run, TS_ORDER_HELD))
        return false;
    const ts_recorded_run *record = run_record(app->run);
    return record->launch_count != state->launches ||
           record->launches[record->launch_count - 1]->event_count != state->steps;
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    if (has_news(app))
        alarm->at = 0;
}

static void wake(explorer *app)
{
    holding *state = state_of(app);
    if (!has_news(app))
        return;
    const ts_recorded_run *record = run_record(app->run);
    view_state view = app->view;
    state->launches = record->launch_count;
    view.launch = state->launches - 1;
    view.step = state->steps = record->launches[view.launch]->event_count;
    explorer_set_view(app, view);
}

static void draw_block(explorer *app, area place, uint32_t block)
{
    uint32_t phase = ts_hold_waiting(state_of(app)->hold, block);
    ts_block_span span = ts_timeline_block(app->timeline, block);
    style look = phase != TS_NONE ? ROLE_WAITING : span.ended ? ROLE_FAINT : ROLE_RUNNING;
    look |= block == app->view.block ? STYLE_REVERSE : 0;
    if (phase == TS_NONE)
        draw_format(place, 0, 0, look, " b%u %s ", block,
                    span.ended        ? "has ended"
                    : span.first_step ? "runs"
                                      : "has no room");
    else if (phase)
        draw_format(place, 0, 0, look, " b%u at barrier %u ", block, phase);
    else
        draw_format(place, 0, 0, look, " b%u at its start ", block);
    area_on_click(place, (request){.action = "release-clicked", .numbers = {block}});
}

static int banner(explorer *app, area place)
{
    if (!is_holding(app))
        return 0;
    area rows = area_from(place, 0, place.height - BANNER_ROWS), title = area_row(rows, 0);
    area_fill(title, ROLE_RULE, GLYPH_RULE);
    draw_text(title, 1, 0, ROLE_STRONG,
              " Waiting on the GPU: J K choose a block, enter releases it ");
    int room = TS_MAX(rows.width / BLOCK_COLUMNS, 1);
    int64_t first = page_start(app->view.block, traced_blocks(app), room);
    for (int i = 0; i < room && first + i < traced_blocks(app); i++)
        draw_block(app, area_part(rows, i * BLOCK_COLUMNS, 1, BLOCK_COLUMNS, 1),
                   (uint32_t)(first + i));
    return BANNER_ROWS;
}

static const action actions[] = {
    {"hold", "H", "run on the GPU, which waits for you before each phase", hold, .when = can_hold},
    {"release", "Enter", "while it waits: release the current block", release,
     .hint = "enter release", .rank = 1, .when = is_holding},
    {"release-all", "A", "let it all run", release_all, .hint = "A release all", .rank = 2,
     .when = is_holding},
    {"release-clicked", .run = release, .preset = true, .when = is_holding},
};

const feature hold_feature = {
    "Schedules",         FEATURE_ACTIONS(actions), .state_size = sizeof(holding),
    .close = close_hold, .set_alarm = set_alarm,   .wake = wake,
    .banner = banner,
};
