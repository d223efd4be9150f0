// Moving through time: by event, line, phase and printf, both ways, and whom to follow.
#include "explorer/activity.h"
#include "explorer/features/features.h"

#define KIND(name) (1U << TS_EVENT_##name)

// Where End led while the run was still growing. A view left there goes on to the real end.
typedef struct awaited_end {
    const ts_launch *launch;
    uint64_t step;
} awaited_end;

static awaited_end *awaited_end_of(explorer *app)
{
    return feature_state(app, &stepping_feature);
}

ts_search followed_search(const explorer *app, int direction, uint32_t kinds)
{
    return (ts_search){.backwards = direction == BACKWARDS,
                       .block = app->view.follow == FOLLOW_ALL ? TS_NONE : app->view.block,
                       .thread = app->view.follow == FOLLOW_THREAD ? app->view.thread : TS_NONE,
                       .kinds = kinds};
}

// Calls, returns and a library's own bookkeeping change nothing on the screen.
static bool shows_something(void *context, const ts_event *event)
{
    const ts_launch *launch = context;
    switch (event->kind) {
    case TS_EVENT_CALL:
    case TS_EVENT_RETURN:
        return false;
    case TS_EVENT_LOAD:
    case TS_EVENT_STORE:
    case TS_EVENT_ATOMIC:
        if (event->region == TS_REGION_LOCAL)
            return launch->module->sites[event->site].location.line != 0;
        return event->region >= launch->region_count || !launch->regions[event->region].is_internal;
    default:
        return true;
    }
}

// The end of a launch leads to the start of the next one.
static bool leave_launch(explorer *app, int direction)
{
    uint64_t edge = direction == FORWARDS ? ts_timeline_last_step(app->timeline) : 0;
    uint32_t launch = app->view.launch + (uint32_t)direction;
    if (app->view.step != edge) {
        explorer_go(app, edge);
    } else if (launch < run_record(app->run)->launch_count) {
        explorer_show_launch(app, app->view.run, launch);
        explorer_go(app, direction == FORWARDS ? 0 : TS_NO_STEP);
    } else {
        return false;
    }
    return true;
}

// When a followed block has no more to show, the next block to move is followed in its place.
static bool go_to_match(explorer *app, ts_search search)
{
    uint64_t step = ts_timeline_find(app->timeline, app->view.step, &search);
    if (step == TS_NO_STEP && app->view.follow == FOLLOW_BLOCK && !app->view.thread_selected) {
        search.block = TS_NONE;
        step = ts_timeline_find(app->timeline, app->view.step, &search);
    }
    if (step != TS_NO_STEP)
        explorer_go(app, step);
    return step != TS_NO_STEP;
}

bool step_once(explorer *app, int direction)
{
    ts_search search = followed_search(app, direction, 0);
    search.matches = shows_something;
    search.context = (void *)app->launch;
    return go_to_match(app, search) || leave_launch(app, direction);
}

static void say_edge(explorer *app, int direction)
{
    if (direction == BACKWARDS)
        explorer_say(app, ROLE_FAINT, "This is the start of the run.");
    else if (ts_timeline_launch(app->timeline)->status.ending == TS_END_FINISHED)
        explorer_say(app, ROLE_FAINT, "This is the end of the run.");
}

static void step_event(explorer *app, const request *asked)
{
    if (!step_once(app, asked->preset))
        say_edge(app, asked->preset);
}

// As in a debugger, it is the current thread's next line; once that has exited, anyone's.
static void step_line(explorer *app, const request *asked)
{
    ts_search anyone = followed_search(app, asked->preset, KIND(LINE)), own = anyone;
    own.block = app->view.block;
    own.thread = app->view.thread;
    uint64_t step = ts_timeline_find(app->timeline, app->view.step, &own);
    if (step != TS_NO_STEP)
        explorer_go(app, step);
    else if (!go_to_match(app, anyone) && !leave_launch(app, asked->preset))
        say_edge(app, asked->preset);
}

static void step_phase(explorer *app, const request *asked)
{
    if (!go_to_match(app, followed_search(app, asked->preset, KIND(RELEASE) | KIND(BLOCK_END))) &&
        !leave_launch(app, asked->preset))
        say_edge(app, asked->preset);
}

static void step_printf(explorer *app, const request *asked)
{
    size_t count;
    const ts_printed *lines = ts_timeline_printed(app->timeline, &count);
    bool forwards = asked->preset == FORWARDS;
    for (size_t i = 0; i < count; i++) {
        const ts_printed *line = &lines[forwards ? i : count - 1 - i];
        bool beyond = forwards ? line->step > app->view.step : line->step < app->view.step;
        bool followed = app->view.follow != FOLLOW_THREAD ||
                        (line->block == app->view.block && line->thread == app->view.thread);
        if (beyond && followed) {
            explorer_go(app, line->step);
            return;
        }
    }
    if (app->view.launch + (uint32_t)asked->preset < run_record(app->run)->launch_count)
        leave_launch(app, asked->preset);
    else
        explorer_say(app, ROLE_FAINT, "Nothing is printed %s this.", forwards ? "after" : "before");
}

static void go_to_edge(explorer *app, const request *asked)
{
    explorer_go(app, asked->preset == FORWARDS ? TS_NO_STEP : 0);
    if (asked->preset == FORWARDS && app->run->worker)
        *awaited_end_of(app) = (awaited_end){app->launch, app->view.step};
}

static void go_to_awaited_end(explorer *app)
{
    awaited_end awaited = *awaited_end_of(app);
    *awaited_end_of(app) = (awaited_end){0};
    if (awaited.launch && awaited.launch == app->launch && awaited.step == app->view.step)
        explorer_go(app, TS_NO_STEP);
}

// numbers: the step; the block to show, or -1 for that of the step's event.
static void seek(explorer *app, const request *asked)
{
    explorer_go(app, (uint64_t)asked->numbers[0]);
    view_state view = app->view;
    if (asked->numbers[1] >= 0)
        view.block = (uint32_t)asked->numbers[1];
    explorer_set_view(app, view);
}

static void change_launch(explorer *app, const request *asked)
{
    uint32_t count = run_record(app->run)->launch_count;
    explorer_show_launch(app, app->view.run,
                         (uint32_t)(((int64_t)app->view.launch + count + asked->preset) % count));
}

static bool has_launches(explorer *app)
{
    return run_record(app->run)->launch_count > 1;
}

static void follow(explorer *app, const request *asked)
{
    follow_mode wanted = (follow_mode)asked->preset;
    if (app->view.follow != wanted)
        app->view.follow = wanted;
    else
        app->view.follow =
            wanted == FOLLOW_THREAD && traced_blocks(app) > FEW_BLOCKS ? FOLLOW_BLOCK : FOLLOW_ALL;
    app->view.thread_selected |= app->view.follow == FOLLOW_THREAD;
}

static style header(explorer *app, ts_buffer *text)
{
    if (app->view.follow == FOLLOW_THREAD)
        ts_buffer_printf(text, "following t%u", app->view.thread);
    else if (app->view.follow == FOLLOW_BLOCK)
        ts_buffer_printf(text, "following b%u", app->view.block);
    return ROLE_BAR;
}

// Why the launch ended badly, or after the last launch the run; NULL if neither did.
static const char *bad_ending(explorer *app)
{
    const ts_recorded_run *record = run_record(app->run);
    ts_status status = ts_timeline_launch(app->timeline)->status;
    if (status.ending == TS_END_FINISHED && app->view.launch + 1 == record->launch_count)
        status = record->status;
    const char *damage = ts_recording_damage(app->run->recording);
    if (status.ending == TS_END_CUT_OFF && damage)
        return damage;
    return status.ending == TS_END_FINISHED ? NULL : status.message;
}

static bool status(explorer *app, area place)
{
    const char *why = bad_ending(app);
    if (!why || app->view.step != ts_timeline_last_step(app->timeline))
        return false;
    draw_wrapped(place, 0, ROLE_ERROR, why);
    return true;
}

static int status_rows(explorer *app, int width)
{
    const char *why = bad_ending(app);
    return why ? wrapped_height(why, width) : 0;
}

static const action actions[] = {
    {"next-event", "Right >", "one event on", step_event, FORWARDS,
     .hint = GLYPH_LEFT GLYPH_RIGHT " step", .rank = 20},
    {"previous-event", "Left <", "one event back", step_event, .preset = BACKWARDS},
    {"next-line", ".", "the current thread's next line", step_line, FORWARDS, .hint = ",. line",
     .rank = 62},
    {"previous-line", ",", "its previous line", step_line, .preset = BACKWARDS},
    {"next-phase", "]", "to the next barrier's opening", step_phase, FORWARDS, .hint = "[] phase",
     .rank = 50},
    {"previous-phase", "[", "to the previous one", step_phase, .preset = BACKWARDS},
    {"next-printf", "}", "to the next printf", step_printf, .preset = FORWARDS},
    {"previous-printf", "{", "to the previous printf", step_printf, .preset = BACKWARDS},
    {"start", "Home 0", "to the start of the launch", go_to_edge, .preset = BACKWARDS},
    {"end", "End G $", "to its end", go_to_edge, .preset = FORWARDS},
    {"next-launch", "C-n", "to the next launch", change_launch, FORWARDS, .when = has_launches},
    {"previous-launch", "C-p", "to the previous launch", change_launch, BACKWARDS,
     .when = has_launches},
    {"follow-thread", "t", "follow only the current thread", follow, FOLLOW_THREAD,
     .hint = "t follow", .rank = 80},
    {"follow-block", "T", "follow only its block", follow, .preset = FOLLOW_BLOCK},
    {"seek", .run = seek},
};

const feature stepping_feature = {
    "Stepping",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(awaited_end),
    .run_changed = go_to_awaited_end,
    .header = header,
    .status = status,
    .status_rows = status_rows,
};
