// A whole program's story: its output, copies and failed calls, each in its place among the
// launches.
#include <stdlib.h>
#include <string.h>

#include "explorer/describe.h"
#include "explorer/features/features.h"

typedef struct story_row {
    uint32_t launch; // the one that it is, or that comes next
    uint32_t event;  // TS_NONE for a launch
    uint32_t offset, size;
} story_row;

// The rows grow with the run.
typedef struct story {
    const held_run *run;
    TS_VECTOR(story_row) rows;
    uint32_t launches, events; // taken so far
} story;

static const pane story_pane;

static void add_lines(story *told, const ts_host_event *event)
{
    for (uint32_t offset = 0; event->kind != TS_HOST_PROGRESS && offset < event->size;) {
        const char *end = memchr(event->text + offset, '\n', event->size - offset);
        uint32_t size = (end ? (uint32_t)(end - event->text) : event->size) - offset;
        TS_PUSH(told->rows, (story_row){told->launches, told->events, offset, size});
        offset += size + 1;
    }
}

static const story *current_story(explorer *app)
{
    story *told = feature_state(app, &host_feature);
    const ts_recorded_run *record = run_record(app->run);
    if (told->run != app->run)
        told->rows.count = told->launches = told->events = 0;
    told->run = app->run;
    for (;; told->events++) {
        bool at_end = told->events == record->host_event_count;
        uint32_t before = at_end ? TS_NONE : record->host_events[told->events].launches_before;
        for (; told->launches < TS_MIN(before, record->launch_count); told->launches++)
            TS_PUSH(told->rows, (story_row){.launch = told->launches, .event = TS_NONE});
        if (at_end)
            return told;
        add_lines(told, &record->host_events[told->events]);
    }
}

static void draw_launch(area row, const ts_recorded_launch *recorded)
{
    const ts_launch *launch = &recorded->launch;
    ts_buffer shape = {0};
    describe_shape(launch, &shape);
    int x = draw_format(row, 0, 0, ROLE_KEY, "launch %u  %s", launch->index + 1,
                        launch->module->functions[launch->kernel].source_name);
    x = draw_format(row, x, 0, ROLE_FAINT, "  %s%s", shape.data,
                    launch->traced_count ? "" : ", not traced");
    draw_format(row, x, 0, ROLE_WARNING, "  %s", recorded->status.message);
    free(shape.data);
}

static void draw_host_line(area row, const ts_host_event *event, const story_row *line)
{
    static const mark marks[] = {[TS_HOST_OUTPUT] = {"stdout", ROLE_TEXT},
                                 [TS_HOST_ERROR_OUTPUT] = {"stderr", ROLE_TEXT},
                                 [TS_HOST_CALL] = {"", ROLE_FAINT},
                                 [TS_HOST_BAD_COPY] = {"error", ROLE_ERROR},
                                 [TS_HOST_BAD_LAUNCH] = {"error", ROLE_ERROR},
                                 [TS_HOST_FAILED_CALL] = {"error", ROLE_ERROR},
                                 [TS_HOST_NOTICE] = {"note", ROLE_WARNING},
                                 [TS_HOST_PROGRESS] = {"note", ROLE_WARNING},
                                 [TS_HOST_UNCHECKED] = {"note", ROLE_WARNING},
                                 [TS_HOST_BAD_OPERAND] = {"error", ROLE_ERROR},
                                 [TS_HOST_UNWRITTEN_OPERAND] = {"error", ROLE_ERROR},
                                 [TS_HOST_UNWRITTEN_COPY] = {"error", ROLE_ERROR},
                                 [TS_HOST_PARTLY_WRITTEN_COPY] = {"note", ROLE_WARNING},
                                 [TS_HOST_OVERRUN] = {"error", ROLE_ERROR},
                                 [TS_HOST_OVERLAPPING_COPY] = {"error", ROLE_ERROR}};
    mark shown = marks[event->kind];
    int x = draw_format(row, 0, 0, ROLE_FAINT, "%-8s  ", shown.glyph);
    if (event->line)
        x = draw_format(row, x, 0, shown.look, "%s:%u: ", event->file, event->line);
    draw_bytes(row, x, 0, shown.look, event->text + line->offset, line->size);
}

static void draw(explorer *app, area body, area caption)
{
    const story *told = current_story(app);
    const ts_recorded_run *record = run_record(app->run);
    draw_text(caption, 0, 0, ROLE_FAINT, " Enter opens a launch ");
    // The row under the cursor may be long, so it is spelled out below the list.
    enum { FOOTER_ROWS = 3 };
    area list = area_part(body, 0, 0, body.width, body.height - FOOTER_ROWS);
    size_t first = (size_t)page_start(app->view.row, (int64_t)told->rows.count, list.height);
    for (size_t i = first; i < told->rows.count && (int)(i - first) < list.height; i++) {
        const story_row *line = &told->rows.items[i];
        area row = list_row(app, list, i, told->rows.count);
        if (line->event == TS_NONE)
            draw_launch(row, record->launches[line->launch]);
        else
            draw_host_line(row, &record->host_events[line->event], line);
    }
    area footer = area_from(body, 1, list.height);
    const story_row *chosen =
        app->view.row < told->rows.count ? &told->rows.items[app->view.row] : NULL;
    if (chosen && chosen->event != TS_NONE && (int)chosen->size > body.width / 2) {
        char *text =
            ts_copy(record->host_events[chosen->event].text + chosen->offset, chosen->size);
        draw_wrapped(footer, 0, ROLE_TEXT, text);
        free(text);
    } else {
        draw_wrapped(footer, 1, ROLE_WARNING, record->status.message);
    }
}

static void move(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, current_story(app)->rows.count);
}

static void choose(explorer *app)
{
    const story *told = current_story(app);
    if (app->view.row < told->rows.count && told->launches)
        explorer_show_launch(app, app->view.run,
                             TS_MIN(told->rows.items[app->view.row].launch, told->launches - 1));
}

static const pane story_pane = {"program", "The program, in order", PANE_PAGE, draw, move, choose,
                                NULL};

static bool has_story(explorer *app)
{
    const ts_recorded_run *record = app->run ? run_record(app->run) : NULL;
    bool is_command = record && app->run->target && ts_target_is_command(app->run->target);
    return record && (is_command || record->host_event_count || record->launch_count > 1) &&
           (!app->view.overlay || app->view.overlay == &story_pane);
}

static void show_story(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, app->view.overlay ? NULL : &story_pane);
    const story *told = current_story(app);
    for (size_t i = 0; i < told->rows.count; i++)
        if (told->rows.items[i].event == TS_NONE && told->rows.items[i].launch == app->view.launch)
            app->view.row = (uint32_t)i;
}

// A program with no launch has nothing else to show.
static void run_changed(explorer *app)
{
    if (!app->timeline && !app->view.overlay && has_story(app))
        explorer_show_overlay(app, &story_pane);
}

static bool is_failure(ts_host_kind kind)
{
    return kind == TS_HOST_BAD_COPY || kind == TS_HOST_BAD_LAUNCH || kind == TS_HOST_FAILED_CALL;
}

// Before a launch's first step: the latest failed call or notice that led up to it.
static const ts_host_event *preface(explorer *app)
{
    const ts_recorded_run *record = run_record(app->run);
    const ts_host_event *found = NULL;
    for (uint32_t i = 0; !app->view.step && i < record->host_event_count; i++) {
        const ts_host_event *event = &record->host_events[i];
        if (event->launches_before == app->view.launch &&
            (event->kind == TS_HOST_NOTICE || event->kind == TS_HOST_UNCHECKED ||
             is_failure(event->kind)))
            found = event;
    }
    return found;
}

static int status_rows(explorer *app, int width)
{
    const ts_host_event *event = preface(app);
    return event ? wrapped_height(event->text, width) : 0;
}

static bool status(explorer *app, area place)
{
    const ts_host_event *event = preface(app);
    if (event)
        draw_wrapped(place, 0, is_failure(event->kind) ? ROLE_ERROR : ROLE_WARNING, event->text);
    return event;
}

// The recording does not follow memory through a launch that was not traced.
static bool draw_untraced(explorer *app, area place)
{
    if (app->launch->traced_count)
        return false;
    area body = area_from(place, 1, 1);
    draw_launch(area_row(body, 0), ts_timeline_launch(app->timeline));
    int y = 3 + draw_wrapped(body, 2, ROLE_TEXT,
                             "No block of this launch was traced; --launch, --kernel and --blocks "
                             "choose what is. Ctrl-N goes to the next launch.");
    size_t count;
    const ts_printed *lines = ts_timeline_printed(app->timeline, &count);
    for (size_t i = 0; i < count && y < body.height; i++) {
        bool ends_line = lines[i].size && lines[i].text[lines[i].size - 1] == '\n';
        draw_bytes(body, 0, y++, ROLE_FAINT, lines[i].text, lines[i].size - ends_line);
    }
    return true;
}

static void close_story(explorer *app)
{
    story *told = feature_state(app, &host_feature);
    free(told->rows.items);
}

static const action actions[] = {
    {"program", "o", "the program's output, copies and launches, in order", show_story,
     .hint = "o output", .rank = 35, .when = has_story, .anywhere = true},
};

const feature host_feature = {
    "Runs",
    FEATURE_ACTIONS(actions),
    .panes = (const pane *const[]){&story_pane, NULL},
    .state_size = sizeof(story),
    .close = close_story,
    .run_changed = run_changed,
    .status_rows = status_rows,
    .status = status,
    .layout = draw_untraced,
};
