// Breakpoints on lines and on writes to cells. They go by name, so they last from run to run.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"
#include "explorer/walk/scene.h"

typedef struct breakpoint {
    char *name;    // a source's path, or a region's name
    uint32_t line; // 0 for a cell
    memory_cell cell;
} breakpoint;

typedef TS_VECTOR(breakpoint) breakpoint_list;

typedef struct witness_search {
    const explorer *app;
    const breakpoint *points;
    size_t count;
} witness_search;

static breakpoint_list *breakpoints_of(explorer *app)
{
    return feature_state(app, &breakpoints_feature);
}

static breakpoint at_line(const explorer *app, ts_location line)
{
    bool known = line.source < app->module->source_count;
    return (breakpoint){
        (char *)(known ? app->module->sources[line.source].path : ""), line.line, {0}};
}

static breakpoint at_cell(const explorer *app, memory_cell cell)
{
    const ts_region *region = &app->launch->regions[cell.region];
    cell.block = region->space == TS_SPACE_SHARED ? cell.block : TS_NONE;
    return (breakpoint){(char *)region->name, 0, cell};
}

static breakpoint *find_breakpoint(explorer *app, breakpoint wanted)
{
    breakpoint_list *list = breakpoints_of(app);
    for (size_t i = 0; i < list->count; i++) {
        breakpoint *point = &list->items[i];
        if (point->line == wanted.line && point->cell.offset == wanted.cell.offset &&
            point->cell.block == wanted.cell.block && strcmp(point->name, wanted.name) == 0)
            return point;
    }
    return NULL;
}

static bool writes_cell(const explorer *app, const breakpoint *point, const ts_event *event)
{
    if (event->region >= app->launch->region_count ||
        (point->cell.block != TS_NONE && point->cell.block != event->block) ||
        strcmp(point->name, app->launch->regions[event->region].name) != 0)
        return false;
    int64_t width = app->module->sites[event->site].width;
    TS_EACH_LANE (lane, event->mask) {
        int64_t offset = ts_lane_offset(&event->offsets, lane);
        if (offset < (int64_t)(point->cell.offset + point->cell.size) &&
            offset > (int64_t)point->cell.offset - width)
            return true;
    }
    return false;
}

static bool meets(void *context, const ts_event *event)
{
    const witness_search *wanted = context;
    breakpoint here = at_line(wanted->app, site_location(wanted->app, event->site));
    for (size_t i = 0; i < wanted->count; i++) {
        const breakpoint *point = &wanted->points[i];
        if (event->kind == TS_EVENT_LINE
                ? point->line && point->line == here.line && strcmp(point->name, here.name) == 0
                : !point->line && writes_cell(wanted->app, point, event))
            return true;
    }
    return false;
}

static uint64_t find(explorer *app, uint64_t from, int direction, witness_search wanted)
{
    ts_search search = followed_search(app, direction, 0);
    for (size_t i = 0; i < wanted.count; i++) {
        const breakpoint *point = &wanted.points[i];
        search.kinds |=
            point->line ? 1U << TS_EVENT_LINE : 1U << TS_EVENT_STORE | 1U << TS_EVENT_ATOMIC;
        // Any block may write to global memory.
        if (!point->line && app->view.follow == FOLLOW_BLOCK)
            search.block = wanted.count == 1 ? point->cell.block : TS_NONE;
    }
    search.matches = meets;
    search.context = &wanted;
    return ts_timeline_find(app->timeline, from, &search);
}

bool meets_breakpoint(explorer *app, uint64_t step)
{
    const breakpoint_list *list = breakpoints_of(app);
    ts_event event;
    if (!list->count || !step || !ts_timeline_event(app->timeline, step, &event))
        return false;
    return (event.kind == TS_EVENT_LINE || event.kind == TS_EVENT_STORE ||
            event.kind == TS_EVENT_ATOMIC) &&
           meets(&(witness_search){app, list->items, list->count}, &event);
}

static bool go_to_first(explorer *app, int direction, witness_search wanted)
{
    uint64_t step = find(app, app->view.step, direction, wanted);
    if (step != TS_NO_STEP)
        explorer_go(app, step);
    return step != TS_NO_STEP;
}

static bool go_to_nearest(explorer *app, breakpoint point)
{
    witness_search wanted = {app, &point, 1};
    return go_to_first(app, FORWARDS, wanted) || go_to_first(app, BACKWARDS, wanted);
}

void go_to_line(explorer *app, ts_location line)
{
    if (go_to_nearest(app, at_line(app, line)))
        return;
    app->view.line = line;
    explorer_say(app, ROLE_WARNING, "No %sthread reaches line %u at another step.",
                 app->view.follow == FOLLOW_ALL ? "" : "followed ", line.line);
}

static void run_to_line(explorer *app, const request *asked)
{
    (void)asked;
    go_to_line(app, selected_line(app));
}

static void run_to_write(explorer *app, const request *asked)
{
    (void)asked;
    memory_cell cell;
    if (selected_cell(app, &cell) && !go_to_nearest(app, at_cell(app, cell)))
        explorer_say(app, ROLE_WARNING, "No other step of this launch writes to this cell.");
}

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    memory_cell cell;
    bool on_cell =
        selected_cell(app, &cell) && (app->view.focus == &memory_pane || !app->view.line.line);
    breakpoint point = on_cell ? at_cell(app, cell) : at_line(app, selected_line(app));
    breakpoint_list *list = breakpoints_of(app);
    breakpoint *existing = find_breakpoint(app, point);
    if (existing) {
        free(existing->name);
        *existing = list->items[--list->count];
        explorer_say(app, ROLE_TEXT, "Breakpoint removed.");
        return;
    }
    ts_buffer place = {0};
    ts_buffer_printf(&place, on_cell ? "writes to " : "line %u", point.line);
    if (on_cell)
        ts_region_cell_name(&app->launch->regions[cell.region], (int64_t)cell.offset, cell.size,
                            &place);
    explorer_say(app, ROLE_TEXT, "Breakpoint on %s. Press ) to run to it, or ( to run back.",
                 place.data);
    free(place.data);
    point.name = ts_copy_text(point.name);
    TS_PUSH(*list, point);
}

static void continue_to_breakpoint(explorer *app, const request *asked)
{
    const breakpoint_list *list = breakpoints_of(app);
    view_state before = app->view;
    if (!list->count) {
        explorer_say(app, ROLE_WARNING,
                     "No breakpoint is set. Select a line or a cell and press b.");
        return;
    }
    while (!go_to_first(app, asked->preset, (witness_search){app, list->items, list->count})) {
        uint32_t launch = app->view.launch + (uint32_t)asked->preset;
        if (launch >= run_record(app->run)->launch_count) {
            explorer_set_view(app, before);
            explorer_say(app, ROLE_WARNING, "No breakpoint is met %s this step.",
                         asked->preset == FORWARDS ? "after" : "before");
            return;
        }
        explorer_show_launch(app, app->view.run, launch);
        explorer_go(app, asked->preset == FORWARDS ? 0 : TS_NO_STEP);
    }
}

static void remove_all(explorer *app)
{
    breakpoint_list *list = breakpoints_of(app);
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
    *list = (breakpoint_list){0};
}

static void clear(explorer *app, const request *asked)
{
    (void)asked;
    remove_all(app);
    explorer_say(app, ROLE_TEXT, "All breakpoints removed.");
}

static bool any_set(explorer *app)
{
    return breakpoints_of(app)->count > 0;
}

static mark mark_line(explorer *app, ts_location line)
{
    return (mark){find_breakpoint(app, at_line(app, line)) ? GLYPH_BREAKPOINT : NULL, ROLE_ERROR};
}

static mark mark_cell(explorer *app, memory_cell cell)
{
    return (mark){find_breakpoint(app, at_cell(app, cell)) ? GLYPH_BREAKPOINT : NULL, ROLE_ERROR};
}

static json_t *save(explorer *app)
{
    const breakpoint_list *list = breakpoints_of(app);
    json_t *saved = list->count ? json_array() : NULL;
    for (const breakpoint *point = list->items; saved && point < list->items + list->count; point++)
        json_array_append_new(saved, json_pack("{sosIsIsIsI}", "name", scene_text(point->name),
                                               "line", (json_int_t)point->line, "block",
                                               (json_int_t)point->cell.block, "offset",
                                               (json_int_t)point->cell.offset, "size",
                                               (json_int_t)point->cell.size));
    return saved;
}

static void restore(explorer *app, const json_t *saved)
{
    enum { MOST_RESTORED = 256 };
    remove_all(app);
    for (size_t i = 0; i < TS_MIN(json_array_size(saved), MOST_RESTORED); i++) {
        const json_t *point = json_array_get(saved, i);
        const char *name = json_string_value(json_object_get(point, "name"));
        memory_cell cell = {.block = (uint32_t)scene_number(point, "block", TS_NONE, 0),
                            .offset = scene_number(point, "offset", TS_MAX_ALLOCATION_BYTES, 0),
                            .size = scene_number(point, "size", TS_MAX_ALLOCATION_BYTES, 0)};
        if (name)
            TS_PUSH(*breakpoints_of(app),
                    (breakpoint){ts_copy_text(name),
                                 (uint32_t)scene_number(point, "line", TS_NONE, 0), cell});
    }
}

static const action actions[] = {
    {"break", "b", "break on the selected line, or on writes to the selected cell", toggle,
     .hint = "b break", .rank = 90},
    {"continue", ")", NULL, continue_to_breakpoint, FORWARDS, .hint = "() to breakpoint",
     .rank = 25, .when = any_set},
    {"continue", ")", "run to the next breakpoint", continue_to_breakpoint, .preset = FORWARDS},
    {"continue-back", "(", "run back to one", continue_to_breakpoint, .preset = BACKWARDS},
    {"clear-breakpoints", "B", "remove all breakpoints", .run = clear},
    {"run-to-line", .run = run_to_line},
    {"run-to-write", .run = run_to_write},
};

const feature breakpoints_feature = {
    "Breakpoints",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(breakpoint_list),
    .close = remove_all,
    .mark_line = mark_line,
    .mark_cell = mark_cell,
    .saved_as = "breakpoints",
    .save = save,
    .restore = restore,
};
