// Opens a launch, keeps its blocks' flows, and names its cells.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/survey.h"

static const size_t kept_flow_bytes = 256 * TS_MIB;
// Past this, the next block is not worth sampling.
static const size_t sampled_flow_bytes = 16 * TS_MIB;

typedef struct kept_flow {
    uint32_t block;
    bool has_taints;
    flow_graph *flow;
} kept_flow;

ts_tiles *ts_tiles_open(ts_run_ref run, uint32_t launch)
{
    ts_tiles *tiles = ts_alloc(1, sizeof *tiles);
    tiles->run = run;
    tiles->timeline = ts_timeline_open(run.recording, run.index, launch);
    tiles->launch = &ts_timeline_launch(tiles->timeline)->launch;
    tiles->owner_maps = ts_alloc(tiles->launch->region_count, sizeof *tiles->owner_maps);
    tiles->moves_block = TS_NONE;
    return tiles;
}

static void free_flows(ts_tiles *tiles)
{
    for (size_t i = 0; i < tiles->flows.entries.count; i++)
        ts_flow_free(((kept_flow *)tiles->flows.entries.items[i])->flow);
    ts_table_free(&tiles->flows);
    tiles->flows = (ts_table){0};
    tiles->flow_bytes = 0;
    ts_write_index_free(&tiles->writes);
}

void ts_tiles_close(ts_tiles *tiles)
{
    if (!tiles)
        return;
    free_flows(tiles);
    ts_flow_code_free(tiles->code);
    ts_error_clear(&tiles->obstacle);
    for (uint32_t i = 0; i < tiles->launch->region_count; i++)
        free(tiles->owner_maps[i].owners);
    free(tiles->owner_maps);
    free(tiles->arrays.items);
    free(tiles->register_tiles.items);
    free(tiles->moves.items);
    ts_arena_free(&tiles->moved_cells);
    ts_arena_free(&tiles->arena);
    ts_timeline_close(tiles->timeline);
    free(tiles);
}

const ts_launch *ts_tiles_launch(const ts_tiles *tiles)
{
    return tiles->launch;
}

const char *ts_tiles_obstacle(ts_tiles *tiles)
{
    if (!tiles->code && !tiles->obstacle.message)
        tiles->code = ts_flow_prepare(tiles->launch, &tiles->obstacle);
    return tiles->obstacle.message;
}

const flow_graph *ts_tiles_flow(ts_tiles *tiles, uint32_t block, bool wants_taints)
{
    kept_flow *kept = ts_table_entry(&tiles->flows, &block, sizeof block, sizeof *kept);
    if (kept->flow && (kept->has_taints || !wants_taints))
        return kept->flow;
    if (kept->flow) {
        tiles->flow_bytes -= ts_flow_bytes(kept->flow);
        ts_flow_free(kept->flow);
    }
    kept->flow = ts_tiles_obstacle(tiles)
                     ? ts_flow_of_accesses(tiles->timeline, block)
                     : ts_flow_follow(tiles->code, tiles->timeline, block, wants_taints);
    kept->has_taints = wants_taints;
    tiles->flow_bytes += ts_flow_bytes(kept->flow);
    return kept->flow;
}

void ts_block_doubt(ts_tiles *tiles, uint32_t block, ts_buffer *text)
{
    const flow_graph *flow = ts_tiles_flow(tiles, block, false);
    if (ts_tiles_obstacle(tiles)) {
        ts_buffer_printf(text, "%s", ts_tiles_obstacle(tiles));
    } else if (flow->unfollowed != TS_NONE) {
        const ts_module *module = tiles->launch->module;
        const ts_instruction *lost = &module->instructions[flow->unfollowed];
        ts_buffer_printf(text, "the data could not be followed through `%s`", lost->name);
        if (lost->location.line)
            ts_buffer_printf(text, " at %s:%" PRIu32, ts_location_file(module, lost->location),
                             lost->location.line);
    }
}

void ts_tiles_trim(ts_tiles *tiles)
{
    if (tiles->flow_bytes + tiles->writes.bytes > kept_flow_bytes && tiles->flows.entries.count > 1)
        free_flows(tiles);
}

// The first block may be an odd one, with a halo or a mask that the others lack.
static void choose_samples(ts_tiles *tiles)
{
    uint32_t count = tiles->launch->traced_count;
    const uint32_t blocks[TS_SAMPLED_BLOCKS] = {0, count - 1, count / 2};
    size_t bytes = 0;
    for (uint32_t i = 0; i < TS_MIN(count, TS_SAMPLED_BLOCKS) && bytes < sampled_flow_bytes; i++) {
        const flow_graph *flow =
            ts_tiles_flow(tiles, tiles->launch->first_traced + blocks[i], false);
        tiles->samples[tiles->sample_count++].flow = flow;
        bytes += ts_flow_bytes(flow);
    }
}

void ts_tiles_survey(ts_tiles *tiles)
{
    if (tiles->matrices)
        return;
    choose_samples(tiles);
    ts_declare_matrices(tiles);
    for (uint32_t i = 0; i < tiles->sample_count; i++)
        tiles->samples[i].copies = ts_find_copies(tiles, tiles->samples[i].flow);
    ts_infer_pitches(tiles);
    ts_find_shared_arrays(tiles);
    while (tiles->sample_count)
        ts_copies_free(&tiles->samples[--tiles->sample_count].copies);
}

static void name_shared(ts_tiles *tiles, uint32_t region, uint64_t offset, ts_buffer *name)
{
    const ts_region *whole = &tiles->launch->regions[region];
    uint32_t found = ts_shared_array_at(tiles, region, offset);
    const ts_shared_array *array = found == TS_NONE ? NULL : &tiles->arrays.items[found];
    // A part with no name of its own is told by its place in the whole.
    if (!array || (array->size < whole->size && !strcmp(array->name, whole->name))) {
        ts_region_cell_name(whole, (int64_t)offset, 1, name);
        return;
    }
    uint64_t index = (offset - array->offset) / array->element->size, row = index / array->pitch;
    ts_buffer_printf(name, "%s", array->name);
    if (array->stages > 1)
        ts_buffer_printf(name, "[%" PRIu64 "]", row / array->rows);
    if (array->stages > 1 || array->rows > 1)
        ts_buffer_printf(name, "[%" PRIu64 "]", row % array->rows);
    if (array->size > array->element->size)
        ts_buffer_printf(name, "[%" PRIu64 "]", index % array->pitch);
}

void ts_shaped_name(ts_tiles *tiles, uint32_t region, uint64_t offset, ts_buffer *name)
{
    const ts_region *whole = &tiles->launch->regions[region];
    if (ts_is_shared(tiles, region)) {
        name_shared(tiles, region, offset, name);
        return;
    }
    const ts_matrix *matrix = ts_matrix_of(tiles, region);
    uint64_t index = offset / matrix->element->size;
    ts_buffer_printf(name, "%s", whole->name);
    if (matrix->rows > 1)
        ts_buffer_printf(name, "[%" PRIu64 "][%" PRIu64 "]", index / matrix->pitch,
                         index % matrix->pitch);
    else if (whole->type->kind == TS_TYPE_ARRAY)
        ts_buffer_printf(name, "[%" PRIu64 "]", index);
}

void ts_line_text(const ts_launch *launch, ts_location location, ts_buffer *text)
{
    if (!location.line ||
        location.source == launch->module->functions[launch->kernel].location.source) {
        ts_buffer_printf(text, "line %" PRIu32, location.line);
        return;
    }
    const char *path = ts_location_file(launch->module, location), *slash = strrchr(path, '/');
    ts_buffer_printf(text, "%s:%" PRIu32, slash ? slash + 1 : path, location.line);
}

static void add_range(const uint64_t range[2], ts_buffer *text)
{
    ts_buffer_printf(text, "%" PRIu64, range[0]);
    if (range[1] > range[0] + 1)
        ts_buffer_printf(text, ":%" PRIu64, range[1]);
}

void ts_box_text(ts_tiles *tiles, uint32_t region, const uint64_t rows[2],
                 const uint64_t columns[2], ts_buffer *text)
{
    ts_buffer_printf(text, "%s[", tiles->launch->regions[region].name);
    if (ts_matrix_of(tiles, region)->rows > 1) {
        add_range(rows, text);
        ts_buffer_printf(text, ", ");
    }
    add_range(columns, text);
    ts_buffer_printf(text, "]");
}
