// Draws each operand as the matrix that it is, with its values or with who holds them.
#include "explorer/fragments/panels.h"

#include <ctype.h>
#include <stdlib.h>

#include "explorer/arrays.h"
#include "explorer/tiles/grid.h"
#include "explorer/tiles/tile_view.h"
#include "sim/formats.h"

enum { NARROWEST_PANEL = 30, TITLE_AND_HEADING = 2, TALLEST_PANEL = 32 + TITLE_AND_HEADING };

typedef struct panel {
    explorer *app;
    const ts_matrix_work *work;
    fragment_cursor cursor;
    uint32_t operand;
    fragment_aspect aspect;
} panel;

static const ts_fragment_element *element_in_place(const ts_matrix_operand *operand,
                                                   ts_matrix_place place)
{
    return &operand->elements[place.row * operand->layout->columns + place.column];
}

// A warp has 16 of the 64 rows of wgmma's A, C and D.
static uint32_t first_row(const ts_matrix_work *work, const ts_matrix_operand *operand)
{
    bool is_part = work->matrix.kind == TS_MATRIX_ASYNC_MULTIPLY && operand->role != 'b';
    return is_part ? work->warp % TS_WARPGROUP_WARPS * operand->layout->rows : 0;
}

// ldmatrix and its kin move 16 bits of anything, so their memory, or else the kernel's first
// multiplication, says what they are.
static ts_element_type shown_type(const explorer *app, const ts_matrix_operand *operand)
{
    const ts_fragment_element *first = operand->elements;
    if (operand->layout->type != TS_ELEMENT_B16)
        return operand->layout->type;
    if (first->region != TS_NONE) {
        const ts_type *type = part_of_array(app, first->region, first->offset, 1, NULL).type;
        if (type->size == 2 && (type->kind == TS_TYPE_FLOAT || type->kind == TS_TYPE_BFLOAT))
            return type->kind == TS_TYPE_FLOAT ? TS_ELEMENT_F16 : TS_ELEMENT_BF16;
    }
    return ts_type_of_packed_factors(app->module);
}

static leaf_value number_value(ts_type_kind kind, size_t size, const void *bytes)
{
    return make_value(ts_builtin_type(kind, size), bytes, NULL);
}

static leaf_value value_of(const explorer *app, ts_element_type type,
                           const ts_fragment_element *element)
{
    ts_scalar scalar = ts_element_scalar(type);
    leaf_value value = number_value(ts_scalar_kind(scalar), ts_scalar_size(scalar), &element->bits);
    if (!app->view.hex && (type == TS_ELEMENT_E4M3 || type == TS_ELEMENT_E5M2)) {
        float number = (float)ts_sim_widen(ts_sim_element_format(type), element->bits);
        value = number_value(TS_TYPE_FLOAT, sizeof number, &number);
    } else if (!app->view.hex && type == TS_ELEMENT_S4) {
        int8_t number = (int8_t)((element->bits ^ 8) - 8);
        value = number_value(TS_TYPE_SIGNED, sizeof number, &number);
    }
    value.written = element->is_known;
    return value;
}

static style look_at(const panel *shown, ts_matrix_place place)
{
    const ts_matrix_operand *operand = &shown->work->operands[shown->operand];
    const ts_matrix_place cursor = shown->cursor.place;
    const ts_fragment *layout = operand->layout;
    bool has_cursor = shown->operand == shown->cursor.operand;
    bool is_there = place.row == cursor.row && place.column == cursor.column;
    if (has_cursor && is_there)
        return ROLE_STRONG | STYLE_REVERSE;
    if (element_in_place(operand, place)->is_skipped)
        return ROLE_ERROR;
    if (has_cursor)
        return !layout->descriptor && ts_fragment_holder_of(layout, place).lane ==
                                          ts_fragment_holder_of(layout, cursor).lane
                   ? ROLE_LINKED
                   : ROLE_TEXT;
    bool is_term = operand->role == 'a' ? place.row == cursor.row
                   : operand->role == 'b'
                       ? place.column == ts_matrix_b_column(&shown->work->matrix, cursor)
                       : is_there;
    return is_term && shown->work->operands[shown->cursor.operand].role == 'd' ? ROLE_JUST_READ
                                                                               : ROLE_TEXT;
}

static void read_row(void *context, uint64_t row, uint64_t column, size_t count, bool is_drawn,
                     grid_cell *cells)
{
    const panel *shown = context;
    const ts_matrix_operand *operand = &shown->work->operands[shown->operand];
    ts_element_type type = shown_type(shown->app, operand);
    for (size_t i = 0; i < count; i++) {
        ts_matrix_place place = {row - first_row(shown->work, operand), column + i};
        ts_fragment_holder holder = ts_fragment_holder_of(operand->layout, place);
        cells[i] = (grid_cell){value_of(shown->app, type, element_in_place(operand, place))};
        if (shown->aspect != SHOW_VALUES) {
            uint8_t number = shown->aspect == SHOW_LANES
                                 ? holder.lane
                                 : holder.element / operand->layout->per_register;
            cells[i].value = number_value(TS_TYPE_UNSIGNED, sizeof number, &number);
        }
        cells[i].look = is_drawn ? look_at(shown, place) : ROLE_TEXT;
        cells[i].click = (request){"select-element", {shown->operand, place.row, place.column}};
    }
}

static const ts_fragment *layout_of(const panel *shown)
{
    return shown->work->operands[shown->operand].layout;
}

// What is in shared memory has no lanes or registers.
static panel panel_of(explorer *app, const ts_matrix_work *work, fragment_cursor cursor,
                      uint32_t operand, fragment_aspect aspect)
{
    return (panel){app, work, cursor, operand,
                   work->operands[operand].layout->descriptor ? SHOW_VALUES : aspect};
}

static value_grid grid_of(panel *shown)
{
    const ts_matrix_operand *operand = &shown->work->operands[shown->operand];
    uint32_t first = first_row(shown->work, operand);
    bool follows = shown->operand == shown->cursor.operand || operand->role >= 'c';
    return (value_grid){{{first, first + operand->layout->rows}, {0, operand->layout->columns}},
                        first + (follows || operand->role == 'a' ? shown->cursor.place.row : 0),
                        follows || operand->role == 'b' ? shown->cursor.place.column : 0,
                        .read = read_row,
                        .context = shown};
}

static int wished_width(panel *shown, int most)
{
    value_grid grid = grid_of(shown);
    return TS_MIN(TS_MAX(grid_width(shown->app, &grid, most) + 1, NARROWEST_PANEL), most);
}

static void add_name(const ts_matrix_operand *operand, ts_buffer *text)
{
    if (operand->role)
        ts_buffer_printf(text, "%c", toupper(operand->role));
    else
        ts_buffer_printf(text, "matrix");
}

static void draw_panel(panel *shown, area place)
{
    static const char *const aspects[] = {[SHOW_LANES] = "lanes", [SHOW_REGISTERS] = "registers"};
    const ts_matrix_operand *operand = &shown->work->operands[shown->operand];
    const ts_fragment *layout = operand->layout;
    ts_buffer name = {0};
    add_name(operand, &name);
    area title =
        draw_panel_title(place, name.data, ROLE_STRONG, shown->operand == shown->cursor.operand);
    int x = draw_format(
        title, 0, 0, ROLE_TEXT, " %u" GLYPH_TIMES "%u %s ", layout->rows, layout->columns,
        shown->aspect ? aspects[shown->aspect] : ts_element_name(shown_type(shown->app, operand)));
    if (!shown->aspect && (layout->descriptor || operand->is_recomputed))
        draw_text(title, x, 0, ROLE_FAINT, layout->descriptor ? "shared " : "recomputed ");
    value_grid grid = grid_of(shown);
    draw_grid(shown->app, &grid, area_from(place, 1, 1), title);
    free(name.data);
}

// The end of the band that begins with `first`.
static size_t band_end(panel *panels, size_t first, size_t count, int width)
{
    size_t end = first;
    for (int used = 0; end < count; end++) {
        used += wished_width(&panels[end], width) + 1;
        if (end > first && used > width + 1)
            break;
    }
    return end;
}

static int band_height(const panel *panels, size_t first, size_t end)
{
    int height = 0;
    for (size_t i = first; i < end; i++)
        height = TS_MAX(height, (int)layout_of(&panels[i])->rows + TITLE_AND_HEADING);
    return TS_MIN(height, TALLEST_PANEL);
}

static void draw_band(panel *panels, size_t first, size_t end, area band)
{
    const int width = band.width;
    for (size_t i = first; i < end; i++)
        draw_panel(&panels[i],
                   i + 1 < end ? take_column(&band, wished_width(&panels[i], width)) : band);
}

// After the operands come the other aspects of the one with the cursor, as far as there is room.
int draw_fragment_panels(explorer *app, const ts_matrix_work *work, fragment_cursor cursor,
                         area place)
{
    panel panels[TS_COUNT(work->operands) + ASPECTS];
    size_t count = 0;
    for (uint32_t i = 0; i < work->operand_count; i++)
        panels[count++] = panel_of(app, work, cursor, i, cursor.aspect);
    for (fragment_aspect aspect = 0; aspect < ASPECTS; aspect++)
        if (aspect != cursor.aspect && !layout_of(&panels[cursor.operand])->descriptor)
            panels[count++] = panel_of(app, work, cursor, cursor.operand, aspect);
    size_t page = 0; // the first panel of the screenful that has the cursor
    for (size_t first = 0, end, used = 0; first <= cursor.operand; first = end) {
        end = band_end(panels, first, count, place.width);
        used += (size_t)band_height(panels, first, end);
        if (used > (size_t)place.height) {
            page = first;
            used = (size_t)band_height(panels, first, end);
        }
    }
    area rest = place;
    for (size_t first = page, end; first < count; first = end) {
        end = band_end(panels, first, count, place.width);
        int height = band_height(panels, first, end);
        if (first > page && height > rest.height)
            break;
        draw_band(panels, first, end, take_rows(&rest, height));
    }
    return place.height - rest.height;
}

static void add_holder(const explorer *app, const ts_matrix_work *work, const ts_fragment *layout,
                       ts_matrix_place place, ts_buffer *text)
{
    ts_fragment_holder holder = ts_fragment_holder_of(layout, place);
    uint32_t index = holder.element / layout->per_register, bits = ts_element_bits(layout->type);
    uint32_t low = holder.element % layout->per_register * bits;
    const ts_function *function = &app->module->functions[app->module->sites[work->site].function];
    ts_buffer_printf(text, ": lane %u, register %u", holder.lane, index);
    if (layout->registers[index].kind == TS_OPERAND_REGISTER)
        ts_buffer_printf(text, " (%s)", function->registers[layout->registers[index].index].name);
    if (layout->per_register > 1)
        ts_buffer_printf(text, ", bits %u-%u", low, low + bits - 1);
    if (work->matrix.is_wmma)
        ts_buffer_printf(text, ", x[%u]", holder.element);
}

void describe_fragment_element(explorer *app, const ts_matrix_work *work, fragment_cursor cursor,
                               ts_buffer *text)
{
    const ts_matrix_operand *operand = &work->operands[cursor.operand];
    const ts_fragment_element *element = element_in_place(operand, cursor.place);
    add_name(operand, text);
    ts_buffer_printf(text, "[%u][%u]", first_row(work, operand) + cursor.place.row,
                     cursor.place.column);
    leaf_value value = value_of(app, shown_type(app, operand), element);
    if (value.written) {
        ts_buffer_printf(text, " = ");
        describe_value(app, &value, 0, text);
    }
    if (!operand->layout->descriptor)
        add_holder(app, work, operand->layout, cursor.place, text);
    if (element->region != TS_NONE) {
        ts_buffer_printf(text, work->matrix.kind == TS_MATRIX_STORE ? ", to " : ", from ");
        part_of_array(app, element->region, element->offset,
                      TS_MAX(ts_element_bits(operand->layout->type) / 8, 1U), text);
    }
    if (element->is_skipped)
        ts_buffer_printf(text, ", skipped");
}
