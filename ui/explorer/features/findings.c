// The findings of a run: their list, their marks, and the jump that shows both accesses together.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"

enum { KIND_COLUMN = 8, LINES_COLUMN = 28, MESSAGE_COLUMN = 37, LABEL_COLUMN = 2 };

typedef struct finding_cursor {
    const ts_finding *latest; // that was jumped to
} finding_cursor;

static const pane findings_pane;

style finding_look(const ts_finding *finding)
{
    static const style looks[] = {ROLE_KEY, ROLE_WARNING, ROLE_ERROR};
    return finding->accepted ? ROLE_FAINT : looks[finding->severity];
}

static size_t finding_count(explorer *app)
{
    const ts_report *report = run_report(app);
    return report ? report->finding_count : 0;
}

static const ts_finding *finding_at(explorer *app, size_t index)
{
    return index < finding_count(app) ? &run_report(app)->findings[index] : NULL;
}

void show_thread_step(explorer *app, uint32_t launch, uint64_t step, uint32_t block,
                      uint32_t thread, uint32_t region, uint64_t offset)
{
    if (launch != app->view.launch)
        explorer_show_launch(app, app->view.run, launch);
    view_state view = app->view;
    view.step = step;
    view.block = block;
    view.thread = thread;
    view.thread_selected = true;
    view.region = region;
    view.offset = offset;
    view.line = (ts_location){0};
    view.stop = TS_NONE;
    view.overlay = NULL;
    explorer_set_view(app, view);
}

int draw_source_line(explorer *app, area place, int x, int y, ts_location line)
{
    size_t length = 0;
    const char *text =
        line.line ? ts_source_line(&app->module->sources[line.source], line.line, &length) : "";
    for (; length && (*text == ' ' || *text == '\t'); length--)
        text++;
    x = draw_code(place, x, y, text, length);
    if (x > place.width)
        draw_text(place, place.width - 1, y, ROLE_FAINT, GLYPH_MORE);
    return x;
}

static bool stands_at(const explorer *app, const ts_finding *finding, const ts_party *party)
{
    const view_state *view = &app->view;
    return finding->launch == view->launch && view->thread_selected && view->stop == TS_NONE &&
           party->step == view->step && party->block == view->block &&
           party->thread == view->thread;
}

static bool is_on_screen(const explorer *app, const ts_finding *finding)
{
    for (uint32_t i = 0; i < finding->party_count; i++)
        if (stands_at(app, finding, &finding->parties[i]))
            return true;
    return false;
}

// The index of the finding that was last jumped to in this run, or the count.
static size_t latest_index(explorer *app)
{
    const finding_cursor *cursor = feature_state(app, &findings_feature);
    size_t index = 0;
    while (index < finding_count(app) && finding_at(app, index) != cursor->latest)
        index++;
    return index;
}

const ts_finding *shown_finding(explorer *app)
{
    if (app->view.overlay == &findings_pane)
        return finding_at(app, app->view.row);
    const ts_finding *finding = finding_at(app, latest_index(app));
    if (finding)
        return is_on_screen(app, finding) ? finding : NULL;
    // A walk-through reaches the same moments without the jump.
    for (size_t i = 0; (finding = finding_at(app, i)); i++)
        if (is_on_screen(app, finding))
            return finding;
    return NULL;
}

static void show_party(explorer *app, const ts_finding *finding, const ts_party *party)
{
    ((finding_cursor *)feature_state(app, &findings_feature))->latest = finding;
    show_thread_step(app, finding->launch, party->step, party->block, party->thread, party->region,
                     (uint64_t)party->offset);
}

static void show_finding(explorer *app, const ts_finding *finding)
{
    if (finding->party_count) {
        show_party(app, finding, &finding->parties[finding->party_count - 1]);
        return;
    }
    ((finding_cursor *)feature_state(app, &findings_feature))->latest = finding;
    explorer_show_overlay(app, &findings_pane); // it has no moment to go to
    app->view.row = (uint32_t)latest_index(app);
}

static const char *why_none(explorer *app)
{
    const ts_report *report = run_report(app);
    if (!report)
        return app->run->worker ? "Findings come when the run has ended."
                                : "The run is still being checked.";
    return report->complete ? "No findings: this run is clean."
                            : "Nothing was found, but the check is incomplete.";
}

static void next_finding(explorer *app, const request *asked)
{
    (void)asked;
    size_t count = finding_count(app), next = latest_index(app) + 1;
    if (count)
        show_finding(app, finding_at(app, next < count ? next : 0));
    else
        explorer_say(app, ROLE_TEXT, "%s", why_none(app));
}

static bool shows_a_pair(explorer *app)
{
    const ts_finding *finding = shown_finding(app);
    return finding && finding->party_count == 2;
}

static void other_party(explorer *app, const request *asked)
{
    (void)asked;
    const ts_finding *finding = shown_finding(app);
    show_party(app, finding, &finding->parties[stands_at(app, finding, &finding->parties[0])]);
}

// Returns the rows that it needs, drawn or not.
static int draw_parties(explorer *app, area place, const ts_finding *finding)
{
    int labels = 0;
    for (uint32_t i = 0; i < finding->party_count; i++)
        labels = TS_MAX(labels, text_width(finding->parties[i].label));
    for (int y = 0; y < (int)finding->party_count; y++) {
        const ts_party *party = &finding->parties[y];
        bool is_here = stands_at(app, finding, party);
        const char *text = party->place.text + strspn(party->place.text, " \t");
        draw_text(place, 0, y, finding_look(finding), is_here ? GLYPH_HERE : "");
        draw_text(place, LABEL_COLUMN, y, is_here ? ROLE_STRONG : ROLE_TEXT, party->label);
        int x = draw_format(place, LABEL_COLUMN + labels, y, ROLE_FAINT, " %3u" GLYPH_DIVIDER,
                            party->place.line);
        draw_code(place, x + 1, y, text, strlen(text));
    }
    return (int)finding->party_count;
}

static int draw_explanation(explorer *app, area place, const ts_finding *finding, bool is_full)
{
    bool is_pair = finding->party_count == 2 && *finding->cell;
    ts_buffer text = {0};
    ts_buffer_printf(&text, "%s %zu/%zu, %s", ts_severity_name(finding->severity),
                     (size_t)(finding - run_report(app)->findings) + 1, finding_count(app),
                     ts_finding_kind_name(finding->kind));
    if (finding->count > 1 && finding->kind != TS_FINDING_WRONG_RESULT)
        ts_buffer_printf(&text, ", %" PRIu64 " times", finding->count);
    if (!finding->party_count && finding->location_count)
        ts_buffer_printf(&text, ", at %s:%u", finding->locations[0].file,
                         finding->locations[0].line);
    ts_buffer_printf(&text, "%s: %s", finding->accepted ? ", accepted" : "",
                     is_pair ? "nothing orders these two" : finding->message);
    int y = draw_wrapped(place, 0, finding_look(finding) | STYLE_BOLD, text.data);
    free(text.data);
    if (is_full || finding->party_count == 2)
        y += draw_parties(app, area_from(place, 0, y), finding);
    if (*finding->reason)
        y += draw_wrapped(place, y, ROLE_NARRATION, finding->reason);
    if (*finding->remedy)
        y += draw_wrapped(place, y, ROLE_GOOD, finding->remedy);
    return y;
}

static int explanation_rows(explorer *app, int width, const ts_finding *finding, bool is_full)
{
    canvas scratch = {0};
    int rows = draw_explanation(app, canvas_reset(&scratch, width, 1), finding, is_full);
    canvas_free(&scratch);
    return rows;
}

static int status_rows(explorer *app, int width)
{
    const ts_finding *finding = app->view.overlay ? NULL : shown_finding(app);
    return finding ? explanation_rows(app, width, finding, false) : 0;
}

static bool status(explorer *app, area place)
{
    const ts_finding *finding = app->view.overlay ? NULL : shown_finding(app);
    if (finding)
        draw_explanation(app, place, finding, false);
    return finding != NULL;
}

static void draw_row(area row, const ts_finding *finding, bool is_chosen)
{
    style look = is_chosen ? ROLE_STRONG : ROLE_TEXT;
    draw_text(row, 0, 0, finding_look(finding), ts_severity_name(finding->severity));
    draw_text(row, KIND_COLUMN, 0, look, ts_finding_kind_name(finding->kind));
    int x = LINES_COLUMN;
    for (uint32_t i = 0; i < finding->location_count; i++)
        x = draw_format(row, x, 0, ROLE_FAINT, "%s%u", i ? "," : "", finding->locations[i].line);
    draw_fitted(row, TS_MAX(x + 1, MESSAGE_COLUMN), 0, look, finding->message);
}

static void draw_list(explorer *app, area body, area caption)
{
    (void)caption;
    const ts_report *report = run_report(app);
    area inside = area_part(body, 1, 0, body.width - 2, body.height);
    if (!finding_count(app) && app->run)
        draw_text(inside, 0, 0, ROLE_TEXT, why_none(app));
    if (!report)
        return;
    if (!report->complete) {
        int top = !report->finding_count;
        inside =
            area_from(inside, 0, top + draw_wrapped(inside, top, ROLE_WARNING, report->shortfall));
    }
    const ts_finding *chosen = finding_at(app, app->view.row);
    if (!chosen)
        return;
    int below = explanation_rows(app, inside.width, chosen, true) + 1;
    int rows = TS_MIN((int)report->finding_count, TS_MAX(inside.height - below, 1));
    area list = area_part(inside, 0, 0, inside.width, TS_MIN(rows, inside.height / 2 + 1));
    for (size_t i = 0; i < report->finding_count; i++)
        draw_row(list_row(app, list, i, report->finding_count), &report->findings[i],
                 i == app->view.row);
    draw_explanation(app, area_from(inside, 0, list.height + 1), chosen, true);
}

static void move_in_list(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, finding_count(app));
}

static void choose(explorer *app)
{
    const ts_finding *finding = finding_at(app, app->view.row);
    if (finding)
        show_finding(app, finding);
}

static const pane findings_pane = {"findings", "Findings",   PANE_PAGE,
                                   draw_list,  move_in_list, .choose = choose};

static void list_findings(explorer *app, const request *asked)
{
    (void)asked;
    size_t index = latest_index(app);
    explorer_show_overlay(app, app->view.overlay == &findings_pane ? NULL : &findings_pane);
    app->view.row = index < finding_count(app) ? (uint32_t)index : 0;
}

static void show_chosen(explorer *app, const request *asked)
{
    (void)asked;
    choose(app);
}

static bool has_findings(explorer *app)
{
    return finding_count(app) > 0;
}

static const action actions[] = {
    {"next-finding", "f", NULL, next_finding, .hint = "f finding", .rank = 25,
     .when = has_findings},
    {"next-finding", "f", "jump to the next finding", .run = next_finding},
    {"other-access", "%", "to the other thread of that finding", other_party,
     .hint = "% other thread", .rank = 5, .when = shows_a_pair},
    {"list-findings", "!", NULL, list_findings, .hint = "! list", .rank = 42, .when = has_findings},
    {"list-findings", "!", "list the findings", list_findings, .anywhere = true},
    {"show-finding", "Enter f", NULL, show_chosen, .hint = "enter jump there",
     .only_in = &findings_pane},
};

static const pane *const panes[] = {&findings_pane, NULL};

const feature findings_feature = {"Findings",
                                  FEATURE_ACTIONS(actions),
                                  .panes = panes,
                                  .state_size = sizeof(finding_cursor),
                                  .status_rows = status_rows,
                                  .status = status};
