// A computation's inputs, folds and terms, a line each.
#include <stdlib.h>

#include "tiles/survey.h"
#include "tiles/why.h"

enum { BOXES_IN_A_FOLD = 2, READS_IN_A_TERM = 4, READS_OF_MANY = 2 };

typedef struct box {
    uint64_t rows[2], columns[2];
} box;
typedef TS_VECTOR(box) boxes;

// Runs along a row grow downwards while the next row has the same.
static boxes boxes_of(const uint64_t *elements, size_t count, uint64_t pitch, size_t most)
{
    boxes found = {0};
    for (size_t i = 0, end; i < count && found.count <= most; i = end) {
        uint64_t row = elements[i] / pitch, column = elements[i] % pitch;
        for (end = i + 1;
             end < count && elements[end] <= elements[end - 1] + 1 && elements[end] / pitch == row;)
            end++;
        box run = {{row, row + 1}, {column, elements[end - 1] % pitch + 1}};
        size_t at = 0;
        while (at < found.count &&
               (found.items[at].rows[1] != row || found.items[at].columns[0] != column ||
                found.items[at].columns[1] != run.columns[1]))
            at++;
        if (at < found.count)
            found.items[at].rows[1]++;
        else
            TS_PUSH(found, run);
    }
    return found;
}

static void add_boxes(ts_tiles *tiles, const ts_inputs *inputs, size_t most, ts_buffer *text)
{
    enum { MOST_OPEN = 256 }; // boxes that may still grow while those to be shown do
    boxes found = boxes_of(inputs->elements, inputs->count,
                           ts_matrix_of(tiles, inputs->region)->pitch, TS_MAX(most, MOST_OPEN));
    for (size_t i = 0; i < TS_MIN(found.count, most); i++) {
        ts_buffer_printf(text, "%s", i ? ", " : "");
        ts_box_text(tiles, inputs->region, found.items[i].rows, found.items[i].columns, text);
    }
    if (found.count > most)
        ts_buffer_printf(text, ", ...");
    free(found.items);
}

void ts_inputs_text(ts_tiles *tiles, const ts_inputs *inputs, size_t most, ts_buffer *text)
{
    add_boxes(tiles, inputs, most, text);
    ts_buffer_printf(text, " (%zu)", inputs->count);
}

void ts_fold_text(ts_tiles *tiles, const ts_fold *fold, ts_buffer *text)
{
    ts_buffer_printf(text, "%zu term%s", fold->term_count, fold->term_count == 1 ? "" : "s");
    ts_elements *by_region = ts_alloc(tiles->launch->region_count, sizeof *by_region);
    for (const ts_term *term = fold->terms; term < fold->terms + fold->term_count; term++)
        for (const ts_read *read = term->reads; read < term->reads + term->read_count; read++)
            if (read->is_input)
                TS_PUSH(by_region[read->source.cell.region],
                        ts_element_at(tiles, read->source.cell));
    bool has_inputs = false;
    for (uint32_t region = 0; region < tiles->launch->region_count; region++) {
        ts_elements *elements = &by_region[region];
        if (!elements->count)
            continue;
        ts_sort_elements(elements);
        ts_buffer_printf(text, "%s", has_inputs ? ", " : ": ");
        add_boxes(tiles, &(ts_inputs){region, elements->items, elements->count}, BOXES_IN_A_FOLD,
                  text);
        has_inputs = true;
        free(elements->items);
    }
    if (!has_inputs)
        ts_buffer_printf(text, ": %s", fold->terms->operations);
    free(by_region);
}

void ts_term_text(ts_tiles *tiles, const ts_term *term, ts_buffer *text)
{
    ts_buffer_printf(text, "%s", term->operations);
    uint32_t shown = term->read_count > READS_IN_A_TERM ? READS_OF_MANY : term->read_count;
    for (uint32_t i = 0; i < shown; i++) {
        const ts_read *read = &term->reads[i];
        ts_buffer_printf(text, "%s", i ? ", " : ": ");
        ts_shaped_name(tiles, read->load.cell.region, read->load.cell.offset, text);
        ts_buffer_printf(text, " = ");
        ts_value_text(read->load.type, read->load.value, false, text);
        if (read->is_input && read->store.step) {
            ts_buffer_printf(text, " from ");
            ts_shaped_name(tiles, read->source.cell.region, read->source.cell.offset, text);
        } else if (!read->is_input && !read->store.step) {
            ts_buffer_printf(text, " (never written)");
        }
    }
    if (term->read_count > shown)
        ts_buffer_printf(text, " and %u more", term->read_count - shown);
}
