// The screen for driving: the source, who can move and what each would do next, and the memory.
#include <stdlib.h>

#include "explorer/features/schedules.h"
#include "explorer/panes/panes.h"

enum { LIST_COLUMNS = 36, WIDE_LIST_COLUMNS = 48, WIDE = 120, NAME_COLUMNS = 9 };

#define NEXT_ACTIONS                                                                               \
    (1U << TS_EVENT_LOAD | 1U << TS_EVENT_STORE | 1U << TS_EVENT_ATOMIC | 1U << TS_EVENT_PRINT |   \
     1U << TS_EVENT_BAD_ACCESS | 1U << TS_EVENT_ARRIVE | 1U << TS_EVENT_EXIT)

static drive_unit unit_of(const explorer *app)
{
    return (drive_unit)(app->view.row % UNIT_COUNT);
}

static uint32_t unit_threads(const explorer *app)
{
    const uint32_t sizes[] = {1, TS_WARP_SIZE, block_threads(app)};
    return sizes[unit_of(app)];
}

static uint32_t units_per_block(const explorer *app)
{
    return (block_threads(app) + unit_threads(app) - 1) / unit_threads(app);
}

static int64_t unit_count(const explorer *app)
{
    return (int64_t)units_per_block(app) * traced_blocks(app);
}

static int64_t selected_unit(const explorer *app)
{
    return (int64_t)(app->view.block - app->launch->first_traced) * units_per_block(app) +
           app->view.thread / unit_threads(app);
}

static ts_advance threads_of(const explorer *app, int64_t unit)
{
    uint32_t first = (uint32_t)(unit % units_per_block(app)) * unit_threads(app);
    return (ts_advance){app->launch->first_traced + (uint32_t)(unit / units_per_block(app)), first,
                        TS_MIN(unit_threads(app), block_threads(app) - first)};
}

ts_advance selected_threads(const explorer *app)
{
    return threads_of(app, selected_unit(app));
}

static void advance(explorer *app, int across, int down)
{
    (void)across;
    ts_advance threads =
        threads_of(app, TS_MAX(0, TS_MIN(selected_unit(app) + down, unit_count(app) - 1)));
    explorer_select_thread(app, threads.block, threads.first_thread);
}

// The first that can move; or else one that waits.
static uint32_t spokesman(explorer *app, ts_advance threads)
{
    uint32_t found = threads.first_thread;
    for (uint32_t i = 0; i < threads.thread_count; i++) {
        uint32_t thread = threads.first_thread + i;
        ts_thread_status status = ts_timeline_thread(app->timeline, threads.block, thread).status;
        if (status <= TS_THREAD_RUNNING)
            return thread;
        found = status < TS_THREAD_EXITED ? thread : found;
    }
    return found;
}

static bool leaves_stack(void *context, const ts_event *event)
{
    (void)context;
    return event->region != TS_REGION_LOCAL;
}

bool next_action(explorer *app, uint32_t block, uint32_t thread, ts_event *event)
{
    ts_search search = {false, block, thread, NEXT_ACTIONS, leaves_stack};
    uint64_t step = ts_timeline_find(app->timeline, app->view.step, &search);
    return step != TS_NO_STEP && ts_timeline_event(app->timeline, step, event);
}

static style describe_next(explorer *app, uint32_t block, uint32_t thread, ts_buffer *text)
{
    ts_event event;
    if (!next_action(app, block, thread, &event))
        return ROLE_FAINT;
    bool is_access = event.kind >= TS_EVENT_LOAD && event.kind <= TS_EVENT_ATOMIC;
    static const char *const verbs[TS_EVENT_KIND_COUNT] = {[TS_EVENT_LOAD] = "read ",
                                                           [TS_EVENT_STORE] = "write ",
                                                           [TS_EVENT_ATOMIC] = "update ",
                                                           [TS_EVENT_PRINT] = "print",
                                                           [TS_EVENT_BAD_ACCESS] = "go astray",
                                                           [TS_EVENT_ARRIVE] = "reach a barrier",
                                                           [TS_EVENT_EXIT] = "end"};
    ts_buffer_printf(text, "will %s", verbs[event.kind]);
    if (is_access)
        ts_region_cell_name(&app->launch->regions[event.region],
                            ts_lane_offset(&event.offsets, thread % TS_WARP_SIZE),
                            app->module->sites[event.site].width, text);
    return !is_access ? ROLE_TEXT : event.kind == TS_EVENT_LOAD ? ROLE_READ : ROLE_WRITTEN;
}

static void draw_unit(explorer *app, area row, int64_t unit)
{
    ts_advance threads = threads_of(app, unit);
    uint32_t thread = spokesman(app, threads);
    ts_thread state = ts_timeline_thread(app->timeline, threads.block, thread);
    bool is_selected = unit == selected_unit(app);
    style look = is_selected ? ROLE_STRONG | STYLE_REVERSE : ROLE_TEXT;
    draw_text(row, 0, 0, ROLE_KEY, is_selected ? GLYPH_HERE : "");
    int x = unit_of(app) == UNIT_BLOCK ? draw_format(row, 2, 0, look, "block %u", threads.block)
                                       : draw_format(row, 2, 0, look, "b%u %c%u", threads.block,
                                                     unit_of(app) == UNIT_WARP ? 'w' : 't',
                                                     threads.first_thread / unit_threads(app));
    mark glyph = thread_glyph(state);
    x = draw_text(row, TS_MAX(x, NAME_COLUMNS) + 1, 0, glyph.look, glyph.glyph) + 1;
    ts_buffer text = {0};
    if (state.status <= TS_THREAD_RUNNING)
        look = describe_next(app, threads.block, thread, &text);
    else
        look = state.status < TS_THREAD_EXITED ? ROLE_WAITING : ROLE_FAINT;
    draw_fitted(row, x, 0, look,
                state.status <= TS_THREAD_RUNNING      ? ts_buffer_text(&text)
                : state.status == TS_THREAD_AT_BARRIER ? "waits at a barrier"
                : state.status < TS_THREAD_EXITED      ? "waits for its warp"
                                                       : "has ended");
    area_on_click(
        row, (request){.action = "drive-pick", .numbers = {threads.block, threads.first_thread}});
    free(text.data);
}

static void draw_units(explorer *app, area place)
{
    static const char *const names[] = {"thread", "warp", "block"};
    area title = area_row(place, 0), list = area_from(place, 0, 1);
    area_fill(title, ROLE_RULE, GLYPH_RULE);
    int x = draw_text(title, 1, 0, ROLE_FOCUS, "[Move a]") + 1;
    for (drive_unit unit = 0; unit < UNIT_COUNT; unit++)
        x = draw_format(title, x, 0, unit == unit_of(app) ? ROLE_KEY | STYLE_REVERSE : ROLE_FAINT,
                        " %s ", names[unit]);
    area_on_click(title, (request){.action = "drive-unit"});
    int64_t first = page_start(selected_unit(app), unit_count(app), list.height);
    for (int y = 0; y < list.height && first + y < unit_count(app); y++)
        draw_unit(app, area_row(list, y), first + y);
    draw_scroll_marks(title, first > 0, first + list.height < unit_count(app));
}

static void draw(explorer *app, area body, area caption)
{
    (void)caption;
    area place = {body.canvas, body.x, body.y - 1, body.width, body.height + 1}; // with the title
    int rows = wished_rows(app, &source_pane, place.width, place.height * 9 / 20);
    bool is_wide = place.width >= WIDE;
    area top = take_rows(&place, rows);
    draw_pane(app, &source_pane, is_wide ? take_column(&top, top.width * 5 / 8) : top);
    if (is_wide)
        draw_pane(app, &variables_pane, top);
    draw_units(app, take_column(&place, TS_MIN(is_wide ? WIDE_LIST_COLUMNS : LIST_COLUMNS,
                                               place.width * 2 / 3)));
    draw_results(app, place);
}

const pane drive_pane = {"drive", "Drive", PANE_SCREEN, draw, advance};
