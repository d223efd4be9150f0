// Walk-throughs as a stranger, or a later release, might have written them.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/walk/script.h"
#include "explorers.h"
#include "recordings.h"

#define HEADER "{\"format\":1}\n"
#define FIRST "{\"time\":0,\"view\":{\"run\":0,\"step\":5}}\n"
#define END "{\"time\":9,\"end\":true}\n"

enum { ODD_SCENES = 2000 };

typedef struct opened {
    explorer *app;
    script walk;
} opened;

static opened open_walk(ts_recording *run, const char *lines)
{
    ts_error error = {0};
    int descriptor = scratch_file();
    ts_writer *writer = ts_writer_open(descriptor);
    ts_writer_copy_run(writer, run, 0);
    ts_writer_copy_run(writer, run, 0);
    ts_writer_attach(writer, WALK_ATTACHMENT, lines, strlen(lines));
    assert_succeeded(ts_writer_close(writer, &error), &error);
    ts_recording *recording = ts_recording_follow(descriptor);
    opened file = {explorer_new(&(explorer_options){0})};
    explorer_add_run(file.app, recording, 0, true);
    explorer_add_run(file.app, recording, 1, false);
    script_read(&file.walk, recording);
    return file;
}

static void close_walk(opened *file)
{
    script_free(&file->walk);
    explorer_free(file->app);
}

static char *screen_at(opened *file, size_t line, int width, int height)
{
    script_show(file->app, &file->walk, line);
    return screen_text(file->app, width, height);
}

static void a_flaw_is_named_and_what_precedes_it_is_kept(void **state)
{
    static const struct {
        const char *lines, *flaw;
        size_t kept;
    } cases[] = {
        {"{\"format\":2}\n" FIRST, "newer version of tilestep (format 2", 0},
        {"rubbish\n" FIRST, "names no format", 0},
        {HEADER "{\"time\":0}\n", "line 2 shows no run", 0},
        {HEADER FIRST "{\"time\":1,\"view\":{\"run\":2}}\n", "line 3 shows no run", 1},
        {HEADER FIRST "{\"time\":1,\"view\":null}\n", "line 3 shows no run", 1},
        {HEADER FIRST "{\"time\":-1}\n", "out of order", 1},
        {HEADER FIRST "{\"time\":1e300}\n", "limit of a week", 1},
        {HEADER FIRST "[]\n" END, "line 3 is no JSON object", 1},
        {HEADER FIRST "{\"time\":1,\"no", "line 3 is no JSON object", 1},
        {HEADER FIRST, "cut off", 1},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        opened file = open_walk(*state, cases[i].lines);
        assert_contains(file.walk.flaw.message, cases[i].flaw);
        assert_int_equal(file.walk.lines.count, cases[i].kept);
        close_walk(&file);
    }
}

// This text stands for files that are in people's hands: it must go on playing as it is.
static void format_1_plays_and_unknown_members_are_ignored(void **state)
{
    opened file = open_walk(
        *state, HEADER FIRST
        "{\"time\":1,\"note\":\"look \\u001b[2J\",\"marker\":\"m\",\"hologram\":[1]}\n"
        "{\"time\":2,\"view\":{\"run\":1,\"step\":9,\"focus\":\"memory\",\"full-screen\":true,"
        "\"region\":2,\"offset\":32,\"tilt\":3},\"message\":{\"text\":\"hello\"}}\n"
        "{\"time\":3,\"note\":null,\"action\":\"edit\",\"key\":\"e\"}\n" END);
    assert_null(file.walk.flaw.message);
    assert_true(file.walk.seconds == 9);
    char *screen = screen_at(&file, script_line_at(&file.walk, 2.5), 80, 24);
    const char *wanted[] = {"step 9/", "[Memory]", "a[4].re = ", "Note: look ^[[2J", "hello"};
    for (size_t i = 0; i < TS_COUNT(wanted); i++)
        assert_contains(screen, wanted[i]);
    assert_int_equal(file.app->view.run, 1);
    free(screen);
    screen = screen_at(&file, 3, 80, 24);
    assert_null(strstr(screen, "Note:"));
    assert_contains(screen, "hello");
    free(screen);
    close_walk(&file);
}

static void a_click_on_the_last_column_is_the_end_at_any_width(void **state)
{
    opened file = open_walk(*state, HEADER FIRST "{\"time\":3.333,\"end\":true}\n");
    explorer *app = file.app;
    app->options.replay = true;
    explorer_show_launch(app, 0, 0);
    player_feature.wake(app);
    for (int last = 1; last < 200; last++) {
        assert_true(explorer_request(app, (request){"replay-seek", {last, last}}));
        char *screen = screen_text(app, 80, 24);
        assert_contains(screen, " the end ");
        free(screen);
    }
    close_walk(&file);
}

static const char *odd_value(unsigned *seed)
{
    static const char *const values[] = {"0",
                                         "1",
                                         "1",
                                         "2",
                                         "3",
                                         "7",
                                         "31",
                                         "1073741824",
                                         "4294967295",
                                         "9223372036854775807",
                                         "-1",
                                         "0.5",
                                         "true",
                                         "true",
                                         "null",
                                         "\"thread\"",
                                         "\"%n\\u001b\"",
                                         "[{}]",
                                         "{\"key\":1,\"leaf\":99999}",
                                         "[{\"name\":\"a\",\"offset\":4294967296,\"size\":8}]",
                                         "{\"text\":\"\\n\\n\",\"tone\":7}"};
    return values[(size_t)rand_r(seed) % TS_COUNT(values)];
}

static const char *any_pane(unsigned *seed)
{
    const pane *const *panes;
    while (!(panes = features[(size_t)rand_r(seed) % feature_count]->panes))
        continue;
    while (panes[1] && rand_r(seed) % 3)
        panes++;
    return (*panes)->name;
}

static void add_odd_scene(ts_buffer *lines, unsigned *seed)
{
    static const char *const members[] = {"launch",
                                          "step",
                                          "block",
                                          "thread",
                                          "region",
                                          "offset",
                                          "source",
                                          "line",
                                          "pan",
                                          "stop",
                                          "row",
                                          "follow",
                                          "variable",
                                          "colour",
                                          "answered",
                                          "hex",
                                          "full-screen",
                                          "thread-selected",
                                          "memory-zoomed-out",
                                          "threads-zoomed-out"};
    static const char *const places[] = {"focus", "side", "overlay"};
    ts_buffer_printf(lines, "{\"time\":0,\"view\":{\"run\":%d", rand_r(seed) % 2);
    for (size_t i = 0; i < TS_COUNT(members); i++)
        ts_buffer_printf(lines, ",\"%s\":%s", members[i], odd_value(seed));
    for (size_t i = 0; i < TS_COUNT(places); i++)
        ts_buffer_printf(lines, ",\"%s\":\"%s\"", places[i], any_pane(seed));
    ts_buffer_printf(lines, "},\"key\":%s,\"action\":%s", odd_value(seed), odd_value(seed));
    for (size_t part = 1; scene_part_name(part); part++)
        ts_buffer_printf(lines, ",\"%s\":%s", scene_part_name(part), odd_value(seed));
    ts_buffer_printf(lines, "}\n");
}

static void any_values_give_a_view_within_the_run_and_start_nothing(void **state)
{
    unsigned seed = 1;
    ts_buffer lines = {0};
    ts_buffer_printf(&lines, HEADER);
    for (int i = 0; i < ODD_SCENES; i++)
        add_odd_scene(&lines, &seed);
    opened file = open_walk(*state, lines.data);
    assert_int_equal(file.walk.lines.count, ODD_SCENES);
    for (size_t i = 0; i < ODD_SCENES; i++) {
        char *screen = screen_at(&file, i, 1 + rand_r(&seed) % 160, 1 + rand_r(&seed) % 48);
        const explorer *app = file.app;
        assert_null(strchr(screen, '\033'));
        assert_true(app->view.step <= ts_timeline_last_step(app->timeline));
        assert_true(app->view.thread < block_threads(app) && app->view.focus->kind == PANE_TILED);
        assert_true(!app->pending && app->runs.count == 2);
        free(screen);
    }
    close_walk(&file);
    free(lines.data);
}

static int make_run(void **state)
{
    canvas_set_locale();
    *state = simulate("two-block-sync", (ts_target_options){0});
    return 0;
}

static int drop_run(void **state)
{
    ts_recording_close(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flaw_is_named_and_what_precedes_it_is_kept),
        cmocka_unit_test(format_1_plays_and_unknown_members_are_ignored),
        cmocka_unit_test(a_click_on_the_last_column_is_the_end_at_any_width),
        cmocka_unit_test(any_values_give_a_view_within_the_run_and_start_nothing),
    };
    return cmocka_run_group_tests(tests, make_run, drop_run);
}
