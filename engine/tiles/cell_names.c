// Reads the name of a global cell as people write it.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/parting.h"
#include "tiles/survey.h"

enum { MOST_INDICES = 8, MOST_NAMES_LISTED = 20 };

// The length of the region's name, if the text starts with all of it; else 0.
static size_t name_length(const ts_region *region, const char *text)
{
    size_t length = strlen(region->name);
    bool is_named = region->space != TS_SPACE_SHARED && !strncmp(text, region->name, length);
    return is_named && strchr("[. ", text[length]) ? length : 0;
}

static uint32_t find_buffer(ts_run_ref run, const char *text, uint32_t *region)
{
    for (int must_be_traced = 1; must_be_traced >= 0; must_be_traced--) {
        for (uint32_t index = ts_launch_count(run); index--;) {
            const ts_launch *launch = ts_launch_of(run, index);
            size_t longest = 0;
            for (uint32_t i = 0;
                 (launch->traced_count || !must_be_traced) && i < launch->region_count; i++) {
                if (name_length(&launch->regions[i], text) > longest) {
                    longest = name_length(&launch->regions[i], text);
                    *region = i;
                }
            }
            if (longest)
                return index;
        }
    }
    return TS_NONE;
}

static void tell_of_buffers(ts_run_ref run, const char *text, ts_error *error)
{
    ts_names listed = {0};
    ts_buffer names = {0};
    for (uint32_t index = 0; index < ts_launch_count(run); index++) {
        const ts_launch *launch = ts_launch_of(run, index);
        for (const ts_region *each = launch->regions; each < launch->regions + launch->region_count;
             each++) {
            if (each->space == TS_SPACE_SHARED || each->is_internal ||
                listed.count == MOST_NAMES_LISTED ||
                ts_names_get(&listed, each->name, strlen(each->name)) != TS_NONE)
                continue;
            ts_names_set(&listed, each->name, strlen(each->name), 0);
            ts_buffer_printf(&names, "%s%s", names.size ? ", " : "", each->name);
        }
    }
    ts_error_set(error, "no kernel has a global buffer named '%.*s'%s%s", (int)strcspn(text, "["),
                 text, names.size ? "; there are " : "", ts_buffer_text(&names));
    ts_names_free(&listed);
    free(names.data);
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

// Returns how many there are, or TS_NONE if they are written wrongly.
static uint32_t read_indices(const char **text, uint64_t indices[MOST_INDICES])
{
    uint32_t count = 0;
    for (*text = after_blanks(*text); **text == '['; *text = after_blanks(*text + 1)) {
        do {
            char *end;
            const char *digits = after_blanks(*text + 1);
            if (!isdigit((unsigned char)*digits) || count == MOST_INDICES)
                return TS_NONE;
            indices[count++] = strtoull(digits, &end, 10);
            *text = after_blanks(end);
        } while (**text == ',');
        if (**text != ']')
            return TS_NONE;
    }
    return count;
}

// One index is flat. Two are a row and a column, and more follow the declared dimensions.
static bool find_element(const ts_region *region, const ts_matrix *matrix, const uint64_t *indices,
                         uint32_t count, uint64_t *element, ts_error *error)
{
    if (count <= 1) {
        *element = count ? indices[0] : 0;
        return (*element < matrix->count && (count || matrix->count == 1)) ||
               ts_fail(error, "%s has %" PRIu64 " elements, so its index goes from 0 to %" PRIu64,
                       region->name, matrix->count, matrix->count - 1);
    }
    if (count == 2) {
        *element = indices[0] * matrix->pitch + indices[1];
        return (indices[0] < matrix->rows && indices[1] < matrix->pitch &&
                *element < matrix->count) ||
               ts_fail(error,
                       "%s is %s %" PRIu64 "x%" PRIu64 "; one index counts through all of it",
                       region->name, matrix->is_inferred ? "inferred to be" : "a buffer of",
                       matrix->rows, matrix->pitch);
    }
    const ts_type *type = region->type;
    *element = 0;
    for (; count && type->kind == TS_TYPE_ARRAY && *indices < type->count;
         count--, type = type->element)
        *element = *element * type->count + *indices++;
    return (!count && type->kind != TS_TYPE_ARRAY) ||
           ts_fail(error, "%s is a %s", region->name, region->type->name);
}

// Narrows an element to the field that the rest of the text names.
static bool find_field(const char *path, ts_cell *cell, const ts_type **type, ts_error *error)
{
    enum { MOST_LEAVES = 4096 };
    ts_buffer each = {0};
    bool is_found = !*path;
    for (uint64_t i = 0; !is_found && i < TS_MIN(ts_leaf_count(*type), MOST_LEAVES); i++) {
        ts_buffer_clear(&each);
        ts_leaf leaf = ts_leaf_by_index(*type, i, &each);
        is_found = !strcmp(ts_buffer_text(&each), path);
        if (is_found) {
            cell->offset += leaf.offset;
            *type = leaf.type;
        }
    }
    free(each.data);
    cell->size = (*type)->size;
    return is_found || ts_fail(error, "a %s has no number named '%s'", (*type)->name, path);
}

uint32_t ts_cell_named(ts_run_ref run, const char *text, ts_cell *cell, const ts_type **type,
                       ts_error *error)
{
    *cell = (ts_cell){0};
    text = after_blanks(text);
    uint32_t launch = find_buffer(run, text, &cell->region);
    if (launch == TS_NONE) {
        tell_of_buffers(run, text, error);
        return TS_NONE;
    }
    const ts_region *region = &ts_launch_of(run, launch)->regions[cell->region];
    const char *rest = text + strlen(region->name);
    uint64_t indices[MOST_INDICES], element = 0;
    uint32_t count = read_indices(&rest, indices);
    if (count == TS_NONE) {
        ts_error_set(error, "'%s' is no cell: write %s[17] or %s[3][5]", text, region->name,
                     region->name);
        return TS_NONE;
    }
    ts_matrix matrix = ts_declared_matrix(region);
    if ((count == 2 && matrix.rows == 1) || matrix.element->size == 1) {
        ts_tiles *tiles = ts_tiles_open(run, launch);
        matrix = *ts_matrix_of(tiles, cell->region);
        ts_tiles_close(tiles);
    }
    *type = matrix.element;
    if (!find_element(region, &matrix, indices, count, &element, error))
        return TS_NONE;
    cell->offset = element * matrix.element->size;
    return find_field(rest, cell, type, error) ? launch : TS_NONE;
}

bool ts_final_cell_named(ts_run_ref run, const char *text, ts_final_cell *cell, ts_error *error)
{
    ts_cell named;
    const ts_type *type;
    uint32_t launch = ts_cell_named(run, text, &named, &type, error);
    if (launch != TS_NONE)
        *cell = (ts_final_cell){run, ts_launch_of(run, launch)->regions[named.region].allocation,
                                named.offset, named.size};
    return launch != TS_NONE;
}
