// The table of variables: a row for each, and a column for each thread near the current one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/panes/panes.h"

enum {
    MOST_LEAVES = 256, // of one variable
    MOST_FRAMES = 8,
    MOST_ACROSS_BLOCKS = 16,
    NAMES_ROOM = 14, // at the least; in a wider pane they get up to half
    NARROWEST_VALUE = 3,
    WIDEST_FLOAT = 7,
    WIDEST_VALUE = 18,
};

typedef struct table {
    variable_parts rows;
    size_t first_row, row_count;
    bool *uniform;                       // for each row on screen
    uint32_t first_block, blocks;        // several only if all their threads fit
    uint32_t first_thread, thread_count; // counted on from block to block
    int name_width, value_width;
} table;

typedef struct thread_id {
    uint32_t block, thread;
} thread_id;

// In the order of their declarations.
static void list_function(const ts_module *module, uint32_t function, bool parameters,
                          variable_parts *list)
{
    const ts_function *owner = &module->functions[function];
    size_t start = list->count;
    for (uint32_t i = 0; i < owner->variable_count; i++) {
        const ts_variable *variable = &module->variables[owner->first_variable + i];
        uint64_t leaves = variable->is_parameter == parameters ? ts_leaf_count(variable->type) : 0;
        for (uint32_t leaf = 0; leaf < TS_MIN(leaves, MOST_LEAVES); leaf++) {
            variable_part added = {owner->first_variable + i, leaf};
            size_t at = list->count;
            TS_PUSH(*list, added);
            for (; at > start &&
                   module->variables[list->items[at - 1].variable].line > variable->line;
                 at--)
                list->items[at] = list->items[at - 1];
            list->items[at] = added;
        }
    }
}

variable_parts listed_variables(explorer *app)
{
    uint32_t functions[MOST_FRAMES + 1], count = 0;
    for (uint32_t level = 0; level < MOST_FRAMES; level++) {
        uint32_t site =
            ts_timeline_frame_site(app->timeline, app->view.block, app->view.thread, level);
        if (site == TS_NONE)
            break;
        functions[count++] = app->module->sites[site].function;
    }
    functions[count++] = app->launch->kernel;
    variable_parts list = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t earlier = 0;
        while (functions[earlier] != functions[i])
            earlier++;
        if (earlier == i) {
            list_function(app->module, functions[i], false, &list);
            list_function(app->module, functions[i], true, &list);
        }
    }
    return list;
}

static bool same_part(variable_part a, variable_part b)
{
    return a.variable == b.variable && a.leaf == b.leaf;
}

static uint64_t changed_at(explorer *app, thread_id who, uint32_t variable)
{
    uint64_t size = app->module->variables[variable].type->size;
    if (size > TS_MAX_LOCAL_BYTES)
        return 0;
    uint8_t *bytes = ts_alloc(size + 1, 1);
    bool *written = ts_alloc(size + 1, sizeof *written);
    uint64_t step =
        ts_timeline_variable(app->timeline, who.block, who.thread, variable, bytes, written);
    free(bytes);
    free(written);
    return step;
}

// The selected row, else the one that colours the threads, else the one that changed last.
static size_t row_of_interest(explorer *app, const variable_parts *rows)
{
    variable_part wanted =
        app->view.variable.variable != TS_NONE ? app->view.variable : app->view.colour;
    size_t found = 0;
    uint64_t latest = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (same_part(rows->items[i], wanted))
            return i;
        uint64_t step = rows->items[i].leaf
                            ? 0
                            : changed_at(app, (thread_id){app->view.block, app->view.thread},
                                         rows->items[i].variable);
        if (step > latest) {
            latest = step;
            found = i;
        }
    }
    return found;
}

static thread_id thread_in(const explorer *app, const table *shown, uint32_t column)
{
    uint32_t index = shown->first_thread + column;
    return (thread_id){shown->first_block + index / block_threads(app), index % block_threads(app)};
}

static bool is_current(const explorer *app, thread_id who)
{
    return who.block == app->view.block && who.thread == app->view.thread;
}

static void thread_label(const explorer *app, const table *shown, thread_id who, ts_buffer *text)
{
    ts_buffer_clear(text);
    if (shown->blocks > 1)
        ts_buffer_printf(text, "b%u", who.block);
    if (shown->blocks == 1 || block_threads(app) > 1)
        ts_buffer_printf(text, "t%u", who.thread);
}

static void value_text(explorer *app, thread_id who, variable_part part, ts_buffer *text)
{
    leaf_value value = variable_value(app, who.block, who.thread, part);
    ts_buffer_clear(text);
    describe_value(app, &value, WIDEST_FLOAT, text);
}

// A kernel's parameter or a pointer that is the same in every thread is written only once.
static bool is_uniform(explorer *app, const table *shown, variable_part part)
{
    leaf_value first = variable_value(app, shown->first_block, 0, part);
    uint32_t threads = block_threads(app), count = threads * shown->blocks;
    bool same = first.written && count > 1 &&
                (first.type->kind == TS_TYPE_POINTER ||
                 app->module->variables[part.variable].kernel_parameter != TS_NONE);
    for (uint32_t i = 1; same && i < count; i++) {
        leaf_value other = variable_value(app, shown->first_block + i / threads, i % threads, part);
        same = other.written && memcmp(first.bytes, other.bytes, sizeof first.bytes) == 0;
    }
    return same;
}

// Widens the columns until every value in them fits. Returns whether every thread has one.
static bool fit_columns(explorer *app, table *shown, int room)
{
    ts_buffer text = {0};
    uint32_t threads = block_threads(app), all = threads * shown->blocks;
    uint32_t current = (app->view.block - shown->first_block) * threads + app->view.thread;
    for (size_t row = 0; row < shown->row_count; row++)
        shown->uniform[row] = is_uniform(app, shown, shown->rows.items[shown->first_row + row]);
    thread_label(app, shown, (thread_id){shown->first_block + shown->blocks - 1, threads - 1},
                 &text);
    int needed = TS_MAX(NARROWEST_VALUE, text_width(text.data));
    for (shown->value_width = 0; needed > shown->value_width;) {
        shown->value_width = needed;
        int64_t fit = TS_MAX(1, room / (needed + 1));
        shown->thread_count = (uint32_t)TS_MIN(fit, all);
        shown->first_thread = (uint32_t)page_start(current, all, fit);
        for (size_t row = 0; row < shown->row_count; row++)
            for (uint32_t i = 0; !shown->uniform[row] && i < shown->thread_count; i++) {
                value_text(app, thread_in(app, shown, i), shown->rows.items[shown->first_row + row],
                           &text);
                needed = TS_MAX(needed, TS_MIN(text_width(text.data), WIDEST_VALUE));
            }
    }
    free(text.data);
    return shown->thread_count == all;
}

// A few small blocks stand side by side. Otherwise the title names the current one.
static void choose_columns(explorer *app, table *shown, int width, area caption)
{
    shown->blocks = shown_blocks(app, &shown->first_block);
    if (shown->blocks > 1 && shown->blocks * block_threads(app) <= MOST_ACROSS_BLOCKS &&
        fit_columns(app, shown, width - shown->name_width - 1))
        return;
    shown->blocks = 1;
    shown->first_block = app->view.block;
    if (traced_blocks(app) > 1) {
        int end = draw_format(caption, 0, 0, ROLE_TEXT, "b%u", app->view.block);
        shown->name_width = TS_MAX(shown->name_width, width - caption.width + end);
    }
    fit_columns(app, shown, width - shown->name_width - 1);
}

static bool is_in_scope(explorer *app, thread_id who, const ts_variable *variable)
{
    uint32_t site = ts_timeline_thread(app->timeline, who.block, who.thread).site;
    if (site == TS_NONE || app->module->sites[site].function != variable->function)
        return true;
    uint32_t at = app->module->sites[site].instruction;
    return at >= variable->scope_first && at < variable->scope_end;
}

// A register's event names the bytes that changed. A store to the stack names only the variable.
static bool has_just_changed(explorer *app, thread_id who, variable_part part)
{
    ts_event event;
    if (!app->view.step || changed_at(app, who, part.variable) != app->view.step ||
        !ts_timeline_event(app->timeline, app->view.step, &event))
        return false;
    if (event.kind != TS_EVENT_VARIABLE)
        return variable_value(app, who.block, who.thread, part).written;
    const ts_site *site = &app->module->sites[event.site];
    ts_leaf leaf = ts_leaf_by_index(app->module->variables[part.variable].type, part.leaf, NULL);
    return leaf.offset < (uint64_t)site->variable_offset + site->width &&
           site->variable_offset < leaf.offset + leaf.type->size;
}

static area column_of(const table *shown, area row, uint32_t index)
{
    return area_part(row, shown->name_width + 1 + (int)index * (shown->value_width + 1), 0,
                     shown->value_width, 1);
}

static void draw_in_column(area column, style look, const char *text)
{
    draw_fitted(column, TS_MAX(0, column.width - text_width(text)), 0, look, text);
}

// The last row of a long array says that the array goes on.
static void row_name(explorer *app, variable_part part, ts_buffer *text)
{
    describe_part(app, part, text);
    if (part.leaf + 1 == MOST_LEAVES &&
        ts_leaf_count(app->module->variables[part.variable].type) > MOST_LEAVES)
        ts_buffer_printf(text, GLYPH_MORE);
}

// The rows of an array differ only at their ends, so it is the name before that which is cut.
static void draw_name(area label, style look, const char *name, const char *part)
{
    enum { SHORTEST_NAME = 4 };
    int room = TS_MAX(label.width - text_width(part), SHORTEST_NAME);
    draw_fitted(area_part(label, 0, 0, room, 1), 0, 0, look, name);
    draw_fitted(label, TS_MIN(text_width(name), room), 0, look, part);
}

static void draw_row(explorer *app, const table *shown, area row, size_t index)
{
    variable_part part = shown->rows.items[shown->first_row + index];
    const ts_variable *variable = &app->module->variables[part.variable];
    ts_buffer text = {0};
    row_name(app, part, &text);
    style name = same_part(part, app->view.colour) ? ROLE_KEY | STYLE_UNDERLINE : ROLE_TEXT;
    if (same_part(part, app->view.variable))
        name |= STYLE_REVERSE;
    area label = area_part(row, 0, 0, shown->name_width, 1);
    draw_name(label, name, variable->name, text.data + strlen(variable->name));
    area_on_click(label, (request){.action = "colour-by", .numbers = {part.variable, part.leaf}});
    bool uniform = shown->uniform[index];
    for (uint32_t i = 0; i < (uniform ? 1 : shown->thread_count); i++) {
        thread_id who = thread_in(app, shown, i);
        value_text(app, who, part, &text);
        if (uniform) {
            int end = shown->name_width + 1 + TS_MAX(shown->value_width, text_width(text.data));
            draw_fitted(row, end - text_width(text.data), 0, ROLE_TEXT, text.data);
            draw_text(row, end, 0, ROLE_FAINT, " in all");
            break;
        }
        style look = is_current(app, who) ? ROLE_STRONG : ROLE_TEXT;
        if (!is_in_scope(app, who, variable) || strcmp(text.data, GLYPH_UNWRITTEN) == 0)
            look = ROLE_FAINT;
        if (has_just_changed(app, who, part))
            look = ROLE_WRITTEN | STYLE_BOLD | STYLE_UNDERLINE;
        area column = column_of(shown, row, i);
        draw_in_column(column, look, text.data);
        area_on_click(column,
                      (request){.action = "select-thread", .numbers = {who.block, who.thread}});
    }
    free(text.data);
}

static void draw_heading(explorer *app, const table *shown, area title)
{
    ts_buffer label = {0};
    for (uint32_t i = 0; i < shown->thread_count; i++) {
        thread_id who = thread_in(app, shown, i);
        thread_label(app, shown, who, &label);
        style look = !is_current(app, who)       ? ROLE_FAINT
                     : app->view.thread_selected ? ROLE_STRONG | STYLE_REVERSE
                                                 : ROLE_STRONG;
        area column = column_of(shown, title, i);
        area_fill(area_part(title, column.x - title.x - 1, 0, column.width + 2, 1), ROLE_TEXT, " ");
        draw_in_column(column, look, label.data);
    }
    free(label.data);
}

static void draw(explorer *app, area body, area caption)
{
    table shown = {.rows = listed_variables(app), .name_width = caption.x - body.x};
    if (!shown.rows.count) {
        draw_wrapped(body, 0, ROLE_FAINT,
                     app->module->is_debug ? "none" : "none without debug information");
        return;
    }
    shown.first_row = (size_t)page_start((int64_t)row_of_interest(app, &shown.rows),
                                         (int64_t)shown.rows.count, body.height);
    shown.row_count = TS_MIN(shown.rows.count, (size_t)body.height);
    ts_buffer name = {0};
    shown.uniform = ts_alloc(shown.row_count, sizeof *shown.uniform);
    for (size_t row = 0; row < shown.row_count; row++) {
        ts_buffer_clear(&name);
        row_name(app, shown.rows.items[shown.first_row + row], &name);
        shown.name_width = TS_MAX(
            shown.name_width, TS_MIN(text_width(name.data), TS_MAX(NAMES_ROOM, body.width / 2)));
    }
    free(name.data);
    choose_columns(app, &shown, body.width, caption);
    draw_heading(app, &shown, (area){body.canvas, body.x, caption.y, body.width, 1});
    for (size_t row = 0; row < shown.row_count; row++)
        draw_row(app, &shown, area_row(body, (int)row), row);
    if (shown.first_row > 0)
        draw_text(body, body.width - 1, 0, ROLE_FAINT, GLYPH_ABOVE);
    if (shown.first_row + shown.row_count < shown.rows.count)
        draw_text(body, body.width - 1, body.height - 1, ROLE_FAINT, GLYPH_BELOW);
    free(shown.uniform);
    free(shown.rows.items);
}

static void move(explorer *app, int across, int down)
{
    if (across)
        move_thread(app, across);
    variable_parts rows = listed_variables(app);
    if (down && rows.count) {
        int64_t row = (int64_t)row_of_interest(app, &rows);
        row += app->view.variable.variable == TS_NONE ? 0 : down;
        app->view.variable = rows.items[TS_MAX(0, TS_MIN(row, (int64_t)rows.count - 1))];
    }
    free(rows.items);
}

static void choose(explorer *app)
{
    variable_parts rows = listed_variables(app);
    if (rows.count) {
        variable_part part = rows.items[row_of_interest(app, &rows)];
        explorer_request(app,
                         (request){.action = "colour-by", .numbers = {part.variable, part.leaf}});
    }
    free(rows.items);
}

const pane variables_pane = {"variables", "Vars", PANE_TILED, draw, move, choose, NULL};
