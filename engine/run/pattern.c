// Where the wrong cells lie: in words, and as a small map.
#include <inttypes.h>
#include <stdlib.h>

#include "run/verdicts.h"

// A pattern holds if it has every wrong cell, and this share of its cells are wrong. Some are right
// by chance.
#define DENSE 0.75

typedef struct matrix {
    const uint8_t *verdicts;
    uint64_t sizes[2]; // rows and columns
    uint64_t wrong;
    uint64_t *counts[2]; // of wrong cells in each row, and in each column
    const uint64_t *tile;
} matrix;

// The rows, the columns or the tiles that have at least `least` wrong cells.
typedef struct selection {
    const uint64_t *counts;
    uint64_t size, least;
    const char *noun;
} selection;

typedef struct stretch {
    uint64_t first, end;
} stretch;

static bool has(selection chosen, uint64_t index)
{
    return chosen.counts[index] >= chosen.least;
}

static uint64_t count_of(selection chosen)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < chosen.size; i++)
        count += has(chosen, i);
    return count;
}

static stretch stretch_from(selection chosen, uint64_t index)
{
    while (index < chosen.size && !has(chosen, index))
        index++;
    stretch found = {index, index};
    while (found.end < chosen.size && has(chosen, found.end))
        found.end++;
    return found;
}

// "the first row", "the last 8 rows"; with no noun, "the last 8".
static void add_end(const char *which, uint64_t count, const char *noun, ts_buffer *text)
{
    ts_buffer_printf(text, "the %s", which);
    if (count > 1)
        ts_buffer_printf(text, " %" PRIu64, count);
    if (noun)
        ts_buffer_printf(text, " %s%s", noun, count > 1 ? "s" : "");
}

static void add_stretch(stretch part, uint64_t size, const char *noun, ts_buffer *text)
{
    uint64_t count = part.end - part.first, others = size - count;
    bool is_at_an_end = !part.first || part.end == size;
    if (is_at_an_end && count > others && (others == 1 || others * 4 <= size)) {
        ts_buffer_printf(text, "every %s but ", noun);
        add_end(part.first ? "first" : "last", others, NULL, text);
    } else if (is_at_an_end) {
        add_end(part.first ? "last" : "first", count, noun, text);
    } else if (count == 1) {
        ts_buffer_printf(text, "%s %" PRIu64, noun, part.first);
    } else {
        ts_buffer_printf(text, "%ss %" PRIu64 " to %" PRIu64, noun, part.first, part.end - 1);
    }
}

static bool repeats_after(selection chosen, uint64_t period)
{
    for (uint64_t i = period; i < chosen.size; i++)
        if (has(chosen, i) != has(chosen, i - period))
            return false;
    return true;
}

// Returns false if it can only count them.
static bool add_selection(selection chosen, ts_buffer *text)
{
    stretch first = stretch_from(chosen, 0), second = stretch_from(chosen, first.end);
    uint64_t period = second.first - first.first;
    if (second.first == chosen.size) {
        add_stretch(first, chosen.size, chosen.noun, text);
    } else if (!first.first && second.end == chosen.size) {
        add_end("first", first.end, NULL, text);
        ts_buffer_printf(text, " and ");
        add_end("last", second.end - second.first, chosen.noun, text);
    } else if (period == 2 && repeats_after(chosen, period)) {
        ts_buffer_printf(text, "the %s %ss", first.first ? "odd" : "even", chosen.noun);
    } else if (first.end <= period && repeats_after(chosen, period)) {
        add_stretch(first, period, chosen.noun, text);
        ts_buffer_printf(text, " of every %" PRIu64, period);
    } else {
        ts_buffer_printf(text, "%" PRIu64 " of the %" PRIu64 " %ss", count_of(chosen), chosen.size,
                         chosen.noun);
        return false;
    }
    return true;
}

// Starts the words for a pattern of so many cells, if it holds.
static bool begin(const matrix *cells, uint64_t size, ts_buffer *text)
{
    bool holds = (double)cells->wrong >= DENSE * (double)size;
    if (holds && cells->wrong < size)
        ts_buffer_printf(text, "most of ");
    return holds;
}

static selection lines_of(const matrix *cells, int axis, uint64_t least)
{
    const char *noun = cells->sizes[0] == 1 ? "cell" : axis ? "column" : "row";
    return (selection){cells->counts[axis], cells->sizes[axis], least, noun};
}

static bool add_bands(const matrix *cells, bool must_be_dense, ts_buffer *text)
{
    for (int axis = 0; axis < 2; axis++) {
        selection lines = lines_of(cells, axis, 1);
        uint64_t count = count_of(lines);
        if (count == lines.size || count_of(lines_of(cells, !axis, 1)) < cells->sizes[!axis])
            continue;
        size_t before = text->size;
        if (!must_be_dense)
            ts_buffer_printf(text, "some of ");
        if ((!must_be_dense || begin(cells, count * cells->sizes[!axis], text)) &&
            add_selection(lines, text))
            return true;
        text->size = before;
    }
    return false;
}

static bool add_triangles(const matrix *cells, ts_buffer *text)
{
    static const char *const names[] = {NULL,
                                        "the cells below the diagonal",
                                        "the diagonal",
                                        "the diagonal and the cells below it",
                                        "the cells above the diagonal",
                                        "the cells off the diagonal",
                                        "the diagonal and the cells above it",
                                        NULL};
    uint64_t side = cells->sizes[0], triangle = side * (side - 1) / 2;
    if (side != cells->sizes[1] || side < 4)
        return false;
    unsigned parts = 0; // a bit each for below, on and above
    for (uint64_t i = 0; i < side * side; i++)
        if (cells->verdicts[i] == TS_CELL_WRONG)
            parts |= i / side > i % side ? 1 : i / side == i % side ? 2 : 4;
    uint64_t size = (parts & 1) * triangle + (parts >> 1 & 1) * side + (parts >> 2) * triangle;
    bool holds = names[parts] && begin(cells, size, text);
    if (holds)
        ts_buffer_printf(text, "%s", names[parts]);
    return holds;
}

static bool add_tiles(const matrix *cells, ts_buffer *text)
{
    const uint64_t *tile = cells->tile, *sizes = cells->sizes;
    if (!tile[0] || tile[0] * tile[1] == 1)
        return false;
    uint64_t across = (sizes[1] + tile[1] - 1) / tile[1], down = (sizes[0] + tile[0] - 1) / tile[0];
    uint64_t *counts = ts_alloc(across * down, sizeof *counts), size = 0;
    for (uint64_t i = 0; i < sizes[0] * sizes[1]; i++)
        counts[i / sizes[1] / tile[0] * across + i % sizes[1] / tile[1]] +=
            cells->verdicts[i] == TS_CELL_WRONG;
    selection tiles = {counts, across * down, 1, "tile"};
    for (uint64_t i = 0; i < tiles.size; i++)
        size += has(tiles, i) * TS_MIN(tile[0], sizes[0] - i / across * tile[0]) *
                TS_MIN(tile[1], sizes[1] - i % across * tile[1]);
    uint64_t off_diagonal = 0;
    for (uint64_t i = 0; across == down && i < tiles.size; i++)
        off_diagonal += has(tiles, i) == (i / across != i % across);
    bool holds = count_of(tiles) < tiles.size && begin(cells, size, text);
    if (holds && off_diagonal == tiles.size)
        ts_buffer_printf(text, "the tiles off the diagonal");
    else if (holds)
        add_selection(tiles, text);
    free(counts);
    return holds;
}

static bool add_two(selection rows, const char *joint, selection columns, ts_buffer *text)
{
    bool is_told = add_selection(rows, text);
    ts_buffer_printf(text, "%s", joint);
    return add_selection(columns, text) && is_told;
}

static bool add_box(const matrix *cells, ts_buffer *text)
{
    selection rows = lines_of(cells, 0, 1), columns = lines_of(cells, 1, 1);
    return count_of(rows) < rows.size && count_of(columns) < columns.size &&
           begin(cells, count_of(rows) * count_of(columns), text) &&
           add_two(columns, " of ", rows, text);
}

// Whole rows and whole columns, as at a ragged edge or a halo.
static bool add_edges(const matrix *cells, ts_buffer *text)
{
    const uint64_t *sizes = cells->sizes;
    selection rows = lines_of(cells, 0, sizes[1] - sizes[1] / 8);
    selection columns = lines_of(cells, 1, sizes[0] - sizes[0] / 8);
    uint64_t inside = (sizes[0] - count_of(rows)) * (sizes[1] - count_of(columns));
    for (uint64_t i = 0; i < sizes[0] * sizes[1]; i++)
        if (cells->verdicts[i] == TS_CELL_WRONG && !has(rows, i / sizes[1]) &&
            !has(columns, i % sizes[1]))
            return false;
    return inside && count_of(rows) && count_of(columns) &&
           begin(cells, sizes[0] * sizes[1] - inside, text) &&
           add_two(rows, ", and ", columns, text);
}

static bool add_dense_bands(const matrix *cells, ts_buffer *text)
{
    return add_bands(cells, true, text);
}

static bool add_everywhere(const matrix *cells, ts_buffer *text)
{
    uint64_t size = cells->sizes[0] * cells->sizes[1];
    bool holds = (double)cells->wrong >= DENSE * (double)size;
    if (holds)
        ts_buffer_printf(text, "%severy cell", cells->wrong < size ? "nearly " : "");
    return holds;
}

static bool add_sparse_bands(const matrix *cells, ts_buffer *text)
{
    return add_bands(cells, false, text);
}

void ts_describe_pattern(const uint8_t *verdicts, uint64_t rows, uint64_t columns,
                         const uint64_t tile[2], ts_buffer *text)
{
    static bool (*const patterns[])(const matrix *, ts_buffer *) = {
        add_dense_bands, add_triangles,  add_tiles,       add_box,
        add_edges,       add_everywhere, add_sparse_bands};
    matrix cells = {verdicts, {rows, columns}, .tile = tile};
    cells.counts[0] = ts_alloc(rows, sizeof(uint64_t));
    cells.counts[1] = ts_alloc(columns, sizeof(uint64_t));
    for (uint64_t i = 0; i < rows * columns; i++) {
        bool is_wrong = verdicts[i] == TS_CELL_WRONG;
        cells.wrong += is_wrong;
        cells.counts[0][i / columns] += is_wrong;
        cells.counts[1][i % columns] += is_wrong;
    }
    size_t start = text->size, tried = 0;
    while (tried < TS_COUNT(patterns) && !patterns[tried](&cells, text)) {
        text->size = start;
        tried++;
    }
    if (tried == TS_COUNT(patterns))
        ts_buffer_printf(text, "scattered cells");
    free(cells.counts[0]);
    free(cells.counts[1]);
}

static char mark_of(const ts_mismatch *mismatch, uint64_t columns, stretch down, stretch across)
{
    uint64_t counts[TS_CELL_NOT_COMPARED + 1] = {0};
    for (uint64_t row = down.first; row < down.end; row++)
        for (uint64_t at = row * columns + across.first;
             at < TS_MIN(row * columns + across.end, mismatch->count); at++)
            counts[mismatch->verdicts[at]]++;
    if (counts[TS_CELL_WRONG])
        return counts[TS_CELL_RIGHT] ? '+' : 'x';
    return counts[TS_CELL_RIGHT] ? '.' : ' ';
}

void ts_mismatch_map(const ts_mismatch *mismatch, uint32_t width, uint32_t height, ts_buffer *text)
{
    uint64_t columns = mismatch->columns ? mismatch->columns : mismatch->count;
    uint64_t rows = (mismatch->count + columns - 1) / columns;
    uint64_t tall = (rows + height - 1) / height, wide = (columns + width - 1) / width;
    for (uint64_t row = 0; row < rows; row += tall) {
        for (uint64_t column = 0; column < columns; column += wide)
            ts_buffer_printf(text, "%c",
                             mark_of(mismatch, columns, (stretch){row, row + tall},
                                     (stretch){column, TS_MIN(column + wide, columns)}));
        ts_buffer_printf(text, "\n");
    }
}
