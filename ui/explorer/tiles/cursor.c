// The tile view's cursor: where it goes, and which cell on the other side of a move it lights.
#include <inttypes.h>

#include "explorer/activity.h"
#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"

cell_link link_of(explorer *app, memory_cell cell, uint64_t step)
{
    cell_link link = {.other.region = TS_NONE};
    ts_tiles *tiles = tiles_of(app);
    if (!tiles || cell.region == TS_NONE)
        return link;
    const ts_move *move;
    bool is_shared = app->launch->regions[cell.region].space == TS_SPACE_SHARED;
    const ts_moved_cell *moved =
        is_shared ? ts_moved_shared(tiles, cell.block, cell.region, cell.offset, step, &move)
                  : ts_moved_element(tiles, cell.block, cell.region,
                                     cell.offset / ts_matrix_of(tiles, cell.region)->element->size,
                                     step, &move);
    if (!moved)
        return link;
    size_t count;
    uint64_t size = ts_matrix_of(tiles, move->region)->element->size;
    link = (cell_link){{ts_shared_arrays(tiles, &count)[move->array].region, cell.block,
                        moved->shared_offset, moved->size},
                       moved->step,
                       moved->thread,
                       move->phase,
                       move->is_to_shared};
    if (is_shared)
        link.other = (memory_cell){move->region, cell.block, moved->element * size, size};
    return link;
}

cell_link cursor_link(explorer *app)
{
    return link_of(app, (memory_cell){app->view.region, app->view.block, app->view.offset, 1},
                   app->view.step);
}

static uint64_t stage_bytes(const shown_array *array)
{
    matrix of = matrix_of(array);
    return TS_MAX(1, of.stage_rows * of.pitch * of.element->size);
}

uint32_t byte_of_interest(explorer *app, const shown_array *array, uint64_t *offset)
{
    memory_cell linked = cursor_link(app).other;
    *offset = array->offset;
    if (array_is_selected(app, array)) {
        *offset = app->view.offset;
    } else if (linked.region == array->region &&
               linked.offset - array->offset < array->memory.size) {
        *offset = linked.offset;
    } else {
        uint64_t touched = array->offset;
        uint32_t age = latest_touch(app, array_bytes(app, array), &touched);
        ts_event event;
        // Where a phase ends the tile is whole, and reads best from its corner.
        if (!app->view.thread_selected && app->view.step &&
            ts_timeline_event(app->timeline, app->view.step, &event) && !event.mask)
            touched -= (touched - array->offset) % stage_bytes(array);
        if (age != TS_NONE && touched - array->offset < array->memory.size)
            *offset = touched;
        return age == TS_NONE ? age : age + 1;
    }
    return 0;
}

// An output cell brings its thread along, whose reads and registers then show.
void point_at(explorer *app, uint32_t region, uint64_t offset)
{
    app->view.focus = &tiles_pane;
    app->view.variable.variable = TS_NONE;
    explorer_select_cell(app, region, offset);
    const ts_owner *owner = app->view.region == TS_NONE ? NULL : owner_of(app, region, offset);
    if (owner && owner->step && owner->block == app->view.block)
        explorer_select_thread(app, owner->block, owner->thread);
}

static uint64_t moved_within(uint64_t at, int by, uint64_t each, span limits)
{
    int64_t wanted = (int64_t)at + by * (int64_t)TS_MAX(each, 1);
    return (uint64_t)TS_MAX((int64_t)limits.begin, TS_MIN(wanted, (int64_t)limits.end - 1));
}

static uint64_t neighbour(const matrix *of, uint64_t offset, int across, int down, stride each,
                          box limits)
{
    box at = element_box(of, offset);
    uint64_t field =
        (offset - of->array->offset) % of->element->size * of->fields / of->element->size;
    uint64_t row = moved_within(at.rows.begin, down, each.down, limits.rows);
    uint64_t column =
        moved_within(at.columns.begin * of->fields + field, across, each.across,
                     (span){limits.columns.begin * of->fields, limits.columns.end * of->fields});
    uint64_t element = TS_MIN(row * of->pitch + column / of->fields, of->count - 1);
    return element_offset(of, element) +
           ts_leaf_by_index(of->element, column % of->fields, NULL).offset;
}

// In logical order a cell's neighbours are those that it has in the global matrix.
static void move_logically(explorer *app, const patch *tile, int across, int down)
{
    matrix global = matrix_of(tile->global);
    memory_cell cell = {app->view.region, app->view.block, app->view.offset, 1};
    cell = link_of(app, cell, tile->last_step).other;
    if (cell.region != tile->global->region)
        return;
    cell.offset =
        neighbour(&global, cell.offset, across, down, (stride){1, 1}, bounds_of(&tile->boxes));
    cell = link_of(app, cell, tile->last_step).other;
    if (cell.region != TS_NONE)
        point_at(app, cell.region, cell.offset);
}

void move_cursor(explorer *app, int across, int down)
{
    matrix of;
    if (app->view.region == TS_NONE && app->view.variable.variable != TS_NONE) {
        move_in_registers(app, across, down);
    } else if (app->view.region == TS_NONE ||
               !matrix_holding(app, app->view.region, app->view.offset, &of)) {
        cycle_cursor(app, FORWARDS);
    } else if (logical_patch(app, &of, stage_at(&of, app->view.offset))) {
        move_logically(app, logical_patch(app, &of, stage_at(&of, app->view.offset)), across, down);
    } else {
        point_at(
            app, app->view.region,
            neighbour(&of, app->view.offset, across, down, *stride_in(app, &of), matrix_box(&of)));
    }
}

// The counterpart of the cursor, else the corner of the block's present or next tile.
static uint64_t way_into(explorer *app, const matrix *of)
{
    uint64_t offset;
    if (byte_of_interest(app, of->array, &offset) == 0 || matrix_is_shared(of))
        return offset;
    const patch_list *patches = &model_of(app)->patches;
    for (const patch *each = patches->items; each < patches->items + patches->count; each++)
        if (each->global == of->array && each->until > app->view.step && each->boxes.count) {
            box first = each->boxes.items[0];
            return element_offset(of, first.rows.begin * of->pitch + first.columns.begin);
        }
    return offset;
}

static const matrix *nth_matrix(const tile_model *model, int index)
{
    int globals = (int)model->globals.count;
    return index < globals ? &model->globals.items[index] : &model->shareds.items[index - globals];
}

void cycle_cursor(explorer *app, int direction)
{
    const tile_model *model = model_of(app);
    int arrays = (int)(model->globals.count + model->shareds.count);
    int registers = has_registers(app) ? arrays : -1, source = arrays + has_registers(app);
    int at = app->view.variable.variable != TS_NONE && registers >= 0 ? registers : source;
    for (int i = 0; i < arrays; i++)
        at = array_is_selected(app, nth_matrix(model, i)->array) ? i : at;
    at = app->view.focus == &source_pane ? source : at;
    at = (at + direction + source + 1) % (source + 1);
    if (at == source)
        app->view.focus = &source_pane;
    else if (at == registers)
        select_registers(app);
    else
        point_at(app, nth_matrix(model, at)->array->region, way_into(app, nth_matrix(model, at)));
}

void go_to_cursor(explorer *app)
{
    view_state view = app->view;
    if (view.region == TS_NONE) {
        move_cursor(app, 0, 0);
        return;
    }
    const ts_owner *owner = owner_of(app, view.region, view.offset);
    cell_link link = cursor_link(app);
    if (owner && owner->step && (link.other.region == TS_NONE || owner->step != view.step))
        show_thread_step(app, view.launch, owner->step, owner->block, owner->thread, view.region,
                         view.offset);
    else if (link.other.region != TS_NONE && link.step != view.step)
        show_thread_step(app, view.launch, link.step, view.block, link.thread, view.region,
                         view.offset);
    else
        explorer_do(app, "run-to-write");
}

static void describe_link(explorer *app, cell_link link, ts_buffer *text)
{
    static const char *const verbs[2][2] = {{"will go to", "went to"},
                                            {"will come from", "came from"}};
    bool is_shared = app->launch->regions[app->view.region].space == TS_SPACE_SHARED;
    ts_buffer_printf(text, ", %s " GLYPH_LINKED,
                     verbs[is_shared == link.is_load][link.step <= app->view.step]);
    part_of_array(app, link.other.region, (int64_t)link.other.offset, link.other.size, text);
    ts_buffer_printf(text, " by t%u in phase %u", link.thread, link.phase + 1);
}

static void describe_owner(explorer *app, const ts_owner *owner, ts_buffer *text)
{
    bool is_whole = app->launch->traced_count == ts_volume(app->launch->grid);
    if (!owner->step) {
        ts_buffer_printf(text, is_whole ? ": no thread writes it" : ": no traced block writes it");
        return;
    }
    ts_buffer_printf(text, ": %s by b%u w%u t%u",
                     owner->is_contested && !owner->is_atomic ? "several threads write it, last"
                     : owner->is_atomic                       ? "updated atomically, last"
                     : owner->step > app->view.step           ? "to be written"
                                                              : "written",
                     owner->block, owner->thread / TS_WARP_SIZE, owner->thread);
}

void describe_cursor(explorer *app, ts_buffer *text)
{
    view_state view = app->view;
    ts_leaf leaf = part_of_array(app, view.region, (int64_t)view.offset, 1, text);
    leaf_value value = cell_value(app, view.region, view.block, leaf);
    ts_buffer_printf(text, value.written ? " = " : " is unwritten");
    if (value.written)
        describe_value(app, &value, 0, text);
    const ts_owner *owner = owner_of(app, view.region, view.offset);
    cell_link link = cursor_link(app);
    if (link.other.region != TS_NONE)
        describe_link(app, link, text);
    else if (owner)
        describe_owner(app, owner, text);
}
