// Cuts shared memory into arrays: by its variables, their fields, and the pointers into it.
#include <stdlib.h>
#include <string.h>

#include "tiles/survey.h"

enum { LARGEST_ELEMENT = 64, MOST_PARTS = 16 };

// Where a part of a flat region begins.
typedef struct cut {
    uint32_t offset;
    const ts_variable *pointer; // NULL if the part has no name
    uint32_t step;              // at which that was set
    bool is_stage;              // it points to other places at other times
} cut;
typedef TS_VECTOR(cut) cuts;

// A struct that keeps tiles together, as opposed to one that is a cell.
static bool is_storage(const ts_type *type)
{
    return type->kind == TS_TYPE_STRUCT && type->count && type->size > LARGEST_ELEMENT;
}

static void add_array(ts_tiles *tiles, ts_shared_array array, const ts_type *type)
{
    const ts_type *plane = NULL, *row = NULL;
    uint32_t dimensions = 0;
    for (; type->kind == TS_TYPE_ARRAY; type = type->element, dimensions++) {
        plane = row;
        row = type;
    }
    array.element = type->size && type->size <= array.size ? type : ts_scalar_type(TS_U8);
    uint32_t count = (uint32_t)((array.size + array.element->size - 1) / array.element->size);
    array.pitch = dimensions > 1 && row->count ? (uint32_t)TS_MIN(row->count, count) : count;
    array.rows = (count + array.pitch - 1) / array.pitch;
    array.stages = 1;
    if (dimensions > 2 && plane->count && array.rows % plane->count == 0) {
        array.stages = array.rows / (uint32_t)plane->count;
        array.rows = (uint32_t)plane->count;
    }
    if (dimensions == 1)
        ts_infer_shared_shape(tiles, &array);
    TS_PUSH(tiles->arrays, array);
}

static void add_variable(ts_tiles *tiles, ts_shared_array whole, const ts_type *type);

static ts_shared_array part_of(ts_shared_array whole, const char *name, uint64_t begin,
                               uint64_t end)
{
    return (ts_shared_array){.name = name,
                             .region = whole.region,
                             .offset = whole.offset + (uint32_t)begin,
                             .size = (uint32_t)(TS_MIN(end, whole.size) - begin)};
}

static void add_gap(ts_tiles *tiles, ts_shared_array whole, uint64_t begin, uint64_t end)
{
    if (begin < TS_MIN(end, whole.size))
        add_array(tiles, part_of(whole, tiles->launch->regions[whole.region].name, begin, end),
                  ts_array_type(&tiles->arena, ts_scalar_type(TS_U8), 0));
}

// Of a union's members, the first stands for all.
static void add_fields(ts_tiles *tiles, ts_shared_array whole, const ts_type *type)
{
    uint64_t covered = 0;
    for (const ts_field *field = type->fields; field < type->fields + type->count; field++) {
        if (field->offset < covered || field->offset >= whole.size || !ts_leaf_count(field->type))
            continue;
        add_gap(tiles, whole, covered, field->offset);
        covered = field->offset + field->type->size;
        bool is_wrapped = field->type->size == type->size || !*field->name;
        const char *name = is_wrapped
                               ? whole.name
                               : ts_arena_format(&tiles->arena, "%s.%s", whole.name, field->name);
        add_variable(tiles, part_of(whole, name, field->offset, covered), field->type);
    }
    add_gap(tiles, whole, covered, whole.size);
}

static void add_variable(ts_tiles *tiles, ts_shared_array whole, const ts_type *type)
{
    if (!whole.size)
        return;
    if (is_storage(type)) {
        add_fields(tiles, whole, type);
        return;
    }
    const ts_type *each = type->kind == TS_TYPE_ARRAY ? type->element : type;
    uint64_t count = is_storage(each) ? whole.size / each->size : 0;
    if (!count || count > MOST_PARTS) {
        add_array(tiles, whole, type);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const char *name =
            count == 1 ? whole.name : ts_arena_format(&tiles->arena, "%s[%u]", whole.name, i);
        add_fields(tiles, part_of(whole, name, i * each->size, (i + 1) * each->size), each);
    }
    add_gap(tiles, whole, count * each->size, whole.size);
}

// The element that a copy puts just before a place, or just at it; UINT64_MAX if there is none.
static uint64_t element_beside(const ts_tile_copy *copy, uint32_t region, uint32_t offset,
                               bool is_before)
{
    for (size_t i = 0; copy->key.shared_region == region && i < copy->cells.count; i++) {
        const ts_moved_cell *cell = &copy->cells.items[i];
        if (cell->shared_offset + (is_before ? cell->size : 0) == offset)
            return cell->element;
    }
    return UINT64_MAX;
}

// A pointer past a halo names no new array: one row of a matrix runs on across it.
static bool is_crossed(const ts_tiles *tiles, uint32_t region, uint32_t offset)
{
    enum { PHASES_LOOKED_AT = 4 };
    for (const ts_sample *sample = tiles->samples; sample < tiles->samples + tiles->sample_count;
         sample++) {
        const ts_tile_copy *after, *before;
        TS_EACH_COPY (after, sample->copies) {
            uint64_t element = after->key.phase < PHASES_LOOKED_AT
                                   ? element_beside(after, region, offset, false)
                                   : 0;
            if (!element || element == UINT64_MAX)
                continue;
            TS_EACH_COPY (before, sample->copies)
                if (before->key.phase == after->key.phase &&
                    before->key.region == after->key.region &&
                    element_beside(before, region, offset, true) == element - 1)
                    return true;
        }
    }
    return false;
}

// Bytes are given a type by a later pointer; otherwise the first name holds.
static bool is_better(const cut *a, const cut *b)
{
    bool a_is_typed = a->pointer->type->element->size > 1;
    return a_is_typed != (b->pointer->type->element->size > 1) ? a_is_typed : a->step < b->step;
}

static void offer_cut(cuts *found, cut offered)
{
    size_t at = 0;
    while (at < found->count && found->items[at].offset < offered.offset)
        at++;
    if (at < found->count && found->items[at].offset == offered.offset) {
        if (is_better(&offered, &found->items[at]))
            found->items[at] = offered;
        return;
    }
    TS_PUSH(*found, offered);
    for (size_t i = found->count - 1; i > at; i--)
        found->items[i] = found->items[i - 1];
    found->items[at] = offered;
}

static void cut_at_pointers(const ts_tiles *tiles, uint32_t region, bool at_stages, cuts *found)
{
    const ts_module *module = tiles->launch->module;
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const flow_pointer *pointer = &tiles->samples[0].flow->pointers[i];
        const ts_variable *variable = &module->variables[i];
        if (pointer->roams || pointer->region != region || (pointer->count > 1 && !at_stages))
            continue;
        for (uint32_t k = 0; k < pointer->count; k++)
            if (variable->type->element && variable->type->element->size &&
                !is_crossed(tiles, region, pointer->offsets[k]))
                offer_cut(found,
                          (cut){pointer->offsets[k], variable, pointer->step, pointer->count > 1});
    }
}

// Marks where one matrix's bytes give way to another's, among the first or the last that come in.
static void mark_borders(const ts_tiles *tiles, uint32_t region, bool takes_last, bool *borders)
{
    uint64_t size = tiles->launch->regions[region].size;
    uint32_t *sources = ts_alloc(size, sizeof *sources), current = 0; // regions, plus 1
    const ts_tile_copy *copy;
    TS_EACH_COPY (copy, tiles->samples[0].copies) {
        bool fills = copy->key.shared_region == region && copy->key.is_to_shared;
        for (size_t i = 0; fills && i < copy->cells.count; i++)
            if (takes_last || !sources[copy->cells.items[i].shared_offset])
                sources[copy->cells.items[i].shared_offset] = copy->key.region + 1;
    }
    for (uint32_t offset = 0; offset < size; offset++) {
        borders[offset] |= sources[offset] && current && sources[offset] != current;
        current = sources[offset] ? sources[offset] : current;
    }
    free(sources);
}

// With no pointers to go by, a part begins where another matrix's tile does. Attention kernels
// lay K's and V's tiles over Q's, so the later tiles count too.
static void cut_between_matrices(const ts_tiles *tiles, uint32_t region, cuts *found)
{
    uint64_t size = tiles->launch->regions[region].size;
    bool *borders = ts_alloc(size, sizeof *borders);
    mark_borders(tiles, region, false, borders);
    mark_borders(tiles, region, true, borders);
    for (uint32_t offset = 0; offset < size; offset++)
        if (borders[offset])
            TS_PUSH(*found, (cut){.offset = offset});
    found->count = found->count < MOST_PARTS ? found->count : 0;
    free(borders);
}

static cuts find_cuts(const ts_tiles *tiles, uint32_t region)
{
    cuts found = {0};
    const ts_type *element = tiles->launch->regions[region].type->element;
    cut_at_pointers(tiles, region, false, &found);
    bool is_typed = element->size > 1;
    for (size_t i = 0; i < found.count; i++)
        is_typed |= found.items[i].pointer->type->element->size > 1;
    if (!is_typed)
        cut_at_pointers(tiles, region, true, &found);
    // Another name for the whole of it adds nothing.
    if (found.count == 1 && !found.items[0].offset &&
        found.items[0].pointer->type->element->size == element->size &&
        found.items[0].pointer->type->element->kind == element->kind)
        found.count = 0;
    if (!found.count)
        cut_between_matrices(tiles, region, &found);
    return found;
}

static void add_region(ts_tiles *tiles, uint32_t index)
{
    const ts_region *region = &tiles->launch->regions[index];
    const ts_type *type = region->type;
    ts_shared_array whole = {.name = region->name, .region = index, .size = (uint32_t)region->size};
    bool is_flat = type->kind == TS_TYPE_ARRAY && type->element->kind != TS_TYPE_ARRAY &&
                   !is_storage(type->element);
    cuts found = is_flat && tiles->sample_count ? find_cuts(tiles, index) : (cuts){0};
    add_variable(tiles,
                 part_of(whole, whole.name, 0, found.count ? found.items[0].offset : whole.size),
                 type);
    for (size_t i = 0, next; i < found.count; i = next) {
        const cut *first = &found.items[i];
        for (next = i + 1;
             next < found.count && first->is_stage && found.items[next].pointer == first->pointer;)
            next++;
        uint32_t end = next < found.count ? found.items[next].offset : whole.size;
        add_variable(
            tiles,
            part_of(whole, first->pointer ? first->pointer->name : whole.name, first->offset, end),
            first->pointer ? ts_array_type(&tiles->arena, first->pointer->type->element, 0) : type);
    }
    free(found.items);
}

static void tell_namesakes_apart(ts_tiles *tiles)
{
    ts_shared_array *all = tiles->arrays.items;
    for (ts_shared_array *array = all; array < all + tiles->arrays.count; array++) {
        const ts_shared_array *first = all;
        array->source_name = array->name;
        while (first->region != array->region || strcmp(first->source_name, array->name) != 0)
            first++;
        if (first != array)
            array->name =
                ts_arena_format(&tiles->arena, "%s+%u", array->name, array->offset - first->offset);
    }
}

void ts_find_shared_arrays(ts_tiles *tiles)
{
    for (uint32_t i = 0; i < tiles->launch->region_count && ts_is_shared(tiles, i); i++)
        add_region(tiles, i);
    tell_namesakes_apart(tiles);
}

const ts_shared_array *ts_shared_arrays(ts_tiles *tiles, size_t *count)
{
    ts_tiles_survey(tiles);
    *count = tiles->arrays.count;
    return tiles->arrays.items;
}

uint32_t ts_shared_array_at(ts_tiles *tiles, uint32_t region, uint64_t offset)
{
    size_t count;
    const ts_shared_array *arrays = ts_shared_arrays(tiles, &count);
    for (uint32_t i = 0; i < count; i++)
        if (arrays[i].region == region && offset - arrays[i].offset < arrays[i].size)
            return i;
    return TS_NONE;
}
