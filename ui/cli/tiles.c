// `tilestep tiles`: lists what each block moved between global and shared memory.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/tiles_run.h"
#include "tiles/tiles.h"

enum { MOVES_SHOWN = 24 }; // of a block, without --all

typedef struct listing {
    bool is_json, shows_all;
    ts_buffer out;
    ts_tiles *tiles;
    uint64_t move_count;
    bool is_complete;
} listing;

static const ts_shared_array *array_of(const listing *list, const ts_move *move)
{
    size_t count;
    return &ts_shared_arrays(list->tiles, &count)[move->array];
}

static void add_range(ts_buffer *json, const char *name, const uint64_t range[2])
{
    ts_json_open(json, name, '[');
    ts_json_number(json, NULL, range[0]);
    ts_json_number(json, NULL, range[1]);
    ts_json_close(json, ']');
}

static void add_json_move(listing *list, const ts_move *move)
{
    const ts_launch *launch = ts_tiles_launch(list->tiles);
    const char *ends[] = {array_of(list, move)->source_name, launch->regions[move->region].name};
    ts_buffer *json = &list->out;
    ts_json_open(json, NULL, '{');
    ts_json_number(json, "launch", launch->index);
    ts_json_number(json, "block", move->block);
    ts_json_number(json, "phase", move->phase);
    ts_json_text(json, "file", ts_location_file(launch->module, move->location));
    ts_json_number(json, "line", move->location.line);
    ts_json_text(json, "from", ends[move->is_to_shared]);
    ts_json_text(json, "to", ends[!move->is_to_shared]);
    ts_json_number(json, "pitch", ts_matrix_of(list->tiles, move->region)->pitch);
    add_range(json, "rows", move->rows);
    add_range(json, "columns", move->columns);
    ts_json_text(json, "layout", ts_layout_name(move->layout));
    ts_json_close(json, '}');
}

static void add_json_moves(listing *list, uint32_t block)
{
    size_t count;
    ts_move *moves = ts_whole_moves(list->tiles, block, &count);
    for (size_t i = 0; i < count; i++)
        add_json_move(list, &moves[i]);
    free(moves);
}

static bool overlap(const uint64_t one[2], const uint64_t other[2])
{
    return TS_MAX(one[0], other[0]) < TS_MIN(one[1], other[1]);
}

// The four lines that scatter a float4 each take every fourth column of one tile.
static bool interleaves(const ts_move *tile, const ts_move *next)
{
    return next->phase == tile->phase && next->array == tile->array &&
           next->region == tile->region && next->is_to_shared == tile->is_to_shared &&
           next->layout == tile->layout && next->location.source == tile->location.source &&
           next->location.line > tile->location.line && overlap(next->rows, tile->rows) &&
           overlap(next->columns, tile->columns);
}

// Returns the move after those that it lists in one row.
static const ts_move *add_text_move(listing *list, const ts_move *first, const ts_move *end)
{
    ts_move tile = *first;
    const ts_move *next = first + 1;
    for (; next < end && interleaves(&tile, next); next++) {
        tile.location = next->location;
        tile.rows[0] = TS_MIN(tile.rows[0], next->rows[0]);
        tile.rows[1] = TS_MAX(tile.rows[1], next->rows[1]);
        tile.columns[0] = TS_MIN(tile.columns[0], next->columns[0]);
        tile.columns[1] = TS_MAX(tile.columns[1], next->columns[1]);
    }
    ts_buffer lines = {0};
    ts_buffer_printf(&lines, "%" PRIu32, first->location.line);
    if (next > first + 1)
        ts_buffer_printf(&lines, "-%" PRIu32, tile.location.line);
    ts_buffer_printf(&list->out, "    phase %-3" PRIu32 " %s:%-7s ", tile.phase + 1,
                     ts_location_file(ts_tiles_launch(list->tiles)->module, tile.location),
                     lines.data);
    free(lines.data);
    const char *array = array_of(list, first)->name;
    if (tile.is_to_shared)
        ts_buffer_printf(&list->out, "%s <- ", array);
    ts_box_text(list->tiles, tile.region, tile.rows, tile.columns, &list->out);
    if (!tile.is_to_shared)
        ts_buffer_printf(&list->out, " <- %s", array);
    if (tile.layout != TS_LAYOUT_PLAIN)
        ts_buffer_printf(&list->out, ", %s", ts_layout_name(tile.layout));
    ts_buffer_printf(&list->out, "\n");
    return next;
}

static void add_text_moves(listing *list, uint32_t block)
{
    size_t count;
    const ts_move *move = ts_block_moves(list->tiles, block, &count);
    if (!count)
        return;
    const ts_move *end = move + count;
    ts_buffer_printf(&list->out, "  block %" PRIu32 "\n", block);
    for (size_t rows = 0; move < end && (list->shows_all || rows < MOVES_SHOWN); rows++)
        move = add_text_move(list, move, end);
    if (move < end)
        ts_buffer_printf(&list->out, "    and %td more, which --all lists\n", end - move);
    list->move_count += count;
}

static void add_shapes(listing *list)
{
    const ts_launch *launch = ts_tiles_launch(list->tiles);
    ts_buffer *out = &list->out;
    ts_buffer_printf(out, "launch %" PRIu32 ": %s\n", launch->index + 1,
                     launch->module->functions[launch->kernel].source_name);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        const ts_matrix *matrix = ts_matrix_of(list->tiles, i);
        if (region->space == TS_SPACE_SHARED || region->is_internal ||
            !(matrix->is_read || matrix->is_written))
            continue;
        ts_buffer_printf(out, "  global %s %s", matrix->element->name, region->name);
        if (matrix->rows > 1)
            ts_buffer_printf(out, "[%" PRIu64 "]", matrix->rows);
        ts_buffer_printf(out, "[%" PRIu64 "]%s\n", matrix->pitch,
                         matrix->is_inferred ? " (inferred)" : "");
    }
    size_t count;
    const ts_shared_array *arrays = ts_shared_arrays(list->tiles, &count);
    for (const ts_shared_array *array = arrays; array < arrays + count; array++) {
        if (array->size == array->element->size || !strncmp(array->name, "__", 2))
            continue;
        ts_buffer_printf(out, "  shared %s %s", array->element->name, array->source_name);
        if (array->stages > 1)
            ts_buffer_printf(out, "[%" PRIu32 "]", array->stages);
        if (array->stages > 1 || array->rows > 1)
            ts_buffer_printf(out, "[%" PRIu32 "]", array->rows);
        ts_buffer_printf(out, "[%" PRIu32 "]", array->pitch);
        if (array->size != launch->regions[array->region].size)
            ts_buffer_printf(out, " at byte %" PRIu32 " of %s", array->offset,
                             launch->regions[array->region].name);
        ts_buffer_printf(out, "%s\n", array->is_inferred ? " (inferred)" : "");
    }
}

static void list_launch(listing *list, const ts_target_options *options,
                        const volatile sig_atomic_t *cancel)
{
    const ts_launch *launch = ts_tiles_launch(list->tiles);
    ts_range blocks = options->blocks.count ? options->blocks : (ts_range){0, TS_NONE};
    ts_buffer doubt = {0};
    if (!list->is_json)
        add_shapes(list);
    list->move_count = 0;
    for (uint32_t i = 0; i < launch->traced_count && !*cancel; i++) {
        uint32_t block = launch->first_traced + i;
        if (block < blocks.first || block - blocks.first >= blocks.count)
            continue;
        (list->is_json ? add_json_moves : add_text_moves)(list, block);
        if (!doubt.size)
            ts_block_doubt(list->tiles, block, &doubt);
    }
    if (!list->is_json && !list->move_count)
        ts_buffer_printf(&list->out, "  it copies nothing between global and shared memory\n");
    if (doubt.size)
        cli_say("moves of launch %" PRIu32 " may be missing: %s", launch->index + 1, doubt.data);
    bool has_all = options->blocks.count || launch->traced_count == ts_volume(launch->grid);
    if (!has_all && !list->is_json)
        ts_buffer_printf(&list->out,
                         "  %" PRIu32 " of its %" PRIu64
                         " blocks are recorded; --blocks chooses others\n",
                         launch->traced_count, ts_volume(launch->grid));
    list->is_complete &= has_all && !doubt.size && !*cancel;
    free(doubt.data);
}

static void list_run(listing *list, ts_run_ref ref, const ts_target_options *options)
{
    const ts_recorded_run *run = ts_recording_run(ref.recording, ref.index);
    const volatile sig_atomic_t *cancel = cli_catch_interrupt();
    if (list->is_json) {
        ts_json_open(&list->out, NULL, '{');
        ts_json_open(&list->out, "moves", '[');
    }
    list->is_complete = run->status.ending == TS_END_FINISHED;
    for (uint32_t i = 0; i < run->launch_count && !*cancel; i++) {
        bool is_chosen = options->launches.count || options->launch.kernel;
        list->is_complete &= is_chosen || run->launches[i]->launch.traced_count;
        if (!run->launches[i]->launch.traced_count)
            continue;
        list->tiles = ts_tiles_open(ref, i);
        list_launch(list, options, cancel);
        ts_tiles_close(list->tiles);
    }
    if (list->is_json) {
        ts_json_close(&list->out, ']');
        ts_json_bool(&list->out, "complete", list->is_complete);
        cli_add_run(&list->out, run);
        ts_json_close(&list->out, '}');
        ts_json_print(&list->out, stdout);
    } else {
        cli_put_text(run->launch_count ? ts_buffer_text(&list->out) : "no kernel was launched\n",
                     stdout);
    }
}

static int run_tiles(const cli_arguments *arguments, ts_error *error)
{
    ts_target_options options = arguments->target;
    options.command = "tiles";
    ts_run run;
    if (!cli_record_run(arguments->operands.items[0], &options, NULL, &run, error))
        return EXIT_TROUBLE;
    listing list = {.is_json = cli_value(arguments, "json"),
                    .shows_all = cli_value(arguments, "all")};
    list_run(&list, (ts_run_ref){run.recording, 0}, &options);
    bool has_finished = cli_tell_of_run(&run);
    free(list.out.data);
    ts_recording_close(run.recording);
    return has_finished ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const cli_option options[] = {
    {"all", 0, NULL, "list all of each block's moves, not the first 24"},
    {"json", 0, NULL, "print all moves as JSON"},
    {0},
};

const cli_command tiles_command = {
    .name = "tiles",
    .operands = "TARGET",
    .summary = "list the tiles that each block moved",
    .details = "A move is what one line of one block copies, between two barriers, from a global\n"
               "buffer to a shared array or back. Moves are found by following the data.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_tiles,
};
