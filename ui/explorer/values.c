// Reading single values from the timeline, and showing them as text or as heat.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/describe.h"

leaf_value make_value(const ts_type *type, const uint8_t *bytes, const bool *written)
{
    leaf_value value = {.type = type, .written = type->size <= sizeof value.bytes};
    for (size_t i = 0; value.written && i < type->size; i++) {
        value.bytes[i] = bytes[i];
        value.written = !written || written[i];
    }
    return value;
}

leaf_value cell_value(explorer *app, uint32_t region, uint32_t block, ts_leaf leaf)
{
    leaf_value value = {.type = leaf.type};
    bool written[sizeof value.bytes];
    if (leaf.type->size > sizeof value.bytes ||
        leaf.offset + leaf.type->size > app->launch->regions[region].size)
        return value;
    ts_timeline_read(app->timeline, region, block, leaf.offset, leaf.type->size, value.bytes,
                     written);
    return make_value(leaf.type, value.bytes, written);
}

leaf_value variable_value(explorer *app, uint32_t block, uint32_t thread, variable_part part)
{
    const ts_type *type = app->module->variables[part.variable].type;
    ts_leaf leaf = ts_leaf_by_index(type, part.leaf, NULL);
    if (type->size > TS_MAX_LOCAL_BYTES)
        return (leaf_value){.type = leaf.type};
    uint8_t *bytes = ts_alloc(type->size + 1, 1);
    bool *written = ts_alloc(type->size + 1, sizeof *written);
    ts_timeline_variable(app->timeline, block, thread, part.variable, bytes, written);
    leaf_value value = make_value(leaf.type, bytes + leaf.offset, written + leaf.offset);
    value.is_local = true;
    value.block = block;
    value.thread = thread;
    free(bytes);
    free(written);
    return value;
}

static bool describe_pointer(explorer *app, const leaf_value *value, ts_buffer *text)
{
    uint64_t address;
    memcpy(&address, value->bytes, sizeof address);
    if (!address) {
        ts_buffer_printf(text, "null");
        return true;
    }
    const ts_type *target = value->type->element;
    uint64_t size = target && target->size ? target->size : 1, offset;
    uint32_t index = value->is_local ? ts_timeline_local_at(app->timeline, value->block,
                                                            value->thread, address, &offset)
                                     : TS_NONE;
    if (index != TS_NONE) {
        ts_buffer_printf(text, "&%s", app->module->variables[index].name);
        ts_part_at(app->module->variables[index].type, offset, size, text);
        return true;
    }
    index = ts_region_at(app->launch, address);
    if (index == TS_NONE)
        index = ts_nearest_region(app->launch, address);
    if (index == TS_NONE)
        return false;
    const ts_region *region = &app->launch->regions[index];
    // What lies next to shared memory is a stack.
    if (region->space != TS_SPACE_GLOBAL &&
        (uint64_t)llabs((int64_t)(address - region->address)) > TS_MAX_SHARED_BYTES)
        return false;
    ts_buffer_printf(text, "&");
    ts_region_cell_name(region, (int64_t)(address - region->address), size, text);
    return true;
}

// Only digits after the point are given up: 123456 never becomes 1e+05.
static void add_short_float(double number, int width, ts_buffer *text)
{
    enum { MOST_WHOLE_DIGITS = 8, FEWEST_DIGITS = 2 };
    int whole = fabs(number) < 1 ? 0 : (int)log10(fabs(number)) + 1;
    int fewest = whole > MOST_WHOLE_DIGITS ? FEWEST_DIGITS : TS_MAX(whole, FEWEST_DIGITS);
    int digits = TS_MAX(fewest, width - (int)strlen(whole ? "." : "0.") - (number < 0));
    size_t start = text->size;
    do {
        text->size = start;
        ts_buffer_printf(text, "%.*g", digits--, number);
    } while (digits >= fewest && text->size - start > (size_t)width);
}

void describe_value(explorer *app, const leaf_value *value, int width, ts_buffer *text)
{
    ts_type_kind kind = value->type->kind;
    bool shortened = width && !app->view.hex && (kind == TS_TYPE_FLOAT || kind == TS_TYPE_BFLOAT);
    if (!value->written)
        ts_buffer_printf(text, GLYPH_UNWRITTEN);
    else if (shortened && isfinite(ts_value_number(value->type, value->bytes)))
        add_short_float(ts_value_number(value->type, value->bytes), width, text);
    else if (kind != TS_TYPE_POINTER || app->view.hex || !describe_pointer(app, value, text))
        ts_value_text(value->type, value->bytes, app->view.hex, text);
}

void describe_part(const explorer *app, variable_part part, ts_buffer *text)
{
    const ts_variable *variable = &app->module->variables[part.variable];
    ts_buffer_printf(text, "%s", variable->name);
    ts_leaf_by_index(variable->type, part.leaf, text);
}

// The scale stops short of large values that a wide gap sets apart from values that vary.
static void fit_range(value_range *range, bool leaves_out_masks)
{
    enum { SMALLEST_MASK = 13, GAP = 8 }; // in powers of two: -10000 is in use as a mask
    range->any = false;
    for (int i = 0, below = 0; i < MAGNITUDES; i++) {
        if (!range->by_magnitude[i].any)
            continue;
        if (leaves_out_masks && i > SMALLEST_MASK && i - below > GAP && range->any &&
            range->least < range->greatest)
            return;
        double least = range->by_magnitude[i].least, greatest = range->by_magnitude[i].greatest;
        range->least = range->any ? fmin(range->least, least) : least;
        range->greatest = range->any ? fmax(range->greatest, greatest) : greatest;
        range->any = true;
        below = i;
    }
}

void range_add(value_range *range, const leaf_value *value)
{
    double number = value->written ? ts_value_number(value->type, value->bytes) : NAN;
    if (!isfinite(number))
        return;
    int magnitude = fabs(number) < 1 ? 0 : TS_MIN(ilogb(number) + 1, MAGNITUDES - 1);
    __auto_type peers = &range->by_magnitude[magnitude];
    if (peers->any && number >= peers->least && number <= peers->greatest)
        return;
    peers->least = peers->any ? fmin(peers->least, number) : number;
    peers->greatest = peers->any ? fmax(peers->greatest, number) : number;
    peers->any = true;
    fit_range(range, value->type->kind != TS_TYPE_POINTER);
}

mark heat_mark(const value_range *range, const leaf_value *value)
{
    if (!value->written)
        return (mark){GLYPH_UNWRITTEN, ROLE_FAINT};
    double number = ts_value_number(value->type, value->bytes);
    if (!isfinite(number))
        return (mark){isnan(number) ? "N" : "I", ROLE_ERROR};
    if (range->any && (number < range->least || number > range->greatest))
        return (mark){number < range->least ? "<" : ">", ROLE_FAINT};
    double span = range->greatest / 2 - range->least / 2; // halved, so that it cannot overflow
    double share = span > 0 ? (number / 2 - range->least / 2) / span : 0;
    int level = (int)fmin(fmax(share * HEAT_LEVELS, 0), HEAT_LEVELS - 1);
    return (mark){heat_glyph(level), (style)(ROLE_HEAT + level)};
}

int draw_heat_scale(area place, int x, int y, const value_range *range)
{
    enum { TOP = HEAT_LEVELS - 1, LABEL_BYTES = 16 };
    char low[LABEL_BYTES], high[LABEL_BYTES];
    int width = snprintf(low, sizeof low, "%.4g", range->least) + 1;
    bool varies = range->greatest != range->least;
    if (varies)
        width += snprintf(high, sizeof high, "%.4g", range->greatest) + 2;
    if (!range->any || x + width > place.width) // part of a number would mislead
        return x;
    x = draw_text(place, x, y, ROLE_HEAT, heat_glyph(0));
    x = draw_format(place, x, y, ROLE_FAINT, "%s ", low);
    if (!varies)
        return x;
    x = draw_text(place, x, y, ROLE_HEAT + TOP, heat_glyph(TOP));
    return draw_format(place, x, y, ROLE_FAINT, "%s ", high);
}
