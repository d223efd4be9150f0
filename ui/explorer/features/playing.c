// Play and pause. Playing stops at a breakpoint and at the end of the run.
#include "explorer/features/features.h"

#define FRAMES_PER_SECOND 30

static const int speeds[] = {4, 12, 30, 150, 1500, 1}; // events a second; the first is the default

typedef struct player {
    bool playing;
    size_t speed;
    double next_at;
} player;

static player *player_of(explorer *app)
{
    return feature_state(app, &playing_feature);
}

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    player *state = player_of(app);
    state->playing = !state->playing;
    state->next_at = 0;
    bool at_end = app->view.step == ts_timeline_last_step(app->timeline) && !app->run->worker &&
                  app->view.launch + 1 == run_record(app->run)->launch_count;
    if (state->playing && at_end) {
        if (app->view.launch)
            explorer_show_launch(app, app->view.run, 0);
        explorer_go(app, 0);
    }
}

static void change_speed(explorer *app, const request *asked)
{
    (void)asked;
    player *state = player_of(app);
    state->speed = (state->speed + 1) % TS_COUNT(speeds);
    state->next_at = 0;
    if (!state->playing)
        explorer_say(app, ROLE_TEXT, "Space plays %d events a second.", speeds[state->speed]);
}

static void play_frame(explorer *app, const request *asked)
{
    (void)asked;
    player *state = player_of(app);
    for (int left = TS_MAX(1, speeds[state->speed] / FRAMES_PER_SECOND); left && state->playing;
         left--) {
        state->playing = step_once(app, FORWARDS);
        if (state->playing && meets_breakpoint(app, app->view.step)) {
            state->playing = false;
            explorer_say(app, ROLE_WARNING, "Stopped at a breakpoint.");
        }
    }
}

static void wake(explorer *app)
{
    player *state = player_of(app);
    state->next_at = ts_seconds() + 1.0 / TS_MIN(speeds[state->speed], FRAMES_PER_SECOND);
    if (!explorer_do(app, "play-frame"))
        state->playing = false;
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    if (player_of(app)->playing)
        alarm->at = player_of(app)->next_at;
}

static bool is_playing(explorer *app)
{
    return player_of(app)->playing;
}

static style header(explorer *app, ts_buffer *text)
{
    if (is_playing(app))
        ts_buffer_printf(text, GLYPH_HERE " %d/s", speeds[player_of(app)->speed]);
    return ROLE_GOOD | STYLE_REVERSE;
}

static const action actions[] = {
    {"pause", "Space", NULL, toggle, .hint = "space pause", .rank = 5, .when = is_playing},
    {"play", "Space", "play or pause", toggle, .hint = "space play", .rank = 55},
    {"speed", "s", NULL, change_speed, .hint = "s speed", .rank = 6, .when = is_playing},
    {"speed", "s", "change the speed of play", .run = change_speed},
    {"play-frame", .run = play_frame},
};

const feature playing_feature = {
    "Stepping",   FEATURE_ACTIONS(actions), .state_size = sizeof(player), .set_alarm = set_alarm,
    .wake = wake, .header = header,
};
