// Draws a value's computation: its inputs lit in the matrices, above its terms.
#include <stdlib.h>

#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"
#include "explorer/tiles/computation.h"

enum {
    MOST_BOXES = 4,
    WIDE = 120,
    NARROWEST_SOURCE = 60,
    FEWEST_LIST_ROWS = 7,
    MOST_NOTE_ROWS = 5
};

static void add_cell(const matrix *of, ts_cell cell, span_list *elements)
{
    if (cell.region == of->array->region)
        add_elements(of, cell.offset, cell.size, elements);
}

static void paint_inputs(explorer *app, const matrix *of, const matrix_map *map)
{
    const ts_computation *all = computation_of(app);
    computation_row row = computation_row_at(app, app->view.row);
    style hue = matrix_hue(app, of->array->region);
    span_list elements = {0};
    for (const ts_inputs *inputs = all->inputs; inputs < all->inputs + all->input_count; inputs++) {
        computation_row own = {ROW_INPUTS, .inputs = inputs};
        for (size_t i = 0; inputs->region == of->array->region && i < inputs->count; i++)
            add_cell(of, operand_at(app, &own, i).cell, &elements);
        bool is_lit = row.kind <= ROW_CAUSE || row.inputs == inputs;
        map_paint_spans(map, &elements, of->pitch, (mark){is_lit ? GLYPH_LIT : GLYPH_DONE, hue});
    }
    for (const ts_term *term = row.terms; term < row.terms + row.term_count; term++)
        for (uint32_t i = 0; i < term->read_count; i++)
            if (term->reads[i].is_input)
                add_cell(of, term->reads[i].source.cell, &elements);
    map_paint_spans(map, &elements, of->pitch, (mark){GLYPH_LIT, hue});
    add_cell(of, operand_at(app, &row, app->view.operand).cell, &elements);
    map_paint_spans(map, &elements, of->pitch, (mark){GLYPH_LINKED, ROLE_LINKED});
}

static void describe_result(explorer *app, ts_buffer *text)
{
    const ts_cell_access *result = &computation_of(app)->result;
    if (app->view.region != TS_NONE)
        part_of_array(app, app->view.region, (int64_t)app->view.offset, 1, text);
    else if (app->view.variable.variable != TS_NONE)
        describe_part(app, app->view.variable, text);
    else
        ts_buffer_printf(text, "the value");
    if (!result->step) {
        ts_buffer_printf(text, ": no traced thread of this launch writes it");
        return;
    }
    if (result->type) {
        leaf_value value = make_value(result->type, result->value, NULL);
        ts_buffer_printf(text, result->step > app->view.step ? " will be " : " = ");
        describe_value(app, &value, 0, text);
    }
    ts_buffer_printf(text, ", written by b%u t%u at ", result->block, result->thread);
    ts_line_text(app->launch, result->location, text);
    if (!computation_of(app)->input_count)
        ts_buffer_printf(text, " from constants and indices alone");
}

// Where a fold is, as briefly as tells it from the others.
static void describe_place(explorer *app, const computation_row *row, ts_buffer *text)
{
    const ts_computation *all = computation_of(app);
    const ts_fold *last = &all->folds[all->fold_count - 1];
    if (row->block != all->result.block)
        ts_buffer_printf(text, "b%u ", row->block);
    if (last->phase || row->fold->phase)
        ts_buffer_printf(text, "phase %-*u ", snprintf(NULL, 0, "%u", last->phase + 1),
                         row->fold->phase + 1);
    ts_line_text(app->launch, row->location, text);
    ts_buffer_printf(text, "  ");
}

static style describe_row(explorer *app, const computation_row *row, ts_buffer *label,
                          ts_buffer *text)
{
    switch (row->kind) {
    case ROW_RESULT:
        describe_result(app, text);
        return ROLE_STRONG;
    case ROW_NOT_FINITE:
        ts_line_text(app->launch, row->location, label);
        ts_buffer_printf(label, "  ");
        ts_buffer_printf(text, "%s", row->not_finite->text);
        return ROLE_ERROR;
    case ROW_INPUTS:
        ts_buffer_printf(label, "from ");
        ts_inputs_text(tiles_of(app), row->inputs, MOST_BOXES, text);
        return matrix_hue(app, row->inputs->region);
    case ROW_FOLD:
        ts_buffer_printf(label, "%s ",
                         row->fold - computation_of(app)->folds == app->view.open_fold
                             ? GLYPH_UNFOLDED
                             : GLYPH_FOLDED);
        describe_place(app, row, label);
        ts_fold_text(tiles_of(app), row->fold, text);
        return ROLE_TEXT;
    default:
        ts_buffer_printf(label, "  ");
        if (row->fold->term_count == 1)
            describe_place(app, row, label);
        else if (row->fold->terms[0].thread != row->fold->terms[row->fold->term_count - 1].thread)
            ts_buffer_printf(label, "  t%u ", row->thread);
        else
            ts_buffer_printf(label, "  ");
        ts_term_text(tiles_of(app), row->terms, text);
        return ROLE_TEXT;
    }
}

// Returns the column after it.
static int draw_row(explorer *app, size_t index, area place, ts_buffer *text)
{
    computation_row row = computation_row_at(app, index);
    ts_buffer label = {0};
    ts_buffer_clear(text);
    style look = describe_row(app, &row, &label, text);
    int x = draw_text(place, 0, 0, ROLE_FAINT, ts_buffer_text(&label));
    free(label.data);
    return draw_fitted(place, x, 0, look | (index == app->view.row ? STYLE_BOLD : 0),
                       ts_buffer_text(text));
}

// What the chosen row had no room for, or else a doubt about the whole.
static void draw_note(explorer *app, area *rest)
{
    ts_buffer text = {0};
    bool is_cut = draw_row(app, app->view.row, (area){0}, &text) + 2 > rest->width;
    const char *note = is_cut ? text.data : computation_of(app)->doubt;
    int rows = note ? TS_MIN(wrapped_height(note, rest->width - 2), MOST_NOTE_ROWS) : 0;
    rest->height -= rows = TS_MIN(rows, rest->height / 2);
    area place = {rest->canvas, rest->x + 1, rest->y + rest->height, rest->width - 2, rows};
    if (note)
        draw_wrapped(place, 0, is_cut ? ROLE_NARRATION : ROLE_WARNING, note);
    free(text.data);
}

static void draw_operand(explorer *app, const computation_row *row, area rule)
{
    operand chosen = operand_at(app, row, app->view.operand);
    int x = 1;
    area_fill(rule, ROLE_RULE, GLYPH_RULE);
    if (chosen.cell.region != TS_NONE) {
        ts_buffer name = {0};
        part_of_array(app, chosen.cell.region, (int64_t)chosen.cell.offset, 1, &name);
        x = draw_format(rule, x, 0, ROLE_DIVERGED | STYLE_BOLD, " " GLYPH_LINKED "%s ", name.data) +
            1;
        free(name.data);
    }
    if (!row->location.line)
        return;
    x = draw_format(rule, x, 0, ROLE_FAINT, " %u" GLYPH_DIVIDER " ", row->location.line);
    draw_text(rule, draw_source_line(app, rule, x, 0, row->location), 0, ROLE_TEXT, " ");
}

// It is shown at the row's line, though the view stays where it is.
static void draw_source_at(explorer *app, ts_location line, area place)
{
    ts_location selected = app->view.line;
    size_t clickable = app->page.hotspots.count;
    app->view.line = line.line ? line : computation_of(app)->result.location;
    draw_pane(app, &source_pane, place);
    app->view.line = selected;
    app->page.hotspots.count = clickable;
}

void draw_why_page(explorer *app, area body, area caption)
{
    const ts_computation *all = computation_of(app);
    if (!all) {
        draw_wrapped(body, 0, ROLE_FAINT, "This is shown once the launch has ended.");
        return;
    }
    draw_format(caption, 0, 0, ROLE_TEXT, " %zu term%s ", all->term_count,
                all->term_count == 1 ? "" : "s");
    computation_row row = computation_row_at(app, app->view.row);
    int source = body.width >= WIDE ? NARROWEST_SOURCE : 0;
    area room = area_part(body, 0, 0, body.width - source,
                          TS_MIN(body.height - FEWEST_LIST_ROWS - 1, body.height / 2));
    area maps = matrices_extent(app, room, true);
    area top = take_rows(&body, maps.height > 1 ? maps.height : 0);
    draw_matrices(app, source ? take_column(&top, maps.width) : top, paint_inputs);
    if (source && top.height)
        draw_source_at(app, row.location, top);
    area rule = take_rows(&body, 1);
    draw_operand(app, &row, rule);
    draw_note(app, &body);
    ts_buffer text = {0};
    size_t count = computation_rows(app);
    size_t first = (size_t)page_start(app->view.row, (int64_t)count, body.height);
    for (size_t i = first; i < TS_MIN(count, first + (size_t)body.height); i++)
        draw_row(app, i, list_row(app, body, i, count), &text);
    draw_scroll_marks(rule, first > 0, first + (size_t)body.height < count);
    free(text.data);
}
