// Gives a flat shared array a type, rows and stages, from the tiles that are copied into it.
#include <stdlib.h>

#include "tiles/layout.h"
#include "tiles/survey.h"

enum { COPIES_LOOKED_AT = 64, MOST_STAGES = 8 };

typedef struct placed_copy {
    const ts_tile_copy *copy;
    ts_placement placement;
} placed_copy;
typedef TS_VECTOR(placed_copy) placed_copies;

static placed_copies copies_in(const ts_tiles *tiles, const ts_shared_array *array)
{
    placed_copies found = {0};
    for (uint32_t i = 0; i < tiles->sample_count; i++) {
        const ts_tile_copy *copy;
        TS_EACH_COPY (copy, tiles->samples[i].copies) {
            if (copy->key.shared_region != array->region || found.count == COPIES_LOOKED_AT)
                continue;
            ts_placement placement = ts_place_cells(copy->cells.items, copy->cells.count,
                                                    tiles->matrices[copy->key.region].pitch,
                                                    array->offset, array->offset + array->size);
            if (placement.count)
                TS_PUSH(found, (placed_copy){copy, placement});
            else
                free(placement.cells);
        }
    }
    return found;
}

// Bytes hold what is copied into them, or else what the first access takes them for.
static const ts_type *type_of_bytes(const ts_tiles *tiles, const ts_shared_array *array,
                                    const placed_copy *largest)
{
    if (largest) {
        const ts_type *element = tiles->matrices[largest->copy->key.region].element;
        if ((int64_t)element->size == largest->placement.cell_size)
            return element;
    }
    const flow_graph *flow = tiles->samples[0].flow;
    for (size_t i = 0; i < flow->accesses.count; i++) {
        const flow_access *access = &flow->accesses.items[i];
        if (access->region == array->region &&
            flow_lane_offset(access, first_lane(access->mask)) - array->offset < array->size)
            return ts_scalar_type(access->scalar);
    }
    return array->element;
}

// In bytes; 0 if the copy is one line.
static int64_t row_bytes_of(const ts_placement *tile)
{
    ts_strides strides;
    int64_t height = tile->rows[1] - tile->rows[0], width = tile->columns[1] - tile->columns[0];
    if (ts_fit_strides(tile, &strides))
        return height > 1 ? TS_MAX(llabs(strides.down), llabs(strides.across)) : 0;
    // A swizzle keeps a tile's rows whole, or nearly.
    return height > 1 && height * width == (int64_t)tile->count ? width * tile->cell_size : 0;
}

// Whether tiles take turns in parts of this size. Only the first phase may fill several at once.
static bool has_stages_of(const placed_copies *copies, int64_t stage_bytes)
{
    bool take_turns = false;
    for (const placed_copy *each = copies->items; each < copies->items + copies->count; each++) {
        const struct ts_tile_copy_key *key = &each->copy->key;
        int64_t stage = each->placement.offsets[0] / stage_bytes;
        if (stage != (each->placement.offsets[1] - 1) / stage_bytes &&
            key->phase > copies->items->copy->key.phase)
            return false;
        for (const placed_copy *before = copies->items; before < each; before++)
            take_turns |= key->location.line == before->copy->key.location.line &&
                          key->region == before->copy->key.region &&
                          stage != before->placement.offsets[0] / stage_bytes &&
                          stage == (each->placement.offsets[1] - 1) / stage_bytes;
    }
    return take_turns;
}

static void find_stages(ts_shared_array *array, const placed_copies *copies)
{
    for (uint32_t stages = MOST_STAGES; stages > 1 && array->stages == 1; stages--) {
        uint32_t rows = array->rows / stages;
        if (rows > 1 && array->rows % stages == 0 &&
            has_stages_of(copies, (int64_t)rows * array->pitch * (int64_t)array->element->size)) {
            array->stages = stages;
            array->rows = rows;
        }
    }
}

void ts_infer_shared_shape(ts_tiles *tiles, ts_shared_array *array)
{
    if (!tiles->sample_count)
        return;
    placed_copies copies = copies_in(tiles, array);
    const placed_copy *largest = NULL;
    for (size_t i = 0; i < copies.count; i++)
        if (!largest || copies.items[i].placement.count > largest->placement.count)
            largest = &copies.items[i];
    const ts_type *held = array->element->size == 1 ? type_of_bytes(tiles, array, largest) : NULL;
    if (held && held->size > 1 && held->size <= array->size) {
        array->element = held;
        array->is_inferred = true;
    }
    uint64_t size = array->element->size, count = (array->size + size - 1) / size;
    uint64_t pitch = largest ? (uint64_t)row_bytes_of(&largest->placement) / size : 0;
    if (pitch <= 1)
        pitch = ts_pitch_from_threads(tiles, array->region, array->offset,
                                      array->offset + array->size, size);
    array->pitch = (uint32_t)(pitch > 1 && pitch < count ? pitch : count);
    array->rows = (uint32_t)((count + array->pitch - 1) / array->pitch);
    array->is_inferred |= array->rows > 1;
    find_stages(array, &copies);
    for (size_t i = 0; i < copies.count; i++)
        free(copies.items[i].placement.cells);
    free(copies.items);
}
