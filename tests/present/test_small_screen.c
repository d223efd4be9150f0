// At 80x24, every stop of every lesson shows all that it talks about, and cuts no text short.
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/arrays.h"
#include "explorer/features/stops.h"
#include "explorer/panes/panes.h"
#include "explorers.h"
#include "testing.h"
#include "toolchain/compile.h"

enum { WIDTH = 80, HEIGHT = 24, WIDEST_CELL = 14 };

typedef struct inspection {
    explorer *app;
    char *screen;
    unsigned faults;
} inspection;

static void expect(inspection *look, bool holds, const char *what, const char *subject)
{
    if (holds)
        return;
    if (!look->faults++)
        fputs(look->screen, stderr);
    print_error("%s, stop %u%s: %s %s\n", run_record(look->app->run)->info.title,
                look->app->view.stop + 1, look->app->is_presenting ? ", presenting" : "", what,
                subject);
}

// Whatever shows a cell can be clicked. An array's title can too, but is wider.
static bool shows_cell(explorer *app, const char *name)
{
    ts_buffer own = {0};
    bool found = false;
    for (size_t i = 0; !found && i < app->page.hotspots.count; i++) {
        const hotspot *spot = &app->page.hotspots.items[i];
        if (spot->place.width > WIDEST_CELL || (strcmp(spot->click.action, "select-cell") != 0 &&
                                                strcmp(spot->click.action, "point-at") != 0))
            continue;
        ts_buffer_clear(&own);
        part_of_array(app, (uint32_t)spot->click.numbers[0], spot->click.numbers[1], 1, &own);
        found = strncmp(own.data, name, strlen(name)) == 0;
    }
    free(own.data);
    return found;
}

static bool is_in_array(explorer *app, const char *cell)
{
    const shown_arrays *all = arrays_of(app);
    size_t length = strcspn(cell, "[");
    for (const shown_array *array = all->items; array < all->items + all->count; array++)
        if (strlen(array->memory.name) == length && !strncmp(array->memory.name, cell, length))
            return strtoull(cell + length + 1, NULL, 10) < array->memory.type->count;
    return false;
}

static void expect_named_cells(inspection *look, const char *text)
{
    regex_t cell;
    assert_int_equal(regcomp(&cell, "[a-z_]+(\\[[0-9]+\\])+(\\.[a-z]+)?", REG_EXTENDED), 0);
    for (regmatch_t found; text && regexec(&cell, text, 1, &found, 0) == 0; text += found.rm_eo) {
        char *name = ts_copy(text + found.rm_so, (size_t)(found.rm_eo - found.rm_so));
        expect(look, !is_in_array(look->app, name) || shows_cell(look->app, name), "hides", name);
        free(name);
    }
    regfree(&cell);
}

static void expect_line(inspection *look, ts_location line)
{
    size_t length;
    const char *text = ts_source_line(&look->app->module->sources[line.source], line.line, &length);
    size_t indent = strspn(text, " ");
    char *code = ts_copy(text + indent, length - indent);
    expect(look, strstr(look->screen, code), "cuts or hides the line", code);
    free(code);
}

// A question is about what the code will do: the line that the stop names, or else all the rest.
static void expect_code_in_question(inspection *look)
{
    explorer *app = look->app;
    if (app->view.line.line) {
        expect_line(look, app->view.line);
        return;
    }
    ts_location last = current_line(app);
    for (const ts_site *site = app->module->sites;
         site < app->module->sites + app->module->site_count; site++)
        if (site->kind == TS_EVENT_STORE && site->location.source == last.source)
            last.line = TS_MAX(last.line, site->location.line);
    expect_line(look, last);
}

static bool inspect(explorer *app)
{
    inspection look = {app, screen_text(app, WIDTH, HEIGHT)};
    const ts_lesson_stop *stop = current_stop(app);
    const ts_scenario *scenario = ts_lesson_scenario(app->run->lesson);
    // Pages list other lines and findings beside the chosen one, each cut to a row.
    expect(&look,
           app->view.overlay || (!strstr(look.screen, GLYPH_MORE "\n") &&
                                 !strstr(look.screen, GLYPH_MORE GLYPH_DIVIDER)),
           "cuts a text short with", GLYPH_MORE);
    if (!stop && ts_lesson_variant(app->run->lesson) == scenario->variants)
        expect(&look, strstr(look.screen, strrchr(scenario->summary, ' ') + 1), "lacks its",
               "summary");
    if (stop && app->view.overlay == pane_named("cost") && stop->stop->at.kind != TS_ANCHOR_END)
        expect_line(&look, current_line(app));
    if (stop && !app->view.overlay) {
        expect_named_cells(&look, stop->say);
        expect_named_cells(&look, stop->ask);
        if (stop->ask)
            expect_code_in_question(&look);
        if (app->view.step && stop->stop->at.kind != TS_ANCHOR_END)
            expect_line(&look, current_line(app));
    }
    free(look.screen);
    return !look.faults;
}

static void every_stop_shows_what_it_talks_about(void **state)
{
    (void)state;
    ts_gallery gallery;
    ts_error error = {0};
    unsigned screens = 0, faulty = 0;
    assert_succeeded(ts_gallery_read(&gallery, NULL, &error), &error);
    for (const ts_gallery_entry *entry = gallery.items; entry < gallery.items + gallery.count;
         entry++)
        for (uint32_t i = 0; i < entry->scenario->variant_count; i++) {
            explorer *app = open_lesson(
                entry->path, (ts_target_options){.variant = entry->scenario->variants[i].name});
            ts_buffer_clear(&app->message);
            do {
                for (int presents = 0; presents < 2 && !app->view.answered; presents++, screens++) {
                    app->is_presenting = presents;
                    faulty += !inspect(app);
                }
            } while (advance_lesson(app, FORWARDS));
            explorer_free(app);
        }
    ts_gallery_free(&gallery);
    assert_true(screens > 300);
    assert_int_equal(faulty, 0);
}

static void a_notice_leaves_the_introduction_on_screen(void **state)
{
    (void)state;
    char *nvcc = ts_find_nvcc();
    if (!nvcc)
        skip(); // then a lesson does not try the GPU, and there is no notice
    free(nvcc);
    explorer *app = open_lesson("indexing", (ts_target_options){.launch.block = {8, 1, 1}});
    char *screen = screen_text(app, WIDTH, HEIGHT);
    assert_contains(app->message.data, "simulator");
    assert_contains(screen, "Press n to");
    free(screen);
    explorer_free(app);
}

static void threads_lie_as_their_indices_do(void **state)
{
    (void)state;
    explorer *app = open_lesson("matmul", (ts_target_options){0});
    explorer_do(app, "tile-view");
    explorer_request(app, (request){.action = "focus", .text = "threads"});
    char *screen = screen_text(app, WIDTH, HEIGHT);
    assert_contains(screen, " y1 ");
    explorer_do(app, "down");
    assert_int_equal(app->view.thread, app->launch->block.x);
    free(screen);
    explorer_free(app);
}

static void comparing_shows_a_cell_that_differs(void **state)
{
    (void)state;
    explorer *app = open_lesson("stencil:halo", (ts_target_options){0});
    explorer_do(app, "next-variant");
    explorer_wait(app);
    explorer_do(app, "compare");
    for (int i = 0; i < 2; i++, explorer_do(app, "next-differing-cell")) {
        char *screen = screen_text(app, WIDTH, HEIGHT);
        assert_contains(screen, i ? "out[4] = " : "out[3] = ");
        assert_contains(screen, "w*");
        free(screen);
    }
    explorer_free(app);
}

int main(void)
{
    canvas_set_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stop_shows_what_it_talks_about),
        cmocka_unit_test(a_notice_leaves_the_introduction_on_screen),
        cmocka_unit_test(threads_lie_as_their_indices_do),
        cmocka_unit_test(comparing_shows_a_cell_that_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
