// The shapes of global and constant memory: as declared, or else as the addresses suggest.
#include <stdlib.h>
#include <string.h>

#include "event/region.h"
#include "tiles/layout.h"
#include "tiles/survey.h"

static bool has_declared_type(const ts_launch *launch, const ts_region *region)
{
    const ts_type *pointer = ts_parameter_pointing_into(launch, region, NULL);
    return region->symbol != TS_NONE || (pointer && pointer->element && pointer->element->size);
}

static void set_pitch(ts_matrix *matrix, uint64_t pitch)
{
    matrix->pitch = TS_MAX(pitch, 1);
    matrix->rows = TS_MAX((matrix->count + matrix->pitch - 1) / matrix->pitch, 1);
}

static void declare(ts_matrix *matrix, const ts_region *region, const ts_type *type)
{
    const ts_type *row = type;
    while (row->kind == TS_TYPE_ARRAY && row->element->kind == TS_TYPE_ARRAY)
        row = row->element;
    matrix->element = ts_innermost_element(type);
    if (!matrix->element->size)
        matrix->element = ts_scalar_type(TS_U8);
    matrix->count = region->size / matrix->element->size;
    set_pitch(matrix, row == type ? matrix->count : row->count);
}

ts_matrix ts_declared_matrix(const ts_region *region)
{
    ts_matrix matrix = {0};
    declare(&matrix, region, region->type);
    return matrix;
}

static void declare_tensor(void *context, uint32_t index, const ts_type *element,
                           uint64_t row_bytes)
{
    ts_tiles *tiles = context;
    const ts_region *region = &tiles->launch->regions[index];
    ts_matrix *matrix = &tiles->matrices[index];
    if (!has_declared_type(tiles->launch, region))
        declare(matrix, region, element);
    if (matrix->rows == 1 && !region->columns && row_bytes >= matrix->element->size)
        set_pitch(matrix, row_bytes / matrix->element->size);
}

void ts_declare_matrices(ts_tiles *tiles)
{
    const ts_launch *launch = tiles->launch;
    tiles->matrices = ts_arena_alloc(&tiles->arena, launch->region_count, sizeof(ts_matrix));
    for (uint32_t i = 0; i < launch->region_count; i++)
        declare(&tiles->matrices[i], &launch->regions[i], launch->regions[i].type);
    for (uint32_t i = 0; i < tiles->sample_count; i++) {
        const flow_graph *flow = tiles->samples[i].flow;
        for (size_t k = 0; k < flow->accesses.count; k++) {
            const flow_access *access = &flow->accesses.items[k];
            const ts_region *region = &launch->regions[access->region];
            ts_matrix *matrix = &tiles->matrices[access->region];
            if (!matrix->is_read && !matrix->is_written && !has_declared_type(launch, region))
                declare(matrix, region, ts_scalar_type(access->scalar));
            matrix->is_read |= access->found != NULL;
            matrix->is_written |= access->left != NULL;
        }
    }
    ts_each_tensor(tiles, declare_tensor, tiles);
}

// A tile of whole rows is one stretch of the matrix, but shared memory shows where its rows end: by
// a jump, by the end of a declared row, or else by how it is read.
static uint64_t row_length_in(const ts_tiles *tiles, const ts_tile_copy *copy, bool by_its_readers)
{
    const ts_matrix *shared = &tiles->matrices[copy->key.shared_region];
    int64_t row_bytes = (int64_t)(shared->pitch * shared->element->size);
    ts_placement line = ts_place_cells(copy->cells.items, copy->cells.count, INT64_MAX, 0, TS_NONE);
    const ts_placed_cell *cells = line.cells;
    uint64_t length = 0;
    bool is_stretch = line.columns[1] - line.columns[0] == (int64_t)line.count;
    for (size_t i = 2; is_stretch && i < line.count && !length; i++) {
        int64_t step = cells[i].offset - cells[i - 1].offset;
        if (step != cells[1].offset - cells[0].offset ||
            (step < row_bytes && cells[i].offset / row_bytes != cells[0].offset / row_bytes))
            length = i;
    }
    free(line.cells);
    if (is_stretch && by_its_readers) {
        length = ts_pitch_from_threads(tiles, copy->key.shared_region, (uint64_t)line.offsets[0],
                                       (uint64_t)line.offsets[1], (uint64_t)line.cell_size);
        return length && line.count % length == 0 ? length : 0;
    }
    const uint64_t lengths[] = {
        length, shared->rows > 1 ? (uint64_t)(row_bytes / TS_MAX(line.cell_size, 1)) : 0};
    for (size_t i = 0; length && i < TS_COUNT(lengths); i++) {
        if (!lengths[i] || line.count % lengths[i])
            continue;
        ts_placement box =
            ts_place_cells(copy->cells.items, copy->cells.count, lengths[i], 0, TS_NONE);
        ts_layout layout = ts_layout_of(&box, row_bytes);
        free(box.cells);
        if (layout <= (i ? TS_LAYOUT_SWIZZLED : TS_LAYOUT_TRANSPOSED))
            return lengths[i];
    }
    return 0;
}

static uint64_t pitch_from_tiles(const ts_tiles *tiles, uint32_t region, bool by_their_readers)
{
    enum { COPIES_LOOKED_AT = 4 };
    uint64_t pitch = 0;
    for (uint32_t i = 0; i < tiles->sample_count; i++) {
        const ts_tile_copy *copy;
        uint32_t looked = 0;
        TS_EACH_COPY (copy, tiles->samples[i].copies)
            if (!pitch && copy->key.region == region && looked++ < COPIES_LOOKED_AT)
                pitch = row_length_in(tiles, copy, by_their_readers);
    }
    return pitch;
}

// The largest argument that divides `multiple`, and makes the whole matrix with another; or 0.
static uint64_t pitch_from_arguments(const ts_launch *launch, uint64_t count, uint64_t multiple)
{
    uint64_t best = 0;
    const ts_function *kernel = &launch->module->functions[launch->kernel];
    for (uint32_t at = 0, word; at + sizeof word <= kernel->parameter_bytes; at += sizeof word) {
        memcpy(&word, launch->parameters + at, sizeof word);
        if (word > 1 && word < count && multiple % word == 0 && count % word == 0 &&
            ts_is_argument(launch, count / word))
            best = TS_MAX(best, word);
    }
    return best;
}

// Tiles of whole rows show only some multiple of the pitch, which an argument then divides.
static uint64_t inferred_pitch(const ts_tiles *tiles, uint32_t region)
{
    const ts_launch *launch = tiles->launch;
    uint64_t size = tiles->matrices[region].element->size, count = tiles->matrices[region].count;
    const uint64_t found[] = {ts_pitch_from_phases(tiles, region, size),
                              pitch_from_tiles(tiles, region, false),
                              ts_pitch_from_threads(tiles, region, 0, count * size, size)};
    uint64_t first = 0;
    for (size_t i = 0; i < TS_COUNT(found); i++) {
        if (found[i] && first % found[i] == 0 && ts_is_argument(launch, found[i]))
            return found[i];
        first = first ? first : found[i];
    }
    if (!first)
        return pitch_from_tiles(tiles, region, true);
    if (found[0] == found[2])
        return first;
    uint64_t named = pitch_from_arguments(launch, count, first);
    return named ? named : first;
}

void ts_infer_pitches(ts_tiles *tiles)
{
    for (uint32_t i = 0; i < tiles->launch->region_count; i++) {
        const ts_region *region = &tiles->launch->regions[i];
        ts_matrix *matrix = &tiles->matrices[i];
        bool is_shaped = matrix->rows > 1 || region->columns;
        if (ts_is_shared(tiles, i) || is_shaped || !(matrix->is_read || matrix->is_written))
            continue;
        uint64_t pitch = inferred_pitch(tiles, i);
        if (pitch)
            set_pitch(matrix, pitch);
        matrix->is_inferred = pitch;
    }
}

const ts_matrix *ts_matrix_of(ts_tiles *tiles, uint32_t region)
{
    ts_tiles_survey(tiles);
    return &tiles->matrices[region];
}

static int compare_elements(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void ts_sort_elements(ts_elements *elements)
{
    qsort(elements->items, elements->count, sizeof *elements->items, compare_elements);
    size_t kept = 1;
    for (size_t i = 1; i < elements->count; i++)
        if (elements->items[i] != elements->items[kept - 1])
            elements->items[kept++] = elements->items[i];
    elements->count = kept;
}
