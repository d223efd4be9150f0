// The cells and printed lines in which two results differ.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "run/result.h"

const ts_final_buffer *ts_result_counterpart(const ts_result *result, const ts_final_buffer *other)
{
    const ts_final_buffer *namesake = NULL;
    for (size_t i = 0; i < result->buffers.count; i++) {
        const ts_final_buffer *buffer = &result->buffers.items[i];
        if (strcmp(buffer->region.name, other->region.name) == 0 &&
            (!namesake || buffer->region.allocation == other->region.allocation))
            namesake = buffer;
    }
    return namesake;
}

ts_leaf ts_cell_at(const ts_region *region, uint64_t offset)
{
    const ts_type *type = region->type;
    ts_leaf leaf = offset < type->size ? ts_part_at(type, offset, 1, NULL) : (ts_leaf){0};
    if (!leaf.type || leaf.type->kind == TS_TYPE_STRUCT || leaf.type->bit_count ||
        offset - leaf.offset >= leaf.type->size || leaf.offset + leaf.type->size > region->size)
        return (ts_leaf){ts_builtin_type(TS_TYPE_UNSIGNED, 1), offset};
    return leaf;
}

static void cell_name(const ts_final_buffer *buffer, ts_leaf cell, ts_buffer *name)
{
    ts_leaf holder = ts_part_at(buffer->region.type, cell.offset, 1, NULL);
    if (holder.type->bit_count) // other bit fields may share it
        ts_buffer_printf(name, "byte %" PRIu64 " at ", cell.offset - holder.offset);
    ts_region_cell_name(&buffer->region, (int64_t)cell.offset, 1, name);
    if (holder.type->kind == TS_TYPE_STRUCT && cell.offset < buffer->region.type->size)
        ts_buffer_printf(name, " byte %" PRIu64, cell.offset - holder.offset);
}

static const char *value_text(const ts_final_buffer *buffer, uint64_t offset, ts_arena *arena)
{
    ts_buffer text = {0};
    ts_leaf leaf = ts_cell_at(&buffer->region, offset);
    ts_value_text(leaf.type, buffer->bytes + leaf.offset, false, &text);
    const char *kept = ts_arena_copy(arena, text.data, text.size);
    free(text.data);
    return kept;
}

static void compare_buffers(const ts_final_buffer *first, const ts_final_buffer *second,
                            uint32_t index, size_t most, ts_differences *found)
{
    uint64_t size = TS_MIN(first->region.size, second->region.size);
    for (uint64_t at = 0; at < size; at++) {
        if (first->bytes[at] == second->bytes[at])
            continue;
        ts_leaf leaf = ts_cell_at(&first->region, at);
        if (found->cell_count++ < most) {
            ts_buffer name = {0};
            cell_name(first, leaf, &name);
            TS_PUSH(found->cells,
                    (ts_cell_difference){index,
                                         leaf.offset,
                                         ts_arena_copy(&found->arena, name.data, name.size),
                                         {value_text(first, at, &found->arena),
                                          value_text(second, at, &found->arena)}});
            free(name.data);
        }
        at = leaf.offset + leaf.type->size - 1;
    }
}

static void compare_lines(const ts_lines *first, const ts_lines *second, ts_lines only[2])
{
    for (size_t i = 0, j = 0; i < first->count || j < second->count;) {
        int order = i == first->count    ? 1
                    : j == second->count ? -1
                                         : strcmp(first->items[i], second->items[j]);
        if (order < 0)
            TS_PUSH(only[0], first->items[i]);
        else if (order > 0)
            TS_PUSH(only[1], second->items[j]);
        i += order <= 0;
        j += order >= 0;
    }
}

ts_differences ts_result_differences(const ts_result *first, const ts_result *second,
                                     size_t most_cells)
{
    ts_differences found = {0};
    for (uint32_t i = 0; i < first->buffers.count; i++) {
        const ts_final_buffer *other = ts_result_counterpart(second, &first->buffers.items[i]);
        if (other)
            compare_buffers(&first->buffers.items[i], other, i, most_cells, &found);
    }
    compare_lines(&first->lines, &second->lines, found.lines);
    return found;
}

void ts_differences_free(ts_differences *differences)
{
    free(differences->cells.items);
    free(differences->lines[0].items);
    free(differences->lines[1].items);
    ts_arena_free(&differences->arena);
}

static void contrast_lines(const ts_lines only[2], size_t most, ts_buffer *text)
{
    size_t count = TS_MAX(only[0].count, only[1].count);
    for (size_t i = 0; i < TS_MIN(count, most); i++) {
        if (i >= only[0].count)
            ts_buffer_printf(text, "does not print \"%s\"\n", only[1].items[i]);
        else if (i >= only[1].count)
            ts_buffer_printf(text, "also prints \"%s\"\n", only[0].items[i]);
        else
            ts_buffer_printf(text, "prints \"%s\", not \"%s\"\n", only[0].items[i],
                             only[1].items[i]);
    }
    if (count > most)
        ts_buffer_printf(text, "and %zu more printed line%s\n", count - most,
                         count - most == 1 ? "" : "s");
}

void ts_result_contrast(const ts_result *result, const ts_result *usual, size_t most,
                        ts_buffer *text)
{
    if (result->status.ending != usual->status.ending)
        ts_buffer_printf(text, "ends as %s, not %s\n", ts_ending_name(result->status.ending),
                         ts_ending_name(usual->status.ending));
    ts_differences found = ts_result_differences(result, usual, most);
    for (const ts_cell_difference *cell = found.cells.items;
         cell && cell < found.cells.items + found.cells.count; cell++)
        ts_buffer_printf(text, "%s = %s, not %s\n", cell->name, cell->values[0], cell->values[1]);
    if (found.cell_count > most)
        ts_buffer_printf(text, "and %" PRIu64 " more cell%s\n", found.cell_count - most,
                         found.cell_count - most == 1 ? "" : "s");
    contrast_lines(found.lines, most, text);
    ts_differences_free(&found);
}

void ts_contrast_output(const ts_buffer *output, const ts_buffer *usual, ts_buffer *text)
{
    const char *own = ts_buffer_text(output), *other = ts_buffer_text(usual);
    size_t at = 0, line = 0;
    for (; own[at] && own[at] == other[at]; at++)
        line = own[at] == '\n' ? at + 1 : line;
    if (own[at] == other[at])
        ts_buffer_printf(text, "the program prints the same as when left alone\n");
    else
        ts_buffer_printf(text, "the program prints \"%.*s\"; left alone, \"%.*s\"\n",
                         (int)strcspn(own + line, "\n"), own + line,
                         (int)strcspn(other + line, "\n"), other + line);
}
