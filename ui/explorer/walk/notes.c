// Notes typed during a demonstration. One stays up until the next note, stop or run.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/walk/scene.h"

enum { LABEL_WIDTH = sizeof " Note: " - 1 };

typedef struct note {
    ts_buffer text;
    const held_run *run;
} note;

static note *note_of(explorer *app)
{
    return feature_state(app, &notes_feature);
}

static void set_text(explorer *app, const char *text)
{
    note *shown = note_of(app);
    ts_buffer_clear(&shown->text);
    ts_buffer_printf(&shown->text, "%s", text ? text : "");
    shown->run = app->run;
}

// A note shows while it is typed, and so is recorded letter by letter.
static const char *shown_text(explorer *app)
{
    if (app->prompt.action && strcmp(app->prompt.action, "set-note") == 0)
        return ts_buffer_text(&app->prompt.text);
    return note_of(app)->run == app->run ? ts_buffer_text(&note_of(app)->text) : "";
}

static void ask(explorer *app, const request *asked)
{
    (void)asked;
    explorer_prompt(app, "Note:", "set-note");
}

static void set_note(explorer *app, const request *asked)
{
    set_text(app, asked->text);
}

static void take_down(explorer *app, const request *asked)
{
    if (strcmp(asked->action, "next-stop") == 0 || strcmp(asked->action, "previous-stop") == 0)
        set_text(app, NULL);
}

static int draw(explorer *app, area place)
{
    const char *text = shown_text(app);
    int rows = TS_MIN(wrapped_height(text, place.width - LABEL_WIDTH - 1), place.height / 2);
    area box = area_from(place, 0, place.height - rows);
    area_fill(box, ROLE_BADGE, " ");
    draw_text(box, 1, 0, ROLE_BADGE, "Note:");
    draw_wrapped(area_part(box, LABEL_WIDTH, 0, box.width - LABEL_WIDTH - 1, rows), 0, ROLE_BADGE,
                 text);
    return rows;
}

static json_t *save(explorer *app)
{
    return *shown_text(app) ? scene_text(shown_text(app)) : NULL;
}

static void restore(explorer *app, const json_t *saved)
{
    set_text(app, json_string_value(saved));
}

static void release(explorer *app)
{
    free(note_of(app)->text.data);
}

static const action actions[] = {
    {"note", "I", "type a note; an empty one takes it down", ask, .anywhere = true},
    {"set-note", .run = set_note, .anywhere = true},
};

const feature notes_feature = {
    "Presenting",     FEATURE_ACTIONS(actions),  .state_size = sizeof(note),
    .close = release, .after_action = take_down, .saved_as = "note",
    .save = save,     .restore = restore,        .banner = draw,
};
