// What memory accesses cost: the banks or sectors of the current one, and totals for each line.
#include <inttypes.h>
#include <stdlib.h>

#include "explorer/activity.h"
#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"

enum { LABEL_WIDTH = 8, SECTOR_WORDS = TS_SECTOR_BYTES / TS_BANK_BYTES };
enum { FEWEST_PICTURE_ROWS = 7, ROOMY_PICTURE_ROWS = 20 };

#define ACCESSES (1U << TS_EVENT_LOAD | 1U << TS_EVENT_STORE | 1U << TS_EVENT_ATOMIC)

static bool is_costed(void *context, const ts_event *event)
{
    return event->region < ((const ts_launch *)context)->region_count;
}

// The current warp's latest access.
static uint64_t access_step(explorer *app)
{
    ts_search search = {true,     app->view.block, app->view.thread,
                        ACCESSES, is_costed,       (void *)app->launch};
    return ts_timeline_find(app->timeline, app->view.step + 1, &search);
}

static uint64_t address_of(const explorer *app, const ts_event *event, uint32_t lane)
{
    return app->launch->regions[event->region].address +
           (uint64_t)ts_lane_offset(&event->offsets, lane);
}

// A row for each pass, and in it the lowest lane that each bank serves.
static void draw_banks(explorer *app, area place, const ts_event *event, const ts_cost *cost)
{
    int column = TS_MAX(TS_MIN((place.width - LABEL_WIDTH) / TS_BANKS, 3), 1);
    int room = place.height - 1, rows = (int)cost->passes <= room ? (int)cost->passes : room - 1;
    draw_text(place, 0, 0, ROLE_FAINT, "bank");
    for (int bank = 0; bank < TS_BANKS; bank += column < 3 ? 4 : 1)
        draw_format(place, LABEL_WIDTH + bank * column, 0, ROLE_FAINT, "%2d", bank);
    for (int row = 0; row < rows; row++) {
        draw_format(place, 0, row + 1, ROLE_FAINT, "pass %d", row + 1);
        for (int bank = 0; bank < TS_BANKS; bank++)
            draw_text(place, LABEL_WIDTH + bank * column + 1, row + 1, ROLE_FAINT, GLYPH_UNWRITTEN);
    }
    if (rows < (int)cost->passes)
        draw_format(place, 0, rows + 1, ROLE_ERROR, GLYPH_MORE " and %d more passes",
                    (int)cost->passes - rows);

    ts_lane_pass passes[TS_WARP_SIZE];
    ts_event_passes(app->launch, event, passes);
    const ts_site *site = &app->module->sites[event->site];
    uint32_t width = TS_MAX(site->width, site->request.merged_width);
    for (uint32_t lane = TS_WARP_SIZE; lane--;) {
        if (!(event->mask >> lane & 1) || passes[lane].pass >= rows)
            continue;
        for (uint32_t byte = 0; byte < width; byte += TS_BANK_BYTES) {
            int bank = (int)((address_of(app, event, lane) - site->request.merged_offset + byte) /
                             TS_BANK_BYTES % TS_BANKS);
            style look = passes[lane].is_conflict ? ROLE_ERROR : ROLE_GOOD;
            draw_format(place, LABEL_WIDTH + bank * column, passes[lane].pass + 1,
                        column < 3 && bank % 2 ? look | STYLE_REVERSE : look, "%2u", lane);
        }
    }
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// Each sector as its eight words, filled where a lane uses them. A gap between sectors is shown.
static void draw_sectors(explorer *app, area place, const ts_event *event)
{
    enum { STRIDE = SECTOR_WORDS + sizeof "[]" };
    uint64_t addresses[TS_WARP_SIZE], sector = 0;
    size_t count = 0;
    TS_EACH_LANE (lane, event->mask)
        addresses[count++] = address_of(app, event, lane);
    qsort(addresses, count, sizeof *addresses, by_address);
    uint32_t width = app->module->sites[event->site].width;
    int across = TS_MAX(place.width / STRIDE, 1), index = -1;
    for (size_t i = 0; i < count; i++) {
        bool is_new = !i || addresses[i] / TS_SECTOR_BYTES != sector;
        index += is_new;
        int x = index % across * STRIDE, y = index / across;
        if (is_new) {
            if (i && addresses[i] / TS_SECTOR_BYTES != sector + 1 && x)
                draw_text(place, x - 1, y, ROLE_FAINT, GLYPH_MORE);
            area_fill(area_part(place, x + 1, y, SECTOR_WORDS, 1), ROLE_ERROR, GLYPH_UNWRITTEN);
            draw_text(place, x, y, ROLE_FAINT, "[");
            draw_text(place, x + SECTOR_WORDS + 1, y, ROLE_FAINT, "]");
        }
        sector = addresses[i] / TS_SECTOR_BYTES;
        area_fill(area_part(place, x + 1 + (int)(addresses[i] % TS_SECTOR_BYTES / TS_BANK_BYTES), y,
                            TS_MAX((int)width / TS_BANK_BYTES, 1), 1),
                  ROLE_GOOD, GLYPH_BARRIER);
    }
}

static void describe_cost(const ts_cost *cost, ts_buffer *text)
{
    ts_buffer_printf(text, "%" PRIu64 " lane%s", cost->lanes, cost->lanes == 1 ? "" : "s");
    if (cost->shared_requests)
        ts_buffer_printf(text, ", %" PRIu64 " pass%s, %" PRIu64 " bank conflict%s", cost->passes,
                         cost->passes == 1 ? "" : "es", cost->conflicts,
                         cost->conflicts == 1 ? "" : "s");
    if (cost->global_requests)
        ts_buffer_printf(text,
                         ", %" PRIu64 " sector%s of 32 bytes; %" PRIu64 " would hold the data",
                         cost->sectors, cost->sectors == 1 ? "" : "s", cost->ideal_sectors);
    if (cost->contended_lanes)
        ts_buffer_printf(text, ", %" PRIu64 " queue for an address", cost->contended_lanes);
}

static void draw_access(explorer *app, area place, area caption)
{
    uint64_t step = access_step(app);
    ts_buffer text = {0};
    if (step != TS_NO_STEP)
        describe_step(app, step, &text);
    ts_event event;
    if (step == TS_NO_STEP || !ts_timeline_event(app->timeline, step, &event)) {
        draw_wrapped(place, 0, ROLE_TEXT, "This thread has not touched memory yet. Press Enter.");
        free(text.data);
        return;
    }
    draw_fitted(place, 0, 0, ROLE_TEXT, text.data);
    ts_cost cost = ts_event_cost(app->launch, &event);
    ts_buffer_clear(&text);
    ts_request_shape shape = app->module->sites[event.site].request;
    if (shape.is_free)
        ts_buffer_printf(&text, "no request of its own");
    else
        describe_cost(&cost, &text);
    if (shape.merged_width)
        ts_buffer_printf(&text, ": ptxas merges it into an access of %u bytes", shape.merged_width);
    bool is_wasteful = cost.conflicts || cost.sectors > cost.ideal_sectors + 1;
    draw_fitted(place, 0, 1, (is_wasteful ? ROLE_ERROR : ROLE_GOOD) | STYLE_BOLD, text.data);
    free(text.data);
    if (cost.shared_requests) {
        draw_text(caption, 0, 0, ROLE_FAINT, " which lane each bank serves, pass by pass ");
        draw_banks(app, area_from(place, 0, 2), &event, &cost);
    } else if (cost.global_requests) {
        draw_text(caption, 0, 0, ROLE_FAINT,
                  " [a sector]: " GLYPH_BARRIER " 4 bytes used, " GLYPH_UNWRITTEN
                  " moved for nothing ");
        draw_sectors(app, area_from(place, 0, 2), &event);
    }
}

static int draw_ratio(area row, int x, int width, uint64_t total, uint64_t requests, style look)
{
    if (!requests)
        return draw_format(row, x, 0, ROLE_FAINT, "%*s", width, "-");
    return draw_format(row, x, 0, look, "%*.1f", width, (double)total / (double)requests);
}

static void draw_line_cost(explorer *app, area row, const ts_line_cost *line, bool is_current,
                           bool is_call)
{
    const ts_cost *cost = &line->cost;
    draw_text(row, 0, 0, ROLE_KEY, is_current ? GLYPH_HERE : "");
    int x = draw_format(row, 1, 0, ROLE_TEXT, "%8" PRIu64, cost->requests);
    x = draw_ratio(row, x, 6, cost->lanes, cost->requests, ROLE_TEXT);
    x = draw_format(row, x, 0, cost->conflicts ? ROLE_ERROR : ROLE_FAINT, "%10" PRIu64,
                    cost->conflicts);
    x = draw_ratio(row, x, 8, cost->sectors, cost->global_requests,
                   cost->sectors >= 2 * cost->ideal_sectors ? ROLE_ERROR : ROLE_TEXT);
    x = draw_format(row, x, 0, cost->contended_lanes ? ROLE_WARNING : ROLE_FAINT, "%7" PRIu64,
                    cost->contended_lanes);
    if (is_call)
        x = draw_text(row, x, 0, ROLE_FAINT, "    " GLYPH_DIVIDER "   from");
    x = draw_format(row, x, 0, ROLE_FAINT, "%4u" GLYPH_DIVIDER " ", line->location.line);
    draw_source_line(app, row, x, 0, line->location);
}

// The report's lines of the launch's program.
static const ts_line_cost *module_costs(explorer *app, int64_t *count)
{
    const ts_report *report = run_report(app);
    const ts_line_cost *first = NULL;
    *count = 0;
    for (size_t i = 0; report && i < report->cost_count; i++)
        if (report->costs[i].module_index == app->launch->module_index && !(*count)++)
            first = &report->costs[i];
    return first;
}

typedef struct cost_row {
    enum { FILE_ROW, LINE_ROW, CALL_ROW } kind;
    const ts_line_cost *line;     // of a file, its first
    uint64_t requests, conflicts; // in a file
} cost_row;

typedef TS_VECTOR(cost_row) cost_rows;

// Files get headings, and calls get rows, only where there are several.
static cost_rows list_rows(explorer *app)
{
    int64_t count;
    const ts_line_cost *lines = module_costs(app, &count);
    cost_rows rows = {0};
    size_t heading = 0;
    for (int64_t i = 0; i < count; i++) {
        if (app->module->source_count > 1) {
            if (!i || lines[i].location.source != lines[i - 1].location.source) {
                heading = rows.count;
                TS_PUSH(rows, (cost_row){FILE_ROW, .line = &lines[i]});
            }
            rows.items[heading].requests += lines[i].cost.requests;
            rows.items[heading].conflicts += lines[i].cost.conflicts;
        }
        TS_PUSH(rows, (cost_row){LINE_ROW, .line = &lines[i]});
        for (uint32_t k = 0; lines[i].call_count > 1 && k < lines[i].call_count; k++)
            TS_PUSH(rows, (cost_row){CALL_ROW, .line = &lines[i].calls[k]});
    }
    return rows;
}

static void draw_cost_row(explorer *app, area place, const cost_row *row, ts_location here)
{
    ts_location line = row->line->location;
    if (row->kind == FILE_ROW)
        draw_format(place, 1, 0, ROLE_STRONG, "%8" PRIu64 "%16" PRIu64 "%17s%s", row->requests,
                    row->conflicts, "", row->line->place.file);
    else
        draw_line_cost(app, place, row->line,
                       row->kind == LINE_ROW && line.source == here.source &&
                           line.line == here.line,
                       row->kind == CALL_ROW);
}

static void draw_totals(explorer *app, area place, const cost_rows *rows)
{
    area_fill(area_row(place, 0), ROLE_RULE, GLYPH_RULE);
    int x = draw_text(place, 0, 0, ROLE_STRONG, " requests lanes conflicts sectors queued ");
    draw_text(place, x + 1, 0, ROLE_FAINT, " lanes and sectors are per request ");
    int64_t count = (int64_t)rows->count, current = 0;
    ts_location here = selected_line(app);
    for (int64_t i = 0; i < count; i++) {
        ts_location line = rows->items[i].line->location;
        if (rows->items[i].kind == LINE_ROW && line.source == here.source && line.line <= here.line)
            current = i;
    }
    int64_t first = page_start(current, count, place.height - 1);
    for (int64_t i = first; rows->items && i < TS_MIN(count, first + place.height - 1); i++)
        draw_cost_row(app, area_row(place, (int)(i - first) + 1), &rows->items[i], here);
    if (!run_report(app))
        draw_text(place, 1, 1, ROLE_FAINT, "The totals come once the run has been checked.");
    draw_scroll_marks(area_row(place, 0), first > 0, first + place.height - 1 < count);
}

static void draw_costs(explorer *app, area body, area caption)
{
    cost_rows rows = list_rows(app);
    int wanted = (int)TS_MIN(TS_MAX((int64_t)rows.count, 1), body.height) + 1;
    int totals = TS_MIN(wanted, TS_MAX(body.height - FEWEST_PICTURE_ROWS, 0));
    totals = TS_MIN(totals, body.height / 2);
    int source = body.height - totals - ROOMY_PICTURE_ROWS;
    source = source >= FEWEST_PICTURE_ROWS ? source : 0;
    draw_access(app, area_part(body, 1, 0, body.width - 1, body.height - totals - source), caption);
    draw_totals(app, area_part(body, 0, body.height - totals - source, body.width, totals), &rows);
    free(rows.items);
    if (source)
        draw_pane(app, &source_pane, area_from(body, 0, body.height - source));
}

static bool is_on_line(void *context, const ts_event *event)
{
    const explorer *app = context;
    ts_location line = site_location(app, event->origin);
    return event->region < app->launch->region_count && line.line == app->view.line.line &&
           line.source == app->view.line.source;
}

// Up and down go to an access of the neighbouring line of the table.
static void move_in_totals(explorer *app, int across, int down)
{
    (void)across;
    int64_t count, row = -1;
    const ts_line_cost *lines = module_costs(app, &count);
    ts_location here = selected_line(app);
    for (int64_t i = 0; i < count; i++)
        if (lines[i].location.source == here.source &&
            lines[i].location.line + (down < 0) <= here.line)
            row = i;
    if (!count || !down)
        return;
    ts_location wanted = lines[TS_MAX(TS_MIN(row + down + (down < 0), count - 1), 0)].location;
    app->view.line = wanted;
    ts_search search = {false, app->view.block, TS_NONE, ACCESSES, is_on_line, app};
    uint64_t step = ts_timeline_find(app->timeline, 0, &search);
    app->view.thread_selected = false;
    if (step != TS_NO_STEP)
        explorer_go(app, step);
    else
        app->view.line = wanted;
}

static void next_access(explorer *app)
{
    ts_search search = {false,    app->view.block, app->view.thread,
                        ACCESSES, is_costed,       (void *)app->launch};
    uint64_t step = ts_timeline_find(app->timeline, app->view.step, &search);
    if (step != TS_NO_STEP)
        explorer_go(app, step);
    else
        explorer_say(app, ROLE_TEXT, "This thread makes no more accesses.");
}

static const pane cost_pane = {"cost",     "Cost",         PANE_SCREEN,
                               draw_costs, move_in_totals, .choose = next_access};

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, app->view.overlay == &cost_pane ? NULL : &cost_pane);
}

static void go_on(explorer *app, const request *asked)
{
    (void)asked;
    next_access(app);
}

static const action actions[] = {
    {"costs", "c", "banks, sectors and each line's costs", toggle, .hint = "c costs", .rank = 80},
    {"next-access", "Enter", NULL, go_on, .hint = "enter next access", .rank = 15,
     .only_in = &cost_pane},
};

static const pane *const panes[] = {&cost_pane, NULL};

const feature costs_feature = {"Findings", FEATURE_ACTIONS(actions), .panes = panes};
