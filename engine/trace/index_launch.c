// Reads the chunk that begins a launch, and the directories of its segments.
#include <stdlib.h>

#include "trace/index.h"

enum { SMALLEST_RECORD_BYTES = 5, TRACK_OVERHEAD = 192 };

static ts_dim3 take_dimensions(ts_scanner *fields)
{
    ts_dim3 size = {.x = ts_take_word(fields)};
    size.y = ts_take_word(fields);
    size.z = ts_take_word(fields);
    return size;
}

static bool volume_is_within(ts_dim3 size, uint64_t largest)
{
    return (uint64_t)size.x * size.y <= largest && ts_volume(size) && ts_volume(size) <= largest;
}

static bool region_is_valid(const ts_stored_run *run, const ts_launch *launch, uint32_t index)
{
    const ts_region *region = &launch->regions[index];
    if (region->symbol != TS_NONE && region->symbol >= launch->module->symbol_count)
        return false;
    if (region->space == TS_SPACE_SHARED)
        return region->shared_offset + region->size <= launch->shared_size &&
               region->allocation == TS_NONE && (!index || region[-1].space == TS_SPACE_SHARED);
    return region->space != TS_SPACE_GENERIC && region->allocation < run->allocations.count &&
           region->size <= run->allocations.items[region->allocation].size;
}

static void take_regions(ts_chunk_reader *reader, ts_launch *launch)
{
    ts_scanner *fields = &reader->fields;
    launch->region_count = (uint32_t)ts_take_up_to(fields, TS_MAX_REGIONS);
    launch->regions = ts_index_alloc(reader, launch->region_count, sizeof *launch->regions);
    for (uint32_t i = 0; i < launch->region_count && !fields->failed; i++) {
        ts_region *region = &launch->regions[i];
        region->space = (ts_space)ts_take_up_to(fields, TS_SPACE_CONST);
        region->role = (ts_region_role)ts_take_up_to(fields, TS_ROLE_WORKSPACE);
        region->allocation = ts_take_word(fields);
        region->symbol = ts_take_word(fields);
        region->address = ts_take_number(fields);
        region->size = ts_take_up_to(fields, TS_MAX_ALLOCATION_BYTES);
        region->shared_offset = ts_take_word(fields);
        region->columns = ts_take_word(fields);
        region->name = ts_take_text(reader);
        ts_require(fields, region_is_valid(reader->run, launch, i));
    }
}

static bool take_kernel(ts_chunk_reader *reader, ts_launch *launch)
{
    launch->module_index = ts_take_index(&reader->fields, reader->run->modules.count);
    if (reader->fields.failed)
        return false;
    launch->module = reader->run->modules.items[launch->module_index];
    launch->kernel = ts_take_index(&reader->fields, launch->module->function_count);
    return !reader->fields.failed && launch->module->functions[launch->kernel].is_kernel;
}

static void take_parameters(ts_chunk_reader *reader, ts_launch *launch)
{
    uint32_t size = launch->module->functions[launch->kernel].parameter_bytes;
    ts_require(&reader->fields, ts_take_number(&reader->fields) == size);
    const uint8_t *bytes = ts_take_raw(&reader->fields, size);
    if (bytes)
        launch->parameters = memcpy(ts_index_alloc(reader, size, 1), bytes, size);
}

static bool clusters_fill_grid(const ts_launch *launch)
{
    ts_dim3 grid = launch->grid, cluster = launch->cluster;
    return !(cluster.x | cluster.y | cluster.z) ||
           (volume_is_within(cluster, TS_MAX_CLUSTER_BLOCKS) && !(grid.x % cluster.x) &&
            !(grid.y % cluster.y) && !(grid.z % cluster.z));
}

// A refused launch keeps the size that was asked for, but has no blocks or memory to look at.
static bool settle_size(ts_stored_launch *stored)
{
    ts_launch *launch = &stored->public.launch;
    stored->can_run = volume_is_within(launch->grid, TS_MAX_BLOCKS) &&
                      volume_is_within(launch->block, TS_MAX_BLOCK_THREADS) &&
                      launch->shared_size <= TS_MAX_SHARED_BYTES && clusters_fill_grid(launch);
    if (!stored->can_run) {
        launch->first_traced = launch->traced_count = 0;
        launch->region_count = launch->shared_size = 0;
        launch->cluster = (ts_dim3){0};
        return true;
    }
    return !launch->traced_count ||
           ((uint64_t)launch->first_traced + launch->traced_count <= ts_volume(launch->grid) &&
            (launch->detail != TS_DETAIL_FULL || launch->traced_count <= TS_MAX_TRACED_BLOCKS));
}

bool ts_index_launch(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_stored_run *run = reader->run;
    ts_stored_launch *stored = ts_index_alloc(reader, 1, sizeof *stored);
    ts_launch *launch = &stored->public.launch;
    if (!take_kernel(reader, launch))
        return false;
    launch->index = run->public.launch_count;
    launch->grid = take_dimensions(fields);
    launch->block = take_dimensions(fields);
    launch->dynamic_shared = ts_take_word(fields);
    launch->cooperative = ts_take_number(fields);
    launch->detail = (ts_detail)ts_take_up_to(fields, TS_DETAIL_OUTPUT);
    launch->first_traced = ts_take_word(fields);
    launch->traced_count = ts_take_word(fields);
    launch->shared_size = ts_take_word(fields);
    take_parameters(reader, launch);
    take_regions(reader, launch);
    if (fields->at < fields->end) { // version 1 ends here
        launch->cluster = take_dimensions(fields);
        launch->stack_limit = ts_take_word(fields);
    }
    if (fields->failed || !settle_size(stored))
        return false;
    ts_launch_describe(launch, &reader->recording->arena);

    TS_PUSH(reader->recording->launches, stored);
    TS_PUSH(run->launches, &stored->public);
    TS_PUSH(run->items, (ts_run_item){TS_CHUNK_LAUNCH, stored});
    run->public.launches = run->launches.items;
    run->public.launch_count++;
    stored->first_spell.launch = stored;
    stored->latest_spell = &stored->first_spell;
    reader->recording->open_launch = stored;
    return true;
}

bool ts_index_set_aside(ts_chunk_reader *reader)
{
    ts_stored_launch *launch = reader->recording->open_launch;
    launch->latest_spell->is_set_aside = true;
    launch->latest_spell->last_step = launch->public.event_count;
    reader->recording->open_launch = NULL;
    return true;
}

bool ts_index_resume(ts_chunk_reader *reader)
{
    ts_stored_run *run = reader->run;
    uint32_t index = ts_take_index(&reader->fields, run->launches.count);
    ts_stored_spell *spell = ts_index_alloc(reader, 1, sizeof *spell);
    if (reader->fields.failed)
        return false;
    ts_stored_launch *launch = (ts_stored_launch *)run->launches.items[index];
    if (!launch->latest_spell->is_set_aside)
        return false;
    *spell = (ts_stored_spell){launch, launch->public.event_count, .previous = launch->latest_spell,
                               .item = run->items.count};
    launch->latest_spell = spell;
    TS_PUSH(run->items, (ts_run_item){TS_CHUNK_RESUME, spell});
    reader->recording->open_launch = launch;
    return true;
}

const ts_track *ts_find_track(const ts_stored_launch *launch, uint32_t name)
{
    uint32_t index = ts_names_get(&launch->track_index, (const char *)&name, sizeof name);
    return index == TS_NONE ? NULL : launch->tracks.items[index];
}

static void add_to_track(ts_chunk_reader *reader, ts_stored_launch *launch, ts_piece *piece)
{
    ts_track *track = (ts_track *)ts_find_track(launch, piece->track);
    if (!track) {
        track = ts_index_alloc(reader, 1, sizeof *track);
        ts_charge(reader->recording, TRACK_OVERHEAD);
        *track = (ts_track){.name = piece->track, .index = (uint32_t)launch->tracks.count};
        TS_PUSH(launch->tracks, track);
        ts_names_set(&launch->track_index, (const char *)&track->name, sizeof track->name,
                     track->index);
    }
    TS_PUSH(track->pieces, piece);
}

static void take_piece(ts_chunk_reader *reader, const ts_segment *segment, ts_piece *piece)
{
    ts_scanner *fields = &reader->fields;
    uint64_t last = segment->last_step - segment->first_step;
    uint64_t blocks = ts_volume(reader->recording->open_launch->public.launch.grid);
    piece->track = ts_take_word(fields);
    piece->event_count = (uint32_t)ts_take_up_to(fields, last + 1);
    piece->first_step = segment->first_step + ts_take_up_to(fields, last);
    piece->last_step = segment->first_step + ts_take_up_to(fields, last);
    piece->touched = ts_take_number(fields);
    piece->written = ts_take_number(fields);
    piece->frame = ts_take_frame(reader, TS_MAX_SEGMENT_BYTES);
    ts_require(fields, piece->track < blocks || piece->track == TS_TRACK_WRITES ||
                           piece->track == TS_TRACK_MARKS);
    ts_require(fields, piece->event_count && piece->first_step <= piece->last_step &&
                           piece->event_count <= piece->frame.size / SMALLEST_RECORD_BYTES);
}

// Each track has at most one piece, and the blocks' pieces hold each step once or twice.
static bool pieces_add_up(const ts_segment *segment, bool has_clusters)
{
    uint64_t bytes = 0, events = 0;
    ts_names tracks = {0};
    for (uint32_t i = 0; i < segment->piece_count; i++) {
        const ts_piece *piece = &segment->pieces[i];
        bytes += piece->frame.size;
        events += piece->track < TS_TRACK_MARKS ? piece->event_count : 0;
        ts_names_set(&tracks, (const char *)&piece->track, sizeof piece->track, i);
    }
    bool distinct = tracks.count == segment->piece_count;
    ts_names_free(&tracks);
    uint64_t steps = segment->last_step - segment->first_step + 1;
    return distinct && bytes <= TS_MAX_SEGMENT_BYTES && events >= steps &&
           events <= (has_clusters ? 2 * steps : steps);
}

bool ts_index_segment(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_stored_launch *launch = reader->recording->open_launch;
    ts_segment *segment = ts_index_alloc(reader, 1, sizeof *segment);
    uint64_t count = ts_take_up_to(fields, TS_MAX_SEGMENT_EVENTS);
    segment->first_step = launch->public.event_count + 1;
    segment->last_step = launch->public.event_count + count;
    segment->order = ts_take_frame(reader, count * sizeof(uint16_t));
    ts_require(fields, count && segment->order.size == count * sizeof(uint16_t));
    segment->piece_count = (uint32_t)ts_take_up_to(fields, TS_MAX_SEGMENT_PIECES);
    segment->pieces = ts_index_alloc(reader, segment->piece_count, sizeof *segment->pieces);
    for (uint32_t i = 0; i < segment->piece_count; i++)
        take_piece(reader, segment, &segment->pieces[i]);
    if (fields->failed || !pieces_add_up(segment, launch->public.launch.cluster.x))
        return false;
    if (segment->last_step > TS_MAX_LAUNCH_EVENTS)
        return ts_report_damage(reader->recording,
                                "a launch has more than the limit of %llu events",
                                TS_MAX_LAUNCH_EVENTS);
    for (uint32_t i = 0; i < segment->piece_count; i++)
        add_to_track(reader, launch, &segment->pieces[i]);
    TS_PUSH(launch->segments, segment);
    launch->public.event_count = segment->last_step;
    return true;
}
