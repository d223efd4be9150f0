// The values that a thread may still read though memory has newer ones: a page for the selected
// cell, and while driving a line for the next load, whose value the user chooses.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/arrays.h"
#include "explorer/features/schedules.h"
#include "explorer/panes/panes.h"
#include "schedule/sights.h"

enum {
    VALUES_COLUMN = 14,
    REASON_COLUMN = 28,
    VALUE_WIDTH = 11,
    BANNER_ROWS = 2,
    WRITER_COLUMN = 16
};
enum { MOST_IN_BANNER = 4 };
enum { MOST_UNASKED_STEPS = 20000 }; // beyond which it is too slow to work out for every frame

static const double page_seconds = 10, banner_seconds = 2;

typedef struct known_sightings {
    const ts_launch *launch;
    ts_sight_request request;
    ts_sightings found;
    ts_error error;
    uint32_t pick; // among the first one's values
} known_sightings;

typedef struct stale_values {
    known_sightings of_cell, of_load;
    // What the move that led to this step has read:
    uint32_t run;
    uint64_t step;
    char stale_read[128];
} stale_values;

static stale_values *state_of(explorer *app)
{
    return feature_state(app, &stale_values_feature);
}

static void forget(known_sightings *known)
{
    free(known->found.items);
    ts_error_clear(&known->error);
    *known = (known_sightings){0};
}

static bool asks_the_same(const ts_sight_request *a, const ts_sight_request *b)
{
    return a->step == b->step && a->region == b->region && a->block == b->block &&
           a->offset == b->offset && a->size == b->size && a->thread == b->thread;
}

static known_sightings *look_up(explorer *app, known_sightings *known, ts_sight_request request)
{
    if (known->launch == app->launch && asks_the_same(&known->request, &request))
        return known;
    forget(known);
    known->launch = app->launch;
    known->request = request;
    ts_find_sightings(run_reference(app->run), &request, &known->found, &known->error);
    return known;
}

static const known_sightings *sightings_of_cell(explorer *app)
{
    memory_cell cell;
    if (!app->timeline || !selected_cell(app, &cell))
        return NULL;
    return look_up(app, &state_of(app)->of_cell,
                   (ts_sight_request){app->view.launch, app->view.step, cell.region, cell.block,
                                      cell.offset, (uint32_t)TS_MIN(cell.size, sizeof(uint64_t)),
                                      TS_NONE, TS_NONE, page_seconds});
}

// NULL unless the thread that is being driven makes a load next.
static known_sightings *sighting_of_load(explorer *app)
{
    const uint32_t block = app->view.block, thread = app->view.thread;
    ts_event event;
    if (app->view.overlay != &drive_pane || !app->timeline || app->view.step > MOST_UNASKED_STEPS ||
        ts_timeline_thread(app->timeline, block, thread).status > TS_THREAD_RUNNING ||
        !next_action(app, block, thread, &event) || event.kind != TS_EVENT_LOAD || event.peer ||
        app->module->sites[event.site].agent)
        return NULL;
    known_sightings *known =
        look_up(app, &state_of(app)->of_load,
                (ts_sight_request){app->view.launch, app->view.step, event.region, block,
                                   (uint64_t)ts_lane_offset(&event.offsets, thread % TS_WARP_SIZE),
                                   app->module->sites[event.site].width, thread, event.site,
                                   banner_seconds});
    return known->found.count ? known : NULL;
}

void describe_chosen_value(explorer *app, ts_buffer *text)
{
    const known_sightings *known = sighting_of_load(app);
    const ts_sim_version *versions = known->found.items->sight.versions;
    const ts_leaf cell =
        ts_cell_at(&app->launch->regions[known->request.region], known->request.offset);
    const leaf_value values[] = {make_value(cell.type, versions[known->pick].value, NULL),
                                 make_value(cell.type, versions->value, NULL)};
    ts_buffer_printf(text, "b%u t%u read a stale ", app->view.block, app->view.thread);
    describe_value(app, &values[0], VALUE_WIDTH, text);
    ts_buffer_printf(text, ", though memory holds ");
    describe_value(app, &values[1], VALUE_WIDTH, text);
    ts_buffer_printf(text, ".");
}

void note_stale_read(explorer *app, const char *text)
{
    stale_values *state = state_of(app);
    state->run = app->view.run;
    state->step = app->view.step;
    snprintf(state->stale_read, sizeof state->stale_read, "%s", text);
}

uint32_t chosen_lag(explorer *app)
{
    const known_sightings *known = sighting_of_load(app);
    return known ? known->found.items->sight.versions[known->pick].lag : 0;
}

// Of a vector, only the first element is shown.
static int draw_version(explorer *app, area row, int x, style look, const known_sightings *known,
                        const ts_sim_version *version)
{
    const ts_sight_request *request = &known->request;
    const ts_leaf cell = ts_cell_at(&app->launch->regions[request->region], request->offset);
    const leaf_value value = make_value(cell.type, version->value, NULL);
    ts_buffer text = {0};
    describe_value(app, &value, VALUE_WIDTH, &text);
    x = draw_format(row, x, 0, look, "%s%s", ts_buffer_text(&text),
                    cell.type->size < request->size ? GLYPH_MORE : "");
    free(text.data);
    return x;
}

static int draw_versions(explorer *app, area row, int x, const known_sightings *known,
                         const ts_sim_sight *sight, uint32_t pick)
{
    for (uint32_t i = 0; i < sight->count; i++) {
        x = draw_text(row, x, 0, ROLE_TEXT, !i ? "" : i + 1 < sight->count ? ", " : " or ");
        x = draw_version(app, row, x,
                         (i ? ROLE_WARNING : ROLE_STRONG) | (i == pick ? STYLE_REVERSE : 0), known,
                         &sight->versions[i]);
    }
    return x;
}

static void draw_gap(explorer *app, area row, int x, const ts_sim_sight *sight)
{
    ts_buffer text = {0};
    ts_describe_gap(app->module, sight, &text);
    draw_fitted(row, x, 0, ROLE_NARRATION, text.data);
    free(text.data);
}

static int draw_cell_name(explorer *app, area row, int x, const known_sightings *known)
{
    ts_buffer name = {0};
    part_of_array(app, known->request.region, (int64_t)known->request.offset, 1, &name);
    x = draw_text(row, x, 0, ROLE_STRONG, name.data);
    free(name.data);
    return x;
}

static void draw_sighting(explorer *app, area row, const known_sightings *known,
                          const ts_sighting *sighting)
{
    int x = draw_format(row, 1, 0, ROLE_TEXT, "b%u t%u", sighting->block, sighting->first_thread);
    if (sighting->thread_count > 1)
        x = draw_format(row, x, 0, ROLE_TEXT, "-%u",
                        sighting->first_thread + sighting->thread_count - 1);
    x = draw_versions(app, row, TS_MAX(x + 1, VALUES_COLUMN), known, &sighting->sight, TS_NONE);
    if (sighting->left_out)
        x = draw_text(row, x, 0, ROLE_WARNING, ", " GLYPH_MORE);
    if (sighting->sight.count > 1)
        draw_gap(app, row, TS_MAX(x + 2, REASON_COLUMN), &sighting->sight);
}

static void draw_writer(explorer *app, area row, const known_sightings *known,
                        const ts_sighting *sighting, const ts_sim_version *version)
{
    draw_version(app, row, 3, version->lag ? ROLE_WARNING : ROLE_STRONG, known, version);
    int x = draw_text(row, WRITER_COLUMN, 0, ROLE_TEXT, version->lag ? "stale   " : "newest  ");
    if (version->block == TS_NONE) {
        draw_text(row, x, 0, ROLE_TEXT,
                  sighting->left_out ? "from an earlier write" : "as the launch found it");
        return;
    }
    const ts_location place = app->module->sites[version->origin].location;
    x = draw_format(row, x, 0, ROLE_TEXT, "by b%u t%u", version->block, version->thread);
    if (!place.line)
        return;
    size_t length;
    const char *text = ts_source_line(&app->module->sources[place.source], place.line, &length);
    const size_t indent = TS_MIN(strspn(text, " \t"), length);
    x = draw_format(row, x, 0, ROLE_TEXT, ", line %u:  ", place.line);
    draw_code(row, x, 0, text + indent, length - indent);
}

// Why the selected threads have that choice, and where each value comes from.
static void draw_details(explorer *app, area place, const known_sightings *known,
                         const ts_sighting *sighting)
{
    const ts_sim_sight *sight = &sighting->sight;
    ts_buffer text = {0};
    if (sight->count > 1) {
        ts_buffer_printf(&text, "The newest value need not have arrived: ");
        ts_describe_gap(app->module, sight, &text);
        ts_buffer_printf(&text, ". %s While driving (d), o chooses what a load finds. ",
                         ts_gap_remedy(sight->gap));
    } else if (!sighting->left_out) {
        ts_buffer_printf(&text, "No older value can be read here.");
    }
    if (sighting->left_out)
        ts_buffer_printf(&text, "There may be other values, since %s.", sighting->left_out);
    const int top = 1 + draw_wrapped(area_from(place, 1, 0), 0, ROLE_NARRATION, text.data);
    for (uint32_t i = 0; i < sight->count; i++)
        draw_writer(app, area_row(place, top + (int)i), known, sighting, &sight->versions[i]);
    free(text.data);
}

static void draw_page(explorer *app, area body, area caption)
{
    const known_sightings *known = sightings_of_cell(app);
    if (!known)
        return;
    int x = draw_cell_name(app, caption, draw_text(caption, 0, 0, ROLE_TEXT, " "), known);
    draw_text(caption, x, 0, ROLE_TEXT, " at this step, by the PTX memory model (simulated) ");
    const size_t count = known->found.count;
    if (!count)
        draw_wrapped(area_from(body, 1, 0), 0, ROLE_TEXT,
                     known->error.message ? known->error.message : "No thread is left to read it.");
    const area whole = body;
    body = area_part(whole, 0, 0, whole.width,
                     (int)TS_MIN(count, (size_t)TS_MAX(whole.height / 2, 1)));
    if (!count)
        return;
    draw_details(app, area_from(whole, 0, body.height + 1), known,
                 &known->found.items[TS_MIN(app->view.row, count - 1)]);
    const size_t first = (size_t)page_start(app->view.row, (int64_t)count, body.height);
    for (size_t i = first; i < TS_MIN(count, first + (size_t)body.height); i++)
        draw_sighting(app, list_row(app, body, i, count), known, &known->found.items[i]);
    draw_scroll_marks(caption, first > 0, first + (size_t)body.height < count);
}

static void move_in_page(explorer *app, int across, int down)
{
    (void)across;
    const known_sightings *known = sightings_of_cell(app);
    explorer_move_row(app, down, known ? known->found.count : 0);
}

static const pane stale_values_pane = {"may-read", "May read", PANE_PAGE, draw_page, move_in_page};

static void show_page(explorer *app, const request *asked)
{
    (void)asked;
    if (sightings_of_cell(app))
        explorer_show_overlay(app, &stale_values_pane);
    else
        explorer_say(app, ROLE_WARNING, "Select a cell first, with Tab and the arrows.");
}

static bool has_choice(explorer *app)
{
    const known_sightings *known = sighting_of_load(app);
    return known && known->found.items->sight.count > 1;
}

static void pick_older(explorer *app, const request *asked)
{
    (void)asked;
    known_sightings *known = sighting_of_load(app);
    known->pick = (known->pick + 1) % known->found.items->sight.count;
}

// It says so too when a value that was written in this launch is the only one, as after a fence.
static int draw_next_load(explorer *app, area place)
{
    const known_sightings *known = sighting_of_load(app);
    const ts_sim_sight *sight = known ? &known->found.items->sight : NULL;
    if (!sight || (sight->count == 1 && sight->versions->block == TS_NONE))
        return 0;
    const int rows = sight->count > 1 ? BANNER_ROWS : 1;
    area row = area_row(place, place.height - rows);
    int x = draw_format(row, 1, 0, ROLE_TEXT, "b%u t%u %s read ", app->view.block, app->view.thread,
                        sight->count > 1 ? "may" : "can only");
    x = draw_text(row, draw_cell_name(app, row, x, known), 0, ROLE_TEXT, " as ");
    if (sight->count > MOST_IN_BANNER)
        x = draw_format(row, x, 0, ROLE_TEXT, "one of %u values", sight->count);
    else
        x = draw_versions(app, row, x, known, sight, sight->count > 1 ? known->pick : TS_NONE);
    if (sight->count > 1) {
        x = draw_text(row, x, 0, ROLE_TEXT, ", and will find ");
        x = draw_version(app, row, x, known->pick ? ROLE_WARNING : ROLE_STRONG, known,
                         &sight->versions[known->pick]);
        draw_text(row, x + 2, 0, ROLE_KEY, "o chooses");
        row = area_row(place, place.height - 1);
        draw_gap(app, row, draw_text(row, 1, 0, ROLE_NARRATION, "because "), sight);
    }
    return rows;
}

static int banner(explorer *app, area place)
{
    const stale_values *state = state_of(app);
    const int rows = draw_next_load(app, place);
    if (app->view.overlay != &drive_pane || !*state->stale_read || state->run != app->view.run ||
        state->step != app->view.step)
        return rows;
    draw_fitted(area_row(place, place.height - rows - 1), 1, 0, ROLE_WARNING, state->stale_read);
    return rows + 1;
}

static void forget_all(explorer *app)
{
    forget(&state_of(app)->of_cell);
    forget(&state_of(app)->of_load);
}

static const action actions[] = {
    {"may-read", "E", "the values of the cell that each thread may still read", show_page},
    {"drive-older", "o", "while driving: choose an older value for the next load", pick_older,
     .hint = "o older value", .rank = 0, .only_in = &drive_pane, .when = has_choice},
};

static const pane *const panes[] = {&stale_values_pane, NULL};

const feature stale_values_feature = {
    "Schedules",         FEATURE_ACTIONS(actions),
    .panes = panes,      .state_size = sizeof(stale_values),
    .close = forget_all, .run_changed = forget_all,
    .banner = banner,
};
