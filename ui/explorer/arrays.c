// Cuts the launch's regions into the arrays on show, and keeps the user's choices of shape.
#include "explorer/arrays.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct array_shelf {
    shape_choices choices;
    const ts_launch *launch; // that the rest is for, or NULL
    bool has_tiles, infers_shapes;
    uint32_t revision;
    shown_arrays arrays;
    const ts_type **variable_types;
    ts_arena arena;
};

array_shelf *shelf_new(void)
{
    return ts_alloc(1, sizeof(array_shelf));
}

static void free_choice(shape_choice choice)
{
    free((char *)choice.kernel);
    free((char *)choice.within);
    free((char *)choice.name);
    free((char *)choice.type);
}

void shelf_free(array_shelf *shelf)
{
    for (size_t i = 0; i < shelf->choices.count; i++)
        free_choice(shelf->choices.items[i]);
    free(shelf->choices.items);
    free(shelf->arrays.items);
    ts_arena_free(&shelf->arena);
    free(shelf);
}

ts_tiles *tiles_of(const explorer *app)
{
    held_run *run = app->run;
    if (!app->timeline || !app->launch->traced_count ||
        (run->worker && ts_timeline_launch(app->timeline)->status.ending == TS_END_CUT_OFF))
        return NULL;
    if (!run->tiles)
        run->tiles = ts_tiles_open((ts_run_ref){run->recording, run->index}, app->view.launch);
    return run->tiles;
}

static bool applies_to(const shape_choice *choice, const ts_launch *launch, const char *within)
{
    return strcmp(choice->within, within) == 0 &&
           strcmp(choice->kernel, launch->module->functions[launch->kernel].source_name) == 0;
}

// NULL where it does not fit.
static const ts_type *chosen_type(array_shelf *shelf, const shape_choice *choice,
                                  const ts_type *declared, uint64_t size)
{
    ts_error ignored = {0};
    const ts_type *type = parse_shape(choice->type, ts_innermost_element(declared),
                                      size - TS_MIN(choice->offset, size), &shelf->arena, &ignored);
    ts_error_clear(&ignored);
    return type;
}

// What is left of an array on one side of a choice, if that holds an element.
static void add_remainder(array_shelf *shelf, shown_arrays *parts, shown_array whole,
                          uint64_t begin, uint64_t end)
{
    const ts_type *element = ts_innermost_element(whole.memory.type);
    if (begin >= end || !element->size || end - begin < element->size)
        return;
    if (begin > whole.offset)
        whole.memory.name = ts_arena_format(&shelf->arena, "%s+%" PRIu64,
                                            shelf->launch->regions[whole.region].name, begin);
    whole.memory.type = ts_array_type(&shelf->arena, element, (end - begin) / element->size);
    whole.memory.size = whole.memory.type->size;
    whole.offset = begin;
    TS_PUSH(*parts, whole);
}

static void lay_over(array_shelf *shelf, shown_arrays *parts, shown_array top)
{
    shown_arrays kept = {0};
    uint64_t end = top.offset + top.memory.size;
    for (size_t i = 0; i < parts->count; i++) {
        shown_array under = parts->items[i];
        uint64_t under_end = under.offset + under.memory.size;
        if (under_end <= top.offset || under.offset >= end) {
            TS_PUSH(kept, under);
        } else {
            add_remainder(shelf, &kept, under, under.offset, top.offset);
            add_remainder(shelf, &kept, under, end, under_end);
        }
    }
    TS_PUSH(kept, top);
    free(parts->items);
    *parts = kept;
}

static int by_offset(const void *first, const void *second)
{
    const shown_array *a = first, *b = second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static shown_array part_with(shown_array whole, const char *name, const ts_type *type,
                             uint64_t offset, shape_origin origin)
{
    whole.memory.name = name;
    whole.memory.type = type;
    whole.memory.size = type->size;
    return (shown_array){whole.memory, whole.region, offset, origin};
}

// The last row of an inferred shape may be short, so the type may be larger than the array.
static shown_array inferred_part(array_shelf *shelf, shown_array whole, ts_shared_array shape)
{
    const ts_type *type = ts_array_type(&shelf->arena, shape.element, shape.pitch);
    if (shape.rows > 1 || shape.stages > 1)
        type = ts_array_type(&shelf->arena, type, shape.rows);
    if (shape.stages > 1)
        type = ts_array_type(&shelf->arena, type, shape.stages);
    shown_array part = part_with(whole, ts_arena_format(&shelf->arena, "%s", shape.name), type,
                                 shape.offset, shape.is_inferred ? SHAPE_INFERRED : SHAPE_DECLARED);
    part.memory.size = TS_MIN(type->size, shape.size);
    return part;
}

// Flat shared memory is cut up in every pane, but takes a shape only in the tile view.
static void infer_shared(array_shelf *shelf, ts_tiles *tiles, shown_array whole,
                         shown_arrays *parts)
{
    const ts_type *type = whole.memory.type;
    bool is_flat = type->kind == TS_TYPE_ARRAY && type->element->kind != TS_TYPE_ARRAY;
    size_t count = 0;
    const ts_shared_array *all =
        is_flat || shelf->infers_shapes ? ts_shared_arrays(tiles, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        bool is_carved = all[i].size < whole.memory.size ||
                         all[i].element->size != ts_innermost_element(type)->size;
        if (all[i].region == whole.region && (is_carved || (shelf->infers_shapes && is_flat)))
            TS_PUSH(*parts, inferred_part(shelf, whole, all[i]));
    }
}

static void infer_global(array_shelf *shelf, ts_tiles *tiles, shown_array whole,
                         shown_arrays *parts)
{
    const ts_matrix *shape = ts_matrix_of(tiles, whole.region);
    const ts_type *declared = whole.memory.type;
    // Only a tensor map gives rows to a buffer that is declared flat, and infers nothing.
    bool is_mapped = shape->rows > 1 && declared->kind == TS_TYPE_ARRAY &&
                     declared->element->kind != TS_TYPE_ARRAY;
    if (!(shape->is_inferred || is_mapped) || !shape->pitch)
        return;
    const ts_type *type = ts_array_type(&shelf->arena, shape->element, shape->pitch);
    if (shape->rows > 1)
        type = ts_array_type(&shelf->arena, type, shape->rows);
    whole.memory.type = type;
    whole.origin = shape->is_inferred ? SHAPE_INFERRED : SHAPE_DECLARED;
    TS_PUSH(*parts, whole);
}

static void add_region(const explorer *app, uint32_t region)
{
    array_shelf *shelf = app->shelf;
    shown_array whole = {shelf->launch->regions[region], region};
    shown_arrays parts = {0};
    if (shelf->has_tiles && whole.memory.space == TS_SPACE_SHARED)
        infer_shared(shelf, tiles_of(app), whole, &parts);
    else if (shelf->has_tiles && shelf->infers_shapes)
        infer_global(shelf, tiles_of(app), whole, &parts);
    if (!parts.count)
        TS_PUSH(parts, whole);
    for (size_t i = 0; i < shelf->choices.count; i++) {
        const shape_choice *choice = &shelf->choices.items[i];
        const ts_type *type = applies_to(choice, shelf->launch, whole.memory.name)
                                  ? chosen_type(shelf, choice, whole.memory.type, whole.memory.size)
                                  : NULL;
        if (type)
            lay_over(shelf, &parts,
                     part_with(whole, choice->name, type, choice->offset, SHAPE_CHOSEN));
    }
    qsort(parts.items, parts.count, sizeof *parts.items, by_offset);
    for (size_t i = 0; i < parts.count; i++)
        TS_PUSH(shelf->arrays, parts.items[i]);
    free(parts.items);
}

static array_shelf *stocked(const explorer *app)
{
    array_shelf *shelf = app->shelf;
    if (shelf->launch == app->launch && shelf->has_tiles == (tiles_of(app) != NULL) &&
        shelf->infers_shapes == shows_tiles(app))
        return shelf;
    shelf->launch = app->launch;
    shelf->has_tiles = tiles_of(app) != NULL;
    shelf->infers_shapes = shows_tiles(app);
    shelf->revision++;
    shelf->arrays.count = 0;
    ts_arena_free(&shelf->arena);
    if (!app->launch)
        return shelf;
    shelf->variable_types =
        ts_arena_alloc(&shelf->arena, app->module->variable_count + 1, sizeof(const ts_type *));
    for (uint32_t region = 0; region < app->launch->region_count; region++)
        if (!app->launch->regions[region].is_internal)
            add_region(app, region);
    return shelf;
}

const shown_arrays *arrays_of(const explorer *app)
{
    return &stocked(app)->arrays;
}

uint32_t arrays_revision(const explorer *app)
{
    return stocked(app)->revision;
}

void arrays_forget(explorer *app)
{
    app->shelf->launch = NULL;
    app->shelf->arrays.count = 0;
}

const shown_array *array_holding(const explorer *app, uint32_t region, uint64_t offset)
{
    const shown_arrays *all = arrays_of(app);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].region == region &&
            offset - all->items[i].offset < all->items[i].memory.size)
            return &all->items[i];
    return NULL;
}

shown_array array_at(const explorer *app, uint32_t region, int64_t offset)
{
    const shown_array *found = array_holding(app, region, (uint64_t)offset);
    return found ? *found : (shown_array){app->launch->regions[region], region};
}

ts_leaf part_of_array(const explorer *app, uint32_t region, int64_t offset, uint64_t size,
                      ts_buffer *name)
{
    shown_array array = array_at(app, region, offset);
    offset -= (int64_t)array.offset;
    if (name)
        ts_region_cell_name(&array.memory, offset, size, name);
    ts_leaf part = ts_part_at(array.memory.type, (uint64_t)offset, size, NULL);
    part.offset += array.offset;
    return part;
}

const ts_type *variable_type(const explorer *app, uint32_t variable)
{
    array_shelf *shelf = stocked(app);
    const ts_variable *declared = &app->module->variables[variable];
    const ts_type **type = &shelf->variable_types[variable];
    for (size_t i = 0; !*type && i < shelf->choices.count; i++)
        if (applies_to(&shelf->choices.items[i], app->launch, declared->name))
            *type =
                chosen_type(shelf, &shelf->choices.items[i], declared->type, declared->type->size);
    if (!*type)
        *type = declared->type;
    return *type;
}

const shape_choices *chosen_shapes(const explorer *app)
{
    return &app->shelf->choices;
}

// Drops the choices that `like` would replace: those at its offset, or anywhere in its region.
static bool drop_like(explorer *app, const shape_choice *like, bool anywhere)
{
    shape_choices *choices = &app->shelf->choices;
    size_t kept = 0, before = choices->count;
    for (size_t i = 0; i < before; i++) {
        shape_choice each = choices->items[i];
        if (strcmp(each.kernel, like->kernel) == 0 && strcmp(each.within, like->within) == 0 &&
            (anywhere || each.offset == like->offset))
            free_choice(each);
        else
            choices->items[kept++] = each;
    }
    choices->count = kept;
    arrays_forget(app);
    return kept < before;
}

void choose_shape(explorer *app, shape_choice choice)
{
    shape_choice copy = {ts_copy_text(choice.kernel), ts_copy_text(choice.within),
                         ts_copy_text(choice.name), ts_copy_text(choice.type), choice.offset};
    drop_like(app, &copy, false);
    TS_PUSH(app->shelf->choices, copy);
}

bool drop_shapes(explorer *app, const char *within)
{
    const char *kernel = app->module->functions[app->launch->kernel].source_name;
    return drop_like(app, &(shape_choice){.kernel = kernel, .within = within}, true);
}

void drop_all_shapes(explorer *app)
{
    shape_choices *choices = &app->shelf->choices;
    if (choices->count)
        arrays_forget(app);
    while (choices->count)
        free_choice(choices->items[--choices->count]);
}
