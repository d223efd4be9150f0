// Compares a wrong cell's computation with a reference's, from launch to earlier launch.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/sides.h"
#include "tiles/tracer.h"

enum { BOXES_SHOWN = 3, BUFFERS_SHOWN = 4 };

// A factor of zero padding adds nothing, whether the other side has it or not.
static bool multiplies_padding(const ts_term *term)
{
    static const uint8_t zeros[sizeof term->reads->load.value];
    bool multiplies = strstr(term->operations, "mul") || strstr(term->operations, "fma") ||
                      strstr(term->operations, "mad");
    for (uint32_t i = 0; multiplies && term->read_count == 2 && i < 2; i++)
        if (term->reads[i].is_constant && !memcmp(term->reads[i].load.value, zeros, sizeof zeros))
            return true;
    return false;
}

static ts_uses uses_not_in(const ts_side *side, const ts_side *other)
{
    ts_uses found = {0};
    for (const ts_use *use = side->uses.items; use < side->uses.items + side->uses.count; use++)
        if (!ts_side_use(other, use, NULL) &&
            (!multiplies_padding(use->term) || ts_is_not_finite(&use->read->load)))
            TS_PUSH(found, *use);
    return found;
}

// In the reference's shapes, since a wrong stride misleads the inference of the suspect's.
static void list_inputs(const char *label, const ts_uses *uses, const ts_side *reference,
                        ts_buffer *text)
{
    const char *listed[BUFFERS_SHOWN];
    size_t count = 0;
    for (const ts_use *use = uses->items; use < uses->items + uses->count && count < BUFFERS_SHOWN;
         use++) {
        size_t known = 0;
        while (known < count && strcmp(listed[known], use->buffer) != 0)
            known++;
        if (known < count)
            continue;
        ts_elements elements = {0};
        for (const ts_use *each = use; each < uses->items + uses->count; each++)
            if (!strcmp(each->buffer, use->buffer))
                TS_PUSH(elements, each->element);
        ts_sort_elements(&elements);
        const ts_use *shaped = ts_first_use_of(&reference->uses, use->buffer);
        shaped = shaped ? shaped : use;
        ts_buffer_printf(text, "%s%s", count ? "; " : label, count ? "" : ": ");
        ts_inputs_text(
            shaped->tiles,
            &(ts_inputs){shaped->read->source.cell.region, elements.items, elements.count},
            BOXES_SHOWN, text);
        free(elements.items);
        listed[count++] = use->buffer;
    }
    ts_buffer_printf(text, "%s", count ? "\n" : "");
}

static bool has_rewritten(const ts_owner *owners, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        if (owners[i].is_contested && !owners[i].is_atomic)
            return true;
    return false;
}

// The nearest write shows the line that should have made this one too. Its index is at fault if
// other cells got two writes, and else what guards it.
static ts_blame blame_unwritten(const ts_side *suspect, ts_buffer *text)
{
    ts_tiles *tiles = suspect->tiles;
    ts_blame blame = {.launch = tiles->launch};
    const ts_owner *owners = ts_owners(tiles, suspect->cell.region), *nearest = NULL;
    uint64_t element = ts_element_at(tiles, suspect->cell),
             count = ts_matrix_of(tiles, suspect->cell.region)->count;
    for (uint64_t distance = 1; owners && !nearest && distance < count; distance++)
        nearest = distance <= element && owners[element - distance].step
                      ? &owners[element - distance]
                  : element + distance < count && owners[element + distance].step
                      ? &owners[element + distance]
                      : NULL;
    ts_buffer_printf(text, "no %sthread wrote it",
                     tiles->launch->traced_count < ts_volume(tiles->launch->grid) ? "recorded "
                                                                                  : "");
    ts_event event;
    if (nearest && ts_timeline_event(tiles->timeline, nearest->step, &event)) {
        const ts_site *store = &tiles->launch->module->sites[event.origin];
        blame = (ts_blame){tiles->launch, store->location, nearest->step, nearest->block,
                           nearest->thread};
        ts_buffer_printf(text, "; line %" PRIu32 " writes %s[%td]", store->location.line,
                         tiles->launch->regions[suspect->cell.region].name, nearest - owners);
        ts_location guard = ts_guard_of(tiles->launch->module, store->instruction);
        if (guard.line && !has_rewritten(owners, count)) {
            ts_buffer_printf(text, ", if line %" PRIu32 " lets it", guard.line);
            blame.location = guard;
        }
    }
    ts_buffer_printf(text, "\n");
    return blame;
}

static ts_blame compare_inputs(const ts_side *suspect, const ts_side *reference, ts_buffer *text)
{
    ts_uses extra = uses_not_in(suspect, reference), missing = uses_not_in(reference, suspect);
    bool lacks_the_first = missing.count && missing.items->read == reference->uses.items->read;
    // What is used again in place of something missing is as wrong as what is extra.
    ts_uses wrong = extra.count || !missing.count ? extra : ts_uses_repeated(suspect, reference);
    ts_blame blame = extra.count || missing.count
                         ? ts_blame_inputs(suspect, &wrong, &missing, lacks_the_first, text)
                         : ts_blame_arithmetic(suspect, reference, text);
    ts_buffer_printf(text, "\n");
    list_inputs("missing", &missing, reference, text);
    list_inputs("extra", &extra, reference, text);
    if (wrong.items != extra.items)
        free(wrong.items);
    free(extra.items);
    free(missing.items);
    return blame;
}

// Whether they read the same cells; then `unlike` gets the first that held another value, or NULL.
static bool have_same_inputs(const ts_side *suspect, const ts_side *reference,
                             const ts_use **unlike)
{
    *unlike = NULL;
    for (const ts_use *use = suspect->uses.items; use < suspect->uses.items + suspect->uses.count;
         use++) {
        const ts_use *other = ts_side_use(reference, use, NULL);
        if (!other)
            return false;
        const ts_cell_access *own = &use->read->source, *theirs = &other->read->source;
        if (!*unlike && own->cell.offset == theirs->cell.offset &&
            memcmp(own->value, theirs->value, TS_MIN(own->cell.size, theirs->cell.size)) != 0)
            *unlike = use;
    }
    return suspect->inputs.entries.count == reference->inputs.entries.count;
}

typedef struct written_cell {
    ts_run_ref run;
    uint32_t launch;
    ts_cell cell;
} written_cell;

static bool go_to_writer(written_cell *at, const ts_use *use)
{
    at->cell = use->read->source.cell;
    at->launch = ts_launch_that_wrote(at->run, at->launch, at->launch, &at->cell);
    return at->launch != TS_NONE && ts_launch_of(at->run, at->launch)->traced_count;
}

static bool has_buffers_of(const ts_side *side, const ts_side *other)
{
    const ts_launch *launch = other->tiles->launch;
    for (size_t i = 0; i < other->computation->input_count; i++)
        if (!ts_first_use_of(&side->uses,
                             launch->regions[other->computation->inputs[i].region].name))
            return false;
    return true;
}

// Returns false if it has moved the cells to earlier launches, which are to be compared in turn.
static bool compare(ts_side sides[2], written_cell cells[2], ts_blame *blame, ts_buffer *text)
{
    const ts_use *unlike;
    const char *obstacle = ts_tiles_obstacle(sides[0].tiles);
    obstacle = obstacle ? obstacle : ts_tiles_obstacle(sides[1].tiles);
    if (obstacle) {
        ts_buffer_printf(text, "its inputs cannot be compared: %s\n", obstacle);
        return true;
    }
    if (!sides[0].computation->result.step) {
        *blame = blame_unwritten(sides, text);
    } else if (!sides[1].computation->result.step) {
        *blame = ts_blame_access(sides[0].tiles, &sides[0].computation->result);
        ts_buffer_printf(text,
                         "line %" PRIu32 " wrote it, and no recorded thread of the reference did\n",
                         blame->location.line);
    } else if (have_same_inputs(&sides[0], &sides[1], &unlike) && unlike) {
        *blame = ts_blame_access(unlike->tiles, &unlike->read->source);
        ts_buffer_printf(text, "its input %s[%" PRIu64 "] (line %" PRIu32 ") differed already",
                         unlike->buffer, unlike->element, blame->location.line);
        bool goes_on = go_to_writer(&cells[0], unlike) &&
                       go_to_writer(&cells[1], ts_side_use(&sides[1], unlike, NULL));
        if (cells[0].launch != TS_NONE)
            ts_buffer_printf(text, ", as launch %" PRIu32 " left it", cells[0].launch + 1);
        ts_buffer_printf(text, "%s", goes_on ? ": " : "\n");
        return !goes_on;
    } else {
        if (cells[0].launch != cells[1].launch || !has_buffers_of(&sides[0], &sides[1]) ||
            !has_buffers_of(&sides[1], &sides[0])) {
            ts_side_flatten(&sides[0]);
            ts_side_flatten(&sides[1]);
        }
        *blame = compare_inputs(&sides[0], &sides[1], text);
    }
    ts_blame_source(sides[1].tiles->launch, blame, text);
    const char *doubt =
        sides[0].computation->doubt ? sides[0].computation->doubt : sides[1].computation->doubt;
    if (doubt)
        ts_buffer_printf(text, "this may be mistaken: %s\n", doubt);
    return true;
}

ts_parting ts_find_parting(const ts_final_cell *suspect, const ts_final_cell *reference)
{
    written_cell cells[2] = {{.run = suspect->run}, {.run = reference->run}};
    cells[0].launch = ts_locate_final_cell(suspect, &cells[0].cell);
    cells[1].launch = ts_locate_final_cell(reference, &cells[1].cell);
    ts_parting parting = {.launch = cells[0].launch, .file = ""};
    ts_blame blame = {0};
    for (bool is_done = cells[0].launch == TS_NONE || cells[1].launch == TS_NONE; !is_done;) {
        ts_side sides[2];
        for (int i = 0; i < 2; i++)
            ts_side_open(&sides[i], cells[i].run, cells[i].launch, cells[i].cell);
        is_done = compare(sides, cells, &blame, &parting.text);
        ts_side_close(&sides[0]);
        ts_side_close(&sides[1]);
    }
    if (blame.launch)
        parting = (ts_parting){blame.launch->index,
                               blame.step,
                               blame.block,
                               blame.thread,
                               ts_location_file(blame.launch->module, blame.location),
                               blame.location.line,
                               parting.text};
    return parting;
}
