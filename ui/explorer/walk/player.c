// Plays a walk-through. Any key that is not the player's breaks out of it, and Space goes back.
#include <math.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/walk/script.h"

#define SKIP_SECONDS 5.0
#define CLOCK_SECONDS 0.25      // between redraws of the clock
#define JUST_PASSED_SECONDS 1.0 // going back while playing skips a marker this near
enum { SECONDS_A_MINUTE = 60, NORMAL_SPEED = 2 };

static const double speeds[] = {0.25, 0.5, 1, 1.5, 2, 4, 8, 16};

typedef enum play_mode { NO_WALK, PLAYING, PAUSED, LOOKING_AROUND } play_mode;

typedef struct player {
    script walk;
    bool has_looked; // for a walk-through
    play_mode mode;
    size_t line, speed;
    double time, read_at; // its own time, as of that reading of ts_seconds
} player;

static player *player_of(explorer *app)
{
    return feature_state(app, &player_feature);
}

bool is_replaying(explorer *app)
{
    return player_of(app)->mode == PLAYING || player_of(app)->mode == PAUSED;
}

static bool is_playing(explorer *app)
{
    return player_of(app)->mode == PLAYING;
}

static bool is_looking_around(explorer *app)
{
    return player_of(app)->mode == LOOKING_AROUND;
}

static bool has_ended(const player *state)
{
    return state->time >= state->walk.seconds;
}

static void set_time(player *state, double time)
{
    state->time = fmax(0, fmin(time, state->walk.seconds));
    state->read_at = ts_seconds();
    if (has_ended(state) && state->mode == PLAYING)
        state->mode = PAUSED;
}

static void show_line(explorer *app, size_t line)
{
    player *state = player_of(app);
    state->line = line;
    script_show(app, &state->walk, line);
    if (has_ended(state) && state->walk.flaw.message)
        explorer_say(app, ROLE_WARNING, "It ends here: %s.", state->walk.flaw.message);
}

static void seek(explorer *app, double time)
{
    player *state = player_of(app);
    set_time(state, time);
    show_line(app, script_line_at(&state->walk, state->time));
}

static void seek_line(explorer *app, size_t line)
{
    set_time(player_of(app), player_of(app)->walk.lines.items[line].time);
    show_line(app, line);
}

static bool is_due_to_open(explorer *app)
{
    return app->options.replay && app->run && !working_run(app) && !player_of(app)->has_looked;
}

static void open_walk(explorer *app)
{
    player *state = player_of(app);
    state->has_looked = true;
    state->speed = NORMAL_SPEED;
    if (script_read(&state->walk, app->run->recording)) {
        state->mode = PLAYING;
        seek_line(app, 0);
    } else if (state->walk.flaw.message) {
        explorer_say(app, ROLE_WARNING, "The runs are open, but %s.", state->walk.flaw.message);
    }
}

static void tick(explorer *app)
{
    player *state = player_of(app);
    if (is_due_to_open(app))
        open_walk(app);
    if (state->mode != PLAYING)
        return;
    set_time(state, state->time + (ts_seconds() - state->read_at) * speeds[state->speed]);
    size_t line = script_line_at(&state->walk, state->time);
    if (line != state->line || has_ended(state))
        show_line(app, line);
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    const player *state = player_of(app);
    if (is_due_to_open(app))
        alarm->at = 0;
    if (state->mode != PLAYING)
        return;
    const script *walk = &state->walk;
    bool is_last = state->line + 1 == walk->lines.count;
    double next = is_last ? walk->seconds : walk->lines.items[state->line + 1].time;
    alarm->at = state->read_at + fmin((next - state->time) / speeds[state->speed], CLOCK_SECONDS);
}

// Ends whatever the viewer started that would move the view.
static void stop_looking_around(explorer *app)
{
    if (!is_looking_around(app))
        return;
    explorer_drop_pending(app);
    explorer_do(app, "pause");
    player_of(app)->mode = PAUSED;
}

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    player *state = player_of(app);
    stop_looking_around(app);
    state->mode = state->mode == PLAYING ? PAUSED : PLAYING;
    seek(app, has_ended(state) ? 0 : state->time);
}

static void skip(explorer *app, const request *asked)
{
    seek(app, player_of(app)->time + asked->preset * SKIP_SECONDS);
}

static void go_to_edge(explorer *app, const request *asked)
{
    if (asked->preset == FORWARDS)
        seek(app, INFINITY);
    else
        seek_line(app, 0);
}

static void step_scene(explorer *app, const request *asked)
{
    player *state = player_of(app);
    size_t line = state->line + (size_t)asked->preset;
    state->mode = PAUSED;
    seek_line(app, line < state->walk.lines.count ? line : state->line);
}

static void skip_to_marker(explorer *app, const request *asked)
{
    const player *state = player_of(app);
    const script *walk = &state->walk;
    size_t line = state->line + (size_t)asked->preset;
    if (asked->preset == BACKWARDS && state->mode == PLAYING)
        line = script_line_at(walk, state->time - JUST_PASSED_SECONDS);
    while (line < walk->lines.count && !walk->lines.items[line].is_marked)
        line += (size_t)asked->preset;
    if (line < walk->lines.count)
        seek_line(app, line);
    else
        go_to_edge(app, asked);
}

// numbers: the column clicked, and how many there are.
static void seek_to_column(explorer *app, const request *asked)
{
    player *state = player_of(app);
    stop_looking_around(app);
    // Divided first, so that the last column is the end itself and not a rounding error short.
    seek(app, state->walk.seconds * ((double)asked->numbers[0] / (double)asked->numbers[1]));
}

static void change_speed(explorer *app, const request *asked)
{
    player *state = player_of(app);
    size_t wanted = state->speed + (size_t)asked->preset;
    state->speed = wanted < TS_COUNT(speeds) ? wanted : state->speed;
    show_line(app, state->line);
}

static void break_out(explorer *app, const request *asked)
{
    (void)asked;
    player_of(app)->mode = LOOKING_AROUND;
}

// These change how the walk-through looks, not what it shows.
static bool leaves_it_playing(const char *action_name)
{
    static const char *const names[] = {"theme", "show-keys", "redraw", "picture"};
    for (size_t i = 0; i < TS_COUNT(names); i++)
        if (strcmp(action_name, names[i]) == 0)
            return true;
    return strncmp(action_name, "replay-", strlen("replay-")) == 0;
}

static bool intercept(explorer *app, const request *asked)
{
    if (is_replaying(app) && !leaves_it_playing(asked->action))
        break_out(app, asked);
    return false;
}

static void draw_track(const player *state, area track)
{
    const script *walk = &state->walk;
    double scale = (track.width - 1) / fmax(walk->seconds, CLOCK_SECONDS);
    int now = (int)(state->time * scale);
    for (int x = 0; x < track.width; x++) {
        draw_text(track, x, 0, x < now ? ROLE_KEY : ROLE_RULE, x < now ? GLYPH_PAST : GLYPH_FUTURE);
        area_on_click(area_part(track, x, 0, 1, 1),
                      (request){"replay-seek", {x, TS_MAX(track.width - 1, 1)}});
    }
    for (size_t i = 0; i < walk->lines.count; i++)
        if (walk->lines.items[i].is_marked)
            draw_text(track, (int)(walk->lines.items[i].time * scale), 0, ROLE_WAITING,
                      GLYPH_PHASE_END);
    draw_text(track, now, 0, ROLE_STRONG, GLYPH_NOW);
}

static int draw_controls(explorer *app, area place)
{
    static const char *const words[] = {
        [PLAYING] = "playing", [PAUSED] = "paused", [LOOKING_AROUND] = "looking around"};
    const player *state = player_of(app);
    if (state->mode == NO_WALK || place.height < 1)
        return 0;
    area row = area_row(place, place.height - 1);
    int now = (int)state->time, all = (int)state->walk.seconds;
    int x = draw_format(row, 0, 0, ROLE_FOCUS, " %-7s ",
                        state->mode == PAUSED && has_ended(state) ? "the end" : words[state->mode]);
    x = draw_format(row, x, 0, ROLE_STRONG, " %d:%02d/%d:%02d %g" GLYPH_TIMES " ",
                    now / SECONDS_A_MINUTE, now % SECONDS_A_MINUTE, all / SECONDS_A_MINUTE,
                    all % SECONDS_A_MINUTE, speeds[state->speed]);
    if (state->mode == PAUSED)
        x = draw_format(row, x, 0, ROLE_FAINT, "scene %zu/%zu ", state->line + 1,
                        state->walk.lines.count);
    draw_track(state, area_part(row, x, 0, row.width - x - 1, 1));
    return 1;
}

static void release(explorer *app)
{
    script_free(&player_of(app)->walk);
}

#define WHILE(condition) .when = (condition), .anywhere = true, .overrides = true
#define REPLAYING WHILE(is_replaying)

static const action actions[] = {
    {"replay-pause", "Space", NULL, toggle, .hint = "space pause", WHILE(is_playing)},
    {"replay-play", "Space", "pause, play, or go back to it", toggle, .hint = "space play",
     REPLAYING},
    {"replay-resume", "Space", NULL, toggle, .hint = "space resume", WHILE(is_looking_around)},
    {"replay-on", "Right", "five seconds on", skip, FORWARDS,
     .hint = GLYPH_LEFT GLYPH_RIGHT " seek", .rank = 1, REPLAYING},
    {"replay-back", "Left", "five seconds back", skip, BACKWARDS, REPLAYING},
    {"replay-next-marker", "n PageDown", "to the next stop or note", skip_to_marker, FORWARDS,
     .hint = "n next", .rank = 1, REPLAYING},
    {"replay-previous-marker", "N p PageUp", "to the previous one", skip_to_marker, BACKWARDS,
     REPLAYING},
    {"replay-next-scene", ".", "one scene on", step_scene, FORWARDS, REPLAYING},
    {"replay-previous-scene", ",", "one scene back", step_scene, BACKWARDS, REPLAYING},
    {"replay-start", "Home 0", "to its start", go_to_edge, BACKWARDS, REPLAYING},
    {"replay-end", "End G", "to its end", go_to_edge, FORWARDS, REPLAYING},
    {"replay-faster", "+ =", "faster", change_speed, FORWARDS, .hint = "+- speed", .rank = 2,
     REPLAYING},
    {"replay-slower", "-", "slower", change_speed, BACKWARDS, REPLAYING},
    {"replay-look-around", "Escape", "break out to look around, as any other key does", break_out,
     .hint = "esc look around", .rank = 2, REPLAYING},
    {"replay-seek", .run = seek_to_column, .anywhere = true},
};

const feature player_feature = {
    "Replaying a walk-through",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(player),
    .close = release,
    .intercept = intercept,
    .set_alarm = set_alarm,
    .wake = tick,
    .banner = draw_controls,
};
