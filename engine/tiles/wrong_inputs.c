// Names the line at fault where a cell used other inputs than its reference did. An input passes
// through up to three lines, which load it, put it in shared memory and read it there, and loops
// decide how often. What else the block loaded tells them apart.
#include <inttypes.h>
#include <string.h>

#include "tiles/sides.h"
#include "tiles/survey.h"

enum { MISSING_LOOKED_FOR = 16 };

static ts_blame blame_loop(const ts_use *use, ts_location with, ts_blame otherwise)
{
    ts_blame blame = ts_blame_term(use->tiles, use->term);
    blame.location = ts_loop_round(blame.launch, use->term->location, with);
    return blame.location.line ? blame : otherwise;
}

static ts_blame blame_load(const ts_use *use)
{
    return ts_blame_access(use->tiles, &use->read->source);
}

// By one thread, or by any if that is TS_NONE; after `step`, and at most in the next phase if that
// is not 0.
static bool is_loaded(const flow_graph *flow, uint32_t thread, uint32_t region, uint64_t offset,
                      uint64_t step)
{
    uint32_t last_phase = step ? ts_flow_phase(flow, step) + 1 : TS_NONE;
    for (size_t i = ts_flow_first_access(flow, step); i < flow->accesses.count; i++) {
        const flow_access *access = &flow->accesses.items[i];
        if (access->phase > last_phase)
            break;
        TS_EACH_LANE (lane, access->region == region && access->found ? access->mask : 0)
            if (offset - flow_lane_offset(access, lane) < access->width &&
                (thread == TS_NONE || thread == flow_thread(access, lane)))
                return true;
    }
    return false;
}

// Whether a term's thread read an input from its tile, and so lost it in its registers.
static bool was_in_registers(ts_tiles *tiles, const ts_term *term, const ts_use *wanted)
{
    uint32_t region = 0;
    while (region < tiles->launch->region_count &&
           strcmp(tiles->launch->regions[region].name, wanted->buffer) != 0)
        region++;
    const ts_move *move;
    const ts_moved_cell *cell =
        region < tiles->launch->region_count && !ts_is_shared(tiles, region)
            ? ts_moved_element(tiles, term->block, region, wanted->element, term->step, &move)
            : NULL;
    return cell &&
           is_loaded(ts_tiles_flow(tiles, term->block, false), term->thread,
                     tiles->arrays.items[move->array].region, cell->shared_offset, cell->step);
}

static size_t count_uses_of(const ts_uses *uses, const char *buffer)
{
    size_t count = 0;
    for (size_t i = 0; i < uses->count; i++)
        count += !strcmp(uses->items[i].buffer, buffer);
    return count;
}

// Whether the block that made a use loaded what is missing of that buffer, and so lost it later.
static bool loaded_the_missing(const ts_use *use, const ts_uses *missing)
{
    const flow_graph *flow = ts_tiles_flow(use->tiles, use->read->source.block, false);
    uint32_t region = use->read->source.cell.region;
    uint64_t size = ts_matrix_of(use->tiles, region)->element->size;
    size_t count = count_uses_of(missing, use->buffer), seen = 0;
    for (size_t i = 0; i < missing->count; i++)
        if (!strcmp(missing->items[i].buffer, use->buffer) &&
            (seen++ % (count / MISSING_LOOKED_FOR + 1) == 0 || seen == count) &&
            !is_loaded(flow, TS_NONE, region, missing->items[i].element * size, 0))
            return false;
    return count;
}

static const ts_use *last_use_of(const ts_uses *uses, const char *buffer)
{
    for (size_t i = uses->count; i--;)
        if (!strcmp(uses->items[i].buffer, buffer))
            return &uses->items[i];
    return NULL;
}

// Whether each buffer that the suspect's term reads is among `uses`, and there are several.
static bool has_all_factors(const ts_use *use, const ts_uses *uses)
{
    const ts_region *regions = use->tiles->launch->regions;
    bool has_other = false;
    for (const ts_read *read = use->term->reads; read < use->term->reads + use->term->read_count;
         read++) {
        const char *buffer = read->is_input ? regions[read->source.cell.region].name : use->buffer;
        if (!ts_first_use_of(uses, buffer))
            return false;
        has_other |= strcmp(buffer, use->buffer) != 0;
    }
    return has_other;
}

// A tile is most often stored as it lies, so an odd layout is the likelier slip.
static bool is_stored_oddly(const ts_use *use)
{
    const ts_cell_access *store = &use->read->store;
    const ts_move *move;
    return ts_moved_shared(use->tiles, store->block, store->cell.region, store->cell.offset,
                           store->step, &move) &&
           (move->layout == TS_LAYOUT_IRREGULAR || move->layout == TS_LAYOUT_TRANSPOSED) &&
           move->is_to_shared;
}

// Whether every input from the buffers of the first term is wrong, as another cell's would be.
static bool is_other_cells_sum(const ts_side *suspect, const ts_uses *extra, const ts_uses *missing)
{
    const ts_use *first = suspect->uses.items;
    size_t count = 0;
    for (size_t i = 0; i < suspect->uses.count; i++)
        count += ts_first_use_of(extra, suspect->uses.items[i].buffer) != NULL;
    return has_all_factors(first, extra) && has_all_factors(first, missing) &&
           count == extra->count;
}

// Whether one vector load took both, so that the wrong part of it was picked.
static bool came_together(const ts_use *used, const ts_use *wanted)
{
    const ts_cell_access *source = &used->read->source;
    const flow_graph *flow = ts_tiles_flow(used->tiles, source->block, false);
    const flow_access *load = &flow->accesses.items[ts_flow_first_access(flow, source->step)];
    uint64_t size = ts_matrix_of(used->tiles, source->cell.region)->element->size;
    return wanted && !load->is_bulk &&
           wanted->element * size - flow_lane_offset(load, source->thread % TS_WARP_SIZE) <
               load->width;
}

static ts_blame blame_address(const ts_use *use)
{
    ts_blame blame = blame_load(use);
    ts_location move = ts_pointer_move_before(use->tiles, &use->read->source);
    if (move.line)
        blame.location = move;
    return blame;
}

static ts_blame blame_swap(const ts_side *suspect, const ts_use *used, const ts_uses *extra,
                           const ts_uses *missing)
{
    if (is_other_cells_sum(suspect, extra, missing))
        return ts_blame_access(suspect->tiles, &suspect->computation->result);
    const ts_use *wanted = ts_first_use_of(missing, used->buffer);
    if (!used->read->store.step && came_together(used, wanted))
        return ts_blame_term(used->tiles, used->term);
    // Every index within the tile is zero in the first thread's first term.
    bool is_at_origin = !used->term->thread &&
                        used->read == ts_first_use_of(&suspect->uses, used->buffer)->read &&
                        ts_pointer_move_before(used->tiles, &used->read->source).line &&
                        !(wanted && was_in_registers(used->tiles, used->term, wanted));
    if (is_at_origin || !used->read->store.step || !loaded_the_missing(used, missing))
        return blame_address(used);
    if (was_in_registers(used->tiles, used->term, wanted))
        return ts_blame_term(used->tiles, used->term);
    // A tile that is stored the wrong way round still has its diagonal in place.
    bool has_some_right =
        count_uses_of(&suspect->uses, used->buffer) > count_uses_of(extra, used->buffer);
    return ts_blame_access(used->tiles, has_some_right && is_stored_oddly(used)
                                            ? &used->read->store
                                            : &used->read->load);
}

// The first read of padding, or of shared memory that nobody wrote.
static const ts_read *first_empty_read(const ts_computation *computation)
{
    for (const ts_fold *fold = computation->folds;
         fold < computation->folds + computation->fold_count; fold++)
        for (const ts_term *term = fold->terms; term < fold->terms + fold->term_count; term++)
            for (const ts_read *read = term->reads; read < term->reads + term->read_count; read++)
                if (!read->is_input && (read->is_constant || !read->store.step))
                    return read;
    return NULL;
}

static ts_blame blame_shortfall(const ts_side *suspect, const ts_uses *missing,
                                bool lacks_the_first)
{
    const char *buffer = missing->items->buffer;
    const ts_use *first = ts_first_use_of(&suspect->uses, buffer),
                 *last = last_use_of(&suspect->uses, buffer);
    const ts_read *empty = first_empty_read(suspect->computation);
    const ts_computation *all = suspect->computation;
    if (lacks_the_first && all->fold_count &&
        was_in_registers(suspect->tiles, all->folds->terms, missing->items))
        return ts_blame_term(suspect->tiles, all->folds->terms); // it started afresh
    bool was_loaded = last && loaded_the_missing(last, missing);
    if (empty && !was_loaded && !(last && has_all_factors(last, missing)))
        return ts_blame_access(suspect->tiles, empty->store.step ? &empty->store : &empty->load);
    if (!first || !last)
        return ts_blame_access(suspect->tiles, &suspect->computation->result);
    if (!was_loaded)
        return blame_loop(last, last->read->source.location, blame_load(last));
    ts_blame term = ts_blame_term(first->tiles, first->term);
    if (lacks_the_first && missing->count >= suspect->uses.count)
        return term;
    // In a tree of sums the loop comes after the inputs have been taken.
    ts_blame blame = blame_loop(last, last->read->load.location, (ts_blame){0});
    if (!blame.launch)
        blame = blame_loop(last, last->term->location, blame);
    for (size_t i = all->fold_count; i-- && !blame.launch;)
        blame = blame_loop(&(ts_use){.tiles = suspect->tiles, .term = all->folds[i].terms},
                           all->folds[i].location, blame);
    return blame.launch ? blame : term;
}

static ts_blame blame_surplus(const ts_use *used, const ts_uses *extra)
{
    // One trip too many takes from several buffers.
    for (size_t i = 0; i < extra->count; i++)
        if (strcmp(extra->items[i].buffer, used->buffer) != 0 &&
            extra->items[i].tiles == used->tiles)
            return blame_loop(used, extra->items[i].term->location, blame_load(used));
    if (used->term->read_count > 1 && used->read->store.step)
        return blame_load(used);
    return blame_loop(used, used->term->location, ts_blame_access(used->tiles, &used->read->load));
}

static void add_use(const ts_use *use, ts_buffer *text)
{
    ts_buffer_printf(text, "%s[%" PRIu64 "]", use->buffer, use->element);
}

// The first extra input for which the reference has another in the same buffer.
static const ts_use *first_swapped(const ts_uses *extra, const ts_uses *missing)
{
    for (size_t i = 0; i < TS_MIN(extra->count, MISSING_LOOKED_FOR); i++)
        if (ts_first_use_of(missing, extra->items[i].buffer))
            return &extra->items[i];
    return extra->items;
}

ts_blame ts_blame_inputs(const ts_side *suspect, const ts_uses *extra, const ts_uses *missing,
                         bool lacks_the_first, ts_buffer *text)
{
    if (!extra->count) {
        ts_blame blame = blame_shortfall(suspect, missing, lacks_the_first);
        ts_buffer_printf(text, "it never used ");
        add_use(missing->items, text);
        ts_buffer_printf(text, ", which the reference did; see ");
        ts_line_text(blame.launch, blame.location, text);
        return blame;
    }
    const ts_use *used = first_swapped(extra, missing),
                 *wanted = ts_first_use_of(missing, used->buffer);
    ts_blame blame =
        missing->count ? blame_swap(suspect, used, extra, missing) : blame_surplus(used, extra);
    ts_buffer_printf(text, "it used ");
    add_use(used, text);
    ts_buffer_printf(text, " (");
    ts_line_text(blame.launch, blame.location, text);
    ts_buffer_printf(text, ")%s",
                     missing->count ? " where the reference used "
                                    : ", which the reference did not");
    if (missing->count)
        add_use(wanted ? wanted : missing->items, text);
    return blame;
}
