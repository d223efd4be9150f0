// Shows the audience which key was pressed, and what it did.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"

#define SHOWN_SECONDS 2.5
enum { NARROWEST = sizeof " ? help  q quit " }; // so that it hides those hints whole

typedef struct key_display {
    bool is_on;
    ts_buffer caption; // empty once it has faded
    unsigned repeats;
    double fades_at;
} key_display;

static key_display *display_of(explorer *app)
{
    return feature_state(app, &pressed_keys_feature);
}

void show_pressed_key(explorer *app, const char *key, const char *action_name)
{
    key_display *display = display_of(app);
    char *caption = *key ? ts_format("%s: %s", key, action_name) : ts_copy_text("");
    for (char *letter = caption + strlen(key); *letter; letter++)
        if (*letter == '-')
            *letter = ' ';
    bool is_repeat = strcmp(caption, ts_buffer_text(&display->caption)) == 0;
    display->repeats = is_repeat ? display->repeats + 1 : 1;
    display->fades_at = ts_seconds() + SHOWN_SECONDS;
    ts_buffer_clear(&display->caption);
    ts_buffer_printf(&display->caption, "%s", caption);
    free(caption);
}

static void note_key(explorer *app, const request *asked)
{
    if (asked->key && !is_replaying(app))
        show_pressed_key(app, asked->key, asked->action);
}

static void draw(explorer *app, area screen)
{
    const key_display *display = display_of(app);
    if (!display->is_on || !display->caption.size || app->prompt.action)
        return;
    char *text = display->repeats > 1 ? ts_format("  %s " GLYPH_TIMES "%u  ", display->caption.data,
                                                  display->repeats)
                                      : ts_format("  %s  ", display->caption.data);
    int width = TS_MAX(text_width(text), NARROWEST);
    area box = area_part(screen, screen.width - width, screen.height - 1, width, 1);
    area_fill(box, ROLE_JUST_WRITTEN, " ");
    draw_text(box, (width - text_width(text)) / 2, 0, ROLE_JUST_WRITTEN, text);
    free(text);
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    if (display_of(app)->is_on && display_of(app)->caption.size)
        alarm->at = display_of(app)->fades_at;
}

static void fade(explorer *app)
{
    if (ts_seconds() >= display_of(app)->fades_at)
        ts_buffer_clear(&display_of(app)->caption);
}

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    display_of(app)->is_on = !display_of(app)->is_on;
}

static void take_options(explorer *app)
{
    display_of(app)->is_on = app->options.show_keys;
}

static void release(explorer *app)
{
    free(display_of(app)->caption.data);
}

static const action actions[] = {
    {"show-keys", "C-k", "show the keys as they are pressed", toggle, .anywhere = true},
};

const feature pressed_keys_feature = {
    "Presenting",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(key_display),
    .open = take_options,
    .close = release,
    .after_action = note_key,
    .set_alarm = set_alarm,
    .wake = fade,
    .draw_over = draw,
};
