// One whole frame: the header, the panes, the status rows and the bottom bar.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/describe.h"
#include "explorer/features/stops.h"

enum {
    GAP = 2,
    ROWS_KEPT_FOR_PANES = 12, // the status rows give way below this
    LAST_RANK = 1000,         // hints from this rank up are always shown, at the right
    LAST_PRESENTED_RANK = 30, // later hints are left out while presenting
    SHORTEST_TITLE = 12,
};

static void draw_position(explorer *app, area *row)
{
    const ts_recorded_run *record = run_record(app->run);
    ts_buffer text = {0};
    if (record->launch_count > 1)
        ts_buffer_printf(&text, "launch %u/%u  ", app->view.launch + 1, record->launch_count);
    ts_buffer_printf(&text, "step %" PRIu64 "/%" PRIu64 " ", app->view.step,
                     ts_timeline_last_step(app->timeline));
    draw_right(*row, row->width, 0, ROLE_BAR | STYLE_BOLD, text.data);
    *row = area_part(*row, 0, 0, row->width - text_width(text.data) - 1, 1);
    free(text.data);
}

// Draws the words only if all of them fit.
static int draw_header_words(area row, int x, style look, ts_buffer *words)
{
    if (words->size && x + text_width(words->data) + GAP <= row.width)
        x = draw_format(row, x, 0, look, " %s ", words->data);
    ts_buffer_clear(words);
    return x;
}

// The columns that the features from `first` on need for words that stand out, such as "1 error".
static int alerts_width(explorer *app, size_t first)
{
    ts_buffer words = {0};
    int width = 0;
    for (size_t i = first; app->timeline && i < feature_count; i++, ts_buffer_clear(&words))
        if (features[i]->header && features[i]->header(app, &words) & STYLE_REVERSE && words.size)
            width += text_width(words.data) + GAP;
    free(words.data);
    return width;
}

// Alerts come before the rest of a long title, and before other words.
static void draw_header(explorer *app, area row)
{
    area_fill(row, ROLE_BAR, " ");
    if (!app->run || (app->view.overlay && app->view.overlay == pane_named("gallery"))) {
        int x = draw_text(row, 1, 0, ROLE_BAR | STYLE_BOLD, "tilestep");
        draw_text(row, x + GAP, 0, ROLE_BAR, "step through a CUDA kernel, forwards and back");
        return;
    }
    ts_buffer words = {0};
    run_origin(app->run, &words);
    int badge = text_width(words.data) + GAP;
    if (app->timeline && row.width > 2 * (badge + SHORTEST_TITLE) - GAP * GAP)
        draw_position(app, &row);
    int room = row.width - badge - 1;
    area title = area_part(
        row, 0, 0, TS_MAX(room - alerts_width(app, 0), TS_MIN(room, (int)SHORTEST_TITLE)), 1);
    int x = draw_fitted(title, 1, 0, ROLE_BAR | STYLE_BOLD, run_record(app->run)->info.title);
    x = draw_format(row, TS_MIN(x, title.width) + 1, 0, ROLE_BADGE, " %s ", words.data);
    ts_buffer_clear(&words);
    for (size_t i = 0; app->timeline && i < feature_count; i++) {
        style look = features[i]->header ? features[i]->header(app, &words) : ROLE_BAR;
        int kept = look & STYLE_REVERSE || !words.size ? 0 : alerts_width(app, i + 1);
        x = draw_header_words(area_part(row, 0, 0, row.width - kept, 1), x, look, &words);
    }
    if (app->launch)
        describe_shape(app->launch, &words);
    draw_header_words(row, x, ROLE_BAR, &words);
    free(words.data);
}

static int by_rank(const void *first, const void *second)
{
    const action *a = *(const action *const *)first, *b = *(const action *const *)second;
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->name, b->name);
}

static int draw_hint(area row, int x, const action *hinted)
{
    size_t keys = strcspn(hinted->hint, " ");
    int end = draw_bytes(row, x, 0, ROLE_KEY, hinted->hint, keys);
    end = draw_text(row, end, 0, ROLE_TEXT, hinted->hint + keys);
    area_on_click(area_part(row, x, 0, end - x, 1), (request){.action = hinted->name});
    return end + GAP;
}

// A hint whose key has been taken over by another action would mislead.
static bool hint_applies(explorer *app, const action *row)
{
    char key[sizeof app->last_key] = "";
    bool is_minor = row->rank > LAST_PRESENTED_RANK && row->rank < LAST_RANK;
    if (!row->hint || !row->keys || (app->is_presenting && is_minor))
        return false;
    strncat(key, row->keys, TS_MIN(strcspn(row->keys, " "), sizeof key - 1));
    return action_for_key(app, key) == row;
}

static void draw_bar(explorer *app, area row)
{
    TS_VECTOR(const action *) hints = {0};
    int reserved = 0;
    for (size_t i = 0; i < feature_count; i++)
        for (size_t j = 0; j < features[i]->action_count; j++) {
            const action *each = &features[i]->actions[j];
            if (!hint_applies(app, each))
                continue;
            TS_PUSH(hints, each);
            reserved += each->rank >= LAST_RANK ? text_width(each->hint) + GAP : 0;
        }
    if (hints.count)
        qsort(hints.items, hints.count, sizeof *hints.items, by_rank);
    int x = 1, right = TS_MAX(row.width - reserved + 1, 1);
    for (size_t i = 0; i < hints.count; i++) {
        if (hints.items[i]->rank >= LAST_RANK)
            x = draw_hint(row, TS_MAX(x, right), hints.items[i]);
        else if (x + text_width(hints.items[i]->hint) + GAP <= right)
            x = draw_hint(row, x, hints.items[i]);
    }
    free(hints.items);
}

static void draw_prompt(explorer *app, area row)
{
    const char *typed = ts_buffer_text(&app->prompt.text);
    int overflow = text_width(app->prompt.label.data) + text_width(typed) + 2 * GAP - row.width;
    int x = draw_text(row, 1 - TS_MAX(overflow, 0), 0, ROLE_KEY, app->prompt.label.data);
    x = draw_text(row, x + 1, 0, ROLE_TEXT, typed);
    draw_text(row, x, 0, ROLE_TEXT | STYLE_REVERSE, " ");
}

static int status_rows(explorer *app, int width, int height)
{
    int rows = 0, message = app->message.size ? wrapped_height(app->message.data, width) : 0;
    for (size_t i = 0; app->timeline && i < feature_count; i++)
        if (features[i]->status_rows) {
            int wanted = features[i]->status_rows(app, width);
            rows = TS_MAX(rows, wanted);
        }
    rows = app->message_is_aside ? rows + message : TS_MAX(rows, message);
    return TS_MAX(1, TS_MIN(rows, height - ROWS_KEPT_FOR_PANES));
}

static void draw_status(explorer *app, area place, bool is_covered)
{
    if (app->message.size)
        place = area_from(place, 0, draw_wrapped(place, 0, app->message_look, app->message.data));
    if (app->message.size ? !app->message_is_aside : describe_progress(app, place))
        return;
    for (size_t i = 0; !is_covered && i < feature_count; i++)
        if (features[i]->status && features[i]->status(app, place))
            return;
}

static void draw_dialog(explorer *app, const pane *dialog, area place)
{
    enum { SIDES = 4, ENDS = 2 };
    int most_width = place.width - SIDES, most_height = place.height - ENDS;
    int width = most_width, height = most_height;
    if (dialog->measure)
        dialog->measure(app, &width, &height);
    width = TS_MIN(width, most_width) + SIDES;
    height = TS_MIN(height, most_height) + ENDS;
    area box =
        area_part(place, (place.width - width) / 2, (place.height - height) / 2, width, height);
    area body = draw_box(box, dialog->title);
    app->page.hotspots.count = 0;
    area_on_click(place, (request){.action = "back"});
    area_on_click(box, (request){.action = "redraw"});
    TS_PUSH(app->placed, (placed_pane){dialog, body, box});
    int caption = text_width(dialog->title) + SIDES + 1;
    dialog->draw(app, body, area_part(box, caption, 0, width - caption - 1, 1));
}

static void draw_middle(explorer *app, area place)
{
    for (size_t i = 0; app->run && i < feature_count; i++)
        if (features[i]->banner)
            place.height -= features[i]->banner(app, place);
    const pane *overlay = app->view.overlay;
    if (overlay &&
        (overlay->kind == PANE_PAGE || (overlay->kind != PANE_DIALOG && app->timeline))) {
        draw_pane(app, overlay, place);
        return;
    }
    bool drawn = !app->timeline;
    for (size_t i = 0; !drawn && i < feature_count; i++)
        drawn = features[i]->layout && features[i]->layout(app, place);
    if (!drawn)
        draw_tiled_panes(app, place);
    else if (app->run && !app->timeline)
        describe_empty_run(app, area_part(place, 1, 1, place.width - 2, place.height));
    if (overlay && overlay->kind == PANE_DIALOG)
        draw_dialog(app, overlay, place);
}

void explorer_draw(explorer *app, int width, int height)
{
    area screen = canvas_reset(&app->page, width, height);
    app->placed.count = 0;
    bool is_covered =
        !app->timeline || (active_pane(app)->kind == PANE_PAGE && !narrates_overlay(app));
    int status =
        is_covered && !app->message.size ? 1 : status_rows(app, TS_MAX(width - 2, 1), height);
    draw_middle(app, area_part(screen, 0, 1, width, height - status - 2));
    draw_status(app, area_part(screen, 1, height - status - 1, width - 2, status), is_covered);
    if (app->prompt.action)
        draw_prompt(app, area_row(screen, height - 1));
    else
        draw_bar(app, area_row(screen, height - 1));
    draw_header(app, area_row(screen, 0));
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->draw_over)
            features[i]->draw_over(app, screen);
}
