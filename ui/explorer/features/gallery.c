// The gallery: scenarios by topic, with the chosen one's summary and variants beside them.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"

enum { SIDE_BY_SIDE = 70, WIDEST_PAGE = 130, WIDEST_LIST = 50 };

typedef struct gallery {
    ts_gallery entries;
    bool is_read;
    uint32_t chosen; // last time
} gallery;

static const pane gallery_pane;

static const ts_gallery *entries_of(explorer *app)
{
    return &((gallery *)feature_state(app, &gallery_feature))->entries;
}

static const char *topic_of(const ts_gallery_entry *entry)
{
    return entry->scenario ? entry->scenario->topic : "With a mistake";
}

static bool starts_topic(const ts_gallery *list, size_t index)
{
    const char *topic = topic_of(&list->items[index]);
    return *topic && (!index || strcmp(topic, topic_of(&list->items[index - 1])) != 0);
}

// The row of an entry, below the headings and gaps before it.
static int row_of(const ts_gallery *list, size_t index, int gap)
{
    int row = 0;
    for (size_t i = 0; i <= index; i++)
        row += (i > 0) + (starts_topic(list, i) ? 1 + (i ? gap : 0) : 0);
    return row;
}

static void draw_list(explorer *app, area place, area caption)
{
    const ts_gallery *list = entries_of(app);
    int gap = row_of(list, list->count - 1, 1) < place.height;
    int total = row_of(list, list->count - 1, gap) + 1;
    int scroll = (int)page_start(row_of(list, app->view.row, gap), total, place.height);
    for (size_t i = 0; i < list->count; i++) {
        const ts_gallery_entry *entry = &list->items[i];
        int y = row_of(list, i, gap) - scroll;
        if (starts_topic(list, i))
            draw_fitted(place, 0, y - 1, ROLE_KEYWORD | STYLE_BOLD, topic_of(entry));
        area row = area_row(place, y);
        style look = i == app->view.row ? ROLE_CURRENT : ROLE_TEXT;
        area_fill(row, look, " ");
        draw_text(row, 0, 0, look, i == app->view.row ? GLYPH_HERE : " ");
        draw_fitted(row, 2, 0, look, entry->scenario ? entry->scenario->title : entry->path);
        area_on_click(row, (request){.action = "pick-lesson", .numbers = {(int64_t)i}});
    }
    draw_scroll_marks(caption, scroll > 0, scroll + place.height < total);
}

static void draw_details(const ts_gallery_entry *entry, area place)
{
    const ts_scenario *scenario = entry->scenario;
    if (!scenario) {
        draw_wrapped(place, 0, ROLE_ERROR, entry->mistake);
        return;
    }
    int y = draw_wrapped(place, 0, ROLE_STRONG, scenario->title);
    draw_format(place, 0, y++, ROLE_FAINT, "tilestep %s", scenario->name);
    y += 1 + draw_wrapped(place, y + 1, ROLE_TEXT, scenario->summary);
    if (scenario->variant_count > 1)
        draw_text(place, 0, ++y, ROLE_KEYWORD | STYLE_BOLD, "Variants");
    for (uint32_t i = 0; scenario->variant_count > 1 && i < scenario->variant_count; i++) {
        int x = draw_format(place, 0, y + 1, ROLE_FAINT, "%u ", i + 1);
        int rows =
            draw_wrapped(area_from(place, x, 0), y + 1, ROLE_TEXT, scenario->variants[i].title);
        area row = area_part(place, 0, y + 1, place.width, rows);
        y += rows;
        area_on_click(row, (request){.action = "open-lesson", .numbers = {i}});
    }
}

static void draw(explorer *app, area body, area caption)
{
    const ts_gallery *list = entries_of(app);
    area page =
        area_part(body, 1, body.height > 2, TS_MIN(body.width - 2, WIDEST_PAGE), body.height);
    if (app->view.row >= list->count) {
        draw_wrapped(page, 0, ROLE_TEXT, "There are no scenarios here. `tilestep new` makes one.");
        return;
    }
    if (!app->pending)
        draw_text(caption, 0, 0, ROLE_FAINT, " or bring your own kernel: tilestep FILE.cu ");
    if (page.width >= SIDE_BY_SIDE) {
        int split = TS_MIN(page.width * 11 / 20, WIDEST_LIST);
        draw_list(app, area_part(page, 0, 0, split, page.height), caption);
        draw_details(&list->items[app->view.row], area_from(page, split + 3, 0));
    } else {
        int split = (page.height + 1) / 2;
        draw_list(app, area_part(page, 0, 0, page.width, split), caption);
        draw_details(&list->items[app->view.row], area_from(page, 0, split + 1));
    }
}

static void move(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, entries_of(app)->count);
}

// numbers: the variant.
static void open_lesson(explorer *app, const request *asked)
{
    gallery *state = feature_state(app, &gallery_feature);
    if (app->view.row >= state->entries.count)
        return;
    const ts_gallery_entry *entry = &state->entries.items[app->view.row];
    ts_target_options options = {.on = app->options.on};
    if (entry->scenario && (uint64_t)asked->numbers[0] < entry->scenario->variant_count)
        options.variant = entry->scenario->variants[asked->numbers[0]].name;
    ts_error error = {0};
    ts_target *target = ts_target_open(entry->path, &options, &error);
    state->chosen = app->view.row;
    if (target)
        explorer_start(app, target);
    else
        explorer_report(app, error.message);
    ts_error_clear(&error);
}

// The first click shows a scenario's details, and the second opens it.
static void pick_lesson(explorer *app, const request *asked)
{
    if (app->view.row == asked->numbers[0])
        explorer_do(app, "open-lesson");
    else
        app->view.row = (uint32_t)asked->numbers[0];
}

static void next_lesson(explorer *app, const request *asked)
{
    (void)asked;
    move(app, 0, 1);
}

static void show(explorer *app, const request *asked)
{
    (void)asked;
    gallery *state = feature_state(app, &gallery_feature);
    ts_error error = {0};
    state->is_read =
        state->is_read || ts_gallery_read(&state->entries, app->options.gallery, &error);
    if (state->is_read) {
        explorer_show_overlay(app, &gallery_pane);
        app->view.row = state->chosen;
    } else if (app->runs.count) {
        explorer_say(app, ROLE_ERROR, "%s", error.message);
    } else {
        ts_error_set(&app->failure, "%s", error.message);
        app->quitting = true;
    }
    ts_error_clear(&error);
}

static bool is_elsewhere(explorer *app)
{
    return app->run && !app->view.overlay;
}

static void release(explorer *app)
{
    ts_gallery_free(&((gallery *)feature_state(app, &gallery_feature))->entries);
}

static const pane gallery_pane = {"gallery", "Lessons", PANE_PAGE, draw, .move = move};

static const action actions[] = {
    {"gallery", "L Backspace", "the gallery of lessons", show, .hint = "L lessons", .rank = 58,
     .when = is_elsewhere, .anywhere = true},
    {"gallery", .run = show, .anywhere = true},
    {"next-lesson", "Down", NULL, next_lesson, .hint = GLYPH_ABOVE GLYPH_BELOW " choose", .rank = 1,
     .only_in = &gallery_pane},
    {"open-lesson", "Enter Right Space l", NULL, open_lesson, .hint = "enter open", .rank = 2,
     .only_in = &gallery_pane},
    {"pick-lesson", .run = pick_lesson, .only_in = &gallery_pane},
};

static const pane *const panes[] = {&gallery_pane, NULL};

const feature gallery_feature = {"Runs", FEATURE_ACTIONS(actions), .panes = panes,
                                 .state_size = sizeof(gallery), .close = release};
