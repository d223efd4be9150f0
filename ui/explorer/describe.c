// A sentence for each step, and for the state of a run.
#include "explorer/describe.h"

#include <inttypes.h>
#include <string.h>

#include "explorer/activity.h"
#include "explorer/arrays.h"

enum { MOST_LANE_RANGES = 3, MOST_QUOTED = 200 };

void describe_lanes(const explorer *app, uint32_t block, uint32_t warp, uint32_t mask,
                    ts_buffer *text)
{
    if (ts_volume(app->launch->grid) > 1)
        ts_buffer_printf(text, "b%u ", block);
    uint32_t starts = mask & ~(mask << 1), ends = mask & ~(mask >> 1), base = warp * TS_WARP_SIZE;
    if (__builtin_popcount(starts) > MOST_LANE_RANGES) {
        ts_buffer_printf(text, "%d threads of w%u", __builtin_popcount(mask), warp);
        return;
    }
    const char *before = "t";
    TS_EACH_LANE (first, starts) {
        uint32_t last = (uint32_t)__builtin_ctz(ends);
        ends &= ends - 1;
        ts_buffer_printf(text, "%s%u", before, base + first);
        if (last > first)
            ts_buffer_printf(text, "-%u", base + last);
        before = ",";
    }
}

static void add_count(ts_dim3 size, const char *noun, ts_buffer *text)
{
    ts_buffer_printf(text, "%u", size.x);
    if (size.y > 1 || size.z > 1)
        ts_buffer_printf(text, "x%u", size.y);
    if (size.z > 1)
        ts_buffer_printf(text, "x%u", size.z);
    ts_buffer_printf(text, " %s%s", noun, ts_volume(size) == 1 ? "" : "s");
}

void describe_shape(const ts_launch *launch, ts_buffer *text)
{
    add_count(launch->grid, "block", text);
    ts_buffer_printf(text, " of ");
    add_count(launch->block, "thread", text);
}

// The lanes that stand for an event: those of the lowest and the highest address, if it has any.
typedef struct lane_pair {
    uint32_t low, high;
} lane_pair;

static lane_pair outer_lanes(const ts_event *event)
{
    uint32_t first = (uint32_t)__builtin_ctz(event->mask);
    lane_pair outer = {first, first};
    bool placed = event_is_access(event);
    TS_EACH_LANE (lane, event->mask) {
        int64_t offset = placed ? ts_lane_offset(&event->offsets, lane) : 0;
        if (placed && offset < ts_lane_offset(&event->offsets, outer.low))
            outer.low = lane;
        if (!placed || offset >= ts_lane_offset(&event->offsets, outer.high))
            outer.high = lane;
    }
    return outer;
}

static bool lanes_agree(const ts_event *event, const uint8_t *values, uint32_t width)
{
    const uint8_t *first = values + (size_t)__builtin_ctz(event->mask) * width;
    TS_EACH_LANE (lane, event->mask)
        if (memcmp(first, values + (size_t)lane * width, width) != 0)
            return false;
    return true;
}

// What a load found in memory that nobody wrote is no value worth quoting.
static bool loads_unwritten(explorer *app, const ts_event *event, uint32_t lane)
{
    ts_leaf byte = {ts_builtin_type(TS_TYPE_UNSIGNED, 1),
                    (uint64_t)ts_lane_offset(&event->offsets, lane)};
    return !cell_value(app, event->region, event->block, byte).written;
}

// " = 5", or " = 5…8" from one outer lane to the other.
static void add_values(explorer *app, const ts_event *event, const ts_type *type,
                       const uint8_t *values, const char *before, ts_buffer *text)
{
    uint32_t width = app->module->sites[event->site].width;
    if (!values || type->size != width)
        return;
    lane_pair outer = outer_lanes(event);
    for (int i = 0; i < (lanes_agree(event, values, width) ? 1 : 2); i++) {
        uint32_t lane = i ? outer.high : outer.low;
        leaf_value value = make_value(type, values + (size_t)lane * width, NULL);
        ts_buffer_printf(text, "%s", i ? GLYPH_MORE : before);
        if (event->kind == TS_EVENT_LOAD && loads_unwritten(app, event, lane))
            ts_buffer_printf(text, "unwritten");
        else if (type->kind == TS_TYPE_POINTER)
            describe_value(app, &value, 0, text);
        else
            ts_value_text(type, values + (size_t)lane * width, app->view.hex, text);
    }
}

static const ts_type *add_cells(const explorer *app, const ts_event *event, ts_buffer *text)
{
    uint32_t width = app->module->sites[event->site].width;
    lane_pair outer = outer_lanes(event);
    int64_t low = ts_lane_offset(&event->offsets, outer.low);
    int64_t high = ts_lane_offset(&event->offsets, outer.high);
    if (event->region >= app->launch->region_count) {
        const ts_variable *local = ts_local_aimed_at(app->module, event->site);
        if (event->region == TS_REGION_LOCAL)
            ts_buffer_printf(text, "%s", local ? local->name : "a local variable");
        else
            ts_buffer_printf(text, "address 0x%" PRIx64, (uint64_t)low);
        return NULL;
    }
    ts_leaf part = part_of_array(app, event->region, low, width, text);
    if (high != low) {
        ts_buffer_printf(text, GLYPH_MORE);
        part_of_array(app, event->region, high, width, text);
    }
    return event->kind == TS_EVENT_BAD_ACCESS ? NULL : part.type;
}

static style describe_access(explorer *app, const ts_event *event, const char *s, ts_buffer *text)
{
    static const char *const faults[] = {"out of bounds", "misaligned", "read-only"};
    const ts_site *site = &app->module->sites[event->site];
    bool skipped = event->kind == TS_EVENT_BAD_ACCESS;
    const char *verb = site->kind == TS_EVENT_LOAD    ? "read"
                       : site->kind == TS_EVENT_STORE ? "write"
                                                      : "update";
    ts_buffer_printf(text, "%s%s%s ", skipped ? "would " : "", verb, skipped ? "" : s);
    const ts_type *type = add_cells(app, event, text);
    if (event->peer)
        ts_buffer_printf(text, " of block %u", ts_owning_block(event));
    if (site->agent || site->is_matrix)
        ts_buffer_printf(text, " by %s",
                         site->agent ? agent_name(site->agent)
                                     : app->module->instructions[site->instruction].opcode);
    if (skipped) {
        ts_buffer_printf(text, ": %s, skipped", faults[event->fault % TS_COUNT(faults)]);
        return ROLE_ERROR;
    }
    if (site->kind == TS_EVENT_ATOMIC)
        ts_buffer_printf(text, " by atomic %s", site->operation);
    if (type) {
        add_values(app, event, type, event->data, event->after ? ": was " : " = ", text);
        add_values(app, event, type, event->after, ", now ", text);
    }
    if (event->lag == TS_LAG_PROMISED)
        ts_buffer_printf(text, ", from a later write");
    else if (event->lag)
        ts_buffer_printf(text,
                         site->kind == TS_EVENT_STORE ? ", beneath a newer write" : ", stale");
    return event->lag ? ROLE_WARNING : site->kind == TS_EVENT_LOAD ? ROLE_READ : ROLE_WRITTEN;
}

static void describe_change(explorer *app, const ts_event *event, const char *s, ts_buffer *text)
{
    const ts_site *site = &app->module->sites[event->site];
    const ts_variable *variable = &app->module->variables[site->variable];
    ts_buffer_printf(text, "set%s %s", s, variable->name);
    ts_leaf part = ts_part_at(variable->type, site->variable_offset, site->width, text);
    add_values(app, event, part.type, event->data, " = ", text);
}

static void add_quoted(const ts_event *event, ts_buffer *text)
{
    uint32_t size = TS_MIN(event->size, MOST_QUOTED);
    size -= size && event->data[size - 1] == '\n';
    ts_buffer_printf(text, " \"%.*s\"", (int)size, size ? (const char *)event->data : "");
}

static style describe_thread_event(explorer *app, const ts_event *event, ts_buffer *text)
{
    const ts_site *site = &app->module->sites[event->site];
    const char *function = app->module->functions[site->function].source_name;
    uint32_t line = site_location(app, event->origin).line;
    bool one = __builtin_popcount(event->mask) == 1;
    const char *s = one ? "s" : "";
    describe_lanes(app, event->block, event->warp, event->mask, text);
    ts_buffer_printf(text, " ");
    if (event_is_access(event))
        return describe_access(app, event, s, text);
    switch (event->kind) {
    case TS_EVENT_ENTER:
        ts_buffer_printf(text, "enter%s %s", s, function);
        break;
    case TS_EVENT_VARIABLE:
        describe_change(app, event, s, text);
        break;
    case TS_EVENT_CALL:
        ts_buffer_printf(text, "make%s a call on line %u", s, line);
        break;
    case TS_EVENT_RETURN:
        ts_buffer_printf(text, "return%s to line %u", s, line);
        break;
    case TS_EVENT_FENCE:
        ts_buffer_printf(text, "pass%s a memory fence on line %u", one ? "es" : "", line);
        break;
    case TS_EVENT_ARRIVE:
        ts_buffer_printf(text, "arrive%s at the barrier on line %u", s, line);
        return ROLE_WAITING;
    case TS_EVENT_SYNC:
        return describe_sync(app, event, s, text);
    case TS_EVENT_WARP:
        ts_buffer_printf(text, "join%s a warp operation (%s) on line %u", s, site->operation, line);
        return ROLE_WAITING;
    case TS_EVENT_PRINT:
        ts_buffer_printf(text, "prints");
        add_quoted(event, text);
        break;
    case TS_EVENT_ABORT:
        ts_buffer_printf(text, "abort%s the launch:", s);
        add_quoted(event, text);
        return ROLE_ERROR;
    case TS_EVENT_EXIT:
        ts_buffer_printf(text, "exit%s", s);
        break;
    default:
        ts_buffer_printf(text, "reach%s line %u", one ? "es" : "", line);
    }
    return ROLE_TEXT;
}

style describe_step(explorer *app, uint64_t step, ts_buffer *text)
{
    ts_event event;
    if (!step || !ts_timeline_event(app->timeline, step, &event)) {
        ts_buffer_printf(text, "%s is about to start",
                         app->module->functions[app->launch->kernel].source_name);
        return ROLE_TEXT;
    }
    if (event.kind == TS_EVENT_RELEASE) {
        ts_buffer_printf(text, "the barrier of block %u opens", event.block);
        return ROLE_GOOD;
    }
    if (event.kind == TS_EVENT_BLOCK_END || !event.mask) {
        ts_buffer_printf(text, "block %u has ended", event.block);
        return ROLE_TEXT;
    }
    return describe_thread_event(app, &event, text);
}

bool describe_progress(explorer *app, area place)
{
    const held_run *run = app->pending ? app->pending : app->run;
    if (!run || !run->worker)
        return false;
    double seconds = ts_seconds() - run->started;
    if (run == app->pending) {
        draw_format(place, 0, 0, ROLE_WARNING, "Compiling and starting %s" GLYPH_MORE " %.1f s",
                    run->target->title, seconds);
        return true;
    }
    const ts_recorded_run *record = run_record(run);
    const ts_host_event *news =
        record->host_event_count ? &record->host_events[record->host_event_count - 1] : NULL;
    if (news && news->kind == TS_HOST_PROGRESS) {
        draw_bytes(place, 0, 0, ROLE_WARNING, news->text, news->size);
        return true;
    }
    uint64_t steps = record->launches[record->launch_count - 1]->event_count;
    draw_format(place, 0, 0, ROLE_WARNING,
                "Still running: %" PRIu64 " steps in %.1f s. You can explore them already.", steps,
                seconds);
    return true;
}

void describe_empty_run(explorer *app, area place)
{
    draw_text(place, 0, 0, ROLE_STRONG, "This run launched no kernel.");
    draw_wrapped(place, 2, ROLE_WARNING, run_record(app->run)->status.message);
}
