// The timeline: a bar for each block, cut into phases, under a sentence about the current step.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "explorer/panes/panes.h"

enum { PHASE_NOTE_WIDTH = sizeof " phase 10/10" };

// The steps that the bars span. Those on screen share it, so that their order can be seen.
typedef struct axis {
    uint64_t first, count;
    int width;
} axis;

static uint64_t step_at(const axis *steps, int x)
{
    return steps->first +
           (steps->count * (uint64_t)x + (uint64_t)steps->width - 1) / (uint64_t)steps->width;
}

static int column_of(const axis *steps, uint64_t step)
{
    return (int)((step - steps->first) * (uint64_t)steps->width / steps->count);
}

static void draw_phase_note(area place, const ts_block_span *span, uint64_t now)
{
    uint32_t passed = (uint32_t)TS_LOWER_BOUND(i, span->phase_count, span->phase_ends[i] <= now);
    if (span->ended && span->last_step <= now)
        draw_text(place, 1, 0, ROLE_FAINT, "ended");
    else if (!span->first_step || span->first_step > now)
        draw_text(place, 1, 0, ROLE_FAINT, "to start");
    else
        draw_format(place, 1, 0, ROLE_TEXT, "phase %u/%u", passed + 1,
                    span->phase_count + !span->ended);
}

static void draw_bar(explorer *app, area bar, uint32_t block, const ts_block_span *span, axis steps)
{
    uint64_t now = app->view.step;
    int left = column_of(&steps, span->first_step), right = column_of(&steps, span->last_step);
    for (int x = left; x <= right; x++) {
        bool past = step_at(&steps, x) <= now;
        draw_text(bar, x, 0, past ? ROLE_RUNNING : ROLE_RULE, past ? GLYPH_PAST : GLYPH_FUTURE);
    }
    // Barriers that would crowd out the bar are thinned.
    uint32_t barriers = span->phase_count - (span->ended && span->phase_count);
    for (uint32_t i = 0; i < barriers; i += barriers * 2 / (uint32_t)(right - left + 1) + 1)
        draw_text(bar, column_of(&steps, span->phase_ends[i]), 0, ROLE_WAITING, GLYPH_PHASE_END);
    for (int x = 0; x < bar.width; x++) {
        uint64_t first = step_at(&steps, x), end = step_at(&steps, x + 1);
        mark found = first < end ? steps_mark(app, block, first, end - 1) : (mark){0};
        if (found.glyph)
            draw_text(bar, x, 0, found.look, found.glyph);
        area_on_click(area_part(bar, x, 0, 1, 1),
                      (request){.action = "seek", .numbers = {(int64_t)first, block}});
    }
    if (now < steps.first || now - steps.first >= steps.count)
        return;
    // It keeps the colour of a barrier or a mark that it hides.
    int x = column_of(&steps, now);
    style hidden = canvas_at(bar.canvas, bar.x + x, bar.y)->look;
    bool plain = hidden == ROLE_RUNNING || hidden == ROLE_RULE;
    draw_text(bar, x, 0, plain ? ROLE_STRONG : hidden, GLYPH_NOW);
}

static void draw_block(explorer *app, area row, uint32_t block, int label_width, axis steps)
{
    draw_format(row, 0, 0, block == app->view.block ? ROLE_STRONG : ROLE_FAINT, "b%u", block);
    ts_block_span span = ts_timeline_block(app->timeline, block);
    area bar = area_part(row, label_width, 0, steps.width, 1);
    if (span.first_step && bar.width > 0)
        draw_bar(app, bar, block, &span, steps);
    draw_phase_note(area_from(row, label_width + bar.width, 0), &span, app->view.step);
}

static axis axis_for(explorer *app, uint32_t first_block, uint32_t count, int width)
{
    uint64_t first = TS_NO_STEP, last = 0;
    for (uint32_t i = 0; i < count; i++) {
        ts_block_span span = ts_timeline_block(app->timeline, first_block + i);
        first = span.first_step ? TS_MIN(first, span.first_step - 1) : first;
        last = TS_MAX(last, span.last_step);
    }
    if (first > last || traced_blocks(app) <= FEW_BLOCKS)
        return (axis){0, ts_timeline_last_step(app->timeline) + 1, width};
    return (axis){first, last - first + 1, width};
}

void draw_step_sentence(explorer *app, area caption)
{
    ts_buffer text = {0};
    uint64_t other =
        app->view.step ? ts_timeline_unordered_with(app->timeline, app->view.step) : TS_NO_STEP;
    if (other != TS_NO_STEP) {
        ts_buffer_printf(&text, " order with step %" PRIu64 " unknown ", other);
        draw_right(caption, caption.width, 0, ROLE_WARNING, text.data);
        caption = area_part(caption, 0, 0, caption.width - text_width(text.data), 1);
        ts_buffer_clear(&text);
    }
    ts_buffer_printf(&text, " ");
    style look = describe_step(app, app->view.step, &text);
    ts_buffer_printf(&text, " ");
    draw_fitted(caption, 0, 0, look, text.data);
    free(text.data);
}

static void draw(explorer *app, area body, area caption)
{
    uint32_t first = app->launch->first_traced, count = traced_blocks(app);
    uint32_t start = (uint32_t)page_start(app->view.block - first, count, body.height);
    int label_width = snprintf(NULL, 0, "b%u ", first + count - 1);
    uint32_t rows = TS_MIN(count, (uint32_t)body.height);
    axis steps = axis_for(app, first + start, rows, body.width - label_width - PHASE_NOTE_WIDTH);
    for (uint32_t y = 0; y < rows; y++)
        draw_block(app, area_row(body, (int)y), first + start + y, label_width, steps);
    draw_step_sentence(app, caption);
}

static void move(explorer *app, int across, int down)
{
    if (across)
        explorer_do(app, across > 0 ? "next-phase" : "previous-phase");
    else
        explorer_request(
            app, (request){.action = "select-block", .numbers = {(int64_t)app->view.block + down}});
}

static void measure(explorer *app, int *width, int *height)
{
    (void)width;
    *height = (int)traced_blocks(app);
}

const pane timeline_pane = {"timeline", "Timeline", PANE_TILED, draw, move, NULL, measure};
